import gzip
import io
import random
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from nearword.files import archives, find_source
from nearword.runtime.errors import InvalidFile, InvalidRequest, MissingExtra, TooLarge
from nearword.text.tokenizer import Tokenizer
from nearword_trainer.corpus.normalizing import paragraph_line
from nearword_trainer.documents import office
from nearword_trainer.documents.formats import read_document
from nearword_trainer.documents.interface import Document

SAMPLES = Path(__file__).parent / "documents"
REPORT = [
    "the café",
    "dear sir the government has fallen in київ leeds",
    *["town", "mills", "york", "forty two", "part two", "the end"],
]


def paragraphs(path, **options):
    found = read_document(Document(find_source(path), {}, **options))
    lines = (paragraph_line(paragraph.text, dehyphenate=False) for paragraph in found)
    return [" ".join(Tokenizer().tokenize(line)) for line in lines]


def tar(path, members):
    with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


@pytest.mark.parametrize("suffix", ["docx", "odt", "epub", "rtf", "tei"])
def test_what_pandoc_wrote(suffix):
    found = paragraphs(SAMPLES / f"report.{suffix}")
    assert [text for text in found if text != "a note"] == REPORT
    assert found.count("a note") == 1


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("page.html", ["café owners bakers", "met today"]),
        ("letter.xml", ["dear sir the government has fallen"]),
        ("note.rtf", ["the café is shut"]),
        ("parsed.conllu", ["dogs bark"]),
        ("film.srt", ["the train leaves at nine"]),
    ],
)
def test_samples(name, expected, write):
    assert paragraphs(SAMPLES / name) == expected
    windows = b"\xef\xbb\xbf" * (name != "note.rtf") + (SAMPLES / name).read_bytes()
    assert paragraphs(write(name.upper(), windows.replace(b"\n", b"\r\n"))) == expected


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.html", "<p>un<b>believ</b>able<p hidden>no<p>x < y", ["unbelievable", "x y"]),
        ("a.html", "a<br>b<br> <br>c<pre>d\ne\n\nf</pre>", ["a b", "c", "d e", "f"]),
        ("a.html", "<td>a</td><td>b<!-- no --><i style='display: none'>no</i>", ["a", "b"]),
        ("a.html", "<font>" * 3000 + "deep</font> down", ["deep down"]),
        ("a.html", b"<meta charset=iso-8859-1><p>c\x9cur caf\xe9", ["cœur café"]),
        ("a.html", "<p>café".encode("utf-16"), ["café"]),
        ("a.xhtml", "<?xml version='1.0'?><html><head><title/><script/></head><p>a", ["a"]),
        ("a.xml", "<r><title>a</title><body>b <x>c</x>d</body></r>", ["a", "b cd"]),
        ("a.xml", "<r><a>x</a><b>y</b><c>z</c><line><cap>S</cap>ir</line></r>", [*"xyz", "sir"]),
        ("a.xml", "<rss><item><title>a</title><link>b</link></item></rss>", ["a b"]),
        ("a.xml", "<p>govern-\n <pb break='no'/><fw>12</fw>\n ment<lb/>is</p>", ["government is"]),
        ("a.xml", "<p>t<choice> <sic>eh</sic> <corr>he</corr> </choice>y</p>", ["they"]),
        ("a.xml", "<p><app><lem>a</lem><rdg>b</rdg></app> <del>c</del></p>", ["a"]),
        ("a.xml", "<p>a<note><p>n</p></note> <w>b</w><w>c</w></p>", ["a b c", "n"]),
        ("a.xml", "<t:TEI xmlns:t='t'><t:teiHeader>no</t:teiHeader><t:p>a</t:p></t:TEI>", ["a"]),
        ("a.xml", "<!DOCTYPE p SYSTEM 'p.dtd' [<!ENTITY c 'caf'>]><p>&c;&eacute;</p>", ["café"]),
        ("a.xml", "<?xml version='1.0' encoding='Shift_JIS'?><p>猫</p>".encode("sjis"), ["猫"]),
        ("a.html", "war<sup><a href=#n>1</a></sup> 9<sup>th</sup><video>no", ["war 1 9th"]),
        ("a.xml", "<p>a<lb type='inWord'/>b<ref type='noteAnchor'>1</ref></p>", ["ab"]),
        ("a.xml", "<div1>a<div2>b<index><term>c</term></index></div2></div1>", ["a", "b", "c"]),
        ("a.rtf", rb"{\rtf1 a{\f0 \deleted\revauthdel1 no}b\nestcell c}", ["ab", "c"]),
        ("a.rtf", rb"{\rtf1 a{\f0\v no{\b no}\}no}b \v no\v0 c\v no\plain d\\v e}", ["ab cd v e"]),
        ("a.rtf", rb"{\rtf1 a{\footnote\ftnalt {\b n}\par o\}}b{\v{\footnote no}}}", ["ab", *"no"]),
        ("a.html", "a<div HIDDEN><p>no</div><p style='color:red;DISPLAY:none'><b>no</b>", ["a"]),
        ("a.xml", "<sp><l>go<stage>Exit</stage>now</l></sp>", ["go now"]),
        ("a.xml", "<log><incident><desc>a fire</desc></incident></log>", ["a fire"]),
        ("a.xml", "<p>a<gap extent='2 words'/>b c<gap/>d<gap/>e f <gap/>g</p>", ["a b f"]),
        ("a.xml", "<p>猫<gap unit='char'/>犬</p>", ["猫 犬"]),
        ("a.xhtml", "<p>a<span epub:type='pagebreak'/>b<span class='pagenum'>[2]</span>", ["ab"]),
        ("a.rtf", rb"{\rtf1 a{\shp{\*\shpinst{\sp{\sv 1}}{\shptxt b}}{\shprslt b}}}", ["a", "b"]),
        ("a.rtf", rb"{\rtf1{\upr{?}{\*\ud{\u1103?}}}{\*\new no}{\listtext 1.}}", ["я"]),
        ("a.rtf", rb'{\rtf1{\field{\*\fldinst HYPERLINK "x"}{\fldrslt a}}\line b}', ["a b"]),
        (
            "a.ssa",
            "[Events]\nDialogue: 0,0:00:05.00,0:00:06.00,D,,0,0,0,,last\n"
            + "Dialogue: 0,0:00:01.00,0:00:02.00,D,,0,0,0,,{\\k9}one\\hline\n" * 2
            + "Comment: 0,0:00:03.00,0:00:04.00,D,,0,0,0,,no\n"
            "Dialogue: 0,0:00:03.00,0:00:04.00,D,,0,0,0,,{\\p1}m 0 0 l 9 9\n",
            ["one line last"],
        ),
        ("a.srt", "1\n0:01 --> 0:02\na\n\nb\n2\n0:03 --> 0:04\nb\nc < d\n", ["a b b c d"]),
        ("a.srt", "1\n0:01 --> 0:02\na\n\n2\n00:00:02.5-->00:03,1234\nb\n", ["a b"]),
        ("a.vtt", "WEBVTT\n\n00:00:01,000 --> 00:00:02,000\na\n\n0:02 --> 0:03.5\nb\n", ["a b"]),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nfish &amp; chips\n", ["fish chips"]),
        (
            "a.vtt",
            "WEBVTT\n\n1\n00:01.000 --> 00:02.000\none\n \n2\n00:02.000 --> 00:03.000\ntwo\n",
            ["one two"],
        ),
        ("a.rtf", rb"{\rtf1\ansi\ansicpg1251 \'ea\'ee\'f2\par b}", ["кот", "b"]),
        ("a.conllu", "1-2\tdel\t_\n1\tde\tde\n2\tel\tel\n2.1\tx\tx\n\n1\tb\tb\n", ["de el", "b"]),
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}It was\n\n"
            "2\n00:00:02,000 --> 00:00:03,000\n1984.\n\n3\n00:00:04,000 --> 00:00:05,000\nNo\n",
            ["it was 1984", "no"],
        ),
        (
            "a.vtt",
            "WEBVTT - x\nKind: captions\n\nNOTE no\n\nSTYLE\n::cue {color: red}\n\n"
            "intro\n00:01.000 --> 00:02.000 align:start\n<v Ann>Fish &amp; <c.red>chips</c>.\n",
            ["fish chips"],
        ),
        (
            "a.vtt",
            "WEBVTT\n\n00:01.000 --> 00:02.000\n \nwe<00:01.500><c> roll</c>\n\n"
            "00:02.000 --> 00:02.010\nwe roll\n \n\n00:02.010 --> 00:03.000\nwe roll\non\n",
            ["we roll on"],
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_markup_and_cues(write, name, content, expected):
    assert paragraphs(write(name, content)) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ligature-builtin.pdf", ["the first officer saw five flags"]),
        ("tex-accents.pdf", ["le café de la société est naïf"]),
        ("right-to-left.pdf", ["كتاب جديد في المدرسة"]),
        ("sideways.pdf", ["the table was printed sideways here"]),
        ("binary-picture.rtf", ["the court met on monday", "the appeal was dismissed"]),
        ("default-font.rtf", ["при"]),
        ("ruby.docx", [" ".join(Tokenizer().tokenize("私は東京に行く"))]),
        ("page-numbers.epub", ["the government and people"]),
        ("correction.xml", ["the house stood"]),
        ("debate.xml", ["we shall act now", "second paragraph"]),
        ("illegible-letters.xml", ["they did the aloud"]),
        ("film.ass", ["the tide is turning so we must go", "bring the lantern"]),
    ],
)
def test_what_a_reader_would_see(name, expected):
    assert paragraphs(SAMPLES / name) == expected


