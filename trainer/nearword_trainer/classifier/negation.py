"""Made-up examples of negation, of which film reviews have too few to learn "not bad" from."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product

from nearword.classifiers.labels import FIVE_GRADES
from nearword_trainer.classifier.dataset import ROTTEN_TOMATOES_TITLE, Example, LabelledDataset

NEGATIVE, NEUTRAL, POSITIVE = map(FIVE_GRADES.index, ("negative", "neutral", "positive"))
# What follows one of these in a phrase, as in "is a mess" or "very dull", can follow "not".
LINKS = frozenset(["is", "are", "was", "were", "very", "so"])
LONGEST_DESCRIPTION = 3
NEGATORS = frozenset(["not", "never", "no", "nothing", "neither", "nor", "hardly"])
LEADS = ("", "is", "was", "it is", "it s", "it was", "this is", "they are", "the film is")
NEGATIONS = [(*lead.split(), negator) for lead in LEADS for negator in ("not", "never")]
# The Rotten Tomatoes sentences have no labelled phrases to draw on. Model-labelled.
ADJECTIVES = {
    "positive": "good great funny clever interesting enjoyable entertaining original convincing "
    "memorable satisfying exciting charming moving smart beautiful fresh compelling",
    "negative": "bad terrible awful boring dull stupid tedious predictable pointless bland "
    "annoying lame weak pretentious disappointing ugly flat forgettable",
}
LEAST_USES, ONE_SIDED = 3, 0.8


def negated(dataset: LabelledDataset) -> list[Example]:
    """Short descriptions, each denied and given the other side's milder grade.

    None is a dev or test sentence. Only the treebank's labels and the demo's data get any.
    """
    if tuple(dataset.labels) == FIVE_GRADES:
        made = _from_phrases(dataset)
    elif dataset.trained_on == ROTTEN_TOMATOES_TITLE:
        made = _from_adjectives(dataset)
    else:
        return []
    # A word met nowhere else would be learnt as a negation.
    known = {term for example in dataset.train for term in example.terms}
    held = {example.terms for example in dataset.dev + dataset.test}
    return [e for e in made if known.issuperset(e.terms) and e.terms not in held]


def _from_phrases(dataset: LabelledDataset) -> Iterator[Example]:
    flipped = {
        terms[1:]: POSITIVE if grade < NEUTRAL else NEGATIVE
        for terms, grade, _ in dataset.train
        if grade != NEUTRAL
        and 0 < len(terms) - 1 <= LONGEST_DESCRIPTION
        and terms[0] in LINKS
        and NEGATORS.isdisjoint(terms)
    }
    return (Example(start + terms, flipped[terms]) for start, terms in product(NEGATIONS, flipped))


def _from_adjectives(dataset: LabelledDataset) -> Iterator[Example]:
    """Each also without its negation, or every short text would be learnt as a denial."""
    for side, adjectives in ADJECTIVES.items():
        label = dataset.labels.index(side)
        words = sorted({*adjectives.split(), *_one_sided(dataset.train, label)})
        for start, word in product(NEGATIONS, words):
            yield Example((*start, word), 1 - label)
            yield Example((*start[:-1], word), label)


def _one_sided(train: list[Example], label: int) -> set[str]:
    """Words that describe something, and are met mostly under this label."""
    describing = {b for example in train for a, b in pairwise(example.terms) if a in LINKS}
    everywhere = Counter(term for example in train for term in set(example.terms))
    own = Counter(term for e in train if e.label == label for term in set(e.terms))
    return {
        word
        for word in describing - NEGATORS
        if own[word] >= max(LEAST_USES, ONE_SIDED * everywhere[word])
    }
