"""The registry of algorithms. Each is declared as an `Algorithm` in a module of this package."""

from pkgutil import resolve_name

from nearword.runtime.errors import check_choice
from nearword_trainer.algorithms.interface import Algorithm

# Imported on first use, so that listing the names loads no kernel.
_DECLARATIONS = {
    "sgns": "word2vec:SGNS",
    "cbow": "word2vec:CBOW",
    "glove": "glove:GLOVE",
    "softmax": "softmax:SOFTMAX",
    "subword": "subword:SUBWORD",
    "hal": "hal:HAL",
    "ppmi": "ppmi:PPMI",
    "lsa": "lsa:LSA",
}
NAMES = tuple(_DECLARATIONS)


def find_algorithm(name: str) -> Algorithm:
    """The algorithm that `algorithm` calls `name`."""
    check_choice("algorithm", name, NAMES)
    return resolve_name(f"{__name__}.{_DECLARATIONS[name]}")


def torch_algorithms() -> list[str]:
    """The names of the algorithms that can train on a torch device."""
    return [name for name in NAMES if find_algorithm(name).torch_fit]
