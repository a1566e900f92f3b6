"""The numbers that decide what an algorithm learns.

A field of `Settings` is the one declaration of a keyword of `train` and of its flag. An algorithm
takes up a setting by giving it a default.
"""

import re
from dataclasses import dataclass, fields, make_dataclass
from typing import Annotated, Any

from annotated_types import Ge, Le

from nearword.runtime.errors import InvalidRequest
from nearword.runtime.parameters import Metavar

SIZE = re.compile(r"(\d+\.?\d*)\s*([kmgt])i?b?", re.IGNORECASE)
MIN_MEMORY, MAX_MEMORY = 1 << 20, 1 << 50

Epochs = Annotated[int, "Passes over the data.", Ge(1), Le(10_000)]
NgramLength = Annotated[int, Ge(1), Le(20)]
Weight = Annotated[float, Metavar("WEIGHT"), Ge(0), Le(10)]


@dataclass(frozen=True)
class Settings:
    """An algorithm's hyperparameters.

    An algorithm reads only the fields that it gives a default; the others stay 0.
    """

    dim: Annotated[int, "Dimensions. Default 100; hal 200.", Ge(1), Le(4096)] = 0
    window: Annotated[
        int, "Context words on each side. Default: by the corpus.", Ge(1), Le(100)
    ] = 0
    negatives: Annotated[int, "Negative samples for each pair. Default 5.", Ge(1), Le(100)] = 0
    subsample: Annotated[
        float, "The threshold for subsampling frequent words; 0 keeps all.", Ge(0), Le(1)
    ] = 0.0
    epochs: Annotated[Epochs, "Passes over the data. Default: by the corpus."] = 0
    learning_rate: Annotated[float, "The initial learning rate.", Ge(1e-9), Le(10**6)] = 0.0
    x_max: Annotated[
        float,
        "For glove: the count at which a pair gets full weight. Default 10.",
        Ge(1e-3),
        Le(10**9),
    ] = 0.0
    distance_power: Annotated[
        float,
        "For glove: a context at distance d counts 1 / d to this power. Default: by the corpus.",
        Ge(0),
        Le(2),
    ] = 0.0
    unseen_pairs: Annotated[
        float,
        "For glove: draw this many pairs for each token, and also fit those that never occur. "
        "Default: by the corpus.",
        Ge(0),
        Le(100),
    ] = 0.0
    min_ngram: Annotated[NgramLength, "Characters in subword's shortest n-gram. Default 3."] = 0
    max_ngram: Annotated[NgramLength, "Characters in subword's longest n-gram. Default 6."] = 0
    context_weight: Annotated[Weight, "Add this much of each word's context vector to its own."] = (
        0.0
    )
    center: Annotated[bool, "Subtract the mean vector. Default: by the corpus."] = False
    ppmi_weight: Annotated[Weight, "Join the vectors with PPMI's, which weigh this much."] = 0.0
    memory: Annotated[
        int,
        "Memory for co-occurrence counts, such as 512MB. The rest spill to disk.",
        Metavar("SIZE"),
    ] = 0


def _as_given(name: str, hint: Any) -> tuple[str, Any, None]:
    return name, hint | str | None if name == "memory" else hint | None, None


# The settings as a caller gives them. None leaves one to the algorithm, and memory may have a unit.
GivenSettings = make_dataclass(
    "GivenSettings", [_as_given(field.name, field.type) for field in fields(Settings)]
)


def memory_bytes(size: int | str) -> int:
    """The bytes in the setting `memory`, which is a number of them or a size such as "512MB"."""
    count = size if isinstance(size, int) else 0
    if isinstance(size, str) and (match := SIZE.fullmatch(size.strip())):
        count = round(
            min(float(match[1]), MAX_MEMORY) * 1024 ** (1 + "kmgt".index(match[2].lower()))
        )
    if not MIN_MEMORY <= count <= MAX_MEMORY:
        raise InvalidRequest(
            f"memory is {size!r}; give a size from 1MB to 1024TB, such as 512MB or 4GB.", "memory"
        )
    return count
