"""Made-up examples of negation, of which the treebank has too few to learn "not bad" from."""

from itertools import product

from nearword.classifiers.labels import FIVE_GRADES
from nearword_trainer.classifier.dataset import Dataset, Example

NEGATIVE, NEUTRAL, POSITIVE = map(FIVE_GRADES.index, ("negative", "neutral", "positive"))
# What follows one of these in a phrase, as in "is a mess" or "very dull", can follow "not".
LINKS = frozenset(["is", "are", "was", "were", "very", "so"])
LONGEST_DESCRIPTION = 3
NEGATORS = frozenset(["not", "never", "no", "nothing", "neither", "nor", "hardly"])
LEADS = ("", "is", "was", "it is", "it s", "it was", "this is", "they are", "the film is")
NEGATIONS = [(*lead.split(), negator) for lead in LEADS for negator in ("not", "never")]


def negated(dataset: Dataset) -> list[Example]:
    """Training's short descriptions, each denied and given the other side's milder grade.

    None is a dev or test sentence. There are none unless the labels are the treebank's.
    """
    if tuple(dataset.labels) != FIVE_GRADES:
        return []
    flipped = {
        terms[1:]: POSITIVE if grade < NEUTRAL else NEGATIVE
        for terms, grade, _ in dataset.train
        if grade != NEUTRAL
        and 0 < len(terms) - 1 <= LONGEST_DESCRIPTION
        and terms[0] in LINKS
        and NEGATORS.isdisjoint(terms)
    }
    # A word met nowhere else would be learnt as a negation.
    known = {term for example in dataset.train for term in example.terms}
    starts = filter(known.issuperset, NEGATIONS)
    held = {example.terms for example in dataset.dev + dataset.test}
    made = (Example(start + terms, flipped[terms]) for start, terms in product(starts, flipped))
    return [example for example in made if example.terms not in held]
