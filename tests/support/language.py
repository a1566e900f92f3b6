"""A made-up language that only a memory can predict, and language models made without torch."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import nearword
from nearword.text_models.language.lstm import Lstm
from nearword_trainer import train_lm

NOISES = {"cat": "purrs", "dog": "barks", "cow": "moos", "wolf": "howls"}
MOODS = "good bad old young".split()
PLACES = "barn field film house garden".split()
TIMES = "today often again now".split()


def sentences():
    """The verb depends on the animal, four words before it."""
    lines = [
        f"The {mood} {animal} in the {place} {noise} {time}."
        for mood, (animal, noise), place, time in product(MOODS, NOISES.items(), PLACES, TIMES)
    ]
    return np.random.default_rng(0).permutation(lines).tolist()


def write_sentences(path):
    path.write_text("\n".join(sentences()) + "\n")
    return path


def without_torch():
    """A context in which the network stays random and tiny."""

    def untrained(dataset, embedding, epochs, seed, threads, progress):
        size, random = len(embedding), np.random.default_rng(seed)
        shapes = [(size, 6), (size,), (6, 20), (5, 20), (20,), (5, 6), (6,)]
        return Lstm(*(random.normal(0, 0.7, shape).astype("f4") for shape in shapes)), [0.0]

    return patch("nearword_trainer.language.training._fit", untrained)


def with_language_model(directory, unit="word", **options):
    """Add an untrained language model of `sentences` to any model, in a moment."""
    with TemporaryDirectory() as folder, without_torch():
        train_lm(directory, write_sentences(Path(folder) / "animals.txt"), unit=unit, **options)
    return nearword.load(directory)
