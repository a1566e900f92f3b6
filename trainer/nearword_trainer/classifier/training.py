"""Adding classifiers to a model, and keeping them when its vectors are replaced."""

import logging
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from nearword.classifiers.classifier import ARCHITECTURE, PREFIX, classifiers_in
from nearword.classifiers.lost import warn_lost
from nearword.classifiers.queries import SENTIMENT
from nearword.classifiers.terms import Reader
from nearword.errors import InvalidRequest, NearwordError, WriteRefused, check_at_least
from nearword.extras import require
from nearword.progress import Progress, Step, silent
from nearword.space import Space
from nearword.store.draft import Draft
from nearword.store.writer import amended_model, current_manifest
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.classifier.scores import Scores, score

NAME = re.compile(r"\w[\w-]{0,63}")

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class TrainedClassifier:
    """`scores` has `dev`, and `test` where the data came with one."""

    name: str
    trained_on: str
    labels: list[str]
    examples: int
    scores: dict[str, Scores]


def train_classifier(
    directory: str | os.PathLike[str],
    data: str | os.PathLike[str],
    *,
    name: str = SENTIMENT,
    text_column: str | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    seed: int = 1,
    overwrite: bool = False,
    progress: Progress = silent,
) -> TrainedClassifier:
    """Teach the model in `directory` the labels of a table, or of the treebank's folder or zip."""
    if not NAME.fullmatch(name):
        raise InvalidRequest(f"--name is {name!r}; use up to 64 letters, digits, _ and -.", "name")
    check_at_least("--seed", seed, 0)
    source = DataSource(os.fspath(data), text_column, label_column, encoding)
    with amended_model(Path(directory), "train-classifier") as draft:
        if PREFIX + name in draft.parts and not overwrite:
            raise WriteRefused(
                f"{directory} already has a classifier called {name!r}. "
                "Add --overwrite to replace it, or choose another --name.",
                "name",
            )
        return _put_classifier(draft, name, source, seed, progress)


def carry_over(draft: Draft, progress: Progress) -> None:
    """Retrain, over the draft's vectors, each classifier of the model that it will replace."""
    for name, meta in classifiers_in(current_manifest(draft.directory)).items():
        try:
            source = DataSource(**meta.get("data", {"path": "-"}))
            if not source.local:
                raise InvalidRequest("its data did not come from a file on this machine")
            trained = _put_classifier(draft, name, source, meta.get("seed", 1), progress)
        except NearwordError as error:
            warn_lost(draft.directory, name, meta, error.message)
        else:
            before, after = meta["scores"]["dev"]["accuracy"], trained.scores["dev"].accuracy
            log.info(
                f"Retrained the classifier {name!r} from {source.path}: "
                f"dev accuracy {after:.1%}, was {before:.1%}."
            )


def _put_classifier(
    draft: Draft, name: str, source: DataSource, seed: int, progress: Progress
) -> TrainedClassifier:
    # These load scipy and pyarrow, which a run with no classifier to carry over should not pay for.
    from nearword_trainer.classifier.fitting import fit
    from nearword_trainer.classifier.reading import read_dataset

    require("torch", "Training a classifier")
    space = Space.open(draft.preview())
    progress(Step("Reading the labelled texts"))
    dataset = read_dataset(source, Reader(space.tokenizer))
    classifier = fit(space, dataset, seed, progress)
    splits = {"dev": dataset.dev, "test": dataset.test}
    scores = {split: score(classifier, held, dataset) for split, held in splits.items() if held}
    meta = {
        "architecture": ARCHITECTURE,
        "labels": dataset.labels,
        "default_label": dataset.default_label,
        "trained_on": dataset.trained_on,
        "examples": len(dataset.train),
        "scores": {split: result.summary() for split, result in scores.items()},
        "data": asdict(source.recorded()),
        "seed": seed,
    }
    draft.put(PREFIX + name, classifier.files(), meta)
    return TrainedClassifier(name, dataset.trained_on, dataset.labels, len(dataset.train), scores)
