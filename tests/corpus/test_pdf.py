import random
from pathlib import Path

import pytest
from reportlab import platypus
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas

from nearword.files import find_source
from nearword.runtime.errors import InvalidFile, TooLarge
from nearword_trainer import train
from nearword_trainer.corpus.normalizing import paragraph_line
from nearword_trainer.documents import pdf
from nearword_trainer.documents.formats import read_document
from nearword_trainer.documents.interface import Document

WORDS = "the mill of Leeds was shut by a government that Parliament had never trusted".split()


def paragraphs(path):
    found = read_document(Document(find_source(path), {}))
    return [(paragraph_line(text, dehyphenate=True), page) for text, page in found]


def draw(path, *pages, **options):
    """A PDF whose pages are lists of (x, y, text)."""
    canvas = Canvas(str(path), **options)
    for page in pages:
        for x, y, text in page:
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return path


@pytest.mark.parametrize(
    ("columns", "style"),
    [
        (1, {"leading": 13, "spaceAfter": 9}),
        (2, {"leading": 13, "firstLineIndent": 14, "alignment": 4}),
        (1, {"leading": 24, "firstLineIndent": 20}),
    ],
    ids=["spaced", "justified columns", "double-spaced"],
)
def test_sentences_outlast_columns_pages_heads_and_footnotes(tmp_path, columns, style):
    def decorate(canvas, document):
        canvas.setFontSize(11)
        canvas.drawString(72, 330, "A History")
        canvas.drawString(500, 330, str(document.page))
        canvas.setFontSize(8)
        canvas.drawString(72, 50, f"See {'abcdefghij'[document.page]}.")

    choose = random.Random(1).choices
    sentences = [f"Then {' '.join(choose(WORDS, k=25))} ended." for _ in range(24)]
    frames = [platypus.Frame(72 + 235 * at, 72, 450 / columns, 200) for at in range(columns)]
    template = platypus.PageTemplate(frames=frames, onPage=decorate)
    written = [" ".join(sentences[at : at + 4]) for at in range(0, 24, 4)]
    platypus.BaseDocTemplate(str(tmp_path / "a.pdf"), pageTemplates=[template]).build(
        [platypus.Paragraph(text, ParagraphStyle("", fontSize=11, **style)) for text in written]
    )
    found = paragraphs(tmp_path / "a.pdf")
    body = [text for text, _ in found if not text.startswith(("A History", "See "))]
    assert " ".join(body) == " ".join(sentences)
    assert all(text.endswith("ended.") for text in body)
    assert body == written or style["leading"] == 24
    assert any("-" in page for _, page in found)


def test_columns_that_are_drawn_line_by_line(tmp_path):
    lines = [(72, 700, "The left govern-"), (320, 700, "The right one")]
    lines += [(72, 686, "ment fell."), (320, 686, "stood.")]
    found = paragraphs(draw(tmp_path / "a.pdf", lines))
    assert found == [("The left government fell.", "1"), ("The right one stood.", "1")]


def test_a_title_spans_columns_whose_paragraphs_end_level(tmp_path):
    title = "A title that is wide enough to reach across both of the columns."
    lines = [(320, 660, "Four."), (72, 660, "Two."), (320, 700, "Three."), (72, 700, "One.")]
    found = paragraphs(draw(tmp_path / "a.pdf", [*lines, (72, 740, title)]))
    assert [text for text, _ in found] == [title, "One.", "Two.", "Three.", "Four."]


def test_evidence_names_the_file_and_the_page(tmp_path, no_children):
    (tmp_path / "in").mkdir()
    first = [(72, 700, "The mill was shut."), (72, 600, "The govern-")]
    second = [(72, 780, "Chapter One"), (72, 700, "ment fell."), (72, 600, "The ship was lost.")]
    draw(tmp_path / "in/a.pdf", first, second)
    options = {"min_count": 1, "algorithm": "ppmi", "dim": 2, "threads": 1}
    model = train(tmp_path / "in", tmp_path / "m", keep_text=True, **options)
    for word, page in {"mill": "1", "government": "1-2", "ship": "2"}.items():
        (passage,) = model.evidence(word).passages
        assert passage.metadata == {"file": "a.pdf", "page": page}


def test_a_scan_a_locked_file_and_a_damaged_one_are_named(tmp_path, write):
    with pytest.raises(InvalidFile, match=r"scan\.pdf has no text.*OCR"):
        paragraphs(draw(tmp_path / "scan.pdf", []))
    locked = draw(tmp_path / "locked.pdf", [(72, 700, "Hidden")], encrypt="secret")
    with pytest.raises(InvalidFile, match=r"locked\.pdf is locked with a password"):
        paragraphs(locked)
    with pytest.raises(InvalidFile, match=r"half\.pdf cannot be read as PDF"):
        paragraphs(write("half.pdf", locked.read_bytes()[:300]))


