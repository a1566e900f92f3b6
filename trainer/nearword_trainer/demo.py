"""A first model with nothing to prepare: vectors from film reviews, and a sentiment classifier."""

import csv
import logging
import shlex
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import nearword
from nearword.files.downloads import DownloadFailed, fetch
from nearword.lifecycle.importing import import_vectors
from nearword.runtime.environment import require
from nearword.runtime.errors import WriteRefused
from nearword.runtime.progress import Progress, Step
from nearword.runtime.temporary import PrivateFolder
from nearword.store.writer import current_manifest
from nearword.text_models.classifiers.classifier import ARCHITECTURE, classifiers_in
from nearword.text_models.classifiers.general import GENERAL
from nearword.text_models.classifiers.labels import SENTIMENT
from nearword_trainer.classifier.dataset import IMDB, ROTTEN_TOMATOES, DataSource
from nearword_trainer.classifier.general import download_encoder
from nearword_trainer.classifier.reading import reviews
from nearword_trainer.classifier.recipe import Recipe
from nearword_trainer.classifier.training import add_classifier
from nearword_trainer.pipeline.operations import train

GLOVE_MEMBER = "glove.6B.100d.txt"
# A word seen only a few times gets a noisy vector, which turns up among common words' neighbours.
# Few epochs leave time for the replicates. The other settings follow the corpus.
SETTINGS: dict[str, Any] = {"epochs": 6, "min_count": 20, "replicates": 4}

log = logging.getLogger("nearword")


def prepare_demo(
    directory: Path, *, pretrained: bool, accurate: bool = False, progress: Progress
) -> None:
    """Make whichever of the vectors and the classifier `directory` lacks.

    The classifier is the general one or, if the hub cannot be reached, a light one for films.
    With `accurate` there is no such fallback, and a light one that is there already is replaced.
    """
    manifest = current_manifest(directory)
    if manifest is not None:
        if pretrained and manifest.origin.training is not None:
            raise WriteRefused(
                f"{directory} holds a trained model, not GloVe. Give GloVe another `out`.",
                "out",
            )
        nearword.load(directory)
        log.info("Reusing the model in %s.", directory)
    classifier = classifiers_in(manifest).get(SENTIMENT)
    if classifier and not (accurate and classifier["architecture"] == ARCHITECTURE):
        log.info("Its sentiment classifier was trained on: %s.", classifier["trained_on"])
        if classifier["architecture"] != GENERAL:
            _advise_general(directory)
        return

    recipe = _recipe(accurate, progress)
    if manifest is None:
        (_import_glove if pretrained else _train_on_reviews)(directory, progress)
    if recipe is not None:
        trained = add_classifier(directory, SENTIMENT, recipe, overwrite=True, progress=progress)
        log.info(f"It was trained on: {trained.trained_on}.")
    if classifier:
        log.info("It replaces the light classifier, which `nearword rollback` brings back.")
    if recipe is None or recipe.data:
        _advise_general(directory)


def _advise_general(directory: Path) -> None:
    command = shlex.join(["nearword", "train-classifier", str(directory), "--overwrite"])
    log.info(f"`{command}` adds the general sentiment classifier, which reads any subject.")


def _recipe(accurate: bool, progress: Progress) -> Recipe | None:
    """How to make the classifier, or None if there is neither the hub nor torch."""
    try:
        download_encoder(progress)
        return Recipe()
    except DownloadFailed as error:
        if accurate:
            raise
        log.warning(error.message)
    if find_spec("torch") is None:
        log.warning("Nor is torch installed, so the demo has vectors and no sentiment classifier.")
        return None
    log.warning("The demo will train a light classifier instead, which is for film reviews only.")
    try:
        data = DataSource(str(fetch("sst", progress=progress)))
    except (DownloadFailed, WriteRefused) as error:
        require("movie_reviews", "Without SST, the demo")
        log.warning(
            "SST is not available, so it will learn two classes from Rotten Tomatoes sentences.\n"
            + error.message
        )
        data = DataSource(ROTTEN_TOMATOES)
    return Recipe(data, extra_data=DataSource(IMDB) if find_spec("movie_reviews") else None)


def _train_on_reviews(directory: Path, progress: Progress) -> None:
    """Train vectors on the IMDb reviews alone: SST was built from the Rotten Tomatoes ones."""
    require("numba", "Training")
    progress(Step("Unpacking the IMDb reviews"))
    with PrivateFolder() as folder:
        corpus = folder / "imdb-reviews.csv"
        with corpus.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(chain([("text", "sentiment")], reviews("imdb")))
        columns: dict[str, Any] = {"text_column": "text", "metadata": ["sentiment"]}
        train(corpus, directory, keep_text=True, progress=progress, **columns, **SETTINGS)


def _import_glove(directory: Path, progress: Progress) -> None:
    archive = fetch("glove-6b", progress=progress)
    import_vectors(archive, directory, member=GLOVE_MEMBER, progress=progress)
