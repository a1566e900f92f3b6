"""Sentiment, and any other labels that a model has been taught."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from nearword.parts.classifiers import (
    TextClassifier,
    choose_classifier,
    is_transformer,
    open_classifier,
)
from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidRequest, check_limit
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Name, Texts
from nearword.runtime.tabular import Tabular
from nearword.text.markup import strip_markup
from nearword.text_models.classifiers.classifier import Item, classifiers_in
from nearword.text_models.classifiers.general import GENERAL
from nearword.text_models.classifiers.labels import (
    SENTIMENT,
    SURE_ODDS,
    is_unsure,
    log_odds,
    polarity,
    predicted_labels,
    readings,
    reads_sentiment,
)
from nearword.text_models.classifiers.recurrent import sigmoid

BATCH_SIZE = 512
# A text of which a smaller share is known is unfamiliar.
MIN_COVERAGE = 0.5

Tier = Literal["light", "taught", "accurate"]
TextPairs = Annotated[Texts | None, "For a classifier of pairs: the second text of each pair."]
Explain = Annotated[bool, "Also give each word's effect on the prediction."]


@dataclass(frozen=True)
class WordEffect:
    """How much the log-odds fall when this word or mark, given as typed, is left out.

    They are the odds of `positive` where the classifier has that, or else of the label predicted.
    """

    word: str
    effect: float


@dataclass(frozen=True)
class Prediction:
    """A classifier's prediction for one text.

    `label` is an index into `labels`, and `coverage` the share of the text's words known.

    `positive` is P(positive) / P(not neutral), or for labels such as 0 and 1 the same for the upper
    ones; it is null unless the labels are grades. With no known word every label is equally
    likely. `words` comes with `explain`, in the order of the text and then of its pair.

    `sentiment` is the likeliest of negative, neutral and positive, each with all its grades, and is
    null unless the labels are sentiment. `caution` is `unfamiliar` if under half of the words are
    known, or else `unsure` if another answer is too likely for this one to be relied on.

    The general sentiment classifier gives no verdict on a text that is empty or not in English:
    `sentiment` and `positive` are null, and `coverage` is 0.
    """

    label: int
    name: str
    probabilities: dict[str, float]
    positive: float | None
    coverage: float
    words: list[WordEffect] | None = None
    sentiment: Literal["negative", "neutral", "positive"] | None = None
    caution: Literal["unfamiliar", "unsure"] | None = None


@dataclass(frozen=True)
class Classification(Tabular):
    """A classifier's predictions, one for each text, in their order.

    `tier` is `light` for one over the word vectors, `taught` if a transformer also labelled texts
    for it, and `accurate` for a transformer, such as the general sentiment classifier.
    """

    classifier: str
    trained_on: str
    labels: list[str]
    predictions: list[Prediction]
    tier: Tier = "light"


@operation
def sentiment(
    model: AskedModel,
    texts: Texts,
    *,
    text_pairs: TextPairs = None,
    classifier: Annotated[Name | None, "A classifier other than the one called sentiment."] = None,
    explain: Explain = False,
) -> Classification:
    """Score how positive texts are."""
    name = classifier or SENTIMENT
    return classify(model, texts, text_pairs=text_pairs, classifier=name, explain=explain)


@operation
def classify(
    model: AskedModel,
    texts: Texts,
    *,
    text_pairs: TextPairs = None,
    classifier: Annotated[
        Name | None, "The classifier to use, if the model has several besides sentiment."
    ] = None,
    explain: Explain = False,
) -> Classification:
    """Label texts with a trained classifier."""
    name = choose_classifier(model, classifier)
    predictor, meta = (
        model.opened(open_classifier, name),
        classifiers_in(model.snapshot.manifest)[name],
    )
    items = _items(model, name, texts, text_pairs)
    labels = list(meta["labels"])
    sides = polarity(labels)
    sentiment_sides = sides if reads_sentiment(name, meta) else None
    if explain:
        count = sum(len(predictor.words(item)) for item in items)
        check_limit("texts", count, predictor.max_explained_words, "words and marks to explain")

    predictions = []
    for start in range(0, len(items), BATCH_SIZE):
        batch = items[start : start + BATCH_SIZE]
        log_probabilities, coverage = predictor.predict_items(batch)
        unfamiliar = coverage < MIN_COVERAGE
        unsure = is_unsure(log_probabilities, sentiment_sides, meta.get("sure_odds", SURE_ODDS))
        has_verdict = (coverage > 0) | (meta["architecture"] != GENERAL)
        sentiments: list[Any] = (
            [None] * len(batch)
            if sentiment_sides is None
            else readings(log_probabilities, sentiment_sides)
        )
        positive = (
            [None] * len(batch)
            if sides is None
            else sigmoid(log_odds(log_probabilities, sides)).tolist()
        )
        for at, label in enumerate(
            predicted_labels(log_probabilities, coverage, meta["default_label"]).tolist()
        ):
            towards = np.where(np.arange(len(labels)) == label, 1, -1) if sides is None else sides
            predictions.append(
                Prediction(
                    label=label,
                    name=labels[label],
                    probabilities=dict(
                        zip(labels, np.exp(log_probabilities[at]).tolist(), strict=True)
                    ),
                    positive=positive[at] if has_verdict[at] else None,
                    coverage=float(coverage[at]),
                    words=_effects(predictor, batch[at], towards) if explain else None,
                    sentiment=sentiments[at] if has_verdict[at] else None,
                    caution="unfamiliar" if unfamiliar[at] else "unsure" if unsure[at] else None,
                )
            )
    return Classification(name, meta["trained_on"], labels, predictions, _tier(model, name))


def check_size(
    model: LoadedModel,
    name: str,
    texts: Sequence[str],
    text_pairs: Sequence[str] | None,
    limit: int,
) -> None:
    """Refuse texts that the classifier `name` reads as more than `limit` tokens."""
    model.opened(open_classifier, name).check_size(_items(model, name, texts, text_pairs), limit)


def _tier(model: LoadedModel, name: str) -> Tier:
    if is_transformer(model, name):
        return "accurate"
    return (
        "taught" if classifiers_in(model.snapshot.manifest)[name].get("model_labelled") else "light"
    )


def _items(
    model: LoadedModel, name: str, texts: Sequence[str], text_pairs: Sequence[str] | None
) -> list[Item]:
    """The classifier's inputs: single texts or pairs, whichever it takes, without markup."""
    # None for an attached transformer, which does not say what it was trained on.
    pairs = is_transformer(model, name) and classifiers_in(model.snapshot.manifest)[name].get(
        "pairs"
    )
    if text_pairs is None:
        if pairs:
            raise InvalidRequest(
                f"The classifier {name!r} labels pairs of texts. Give the second of each as "
                "`text_pairs`.",
                "text_pairs",
            )
        return [(strip_markup(text),) for text in texts]
    if pairs is False:
        raise InvalidRequest(
            f"The classifier {name!r} labels single texts. Leave out the pairs, or train one with "
            "`nearword train-classifier --encoder NAME --pair-column COLUMN`.",
            "text_pairs",
        )
    if len(text_pairs) != len(texts):
        raise InvalidRequest(
            f"There are {len(texts):,} texts and {len(text_pairs):,} second texts. "
            "Give one for each text.",
            "text_pairs",
        )
    return list(zip(map(strip_markup, texts), map(strip_markup, text_pairs), strict=True))


def _effects(predictor: TextClassifier, item: Item, sides: Ints) -> list[WordEffect]:
    """Explain a prediction by leaving out each word in turn."""
    words = predictor.words(item)
    if not words:
        return []
    *without, whole = log_odds(predictor.leave_one_out(item), sides).tolist()
    return [WordEffect(word, whole - odds) for word, odds in zip(words, without, strict=True)]