@pytest.mark.parametrize("children", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_scanned_pages_among_text_are_reported(tmp_path, encode, caplog, request, children):
    if not children:
        request.getfixturevalue("no_children")
    canvas = Canvas(str(tmp_path / "a.pdf"))
    for text, side in [("A figure.", 100), ("", 0), ("", 300), ("Stamped.", 590)]:
        canvas.drawString(72, 700, text)
        if side:
            canvas.addLiteral(f"q {side} 0 0 {side} 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x\nEI Q")
        canvas.showPage()
    canvas.save()
    assert encode(tmp_path / "a.pdf").summary.skipped == {"PDF pages that are pictures": 2}
    assert "a.pdf has a picture in place of text on pages 3, 4." in caplog.text


def drawn_with(path, content, letters=None):
    """A PDF of one content stream. Its font /U names no letters, but for those in `letters`."""
    pairs = [f"<{ord(k):02x}> <{v.encode('utf-16-be').hex()}>" for k, v in (letters or {}).items()]
    mapping = f"{len(pairs)} beginbfchar {' '.join(pairs)} endbfchar"
    names = "".join(f"/x{code}x" for code in range(128))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        "/Resources<</Font<</U 5 0 R/T<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type3/FontBBox[0 0 500 700]/FontMatrix[.001 0 0 .001 0 0]"
        f"/FirstChar 0/LastChar 127/Widths[{'500 ' * 128}]/Encoding<</Differences[0{names}]>>"
        f"/CharProcs<<{names.replace('x/', 'x 7 0 R/')} 7 0 R>>/ToUnicode 6 0 R>>",
        f"<</Length {len(mapping)}>>stream\n{mapping}\nendstream",
        "<</Length 37>>stream\n500 0 0 0 500 700 d1 0 0 500 700 re f\nendstream",
    ]
    body = "".join(f"{at} 0 obj\n{text}\nendobj\n" for at, text in enumerate(objects, 1))
    path.write_bytes(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode("latin-1"))
    return path


def test_a_word_with_an_unmapped_glyph_is_left_out_and_counted(tmp_path, encode, no_children):
    content = "BT 72 700 Td /T 12 Tf (The ) Tj /U 12 Tf (A) Tj /T 12 Tf (rst mill shut) Tj ET"
    found = encode(drawn_with(tmp_path / "a.pdf", content))
    assert sorted(found.corpus.words) == ["mill", "shut", "the"]
    assert found.summary.skipped == {"damaged words": 1}
    with pytest.raises(InvalidFile, match=r"unmapped-font\.pdf is no better than a scan.*OCR"):
        paragraphs(Path(__file__).parent / "documents/unmapped-font.pdf")


def test_a_bitmap_font_whose_codes_are_ascii(tmp_path):
    text = "The station is near to the river."
    path = drawn_with(tmp_path / "a.pdf", f"BT 72 700 Td /U 12 Tf ({text}) Tj ET")
    assert paragraphs(path) == [(text, "1")]


def test_arabic_ligatures_and_columns_run_from_the_right(tmp_path):
    letters = {"s": "س", "L": "لا", "m": "م", "a": "ا", "l": "لم", ".": "."}
    content = "BT /U 12 Tf 72 700 Td (.la) Tj 300 0 Td (.mLs) Tj ET"
    found = paragraphs(drawn_with(tmp_path / "a.pdf", content, letters))
    assert [text.strip(".") for text, _ in found] == ["سلام", "الم"]


def test_an_accent_beside_a_letter_stays_apart(tmp_path):
    assert paragraphs(draw(tmp_path / "a.pdf", [(72, 700, "don´t `a`")])) == [("don´t `a`", "1")]


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_turned_and_scaled_pages(tmp_path, degrees):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.translate(300, 400)
    canvas.rotate(degrees)
    canvas.scale(12, 12)
    canvas.setFontSize(1)
    for row, text in enumerate(["The old govern-", "ment fell at last.", "", "It was May."]):
        canvas.drawString(0, -1.2 * row, text)
    canvas.save()
    found = paragraphs(tmp_path / "a.pdf")
    assert [text for text, _ in found] == ["The old government fell at last.", "It was May."]


def test_a_stream_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "DOCUMENT_ALLOWANCE", 10**5)
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.addLiteral(" " * 10**6 + "n")
    canvas.save()
    with pytest.raises(TooLarge, match="expands past the limit"):
        paragraphs(tmp_path / "a.pdf")
