import hashlib
import socket
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nearword.files import downloads
from nearword.files.downloads import DATA_SETS, DownloadFailed, fetch, fetched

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


def test_sst_is_unpacked_once_and_then_comes_from_the_cache(cli, mirror, tmp_path):
    write_zip(mirror / SST, ["trees/train.txt", "trees/dev.txt", "trees/test.txt"])
    assert fetched("sst") is None
    ran = cli("fetch", "sst")
    assert ran.out.strip() == str(tmp_path / "cache" / "sst")
    assert "100%" in ran.err and "no checksum" in ran.err
    (mirror / SST).unlink()
    assert (fetch("sst") / "dev.txt").read_text() == "(2 trees/dev.txt)"
    assert fetched("sst") == fetch("sst")


def test_a_checksum_is_enforced(mirror, monkeypatch):
    write_zip(mirror / "text8.zip", ["text8"])
    with pytest.raises(DownloadFailed, match="checksum"):
        fetch("text8")
    sha256 = hashlib.sha256((mirror / "text8.zip").read_bytes()).hexdigest()
    monkeypatch.setitem(DATA_SETS, "text8", [replace(DATA_SETS["text8"][0], sha256=sha256)])
    assert fetch("text8").read_bytes() == (mirror / "text8.zip").read_bytes()


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (lambda path: None, "answered 404"),
        (lambda path: path.write_text("<html>Sign in</html>"), "whole zip"),
        (lambda path: write_zip(path, ["trees/train.txt"]), "holds no dev.txt"),
    ],
)
def test_a_failed_download_leaves_nothing(mirror, prepare, message):
    prepare(mirror / SST)
    with pytest.raises(DownloadFailed, match=message):
        fetch("sst")
    assert list(downloads.data_folder().iterdir()) == []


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