@pytest.mark.parametrize("seed", range(20))
def test_rtf_gives_its_text_however_it_is_encoded(write, seed):
    draw = random.Random(seed)
    fonts = {"cp1252": (1, "café"), "cp1251": (2, "кот"), "cp932": (3, "表示")}
    content = rb"{\rtf1\deff2{\fonttbl{\f1\fcharset0 A;}{\f2\fcharset204 B;}{\f3\fcharset128 C;}}"
    words = []
    for codec in draw.choices(list(fonts), k=30):
        font, word = fonts[codec]
        picture = draw.randbytes(40)
        spellings = [
            b"\\f%d " % font + b"".join(b"\\'%02x" % byte for byte in word.encode(codec)),
            b"".join(b"\\u%d\\'3f" % (ord(x) - 65536 * (ord(x) > 32767)) for x in word),
            b"\\uc2 " + b"".join(b"\\u%d ??" % ord(x) for x in word),
        ]
        content += b"{%b}{\\pict\\bin40 %b}\\par\r\n" % (draw.choice(spellings), picture)
        words.append(word)
    found = read_document(Document(find_source(write("a.rtf", content + b"}")), {}))
    assert [paragraph.text for paragraph in found] == words


def word_file(path, body):
    space = "'http://schemas.openxmlformats.org/wordprocessingml/2006/main'"
    with zipfile.ZipFile(path, "w") as archive:
        root = f"<document xmlns={space} xmlns:w={space}><body>{body}</body></document>"
        archive.writestr("word/document.xml", root)
    return path


