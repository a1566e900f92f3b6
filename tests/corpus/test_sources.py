import bz2
import gzip
import io
import lzma
import os
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import fsspec
import pytest

from nearword.files import find_source, find_sources
from nearword.runtime.errors import InvalidFile, InvalidRequest

TEXT = "".join(f"line {number} of café\n" for number in range(500))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "BZ2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda content: zipped({"a.txt": content}),
}


def text_of(path, **options):
    with find_source(path).open_text(**options) as file:
        return file.read()


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files(write, suffix):
    packed = PACKERS[suffix](TEXT.encode())
    assert text_of(write(f"a.txt.{suffix}", packed)) == TEXT
    assert find_source(write(f"a.txt.{suffix}", packed)).suffix == ".txt"
    for damaged in (packed[: len(packed) // 2], TEXT):
        with pytest.raises(InvalidFile, match=f"bad.{suffix}"):
            text_of(write(f"bad.{suffix}", damaged))


def test_folders_and_globs_are_sorted_without_litter(write, tmp_path):
    wanted = ["a/z.txt", "b [1].txt", "c.txt"]
    for name in [*wanted[::-1], ".DS_Store", ".git/x.txt", "Thumbs.db", "~$c.txt", "c.txt~"]:
        write(name, "text")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    names = [f"{tmp_path}/{name}" for name in wanted]
    assert [source.name for source in find_sources([tmp_path])] == names
    assert [source.name for source in find_sources([f"{tmp_path}/*.txt"])] == names[1:]
    assert find_source(names[1]).name == names[1]


def test_members_of_an_archive(write):
    path = write("a.zip", zipped({"x/b.txt": "2", "a.txt": "1", "__MACOSX/._a.txt": "", "x/": ""}))
    assert [source.head() for source in find_sources([path])] == [b"1", b"2"]
    assert find_source(path, member="b.txt").head() == b"2"
    with pytest.raises(InvalidFile, match=r"a.txt, x/b.txt.*`member`"):
        find_source(path)
    with pytest.raises(InvalidFile, match=r"no member 'c.txt'"):
        find_source(path, member="c.txt")


@pytest.mark.parametrize("name", ["absent.txt", "*.txt", "", "absent.zip"])
def test_nothing_to_read(tmp_path, name):
    with pytest.raises(InvalidFile, match=tmp_path.name):
        find_sources([tmp_path / name])


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"piped")))
    source = find_source("-")
    assert source.head() == source.head() == b"piped"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=("piped",), daemon=True).start()
    assert text_of(pipe) == "piped"


def test_urls(write, tmp_path):
    root = f"/{tmp_path.name}"
    files = {"b.txt.gz": gzip.compress(b"2"), "a.txt": b"1", ".hidden": b"0"}
    fsspec.filesystem("memory").pipe({f"{root}/{name}": data for name, data in files.items()})
    for url in (f"memory://{root}", f"memory://{root}/*"):
        assert [source.head() for source in find_sources([url])] == [b"1", b"2"]
    assert text_of(f"zip://b.txt::{write('a.zip', zipped({'a.txt': '1', 'b.txt': '2'}))}") == "2"
    for url in (f"memory://{root}/absent", "nonsense://a.txt"):
        with pytest.raises(InvalidFile, match=url):
            find_sources([url])


def test_http(write, tmp_path):
    pytest.importorskip("aiohttp")
    write("a.txt.gz", gzip.compress(TEXT.encode()))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        try:
            assert text_of(f"{root}/a.txt.gz?signature=1") == TEXT
            with pytest.raises(InvalidFile, match=r"absent\.txt"):
                text_of(f"{root}/absent.txt")
        finally:
            server.shutdown()


def test_encodings(write):
    path = write("old.txt", TEXT.encode("cp1252"))
    with pytest.raises(InvalidFile, match=r"old.txt is not valid utf-8 near .*caf.*`encoding`"):
        text_of(path)
    assert text_of(path, encoding="cp1252") == TEXT
    assert text_of(path, errors="replace") == TEXT.replace("é", "\ufffd")
    assert text_of(write("marked.txt", "\ufeff" + TEXT), encoding="cp1252") == TEXT
    wide = write("wide.txt", TEXT.encode("utf-16"))
    with pytest.raises(InvalidFile, match='`encoding="utf-16"`'):
        text_of(wide, errors="replace")
    assert text_of(wide, encoding="utf-16") == TEXT
    with pytest.raises(InvalidRequest, match="encoding is"):
        text_of(path, encoding="base64")


def test_binary_files_are_refused_but_a_stray_control_is_not(write):
    for content in (bytes(range(256)) * 9, b"%PDF-1.4\n"):
        with pytest.raises(InvalidFile, match="binary"):
            text_of(write("a.txt", content), errors="replace")
    assert text_of(write("a.txt", "\0" + TEXT)) == "\0" + TEXT


def test_a_callers_failure_is_not_blamed_on_the_file(write):
    with pytest.raises(OSError, match="full"), find_source(write("a.txt", TEXT)).open_text():
        raise OSError("disk full")
