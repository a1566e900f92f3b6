import random
import socket
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nearword.files import downloads
from nearword.files.downloads import DATA_SETS, DownloadFailed, data_folder, fetch
from support.downloads import expect_download

SST = "trainDevTestTrees_PTB.zip"


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """A folder served on loopback, which stands in for every address."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("NEARWORD_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NEARWORD_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def write_zip(path, names):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, f"(2 {name})")


def test_sst_is_unpacked_once_and_then_comes_from_the_cache(cli, mirror, tmp_path, monkeypatch):
    write_zip(mirror / SST, ["trees/train.txt", "trees/dev.txt", "trees/test.txt"])
    expect_download(monkeypatch, "sst", mirror / SST)
    assert not DATA_SETS["sst"][0].is_in(data_folder())
    ran = cli("fetch", "sst")
    assert ran.out.strip() == str(tmp_path / "cache" / "sst")
    assert "100%" in ran.err
    (mirror / SST).unlink()
    assert (fetch("sst") / "dev.txt").read_text() == "(2 trees/dev.txt)"
    assert DATA_SETS["sst"][0].is_in(data_folder())


def test_a_checksum_is_enforced(mirror, monkeypatch):
    write_zip(mirror / "text8.zip", ["text8"])
    with pytest.raises(DownloadFailed, match="checksum"):
        fetch("text8")
    expect_download(monkeypatch, "text8", mirror / "text8.zip")
    assert fetch("text8").read_bytes() == (mirror / "text8.zip").read_bytes()


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (lambda path: None, "answered 404"),
        (lambda path: path.write_text("<html>Sign in</html>"), "whole zip"),
        (lambda path: write_zip(path, ["trees/train.txt"]), "holds no dev.txt"),
        (lambda path: write_zip(path, ["train.txt", "dev.txt", "test.txt"]), "checksum"),
    ],
)
def test_a_failed_download_leaves_nothing(mirror, prepare, message):
    prepare(mirror / SST)
    with pytest.raises(DownloadFailed, match=message):
        fetch("sst")
    assert list(downloads.data_folder().iterdir()) == []


def test_sst_that_a_mirror_zipped_again_is_known_by_its_files(data, mirror):
    with zipfile.ZipFile(mirror / SST, "w") as archive:
        for name in DATA_SETS["sst"][0].members:
            archive.write(data / "sst" / name, f"trees/{name}")
    assert (fetch("sst") / "dev.txt").read_bytes() == (data / "sst" / "dev.txt").read_bytes()


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_goes_on(mirror, monkeypatch, ranges):
    with zipfile.ZipFile(mirror / "whole.zip", "w") as archive:
        archive.writestr("glove.txt", random.Random(0).randbytes(3 * downloads.CHUNK))
    whole, asked = (mirror / "whole.zip").read_bytes(), []

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.headers["Range"])
            if len(asked) == 2:
                return self.send_error(503)
            start = int(asked[-1][6:-1]) if ranges and asked[-1] else 0
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(whole) - start))
            self.end_headers()
            return self.wfile.write(whole[start:] if asked[1:] else whole[: downloads.CHUNK])

    expect_download(monkeypatch, "glove-6b", mirror / "whole.zip")
    monkeypatch.setattr(downloads, "PAUSES_MIDWAY", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("NEARWORD_MIRROR", f"http://127.0.0.1:{server.server_port}")
        assert fetch("glove-6b").read_bytes() == whole
        server.shutdown()
    assert asked == [None, *[f"bytes={downloads.CHUNK}-"] * 2]


def test_offline_is_one_line(cli, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEARWORD_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        ran = cli("fetch", "glove-6b")
    assert ran.status == 1 and ran.err.count("\n") == 1
    assert "no connection" in ran.err and "glove.6B.zip yourself" in ran.err


def test_the_evaluation_sets_match_their_checksums(data, mirror):
    for download in DATA_SETS["eval"]:
        (mirror / download.file_name).write_bytes((data / download.path).read_bytes())
    assert len(list(fetch("eval").iterdir())) == 6


def test_data_that_is_there_is_used_in_place(data, monkeypatch):
    monkeypatch.setenv("NEARWORD_DATA", str(data))
    assert (fetch("sst"), fetch("eval")) == (data / "sst", data / "eval")