def test_word_s_drop_caps_fields_and_moved_text(tmp_path):
    body = (
        "<p><pPr><framePr w:dropCap='drop'/></pPr><r><t>W</t></r></p>"
        "<p><r><t>inter</t><cr/></r><fldSimple><r><t>came</t><ptab/></r></fldSimple>"
        "<moveFrom><r><t>no</t></r></moveFrom><moveTo><dir><r><t>early</t></r></dir></moveTo></p>"
        "<p><pPr><framePr w:w='9'/></pPr><r><t>framed</t></r></p><p><r><t>end</t></r></p>"
    )
    assert paragraphs(word_file(tmp_path / "a.docx", body)) == [
        "winter came early",
        "framed",
        "end",
    ]


def test_text_that_mammoth_drops_is_reported(tmp_path, encode, caplog, no_children):
    formula = "<m:oMath xmlns:m='m'><m:r><m:t>x</m:t></m:r></m:oMath>"
    body = f"<p><permStart/><r><t>kept</t></r>{formula}{formula}</p><altChunk/>"
    assert encode(word_file(tmp_path / "a.docx", body)).summary.skipped == {
        "parts of Word files": 3
    }
    assert "a.docx has formulas or embedded parts (altChunk, oMath)" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "tool"),
    [
        ("a.xml.gz", gzip.compress((SAMPLES / "wiki-dump.xml").read_bytes()), "wikiextractor"),
        ("a.xml", "<?xml version='1.0'?>\n<?mso-application?><w:wordDocument/>", "soffice"),
        ("a.doc", b"\xd0\xcf\x11\xe0\0\0", "soffice"),
        ("a.tex", r"\section{One}", "pandoc"),
    ],
    ids=["wiki", "word xml", "doc", "latex"],
)
def test_a_format_without_a_reader_is_refused_with_its_converter(
    write, encode, caplog, no_children, name, content, tool
):
    path = write(f"in/{name}", content)
    with pytest.raises(InvalidFile, match=f"{name} is .*`{tool}"):
        encode(path)
    write("in/b.txt", "kept")
    found = encode(path.parent)
    assert (found.corpus.words, found.summary.skipped) == (["kept"], {"unreadable files": 1})
    assert tool in caplog.text


