"""Adding classifiers to a model, and retraining them when its vectors are replaced."""

import logging
import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from nearword.files.hub import locate
from nearword.files.in_memory import Data
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Directory, File, Metavar
from nearword.runtime.progress import Progress
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Columns, Tabular
from nearword.store.draft import Draft
from nearword.text_models.classifiers.classifier import PREFIX
from nearword.text_models.classifiers.labels import SENTIMENT
from nearword_trainer.classifier.dataset import Teaching, opened_data
from nearword_trainer.classifier.recipe import Recipe
from nearword_trainer.classifier.scores import Scores
from nearword_trainer.fine_tuning.settings import Encoder, FineTuning, Schedule
from nearword_trainer.named_parts import (
    DataEncoding,
    PartName,
    Replace,
    Seed,
    TextColumn,
    adding_part,
    log_added,
    refuse,
)
from nearword_trainer.runtime.run import Stopwatch

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class TrainedClassifier(Tabular):
    """The report of `train_classifier`.

    `scores` has `dev`, and `test` where the data came with one. An attached model and the general
    classifier have none.
    """

    name: str
    trained_on: str
    labels: list[str]
    examples: int
    scores: dict[str, Scores]
    seconds: float
    core_seconds: float

    def _columns(self) -> Columns:
        """Each split's figures or, for an attached model, its labels."""
        if not self.scores:
            labels = self.labels or []
            return {"label": list(range(len(labels))), "name": labels}
        columns = super()._columns()
        del columns["confusion"]
        return {"split": columns.pop("name")} | columns


@operation(options=[Schedule])
def train_classifier(
    directory: Directory,
    data: Annotated[
        Data,
        "A table of texts and labels, or the Stanford Sentiment Treebank. Default: none, which "
        "adds the general sentiment classifier.",
        Metavar("PATH"),
    ] = None,
    *,
    name: PartName = SENTIMENT,
    text_column: TextColumn = None,
    label_column: Annotated[Column | None, "The table's column of labels. Default: label."] = None,
    pair_column: Annotated[Column | None, "With `encoder`: each pair's second text."] = None,
    encoding: DataEncoding = None,
    encoder: Encoder | None = None,
    freeze_encoder: Annotated[
        bool, "With `encoder`: train only a new last layer, which is quick."
    ] = False,
    teacher: Annotated[
        File | None,
        "A transformer that labels `unlabelled`: a Hugging Face name, a folder, or one of the "
        "model's classifiers.",
        Metavar("NAME"),
    ] = None,
    unlabelled: Annotated[
        Data, "With `teacher`: text of your own to learn from.", Metavar("CORPUS")
    ] = None,
    extra_data: Annotated[
        Data,
        "With `data`: a table of other negative and positive texts, such as whole reviews, or imdb "
        "for the demo's.",
        Metavar("PATH"),
    ] = None,
    sentiment: Annotated[
        bool | None,
        "Whether labels such as 0 and 1 run from negative to positive. Default: if `label_column`, "
        "or a `name` other than the default, says so.",
    ] = None,
    seed: Seed = 1,
    overwrite: Replace = False,
    progress: Progress = in_notebook,
    **schedule: Any,
) -> TrainedClassifier:
    """Add a classifier to a model: the general one for sentiment, or one for your own labels.

    With no `data` it adds the general English sentiment classifier, which needs no training and no
    torch. With `data` it trains a light network over the model's vectors, or fine-tunes `encoder`.
    A table is a path, or a pandas, Polars, Arrow or Hugging Face table.
    """
    reading = {"text_column": text_column, "encoding": encoding}
    columns = {"label_column": label_column, "pair_column": pair_column}
    tuned = {**schedule, "freeze_encoder": freeze_encoder or None}
    if teacher is None:
        refuse("needs `teacher`", unlabelled=unlabelled)
    elif unlabelled is None:
        raise InvalidRequest(
            "`teacher` needs `unlabelled`, the text for it to label.", "unlabelled"
        )
    if data is None and encoder is None and teacher is None:
        refuse("needs `data`", sentiment=None if sentiment else sentiment)
    if data is None:
        unread = {} if teacher else reading
        refuse("needs `data`", **unread, **columns, **tuned, extra_data=extra_data)
    if encoder is None:
        refuse("needs `encoder`", pair_column=pair_column, **tuned)
    else:
        why = "teaches the light classifier, so leave out `encoder`"
        refuse(why, teacher=teacher, extra_data=extra_data)
    if freeze_encoder:
        refuse("has no effect with `freeze_encoder=True`", **schedule)
    tuning = teaching = None
    if encoder is not None:
        tuning = FineTuning(locate(encoder), Schedule(**schedule), freeze_encoder)
    with ExitStack() as stack:
        needed = (label_column or "label", *filter(None, [pair_column]))
        tables = {
            param: stack.enter_context(opened_data(table, param, *needed, **reading, **columns))
            for param, table in {"data": data, "extra_data": extra_data}.items()
            if table is not None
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
    with adding_part(directory, "classifier", name, overwrite) as draft:
        trained = _put_classifier(draft, name, recipe, progress)
    log_added(f"classifier {name!r}", trained.seconds, trained.core_seconds)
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
