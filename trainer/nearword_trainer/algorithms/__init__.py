"""The registry. An algorithm is a module here with an `ALGORITHM`, and its name in `NAMES`."""

from importlib import import_module

from nearword.runtime.errors import check_choice
from nearword_trainer.algorithms.interface import Algorithm

NAMES = ("sgns", "cbow", "glove", "softmax", "subword", "hal", "ppmi", "lsa")


def find_algorithm(name: str) -> Algorithm:
    check_choice("algorithm", name, NAMES)
    return import_module(f"{__name__}.{name}").ALGORITHM
