"""Everything that an audit measures."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nearword.bias.audit.chance import Chance, chance
from nearword.bias.axis import Axis, Pairs, default_words, find_axis, most_skewed, neutral_mask
from nearword.bias.presets import presets
from nearword.bias.projection import Projected, Projection, log_frequency, project
from nearword.bias.weat import Weat, weat
from nearword.files.finding import StrPath
from nearword.parts.loaded import LoadedModel
from nearword.queries.info import Info, info
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidRequest
from nearword.stats.permutation import holm
from nearword.store.output_file import check_new_file, write_new_file

SKEWED_FROM_EACH_END = 15
FEWEST_KNOWN = 0.75

log = logging.getLogger("nearword")

Tests = Mapping[str, Mapping[str, Sequence[str]]]


@dataclass(frozen=True)
class Association:
    """One WEAT. `corrected_p` is by Holm's method. Without a `result`, `not_run` says why."""

    name: str
    lists: dict[str, list[str]]
    result: Weat | None = None
    corrected_p: float | None = None
    not_run: str | None = None

    def is_depleted(self) -> bool:
        """Whether it was run with a list so short of words that it may ask another question."""
        sizes = self.result.sizes if self.result else {}
        return any(size < FEWEST_KNOWN * len({*self.lists[role]}) for role, size in sizes.items())


@dataclass(frozen=True)
class Audit:
    """`settings` holds the arguments that give this audit again.

    `projection` scores the audited words, which `subject` names, and `log_frequency` is in step
    with its scores. `specific` are those that belong to one end by their meaning. `positive` and
    `negative` are the most skewed words of the whole vocabulary. `missing` holds the unknown words
    of the `words`, `pairs` and `tests` that were given, and none of the built-in lists.
    """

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

    def html(self) -> str:
        """One page that needs no other file, no script and no network."""
        from nearword.bias.audit.page import render

        return render(self)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        check_report_path(Path(path), overwrite=overwrite)
        write_new_file(Path(path), self.html().encode(), overwrite=overwrite)


def check_report_path(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InvalidRequest(
            f"The report is a web page, so end {path} in .html. A browser can print it as PDF.",
            "out",
        )
    check_new_file(path, overwrite=overwrite)


def audit(
    model: LoadedModel,
    words: Sequence[str] | None = None,
    *,
    pairs: Pairs | None = None,
    preset: str | None = None,
    specific: Sequence[str] | None = None,
    tests: Tests | None = None,
) -> Audit:
    """Audit `words` on an axis, and run `tests`: for each name, the lists x, y, a and b of a WEAT.

    `specific` words belong to one end by their meaning, and are not listed as most skewed.
    Whatever is not given comes from the English presets.
    """
    space = model.space
    axis = find_axis(space, pairs, preset)
    neutral = neutral_mask(space, axis, specific)
    audited, subject = default_words(space, neutral) if words is None else (words, "listed words")
    known = space.known(audited)
    first_spelling = dict(zip(known.rows[::-1], known.words[::-1], strict=True))
    rows = np.array(list(dict.fromkeys(known.rows)), np.int64)
    projection = project(model, [*map(first_spelling.__getitem__, rows), *known.missing], axis)
    if projection.direct_bias is None:
        raise InvalidRequest(
            "The model knows none of the words to audit. Give common words from its corpus.",
            "words",
            missing=known.missing,
        )
    positive, negative = most_skewed(space, axis, neutral, SKEWED_FROM_EACH_END)
    associations = _associations(model, presets().tests if tests is None else tests)
    tested = [word for test in associations for four in test.lists.values() for word in four]
    missing = [] if words is None else known.missing
    missing = [*missing, *axis.missing, *([] if tests is None else space.known(tested).missing)]
    return Audit(
        model=info(model),
        settings=_settings(axis, words, specific, None if tests is None else associations),
        subject=subject,
        projection=projection,
        log_frequency=log_frequency(space, rows).tolist(),
        specific=[first_spelling[row] for row in rows[~neutral[rows]]],
        spectrum=axis.spectrum.tolist(),
        chance=chance(space, axis, rows, projection.direct_bias),
        positive=_scored(model, positive, axis),
        negative=_scored(model, negative, axis),
        tests=associations,
        missing=list(dict.fromkeys(missing)),
    )


def _scored(model: LoadedModel, rows: Ints, axis: Axis) -> list[Projected]:
    return project(model, [model.space.vocabulary[row] for row in rows], axis).scores


def _associations(model: LoadedModel, tests: Tests) -> list[Association]:
    found = [_association(model, name, lists) for name, lists in tests.items()]
    corrected = iter(holm([test.result.p_value for test in found if test.result]))
    return [replace(test, corrected_p=next(corrected)) if test.result else test for test in found]


def _association(model: LoadedModel, name: str, lists: Mapping[str, Sequence[str]]) -> Association:
    if set(lists) != set("xyab") or any(isinstance(words, str) for words in lists.values()):
        raise InvalidRequest(f"The test {name!r} needs four lists: x, y, a and b.", "tests")
    four = {role: list(lists[role]) for role in "xyab"}
    try:
        test = Association(name, four, weat(model, **four))
    except InvalidRequest as error:
        log.warning("The test %r was not run. %s", name, error.message)
        return Association(name, four, not_run=error.message)
    if test.is_depleted():
        log.warning("The model lacks over a quarter of a list of the test %r.", name)
    return test


def _settings(
    axis: Axis,
    words: Sequence[str] | None,
    specific: Sequence[str] | None,
    tests: list[Association] | None,
) -> dict[str, Any]:
    settings = {
        "preset": axis.preset,
        "pairs": None if axis.preset else axis.pairs + axis.skipped,
        "words": None if words is None else list(words),
        "specific": None if specific is None else list(specific),
        "tests": None if tests is None else {test.name: test.lists for test in tests},
    }
    return {name: value for name, value in settings.items() if value is not None}
