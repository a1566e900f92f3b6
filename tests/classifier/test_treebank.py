import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearword import InvalidFile
from nearword.text.tokenizer import Tokenizer
from nearword.text_models.classifiers.encoding import TermTokenizer
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.classifier.reading import read_dataset
from nearword_trainer.classifier.treebank import as_typed, parse_tree
from support.classifiers import write_treebank

WORDS = st.text("ab'\\/\xa0é", min_size=1)
GRADES = st.integers(0, 4)
TREES = st.recursive(
    st.tuples(GRADES, WORDS), lambda tree: st.tuples(GRADES, st.lists(tree, min_size=1, max_size=3))
)


def read(path):
    return read_dataset(DataSource(str(path)), TermTokenizer(Tokenizer()))


def written(tree):
    """A tree's line and its phrases, by recursion."""
    grade, below = tree
    if isinstance(below, str):
        return f"({grade} {below})", [(below, grade)]
    lines, phrases = zip(*map(written, below), strict=True)
    whole = " ".join(some[-1][0] for some in phrases)
    return f"({grade} {' '.join(lines)})", [*(p for some in phrases for p in some), (whole, grade)]


@given(TREES)
def test_parsing_finds_every_phrase(tree):
    line, phrases = written(tree)
    assert parse_tree(line) == phrases


def test_a_zip_and_windows_files_read_as_the_folder_does(tmp_path):
    folder = write_treebank(tmp_path / "all" / "trees")
    clean = read(folder)
    for path in folder.iterdir():
        path.write_bytes(b"\xef\xbb\xbf\r\n" + path.read_bytes().replace(b"\n", b" \r\n"))
    assert read(shutil.make_archive(tmp_path / "sst", "zip", tmp_path / "all")) == clean
    assert (len(clean.dev), len(clean.test)) == (60, 60)
    assert not set(clean.dev) & set(clean.train)


@pytest.mark.parametrize(
    "line", ["(3 (2 a) (3 gem)", "(3 a))", "(7 a)", "(NP a)", "a gem", "(2 a) (2 b)", "(2 " * 9999]
)
def test_a_broken_tree_names_its_line(tmp_path, line):
    (write_treebank(tmp_path) / "dev.txt").write_text(f"(2 fine)\n{line}\n")
    with pytest.raises(InvalidFile, match=r"dev\.txt, line 2"):
        read(tmp_path)


def test_missing_and_empty_splits_are_named(tmp_path):
    with pytest.raises(InvalidFile, match=r"both train\.txt and dev\.txt"):
        read(write_treebank(tmp_path) / "train.txt")
    (tmp_path / "dev.txt").write_text("\n")
    with pytest.raises(InvalidFile, match="holds no trees"):
        read(tmp_path)


def test_a_held_out_sentence_is_no_training_phrase(tmp_path):
    (write_treebank(tmp_path) / "test.txt").write_text("(1 (1 Dull) (2 .))\n")
    terms = {example.terms for example in read(tmp_path).train}
    assert ("bad",) in terms and ("dull",) not in terms


@pytest.mark.parametrize(
    ("tokenized", "typed"),
    [
        ("It ca n't be , ca n't it ?", "It can't be, can't it?"),
        ("-LRB- Lee 's -RRB- `` big '' hit .", '(Lee\'s) "big" hit.'),
        ("a ` gem ' of the '70s ... and\\/or .45", "a 'gem' of the '70s ... and/or .45"),
        ("Why spend $ 9 ?", "Why spend $9?"),
    ],
)
def test_a_transformer_is_given_sentences_as_people_type_them(tokenized, typed):
    assert as_typed(tokenized) == typed


def test_a_transformer_trains_on_whole_sentences(tmp_path):
    source = DataSource(str(write_treebank(tmp_path)))
    train = read_dataset(source, TermTokenizer(Tokenizer()), verbatim=True).train
    assert len(train) == 200 and all(text.endswith(".") for e in train for text in e.texts)
    assert any(" isn't " in example.texts[0] for example in train)
