"""Adding classifiers to a model, and retraining them when its vectors are replaced."""

import logging
import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nearword.files.hub import locate
from nearword.files.in_memory import Data
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.progress import Progress
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Tabular
from nearword.store.draft import Draft
from nearword.store.writer import amended_model
from nearword.text_models.classifiers.classifier import PREFIX
from nearword.text_models.classifiers.labels import SENTIMENT
from nearword_trainer.classifier.dataset import Teaching, opened_data
from nearword_trainer.classifier.options import check_name, check_seed, check_vacant, given, refuse
from nearword_trainer.classifier.recipe import Recipe
from nearword_trainer.classifier.scores import Scores
from nearword_trainer.classifier.tuning import FineTuning
from nearword_trainer.runtime.run import Stopwatch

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


@operation
def train_classifier(
    directory: str | os.PathLike[str],
    data: Data = None,
    *,
    name: str = SENTIMENT,
    text_column: str | None = None,
    label_column: str | None = None,
    pair_column: str | None = None,
    encoding: str | None = None,
    encoder: str | os.PathLike[str] | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    freeze_encoder: bool = False,
    teacher: str | os.PathLike[str] | None = None,
    unlabelled: Data = None,
    extra_data: Data = None,
    sentiment: bool | None = None,
    seed: int = 1,
    overwrite: bool = False,
    progress: Progress = in_notebook,
) -> TrainedClassifier:
    """Teach the model in `directory` the labels of a table, or of the treebank's folder or zip.

    A table is a path, or a pandas, Polars, Arrow or Hugging Face table.
    With `encoder`, a hub name or folder, that transformer is fine-tuned instead of a network over
    the vectors. With `encoder` and no `data`, a transformer that is fine-tuned already is attached.
    With `teacher`, a transformer labels the sentences of `unlabelled`, to be trained on too.
    `extra_data` is a table of other negative and positive texts, such as whole reviews, or `imdb`.
    `sentiment` says whether labels such as 0 and 1 run from negative to positive.
    """
    check_name(name)
    check_seed(seed)
    reading = given(text_column=text_column, encoding=encoding)
    columns = given(label_column=label_column, pair_column=pair_column)
    schedule = given(epochs=epochs, learning_rate=learning_rate)
    frozen = given(freeze_encoder=freeze_encoder or None)
    extra = given(extra_data=extra_data)
    if teacher is None:
        refuse(given(unlabelled=unlabelled), "needs --teacher")
    elif unlabelled is None:
        raise InvalidRequest(
            "--teacher needs --unlabelled, the text for it to label.", "unlabelled"
        )
    if data is None and encoder is None and teacher is None:
        raise InvalidRequest(
            "Give --data to train a classifier, or --encoder to attach a fine-tuned one.", "data"
        )
    if data is None:
        refuse(({} if teacher else reading) | columns | schedule | frozen | extra, "needs --data")
    if encoder is None:
        refuse(given(pair_column=pair_column) | schedule | frozen, "needs --encoder")
    else:
        refuse(
            given(teacher=teacher) | extra, "teaches the light classifier, so leave out --encoder"
        )
    if freeze_encoder:
        refuse(schedule, "has no effect with --freeze-encoder")
    tuning = None if encoder is None else FineTuning(locate(encoder), **schedule, **frozen)
    with ExitStack() as stack:
        needed, teaching = (label_column or "label", *filter(None, [pair_column])), None
        tables = {
            param: stack.enter_context(opened_data(table, param, *needed, **reading, **columns))
            for param, table in (given(data=data) | extra).items()
        }
        if teacher is not None:
            corpus = stack.enter_context(opened_data(unlabelled, "unlabelled", **reading))
            is_folder = Path(teacher, "config.json").is_file()
            teaching = Teaching(locate(teacher) if is_folder else os.fspath(teacher), corpus)
        recipe = Recipe(
            tables.get("data"), seed, tuning, teaching, sentiment, tables.get("extra_data")
        )
        return add_classifier(Path(directory), name, recipe, overwrite=overwrite, progress=progress)


def add_classifier(
    directory: Path, name: str, recipe: Recipe, *, overwrite: bool, progress: Progress
) -> TrainedClassifier:
    """Make a classifier, and commit it to the model."""
    with amended_model(directory, "train-classifier") as draft:
        check_vacant(draft, "classifier", name, overwrite)
        trained = _put_classifier(draft, name, recipe, progress)
    log.info(
        f"Added the classifier {name!r} in {trained.seconds:.1f} s "
        f"({trained.core_seconds:.1f} core-seconds)."
    )
    return trained


def retrain_classifier(draft: Draft, name: str, meta: dict[str, Any], progress: Progress) -> None:
    """Train a classifier again over the draft's vectors, from the data that `meta` records."""
    recipe = Recipe.from_meta(meta)
    if not all(source.local for source in recipe.sources):
        raise InvalidRequest("its data did not come from a file on this machine")
    trained = _put_classifier(draft, name, recipe, progress)
    before, after = meta["scores"]["dev"]["accuracy"], trained.scores["dev"].accuracy
    log.info(
        f"Retrained the classifier {name!r} from {recipe.sources[0].path}: "
        f"dev accuracy {after:.1%}, was {before:.1%}."
    )


def _put_classifier(
    draft: Draft, name: str, recipe: Recipe, progress: Progress
) -> TrainedClassifier:
    """Train or attach a classifier, and stage it as a part."""
    stopwatch = Stopwatch()
    files, meta, scores = recipe.build(draft, name, progress)
    cost = stopwatch.read()
    summaries = {split: result.summary() for split, result in scores.items()}
    draft.put(PREFIX + name, files, {**meta, "scores": summaries, **cost})
    examples = meta.get("examples", 0)
    return TrainedClassifier(name, meta["trained_on"], meta["labels"], examples, scores, **cost)
