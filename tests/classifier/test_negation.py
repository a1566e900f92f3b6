from nearword.classifiers.labels import FIVE_GRADES
from nearword_trainer.classifier.dataset import ROTTEN_TOMATOES_TITLE, Example, LabelledDataset
from nearword_trainer.classifier.negation import negated

PHRASES = {"is a mess": 0, "very good": 4, "is long": 2, "is never dull": 3, "I adore it": 4}
PHRASES |= {"is": 1, "": 1, "not": 2}


def made_from(labels, dev=(), title="trees"):
    train = [Example(tuple(text.split()), grade) for text, grade in PHRASES.items()]
    held = [Example(tuple(text.split()), 2) for text in dev]
    made = negated(LabelledDataset(title, list(labels), 2, train, held, []))
    return {" ".join(example.terms): labels[example.label] for example in made}


def test_only_polar_descriptions_are_negated_and_change_sides():
    made = made_from(FIVE_GRADES)
    bare = {text: grade for text, grade in made.items() if text.startswith("not ")}
    assert bare == {"not a mess": "positive", "not good": "negative"}


def test_a_held_out_sentence_is_never_made():
    lost = made_from(FIVE_GRADES).keys() - made_from(FIVE_GRADES, dev=["not good"]).keys()
    assert lost == {"not good"}


def test_other_labels_are_left_alone():
    assert made_from(["0", "1", "2", "3", "4"]) == {}


def test_the_demos_two_classes_get_adjectives_with_and_without_negation():
    made = made_from(["negative", "positive"], title=ROTTEN_TOMATOES_TITLE)
    assert [made[text] for text in ("good", "not dull")] == ["positive"] * 2
    assert [made[text] for text in ("dull", "is not good")] == ["negative"] * 2
    assert made_from(["negative", "positive"]) == {}


def test_no_new_word_is_brought_in():
    assert set(" ".join(made_from(FIVE_GRADES)).split()) <= set(" ".join(PHRASES).split())
