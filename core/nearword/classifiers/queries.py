"""Sentiment, and any other labels that a model has been taught."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nearword.arrays import Ints
from nearword.classifiers.classifier import Classifier, classifiers_in
from nearword.classifiers.labels import likeliest, log_odds, polarity
from nearword.classifiers.recurrent import sigmoid
from nearword.classifiers.terms import Reader
from nearword.errors import InvalidRequest, MissingPart, check_limit

if TYPE_CHECKING:
    from nearword.model import Model

SENTIMENT = "sentiment"
TEXTS_AT_ONCE = 512
# A text is read again for each of its words, so the work grows with the square of this.
MOST_EXPLAINED = 1_000


@dataclass(frozen=True)
class WordEffect:
    """How much the log-odds fall when this word or mark, given as typed, is left out.

    They are the odds of `positive` where the classifier has that, or else of the label predicted.
    """

    word: str
    effect: float


@dataclass(frozen=True)
class Prediction:
    """`label` is an index into `labels`, and `coverage` the share of the text's words known.

    `positive` is P(positive) / P(not neutral); it is null unless the labels are grades of
    sentiment. With no known word every label is equally likely. `words` comes with `explain`.
    """

    label: int
    name: str
    probabilities: dict[str, float]
    positive: float | None
    coverage: float
    words: list[WordEffect] | None = None


@dataclass(frozen=True)
class Classification:
    """One prediction for each text, in their order."""

    classifier: str
    trained_on: str
    labels: list[str]
    predictions: list[Prediction]


def sentiment(
    model: Model, texts: Sequence[str], *, classifier: str | None = None, explain: bool = False
) -> Classification:
    """Ask the classifier called `sentiment`, unless another is named."""
    return classify(model, texts, classifier=classifier or SENTIMENT, explain=explain)


def classify(
    model: Model, texts: Sequence[str], *, classifier: str | None = None, explain: bool = False
) -> Classification:
    """Label texts. `classifier` is needed only if the model has several besides `sentiment`."""
    if isinstance(texts, str):
        raise InvalidRequest("texts is one string; give a list of texts.", "texts")
    name = _choose(model, classifier)
    judge, meta = model.opened(_open, name), classifiers_in(model.snapshot.manifest)[name]
    reader, labels = Reader(model.space.tokenizer), list(meta["labels"])
    sides = polarity(labels)
    if explain:
        count = sum(len(reader.tokens(text)) for text in texts)
        check_limit("texts", count, MOST_EXPLAINED, "words and marks to explain")

    predictions = []
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        some = texts[start : start + TEXTS_AT_ONCE]
        logs, coverage = judge.judge(map(reader.read, some))
        positive = [None] * len(some) if sides is None else sigmoid(log_odds(logs, sides)).tolist()
        for at, label in enumerate(likeliest(logs, coverage, meta["default_label"]).tolist()):
            towards = np.where(np.arange(len(labels)) == label, 1, -1) if sides is None else sides
            predictions.append(
                Prediction(
                    label=label,
                    name=labels[label],
                    probabilities=dict(zip(labels, np.exp(logs[at]).tolist(), strict=True)),
                    positive=positive[at],
                    coverage=float(coverage[at]),
                    words=_effects(judge, reader, some[at], towards) if explain else None,
                )
            )
    return Classification(name, meta["trained_on"], labels, predictions)


def _effects(judge: Classifier, reader: Reader, text: str, sides: Ints) -> list[WordEffect]:
    tokens = reader.tokens(text)
    # The last one leaves nothing out.
    variants = (reader.terms(tokens[:at] + tokens[at + 1 :]) for at in range(len(tokens) + 1))
    *without, whole = log_odds(judge.judge(variants)[0], sides).tolist()
    return [WordEffect(token, whole - odds) for token, odds in zip(tokens, without, strict=True)]


def _open(model: Model, name: str) -> Classifier:
    return Classifier.open(model.snapshot, model.space, name)


def _choose(model: Model, name: str | None) -> str:
    names = sorted(classifiers_in(model.snapshot.manifest))
    if name is None and names:
        name, *others = [other for other in names if other != SENTIMENT] or names
        if others:
            raise InvalidRequest(
                f"The model has several classifiers: {', '.join(names)}. Name one as classifier.",
                "classifier",
            )
    if name is not None and name in names:
        return name
    lack = f"no classifier called {name!r}, only {', '.join(names)}" if names else "no classifier"
    remedy = (
        "`nearword fetch sst`, then `nearword train-classifier DIR --data PATH` with its path"
        if name == SENTIMENT
        else "`nearword train-classifier DIR --data FILE --text-column C --label-column L --name N`"
    )
    raise MissingPart(f"The model has {lack}. Add one with {remedy}.", "classifier")
