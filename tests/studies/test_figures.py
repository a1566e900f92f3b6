from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from nearword import InvalidRequest, WriteRefused
from nearword.questions.figures import Figure

AWKWARD = [r"$\frac{$", "$5 or $6", "<img src=x onerror=alert(1)>", "東京", "שלום"]


def bars(words):
    return Figure(lambda axes: axes.barh(words, range(len(words))))


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_words_stay_text():
    shown = texts(bars([*AWKWARD, "bell\x07"]).svg())
    assert {*AWKWARD, "bell\ufffd"} <= set(shown)


def test_threads_draw_the_same_bytes():
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: bars(AWKWARD).svg(), range(4)))) == 1


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")]
)
def test_the_suffix_chooses_the_format_and_nothing_is_replaced(tmp_path, name, start):
    path = tmp_path / name
    path.write_text("mine")
    with pytest.raises(WriteRefused, match="`overwrite=True`"):
        bars(["a"]).save(path)
    assert path.read_text() == "mine"
    bars(["a"]).save(path, overwrite=True)
    assert path.read_bytes().startswith(start)
    assert list(tmp_path.iterdir()) == [path]


def test_letters_that_the_font_lacks_are_reported(tmp_path, caplog):
    bars(["東京"]).save(tmp_path / "a.png")
    assert ".svg" in caplog.text


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(InvalidRequest, match=r"\.svg, \.png or \.pdf"):
        bars(["a"]).save(tmp_path / "a.docx")
