import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearword import InvalidFile, InvalidRequest
from nearword.files.wordlists import read_named_lists, read_pairs, read_words
from nearword_app.cli.inputs import pair_list, word_list
from support.models import build_model, random_model

WORDS = ["nurse", "new york", "#tag"]
PAIRS = [("she", "he"), ("her", "his"), ("gal", "guy")]


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name.partition("#")[0]).write_bytes(text.encode())
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\ufeffnurse \r\n\r\n# a note\r\nnew york\r\n#tag\r\nnurse"),
        ("a.txt", "nurse, new york, #tag\n"),
        ("a.csv", 'Word\n"nurse"\n"new york"\n#tag\n'),
        ("a.csv", "My list;\n;\nprofession;share\nnurse;0,9\nnew york;0,1\n#tag;1\n"),
        ("a.csv", "nurse,3\nnew york,2\n#tag,1\n"),
        ("a.csv", ",job\n0,nurse\n1,new york\n2,#tag\n"),
        ("a.csv", 'note,term\n"a,\nb",nurse\nc,new york\n,#tag\n'),
        ("a.tsv#Job", "kind\tjob\nx\tnurse\ny\tnew york\nz\t#tag\n"),
        ("a.csv", 'My list\n""\nword\nnurse\nnew york\n#tag\n'),
        ("a.csv", "Details,Values\nword,count\nnurse,3\nnew york,2\n#tag,1\n"),
        ("a.txt", "```text\nnurse\nnew york\n#tag\n```\n"),
        ("a.csv#job", 'job,note\nnurse,"a;b"\nnew york,"c;d"\n#tag,"e;f"\n'),
        ("a.csv#1", "job,n\nnurse,3\nnew york,2\n#tag,1\n"),
        ("a.csv#job", "My jobs\n\njob\nnurse\nnew york\n#tag\n"),
        ("a.json", json.dumps(WORDS)),
        ("a.json", json.dumps([[word, 0.1, 0.2] for word in WORDS])),
        ("a.json", json.dumps([{"job": word, "n": 1} for word in WORDS])),
        ("a.json#jobs", json.dumps({"other": ["a"], "jobs": WORDS})),
    ],
)
def test_a_word_list_however_it_is_saved(file, name, text):
    assert read_words(file(name, text)) == WORDS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "she\xa0he\nher  his\n\ngal guy"),
        ("a.tsv", "English\tSpanish\r\nshe\the\r\nher\this\r\ngal\tguy\r\n"),
        ("a.csv", "Pairs\nword 1;word 2\nshe;he\nher;his\ngal;guy\n"),
        ("a.csv#f,m", "id,m,f\nx,he,she\ny,his,her\nq,,lass\nz,guy,gal\n"),
        ("a.csv", "she,he,1\nher,his,0.5\ngal,guy,0.2\n"),
        ("a.txt", "she:he\nher/his\ngal:guy\n"),
        ("a.csv#1,2", "en,es,note\nshe,he,x\nher,his,y\ngal,guy,z\n"),
        ("a.json", json.dumps(PAIRS)),
        ("a.json", json.dumps({"she": "he", "her": ["his"], "gal": "guy"})),
    ],
)
def test_pairs_however_they_are_saved(file, name, text):
    assert read_pairs(file(name, text)) == PAIRS


@pytest.mark.parametrize(
    ("read", "name", "text", "message"),
    [
        (read_words, "a.txt", "\n\n", "holds no words"),
        (read_words, "a.csv", "x,y\na,b\n", "a.csv#x"),
        (read_words, "a.json", '{"x": ["a"], "y": ["b"]}', "several lists: x, y"),
        (read_words, "a.json", '["a",', "not valid JSON"),
        (read_words, "a.csv#z", "x,y\na,b\n", "no column 'z'"),
        (read_pairs, "a.txt", "a b\nc d\nnew york city\ne f\n", "line 3"),
        (read_pairs, "a.txt", "a\tb\nc\ne\tf\n", "line 2"),
        (read_pairs, "a.csv", 'a,b\n"c,d\ne,f\n', "line 2: a quote"),
        (read_pairs, "a.txt", "a\nb\n", "no word pairs"),
    ],
)
def test_an_ambiguous_list_names_the_cause(file, read, name, text, message):
    with pytest.raises(InvalidFile, match=message):
        read(file(name, text))


