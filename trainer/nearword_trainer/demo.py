"""A first model with nothing to prepare: vectors from film reviews, and a sentiment classifier."""

import json
import logging
import tempfile
from pathlib import Path
from typing import Any

import nearword
from nearword.classifiers.classifier import classifiers_in
from nearword.files.downloads import DownloadFailed, fetch
from nearword.lifecycle.importing import import_vectors
from nearword.parts.classifiers import SENTIMENT
from nearword.runtime.environment import require
from nearword.runtime.errors import WriteRefused
from nearword.runtime.progress import Progress, Step
from nearword.store.writer import current_manifest
from nearword_trainer.classifier import train_classifier
from nearword_trainer.classifier.dataset import ROTTEN_TOMATOES
from nearword_trainer.classifier.reading import reviews

GLOVE_MEMBER = "glove.6B.100d.txt"
# A wide window gathers the words of like-minded reviews, which is what sentiment needs.
SETTINGS: dict[str, Any] = {"window": 20, "epochs": 12, "min_count": 2}

log = logging.getLogger("nearword")


def prepare_demo(directory: Path, *, pretrained: bool, progress: Progress) -> None:
    """Make whichever of the vectors and the classifier `directory` lacks."""
    manifest = current_manifest(directory)
    if manifest is not None:
        if pretrained and manifest.origin.training is not None:
            raise WriteRefused(
                f"{directory} holds a trained model, not GloVe. Give --pretrained another --out.",
                "out",
            )
        nearword.load(directory)
        log.info("Reusing the model in %s.", directory)
    if classifier := classifiers_in(manifest).get(SENTIMENT):
        log.info("Its sentiment classifier was trained on: %s.", classifier["trained_on"])
        return

    require("torch", "The demo")
    data = _sentiment_data(progress)
    if manifest is None:
        (_import_glove if pretrained else _train_on_reviews)(directory, progress)
    trained = train_classifier(directory, data, progress=progress)
    split, scores = list(trained.scores.items())[-1]
    two = f" and {scores.two_class_accuracy:.1%} on two" if scores.two_class_accuracy else ""
    log.info(
        f"Added a sentiment classifier, trained on: {trained.trained_on}. Its {split} accuracy "
        f"is {scores.accuracy:.1%} on {len(trained.labels)} classes{two}."
    )


def _sentiment_data(progress: Progress) -> Path | str:
    try:
        return fetch("sst", progress=progress)
    except (DownloadFailed, WriteRefused) as error:
        require("movie_reviews", "Without SST, the demo")
        log.warning(
            "SST is not available, so the classifier will learn two classes from Rotten Tomatoes "
            "sentences instead.\n%s",
            error.message,
        )
        return ROTTEN_TOMATOES


def _train_on_reviews(directory: Path, progress: Progress) -> None:
    """Train vectors on the IMDb reviews alone: SST was built from the Rotten Tomatoes ones."""
    require("numba", "Training")
    from nearword_trainer.pipeline.training import train  # It loads numba.

    progress(Step("Unpacking the IMDb reviews"))
    with tempfile.TemporaryDirectory(prefix="nearword-demo-") as folder:
        corpus = Path(folder) / "imdb-reviews.jsonl"
        with corpus.open("w", encoding="utf-8") as file:
            rows = ({"text": text, "sentiment": label} for text, label in reviews("imdb"))
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
        train(
            corpus,
            directory,
            text_column="text",
            metadata=["sentiment"],
            keep_text=True,
            progress=progress,
            **SETTINGS,
        )


def _import_glove(directory: Path, progress: Progress) -> None:
    archive = fetch("glove-6b", progress=progress)
    import_vectors(archive, directory, member=GLOVE_MEMBER, progress=progress)
