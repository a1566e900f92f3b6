"""The paragraph of `info --methods`."""

from pathlib import Path

from nearword.questions.words.methods import ALGORITHMS, CHANGES, REFERENCES
from nearword_trainer import train
from nearword_trainer.algorithms import NAMES
from support.topics import QUICK


def test_it_says_what_was_done_beyond_word2vec(topic_corpus, tmp_path, cli):
    model = train(topic_corpus, tmp_path / "m", ppmi_weight=0.5, **QUICK)
    printed = cli("info", tmp_path / "m", "--methods").out
    assert printed == model.info(methods=True).methods + "\n"
    paragraph, references = printed.split("\n\n")
    for fact in "skip-gram", "mean vector was subtracted", "at weight 0.5", "one more model":
        assert fact in paragraph
    authors = [line.split(",")[0] for line in references.splitlines()]
    assert authors == ["Antoniak", "Levy", "Mikolov", "Mu", "Smyth"]
    assert model.info().methods is None


def test_it_claims_nothing_that_was_not_done(topic_corpus, degenerate):
    plain = train(topic_corpus, textbook=True, **QUICK).info(methods=True).methods
    assert "no intervals" in plain
    assert "subtracted" not in plain
    assert "mutual information" not in plain
    assert "no record of their training" in degenerate.info(methods=True).methods


def test_every_algorithm_is_described_and_every_reference_is_in_the_bibliography():
    assert set(ALGORITHMS) == set(NAMES)
    for text in [*ALGORITHMS.values(), *filter(lambda text: "(" in text, CHANGES.values())]:
        assert any(citation in text for citation in REFERENCES), text
    page = (Path(__file__).parents[2] / "docs" / "bibliography.md").read_text("utf-8")
    for reference in REFERENCES.values():
        assert reference in " ".join(page.split())