def test_entities_are_neither_fetched_nor_multiplied(write):
    outside = write("outside.txt", "private").as_uri()
    linked = write("a.xml", f"<!DOCTYPE p [<!ENTITY x SYSTEM '{outside}'>]><p>a &x; b</p>")
    assert paragraphs(linked) == ["a b"]
    levels = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(9))
    with pytest.raises(InvalidFile, match="amplification"):
        paragraphs(write("b.xml", f"<!DOCTYPE p [<!ENTITY e0 '{'a' * 99}'>{levels}]><p>&e9;</p>"))


def test_word_accepts_tracked_changes_and_a_page_break_parts_words(tmp_path):
    runs = (
        "<r><t>gov</t></r><ins><r><t>ern</t></r></ins><del><r><delText>no</delText></r></del>"
        "<r><t>ment</t><br w:type='page'/><t>fell</t><br w:type='column'/><t>today</t></r>"
    )
    assert paragraphs(word_file(tmp_path / "a.docx", f"<p>{runs}</p>")) == ["government fell today"]


def test_word_s_hidden_runs_are_left_out(tmp_path):
    def run(text, form=""):
        return f"<r><rPr>{form}</rPr><t>{text}</t></r>"

    runs = run("a") + run("no", "<vanish/>") + run("b", "<vanish w:val='0'/>")
    runs += run("no", "<rStyle w:val='Child'/>") + run("c", "<webHidden/>")
    styled = "<pPr><pStyle w:val='Key'/></pPr>" + run("no") + run("d", "<vanish w:val='false'/>")
    styles = (
        "<style w:type='paragraph' w:styleId='Key'><rPr><vanish/></rPr></style>"
        "<style w:type='character' w:styleId='Child'><basedOn w:val='Key'/></style>"
    )
    space = "'http://schemas.openxmlformats.org/wordprocessingml/2006/main'"
    parts = {"document": f"<body><p>{runs}</p><p>{styled}</p></body>", "styles": styles}
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        for name, xml in parts.items():
            root = f"<{name} xmlns={space} xmlns:w={space}>{xml}</{name}>"
            archive.writestr(f"word/{name}.xml", root)
    assert paragraphs(tmp_path / "a.docx") == ["abc", "d"]


def test_opendocument_s_hidden_text_is_left_out(tmp_path):
    content = """<d xmlns:style="s" xmlns:text="t">
    <style:style style:name="Key"><style:text-properties text:display="none"/></style:style>
    <style:style style:name="T1" style:parent-style-name="Key"/>
    <text:p text:style-name="P1">a<text:span text:style-name="T1">no</text:span>b</text:p>
    <text:section text:display="none"><text:p>no</text:p></text:section></d>"""
    with zipfile.ZipFile(tmp_path / "a.odt", "w") as archive:
        archive.writestr("content.xml", content)
    assert paragraphs(tmp_path / "a.odt") == ["ab"]


def test_text_in_no_timed_cue_is_reported(write, encode, caplog, no_children):
    cues = ["WEBVTT", "NOTE a", "00:01.000 --> 00:02.000\nkept", "stray", "1s --> 2s\nlost", ""]
    found = encode(write("a.vtt", "\n\n".join(cues)))
    assert (found.corpus.words, found.summary.skipped) == (["kept"], {"cues without times": 2})
    assert "a.vtt has text that is in no timed cue, such as 'stray'" in caplog.text