def test_a_mark_inside_many_cells_is_not_the_separator(file):
    pairs = [(f"a{n}", f"b{n};c" if n % 3 else "d") for n in range(30)]
    assert read_pairs(file("a.csv", "".join(f"{a},{b}\n" for a, b in pairs))) == pairs


def test_a_heading_that_is_just_a_word_of_the_list_is_kept(file):
    assert read_words(file("a.txt", "book\n\nword\n\npage\n")) == ["book", "word", "page"]
    assert read_words(file("a.csv", "book,2\nword,3\npage,1\n")) == ["book", "word", "page"]


def test_named_lists(file):
    lists = {"x": ["a", "b"], "y": ["c"]}
    assert read_named_lists(file("a.json", json.dumps(lists))) == lists
    assert read_named_lists(file("a.csv", "x,y\na,c\nb,\n")) == lists


@given(
    words=st.lists(st.text("ab é,\"'=", min_size=1).map("x{}y".format), min_size=1, unique=True),
    separator=st.sampled_from(",;\t"),
)
def test_what_a_spreadsheet_writes_reads_back(tmp_path_factory, words, separator):
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    with path.open("w", newline="", encoding="utf-8") as sheet:
        csv.writer(sheet, delimiter=separator).writerows([("n", "word"), *enumerate(words)])
    assert read_words(path) == words


def test_the_published_lists(data):
    assert len(read_words(data / "bias/professions.json")) == 320
    assert read_pairs(data / "bias/definitional_pairs.json")[-1] == ("Mary", "John")
    assert read_pairs(f"{data}/dictionary/northeuralex.tsv#en,es")[0] == ("eye", "ojo")


def test_arguments_are_inline_unless_they_name_a_file():
    assert word_list("a, and/or") == ["a", "and/or"]
    assert pair_list("she:he,her/his") == PAIRS[:2]
    for mistyped in ["mistyped.txt", "mistyped.xlsx#job", "./mistyped", "~/mistyped"]:
        with pytest.raises(InvalidFile, match="does not exist"):
            word_list(mistyped)
    with pytest.raises(InvalidRequest, match="she:he"):
        pair_list("she,he")


def test_neighbors_of_a_file_of_words_among_others(cli, file, tmp_path):
    model = random_model(tmp_path / "m")
    listed = file("a.txt", "w2\nzzz\n")
    ran = cli("neighbors", tmp_path / "m", "w1", "--words", listed, "--among", "w5,w6", "--json")
    assert [result["word"] for result in ran.json()["results"]] == ["w1", "w2"]
    assert {found["word"] for found in ran.json()["results"][0]["neighbors"]} == {"w5", "w6"}
    assert ran.json()["missing"] == ["zzz"]
    one = cli("neighbors", tmp_path / "m", "w1", "--json").json()
    assert one["neighbors"][0]["word"] == model.neighbors("w1").neighbors[0].word


def test_a_formula_stays_text_in_csv(cli, tmp_path):
    build_model(tmp_path / "m", ["a", "=sum"], [[1, 0], [1, 1]])
    rows = list(csv.reader(io.StringIO(cli("neighbors", tmp_path / "m", "a", "--csv").out)))
    assert rows[1][0] == "'=sum"


def test_a_formula_is_read_back_without_its_apostrophe(file):
    assert read_words(file("a.csv", "word,score\n'=sum,0.7\n'tis,0.5\n")) == ["=sum", "'tis"]


def test_undecodable_bytes_name_only_flags_that_a_list_has(tmp_path):
    (tmp_path / "a.txt").write_bytes("café\n".encode("cp1252"))
    with pytest.raises(InvalidFile, match=r"cp1252\), or save it as UTF-8"):
        read_words(tmp_path / "a.txt")
