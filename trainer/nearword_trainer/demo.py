"""A first model with nothing to prepare: vectors from film reviews, and a sentiment classifier."""

import csv
import logging
import tempfile
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import nearword
from nearword.files.downloads import DownloadFailed, fetch
from nearword.lifecycle.importing import import_vectors
from nearword.runtime.child_process import NEURAL_MODULES
from nearword.runtime.environment import require
from nearword.runtime.errors import WriteRefused
from nearword.runtime.progress import Progress, Step
from nearword.store.writer import current_manifest
from nearword.text_models.classifiers.classifier import classifiers_in
from nearword.text_models.classifiers.labels import SENTIMENT
from nearword.text_models.classifiers.transformer import TRANSFORMER
from nearword_trainer.classifier.dataset import IMDB, ROTTEN_TOMATOES, DataSource
from nearword_trainer.classifier.reading import reviews
from nearword_trainer.classifier.recipe import Recipe
from nearword_trainer.classifier.training import add_classifier
from nearword_trainer.fine_tuning.settings import FineTuning
from nearword_trainer.pipeline.operations import train

GLOVE_MEMBER = "glove.6B.100d.txt"
# A word seen only a few times gets a noisy vector, which turns up among common words' neighbours.
# Few epochs leave time for the replicates. The other settings follow the corpus.
SETTINGS: dict[str, Any] = {"epochs": 6, "min_count": 20, "replicates": 4}
SENTIMENT_ENCODER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

log = logging.getLogger("nearword")


def prepare_demo(
    directory: Path, *, pretrained: bool, accurate: bool = False, progress: Progress
) -> None:
    """Make whichever of the vectors and the classifier `directory` lacks.

    With `accurate` the classifier is a transformer, which takes the place of a light one.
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
    if classifier and (not accurate or classifier["architecture"] == TRANSFORMER):
        log.info("Its sentiment classifier was trained on: %s.", classifier["trained_on"])
        return

    recipe = _recipe(accurate, progress)
    if manifest is None:
        (_import_glove if pretrained else _train_on_reviews)(directory, progress)
    if recipe is None:
        return
    trained = add_classifier(directory, SENTIMENT, recipe, overwrite=True, progress=progress)
    if classifier:
        log.info("It replaces the light classifier, which `nearword rollback` brings back.")
    tier = "accurate" if accurate else "light"
    log.info(f"Added the {tier} sentiment classifier, trained on: {trained.trained_on}.")
    for split, scores in list(trained.scores.items())[-1:]:
        two = f" and {scores.two_class_accuracy:.1%} on two" if scores.two_class_accuracy else ""
        log.info(
            f"Its {split} accuracy is {scores.accuracy:.1%} on {len(trained.labels)} classes{two}."
        )
    if not accurate:
        log.info("`nearword demo --accurate` gives a transformer, which is slower and errs less.")


def _recipe(accurate: bool, progress: Progress) -> Recipe | None:
    """How to make the classifier, or None where there is no torch to train a light one."""
    if accurate:
        for module in NEURAL_MODULES:
            require(module, "The accurate classifier")
    elif find_spec("torch") is None:
        log.warning("torch is not installed, so the demo has vectors and no sentiment classifier.")
        return None
    try:
        treebank = DataSource(str(fetch("sst", progress=progress)))
    except (DownloadFailed, WriteRefused) as error:
        if not accurate:
            require("movie_reviews", "Without SST, the demo")
        instead = (
            "keep its own two classes"
            if accurate
            else "learn two classes from Rotten Tomatoes sentences"
        )
        log.warning(
            f"SST is not available, so the classifier will {instead} instead.\n{error.message}"
        )
        treebank = None
    if accurate:
        return Recipe(treebank, tuning=FineTuning(SENTIMENT_ENCODER, freeze_encoder=bool(treebank)))
    extra = DataSource(IMDB) if find_spec("movie_reviews") else None
    return Recipe(treebank or DataSource(ROTTEN_TOMATOES), extra_data=extra)


def _train_on_reviews(directory: Path, progress: Progress) -> None:
    """Train vectors on the IMDb reviews alone: SST was built from the Rotten Tomatoes ones."""
    require("numba", "Training")
    progress(Step("Unpacking the IMDb reviews"))
    with tempfile.TemporaryDirectory(prefix="nearword-demo-") as folder:
        corpus = Path(folder) / "imdb-reviews.csv"
        with corpus.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(chain([("text", "sentiment")], reviews("imdb")))
        columns: dict[str, Any] = {"text_column": "text", "metadata": ["sentiment"]}
        train(corpus, directory, keep_text=True, progress=progress, **columns, **SETTINGS)


def _import_glove(directory: Path, progress: Progress) -> None:
    archive = fetch("glove-6b", progress=progress)
    import_vectors(archive, directory, member=GLOVE_MEMBER, progress=progress)
