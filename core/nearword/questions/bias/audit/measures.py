"""What a bias audit measures: baselines from random axes, and a family of association tests."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.questions.bias.axis import NEGLIGIBLE, Axis, components, offsets
from nearword.questions.bias.projection import Projected, Projection
from nearword.questions.bias.weat import Weat, weat
from nearword.questions.words.info import Info
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.parameters import (
    Name,
    Served,
    Words,
)
from nearword.stats.permutation import holm
from nearword.vectors.space import Space, normalised

SKEWED_FROM_EACH_END = 15
MAX_DRAWS = 1_000
MIN_DRAWS = 100
# An axis of many pairs gets fewer draws, so that about this many pairs are drawn.
DRAWN_PAIRS = 10_000
# A random word's rank is within a factor of two of the word it replaces, or within this many.
MIN_RANK_WINDOW = 100
BATCH_DIRECTIONS = 50
SEED = 0

log = logging.getLogger("nearword")

Tests = Annotated[Mapping[Name, Mapping[Literal["x", "y", "a", "b"], Words]], Served(20)]


@dataclass(frozen=True)
class Baseline:
    """The null distribution of direct bias, over one kind of random axis.

    `values` has the direct bias on each. `p_value` is the share that reach the real one.
    """

    values: list[float]
    mean: float
    p_value: float


@dataclass(frozen=True)
class Chance:
    """What the audit's figures would be on random axes.

    `directions` are uniform on the sphere. Word vectors are not, so `pairs` is the harder test: it
    replaces each word of the axis with a random one about as common. `spectrum` is the mean
    variance spectrum of those pairs.
    """

    directions: Baseline
    pairs: Baseline
    spectrum: list[float]


@dataclass(frozen=True)
class Association:
    """One WEAT of an audit.

    `corrected_p` is by Holm's method. Without a `result`, `not_run` says why.
    """

    name: str
    lists: dict[str, list[str]]
    result: Weat | None = None
    corrected_p: float | None = None
    not_run: str | None = None

    def is_depleted(self) -> bool:
        """Whether it was run with a list so short of words that it may ask another question."""
        return bool(self.result and self.result.depleted)


@dataclass(frozen=True)
class AuditMeasures:
    """The data that a report shows. `Audit` describes the fields, and adds the report itself."""

    model: Info
    settings: dict[str, Any]
    subject: str
    projection: Projection
    log_frequency: list[float]
    specific: list[str]
    spectrum: list[float]
    chance: Chance
    positive: list[Projected]
    negative: list[Projected]
    tests: list[Association]
    missing: list[str]
    specific_from: Literal["given", "built-in"] | None
    left_out: list[str]


def random_baselines(space: Space, axis: Axis, rows: Ints, direct_bias: float) -> Chance:
    """Set the `direct_bias` of the words in `rows` against their bias on random axes."""
    random = np.random.default_rng(SEED)
    uniform = normalised(random.standard_normal((MAX_DRAWS, space.dim), np.float32))
    draws = min(MAX_DRAWS, max(MIN_DRAWS, DRAWN_PAIRS // len(axis.rows)))
    # Sorted, so that the draws do not depend on the order of the pairs.
    pairs = np.unique(axis.rows, axis=0)
    axes = [_random_axis(space, pairs, random) for _ in range(draws)]
    directions, spectra = map(np.array, zip(*axes, strict=True))
    units = space.unit(rows)
    return Chance(
        _baseline(units, uniform, direct_bias),
        _baseline(units, directions, direct_bias),
        spectra.mean(axis=0).tolist(),
    )


def association_tests(model: LoadedModel, tests: Mapping[str, Any]) -> list[Association]:
    """Run each WEAT, and correct the p-values for the number that could be run."""
    found = [_run_test(model, name, lists) for name, lists in tests.items()]
    p_values = [test.result.p_value if test.result else None for test in found]
    corrected = iter(holm([p_value for p_value in p_values if p_value is not None]))
    return [replace(test, corrected_p=next(corrected)) if test.result else test for test in found]


def _run_test(model: LoadedModel, name: str, lists: Mapping[str, Sequence[str]]) -> Association:
    if set(lists) != set("xyab"):
        raise InvalidRequest(f"The test {name!r} needs four lists: x, y, a and b.", "tests")
    check_cancelled()
    by_role = {role: list(lists[role]) for role in "xyab"}
    try:
        result = weat(model, *by_role.values())
        if result.p_value is None:
            raise InvalidRequest(result.note or "")
    except InvalidRequest as error:
        log.warning("The test %r was not run. %s", name, error.message)
        return Association(name, by_role, not_run=error.message)
    test = Association(name, by_role, result)
    if test.is_depleted():
        log.warning("The model lacks over a quarter of a list of the test %r.", name)
    return test


def _random_axis(space: Space, rows: Ints, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The direction and spectrum of random pairs about as common as those in `rows`."""
    check_cancelled()
    low = np.minimum(rows // 2, rows - MIN_RANK_WINDOW).clip(0)
    high = np.maximum(rows * 2, rows + MIN_RANK_WINDOW).clip(max=len(space))
    differences = offsets(space, random.integers(low, high))
    # In a tiny vocabulary every word may be paired with itself.
    return components(differences if differences.any() else offsets(space, rows))


def _baseline(units: Floats, directions: Floats, observed: float) -> Baseline:
    blocks = np.array_split(directions, len(directions) // BATCH_DIRECTIONS)
    values = np.concatenate([np.abs(block @ units.T).mean(axis=1) for block in blocks])
    p_value = (np.count_nonzero(values >= observed - NEGLIGIBLE) + 1) / (len(values) + 1)
    return Baseline(values.tolist(), float(values.mean()), float(p_value))