@pytest.mark.parametrize("suffix", ["txt", "csv"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_stray_encoding_is_an_error_unless_it_is_to_be_skipped(
    write, tmp_path, encode, caplog, suffix, encoding
):
    options = {"text_column": "text"} if suffix == "csv" else {}
    stray = write(f"in/a.{suffix}", "text\nlost café\n".encode(encoding))
    for alone in (stray, stray.parent):
        with pytest.raises(InvalidFile, match=r"a\.\w+ is .*`encoding"):
            encode(alone, **options)
    caplog.clear()
    write(f"in/b.{suffix}", "text\nkept\n")
    found = encode(tmp_path / "in", encoding_errors="skip", **options)
    assert set(found.corpus.words) - {"text"} == {"kept"}
    assert (found.summary.files, found.summary.skipped) == (1, {"unreadable files": 1})
    assert f"Skipped a file: {stray.as_posix()} is " in caplog.text
    write(f"in/c.{suffix}", stray.read_bytes())
    with pytest.raises(InvalidFile, match=r"2 of 3 files cannot be decoded.*`encoding"):
        encode(tmp_path / "in", **options)


def test_entities_that_only_a_dtd_defines_are_reported(write, encode, caplog, no_children):
    path = write("a.xml", "<TEI><teiHeader>&header;</teiHeader><p>mu&longs;t &eacute;</p></TEI>")
    found = encode(path)
    assert (found.corpus.words, found.summary.skipped) == (["é"], {"damaged words": 1})
    assert "a.xml has words with letters that cannot be read" in caplog.text
    assert "xmllint" in caplog.text


def test_a_treebank_word_with_a_space_is_one_token(write, encode, no_children):
    path = write("a.conllu.gz", gzip.compress(b"1\t10 000\t_\n2\tDogs\t_\n"))
    assert encode(path, tokenizer=Tokenizer("none")).corpus.words == ["10 000", "Dogs"]


def test_lemmas(write, read):
    assert paragraphs(SAMPLES / "parsed.conllu", lemmas=True) == ["dog bark"]
    with pytest.raises(InvalidFile, match="has no lemmas"):
        paragraphs(write("a.conllu", "1\tDogs\t_\n"), lemmas=True)
    with pytest.raises(InvalidRequest, match="the corpus has none"):
        read(write("a.txt", "dogs"), lemmas=True)


@pytest.mark.parametrize("suffix", ["docx", "odt", "epub", "rtf", "tei"])
def test_a_truncated_document_is_named(write, suffix):
    content = (SAMPLES / f"report.{suffix}").read_bytes()
    with pytest.raises(InvalidFile, match=rf"half\.{suffix} cannot be read as"):
        paragraphs(write(f"half.{suffix}", content[: len(content) // 2].rstrip(b"}\n")))


@pytest.mark.parametrize("children", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_damage_in_a_folder_is_skipped_and_in_a_named_file_is_an_error(
    write, tmp_path, encode, spell, caplog, request, children
):
    if not children:
        request.getfixturevalue("no_children")
    write("in/a.txt", "plain")
    broken = write("in/b.docx", "not a zip")
    write("in/c.html.gz", gzip.compress(b"<p>one<p>two"))
    write("in/d.zip", "nor this")
    tar(tmp_path / "in/e.tgz", {"./film.srt": (SAMPLES / "film.srt").read_bytes()})
    found = encode(tmp_path / "in", threads=2, keep_text=True, document="file")
    words = [[["plain"]], [["one"], ["two"]], [["the", "train", "leaves", "at", "nine"]]]
    assert spell(found.corpus) == words
    assert found.metadata == {"file": ["a.txt", "c.html.gz", "e.tgz/film.srt"]}
    assert (found.summary.files, found.summary.skipped) == (3, {"unreadable files": 2})
    assert "d.zip, " in found.summary.describe() and "b.docx cannot be read" in caplog.text
    with pytest.raises(InvalidFile, match=r"b\.docx cannot be read as a Word file"):
        encode(broken)


@pytest.mark.parametrize("suffix", ["txt", "csv"])
@pytest.mark.parametrize("damage", ["not compressed", "truncated", "altered"])
def test_a_damaged_compressed_file_is_skipped(write, tmp_path, encode, caplog, suffix, damage):
    content = b"text\n" + b"lost\n" * 30_000
    stored = gzip.compress(content, compresslevel=0)
    altered = stored[:100] + b"\xff" + stored[101:]
    damaged = {"not compressed": content, "truncated": stored[:-20], "altered": altered}[damage]
    path = write(f"in/a.{suffix}.gz", damaged)
    options = {"text_column": "text"} if suffix == "csv" else {}
    for alone in (path, path.parent):
        with pytest.raises(InvalidFile, match=r"a\.\w+\.gz (is truncated|cannot be read)"):
            encode(alone, **options)
    caplog.clear()
    write(f"in/b.{suffix}.gz", gzip.compress(b"text\nkept\n"))
    found = encode(tmp_path / "in", threads=2, **options)
    assert set(found.corpus.words) - {"text"} == {"kept"}
    assert (found.summary.files, found.summary.skipped) == (1, {"unreadable files": 1})
    assert f"Skipped a file: {path.as_posix()}" in caplog.text


def test_text_before_late_damage_is_kept_and_ends_its_document(write, encode, spell, monkeypatch):
    monkeypatch.setattr("nearword_trainer.corpus.normalizing.PIECE", 1 << 14)
    monkeypatch.setattr("nearword_trainer.corpus.stripping.LOOKAHEAD", 1 << 12)
    text = " ".join(random.Random(1).choices("abc", k=100_000))
    write("in/a.txt.gz", gzip.compress(text.encode(), compresslevel=1)[:-20])
    found = encode(write("in/b.txt", "next").parent)
    (start,), last = spell(found.corpus)
    assert text.startswith(" ".join(start)) and last == [["next"]]
    assert found.summary.skipped == {"ends of damaged files": 1}


def test_documents_take_a_metadata_table(write, tmp_path, encode, no_children):
    write("in/a.html", "<p>old")
    write("in/b.html", "<p>new<p>newer")
    table = write("in/dates.csv", "file,year\na.html,1850\nb.html,1950\n")
    found = encode(tmp_path / "in", metadata_table=table, where="year=1950", keep_text=True)
    assert found.metadata == {"file": ["b.html"] * 2, "year": ["1950"] * 2}


def test_a_missing_library_and_a_git_lfs_pointer_stop_the_run(write, tmp_path, read, monkeypatch):
    write("in/a.pdf", "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n")
    with pytest.raises(InvalidFile, match="git lfs pull"):
        read(tmp_path / "in")
    monkeypatch.setattr("nearword.runtime.environment.find_spec", lambda _: None)
    with pytest.raises(MissingExtra, match=r"Reading RTF needs striprtf.*\[train\]"):
        read(SAMPLES / "note.rtf")


@pytest.mark.parametrize("suffix", [".tar", ".tar.gz", ".TGZ"])
def test_a_tar_is_read_as_a_zip_is(tmp_path, read, suffix):
    members = {"./b/z.txt": b"last", "./a.txt.gz": gzip.compress(b"first"), "./._a": b"litter"}
    path = tar(tmp_path / f"a{suffix}", members)
    assert read(path, threads=2) == ["first", "last"]
    assert find_source(path, member="z.txt").head() == b"last"
    path.write_bytes(path.read_bytes()[: 514 if suffix == ".tar" else 60])
    with pytest.raises(InvalidFile, match=r"truncated|unexpected end"):
        read(path)


def test_a_tar_s_hard_link_is_read_and_its_symbolic_link_is_not(tmp_path, read):
    path = tar(tmp_path / "a.tar", {"a.txt": b"once"})
    with tarfile.open(path, "a") as archive:
        for name, kind in {"hard.txt": tarfile.LNKTYPE, "soft.txt": tarfile.SYMTYPE}.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, "a.txt"
            archive.addfile(link)
    assert read(path) == ["once", "once"]


def test_what_expands_past_the_limit_is_refused(tmp_path, read, monkeypatch):
    monkeypatch.setattr(archives, "ARCHIVE_ALLOWANCE", 10**6)
    monkeypatch.setattr(office, "DOCUMENT_ALLOWANCE", 10**6)
    filler = b"a " * 10**6
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", filler)
    for path in (tmp_path / "a.zip", tar(tmp_path / "a.tar.gz", {"a.txt": filler})):
        with pytest.raises(TooLarge, match="over 1 MB and over 100 times its size"):
            read(path)
    for suffix in ("docx", "odt", "epub"):
        with pytest.raises(TooLarge):
            paragraphs(shutil.copy(tmp_path / "a.zip", tmp_path / f"a.{suffix}"))


def test_a_dump_is_refused_whatever_its_name(tmp_path, cli):
    (dump := tmp_path / "enwiki.xml-p1p4").write_text("<mediawiki><page>[[a]] b</page></mediawiki>")
    assert "MediaWiki dump" in cli("tokenize", dump).err
