"""Adding classifiers to a model, and retraining them when its vectors are replaced."""

import logging
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from nearword.classifiers.classifier import PREFIX
from nearword.classifiers.encoding import TermTokenizer
from nearword.files.hub import locate
from nearword.parts.classifiers import SENTIMENT
from nearword.runtime.arguments import type_checked
from nearword.runtime.environment import require
from nearword.runtime.errors import InvalidRequest, WriteRefused
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Tabular
from nearword.store.draft import Draft
from nearword.store.writer import amended_model
from nearword.vectors.space import Space
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.classifier.scores import FittedClassifier, Scores
from nearword_trainer.classifier.tuning import FineTuning, attach, fine_tune
from nearword_trainer.runtime.run import Stopwatch


@dataclass(frozen=True)
class Recipe:
    """How to make one classifier.

    `data` alone trains over the word vectors, `tuning` alone attaches a transformer as it is, and
    the two together fine-tune it.
    """

    data: DataSource | None
    seed: int
    tuning: FineTuning | None = None

    def build(self, draft: Draft, progress: Progress) -> FittedClassifier:
        """Make the classifier, over the draft's vectors and in its scratch folder."""
        # These load scipy and pyarrow, which a run with no classifier should not pay for.
        from nearword_trainer.classifier.fitting import fit
        from nearword_trainer.classifier.reading import read_dataset

        require("torch", "Training a classifier")
        if self.tuning:
            require("transformers", "--encoder")
        folder = draft.scratch.absolute() / "transformer"
        if self.data is None:
            assert self.tuning is not None
            return attach(self.tuning.encoder, folder, progress)

        space = Space.open(draft.preview())
        progress(Step("Reading the labelled texts"))
        tokenizer = TermTokenizer(space.tokenizer)
        dataset = read_dataset(self.data, tokenizer, verbatim=self.tuning is not None)
        if self.tuning:
            fitted = fine_tune(self.tuning, dataset, self.seed, folder, progress)
        else:
            fitted = fit(space, dataset, self.seed, progress)
        meta = {
            "labels": dataset.labels,
            "default_label": dataset.default_label,
            "trained_on": dataset.trained_on,
            "pairs": bool(self.data.pair_column),
            "examples": len(dataset.train),
            "data": asdict(self.data.recorded()),
            "seed": self.seed,
        }
        return fitted._replace(meta=fitted.meta | meta)


NAME = re.compile(r"\w[\w-]{0,63}")
LARGEST_SEED = 2**63 - 1

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class TrainedClassifier(Tabular):
    """The report of `train_classifier`.

    `scores` has `dev`, and `test` where the data came with one. An attached model has none.
    """

    name: str
    trained_on: str
    labels: list[str]
    examples: int
    scores: dict[str, Scores]
    seconds: float
    core_seconds: float


@type_checked
def train_classifier(
    directory: str | os.PathLike[str],
    data: str | os.PathLike[str] | None = None,
    *,
    name: str = SENTIMENT,
    text_column: str | None = None,
    label_column: str | None = None,
    pair_column: str | None = None,
    encoding: str | None = None,
    encoder: str | os.PathLike[str] | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    seed: int = 1,
    overwrite: bool = False,
    progress: Progress = in_notebook,
) -> TrainedClassifier:
    """Teach the model in `directory` the labels of a table, or of the treebank's folder or zip.

    With `encoder`, a hub name or folder, that transformer is fine-tuned instead of a network over
    the vectors. With `encoder` and no `data`, a transformer that is fine-tuned already is attached.
    """
    if not NAME.fullmatch(name):
        raise InvalidRequest(f"--name is {name!r}; use up to 64 letters, digits, _ and -.", "name")
    if not 0 <= seed <= LARGEST_SEED:
        raise InvalidRequest(f"--seed is {seed}; give one from 0 to {LARGEST_SEED:,}.", "seed")
    reading = _given(
        text_column=text_column,
        label_column=label_column,
        pair_column=pair_column,
        encoding=encoding,
    )
    schedule = _given(epochs=epochs, learning_rate=learning_rate)
    if data is None and encoder is None:
        raise InvalidRequest(
            "Give --data to train a classifier, or --encoder to attach a fine-tuned one.", "data"
        )
    if data is None:
        _refuse(reading | schedule, "needs --data")
    if encoder is None:
        _refuse(_given(pair_column=pair_column) | schedule, "needs --encoder")
    source = None if data is None else DataSource(os.fspath(data), **reading)
    tuning = None if encoder is None else FineTuning(locate(encoder), **schedule)
    with amended_model(Path(directory), "train-classifier") as draft:
        if PREFIX + name in draft.parts and not overwrite:
            raise WriteRefused(
                f"{directory} already has a classifier called {name!r}. "
                "Add --overwrite to replace it, or choose another --name.",
                "name",
            )
        trained = _put_classifier(draft, name, Recipe(source, seed, tuning), progress)
    log.info(
        f"Added the classifier {name!r} in {trained.seconds:.1f} s "
        f"({trained.core_seconds:.1f} core-seconds)."
    )
    return trained


def retrain_classifier(draft: Draft, name: str, meta: dict[str, Any], progress: Progress) -> None:
    """Train a classifier again over the draft's vectors, from the data that `meta` records."""
    source = DataSource(**meta.get("data", {"path": "-"}))
    if not source.local:
        raise InvalidRequest("its data did not come from a file on this machine")
    trained = _put_classifier(draft, name, Recipe(source, meta.get("seed", 1)), progress)
    before, after = meta["scores"]["dev"]["accuracy"], trained.scores["dev"].accuracy
    log.info(
        f"Retrained the classifier {name!r} from {source.path}: "
        f"dev accuracy {after:.1%}, was {before:.1%}."
    )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse(options: dict[str, Any], why: str) -> None:
    for name in options:
        raise InvalidRequest(f"--{name.replace('_', '-')} {why}.", name)


def _put_classifier(
    draft: Draft, name: str, recipe: Recipe, progress: Progress
) -> TrainedClassifier:
    """Train or attach a classifier, and stage it as a part."""
    stopwatch = Stopwatch()
    files, meta, scores = recipe.build(draft, progress)
    cost = stopwatch.read()
    summaries = {split: result.summary() for split, result in scores.items()}
    draft.put(PREFIX + name, files, {**meta, "scores": summaries, **cost})
    examples = meta.get("examples", 0)
    return TrainedClassifier(name, meta["trained_on"], meta["labels"], examples, scores, **cost)
