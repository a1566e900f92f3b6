"""A model's `classifier.NAME` parts: choosing one, and opening it whatever its architecture."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest, MissingPart
from nearword.text_models.classifiers.classifier import (
    PREFIX,
    Item,
    Predictions,
    WordVectorClassifier,
    classifiers_in,
)
from nearword.text_models.classifiers.general import GENERAL, GeneralClassifier
from nearword.text_models.classifiers.labels import SENTIMENT, SURE_ODDS, is_sentiment
from nearword.text_models.classifiers.transformer import TRANSFORMER, TransformerClassifier

# What is recorded as the path of data that had none.
IN_MEMORY = "data in memory"
# The recorded options of `train-classifier` that say how to read its data.
DATA_OPTIONS = ("text_column", "label_column", "encoding")


class TextClassifier(Protocol):
    """What `classify` needs of a classifier, whatever its architecture.

    An explanation reads a text again for each of its words, so their number is limited.
    """

    max_explained_words: ClassVar[int]

    def predict_items(self, items: Sequence[Item]) -> Predictions: ...

    def check_size(self, items: Sequence[Item], limit: int) -> None:
        """Refuse items that it reads as more than `limit` tokens, which is what takes time."""

    def words(self, item: Item) -> list[str]:
        """The words and marks that can be left out, as typed."""

    def leave_one_out(self, item: Item) -> Floats:
        """Log-probabilities with each of `words` left out in turn, and lastly with none."""


def open_classifier(model: LoadedModel, name: str) -> TextClassifier:
    """Open the classifier called `name`, after checking its description."""
    meta = model.snapshot.meta(PREFIX + name)
    labels = meta.get("labels")
    has_labels = isinstance(labels, list) and all(isinstance(label, str) for label in labels)
    default, origin = meta.get("default_label"), meta.get("trained_on")
    has_default = has_labels and type(default) is int and 0 <= default < len(meta["labels"])
    has_odds = isinstance(meta.get("sure_odds", SURE_ODDS), int | float)
    if not (has_default and has_odds and isinstance(origin, str)):
        raise model.snapshot.damaged(f"the classifier {name!r} is not described")
    if meta.get("architecture") == GENERAL:
        return GeneralClassifier(model.snapshot, name)
    if meta.get("architecture") == TRANSFORMER:
        return TransformerClassifier(model.snapshot, name)
    return WordVectorClassifier.open(model.snapshot, model.space, name)


def is_transformer(model: LoadedModel, name: str) -> bool:
    return model.snapshot.meta(PREFIX + name).get("architecture") in (GENERAL, TRANSFORMER)


def choose_classifier(model: LoadedModel, name: str | None) -> str:
    """The name of the classifier that should answer, or an error that lists those there are.

    With no `name`, it is the only one besides `sentiment`, or else `sentiment`.
    """
    names = sorted(classifiers_in(model.snapshot.manifest))
    if name is None and names:
        name, *others = [other for other in names if other != SENTIMENT] or names
        if others:
            raise InvalidRequest(
                f"The model has several classifiers: {', '.join(names)}. "
                "Name one with `classifier`.",
                "classifier",
            )
    if name is not None and name in names:
        return name
    lack = f"no classifier called {name!r}, only {', '.join(names)}" if names else "no classifier"
    remedy = (
        "`nearword train-classifier DIR`"
        if name == SENTIMENT
        else "`nearword train-classifier DIR --data FILE --text-column C --label-column L --name N`"
    )
    raise MissingPart(f"The model has {lack}. Add one with {remedy}.", "classifier")


def retraining_remedy(directory: Path, name: str, meta: dict[str, Any]) -> str:
    """The advice for a lost classifier: the command that trains it again from its recorded data."""
    if meta.get("architecture") == GENERAL:
        return f"Add it again with `nearword train-classifier DIR --name {name}`."
    if meta.get("architecture") == TRANSFORMER:
        return "Add it again with `nearword train-classifier --encoder`."
    data = meta.get("data") or meta.get("unlabelled", {})
    if IN_MEMORY in (meta.get(key, {}).get("path") for key in ("data", "unlabelled", "extra_data")):
        return f"To restore it, give its data to `train_classifier` again, with name={name!r}."
    command = ["nearword", "train-classifier", directory]
    if "data" in meta or not data:
        command += ["--data", data.get("path", "PATH")]
    for option in DATA_OPTIONS:
        if data.get(option):
            command += ["--" + option.replace("_", "-"), data[option]]
    if extra := meta.get("extra_data"):
        command += ["--extra-data", extra["path"]]
    if "sentiment" in meta:
        guess = is_sentiment(meta["labels"], name, data.get("label_column"))
        if meta["sentiment"] != guess:
            command.append("--no-sentiment" if guess else "--sentiment")
    if unlabelled := meta.get("unlabelled"):
        command += ["--teacher", meta["teacher"]["path"], "--unlabelled", unlabelled["path"]]
    return f"To restore it, run:\n{shlex.join(map(str, [*command, '--name', name]))}"
