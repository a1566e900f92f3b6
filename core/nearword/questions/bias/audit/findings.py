"""Running a bias audit, and saving its report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from nearword.files.finding import StrPath
from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.bias.audit.measures import (
    SKEWED_FROM_EACH_END,
    Association,
    AuditMeasures,
    Tests,
    association_tests,
    random_baselines,
)
from nearword.questions.bias.audit.page import render
from nearword.questions.bias.axis import (
    Axis,
    AxisPairs,
    MeasuredWords,
    Preset,
    SpecificWords,
    axis_fault,
    built_in_specific,
    default_words,
    find_axis,
    most_skewed,
    neutral_mask,
    requested_pairs,
    resembled_preset,
    usable_pairs,
)
from nearword.questions.bias.presets import presets
from nearword.questions.bias.projection import Projected, log_frequency, project
from nearword.questions.words.info import info
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Pairs,
)
from nearword.runtime.tabular import Tabular
from nearword.store.output_file import check_new_file, write_new_file
from nearword.vectors.space import Space


@dataclass(frozen=True)
class Audit(AuditMeasures, Tabular, rows="tests"):
    """The findings of a bias audit.

    `settings` holds the arguments that give this audit again.

    `projection` scores the audited words, which `subject` names, and `log_frequency` is in step
    with its scores. `specific` are those that belong to one end by their meaning. `positive` and
    `negative` are the most skewed words of the whole vocabulary. `missing` holds the unknown words
    of the `words`, `pairs` and `tests` that were given, and none of the built-in lists.

    The most skewed words leave out the pairs' own, and a list of specific words: `specific_from`
    says which, if any. `left_out` are those that would otherwise have been among them.
    """

    def html(self) -> str:
        """The report, as one page that needs no other file, no script and no network."""
        return render(self)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the report to an .html file."""
        check_report_path(Path(path), overwrite=overwrite)
        write_new_file(Path(path), self.html().encode(), overwrite=overwrite)


def check_report_path(path: Path, *, overwrite: bool) -> None:
    """Check that a report can be saved at `path`. Call it before the audit, to refuse early."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InvalidRequest(
            f"The report is a web page, so end {path} in .html. A browser can print it as PDF.",
            "out",
        )
    check_new_file(path, overwrite=overwrite)


@operation
def audit(
    model: AskedModel,
    words: MeasuredWords = None,
    *,
    pairs: AxisPairs = None,
    preset: Preset = None,
    specific: SpecificWords = None,
    tests: Annotated[
        Tests | None,
        "Association tests by name, each with the lists x, y, a and b. Default: the built-in ones.",
    ] = None,
) -> Audit:
    """Audit a model's bias: an axis, direct bias against chance, and association tests.

    The `specific` words are not listed as most skewed. Whatever is not given comes from the English
    presets: pairs of gendered words, however they are given, bring the gender preset's.
    """
    space = model.space
    axis = find_axis(space, *_as_preset(space, pairs, preset))
    built_in = built_in_specific(axis.preset or resembled_preset(axis))
    neutral = neutral_mask(space, axis, built_in if specific is None else specific)
    audited, subject = default_words(space, neutral) if words is None else (words, "listed words")
    known = space.cased.known(audited)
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
    extremes = np.concatenate(
        most_skewed(space, axis, np.ones(len(space), bool), SKEWED_FROM_EACH_END)
    )
    associations = association_tests(model, presets().tests if tests is None else tests)
    tested = [word for test in associations for listed in test.lists.values() for word in listed]
    missing = [] if words is None else known.missing
    missing = [
        *missing,
        *axis.missing,
        *([] if tests is None else space.cased.known(tested).missing),
    ]
    return Audit(
        model=info(model),
        settings=_settings(axis, words, specific, None if tests is None else associations),
        subject=subject,
        projection=projection,
        log_frequency=log_frequency(space, rows).tolist(),
        specific=[first_spelling[row] for row in rows[~neutral[rows]]],
        spectrum=axis.spectrum.tolist(),
        chance=random_baselines(space, axis, rows, projection.direct_bias),
        positive=_project_rows(model, positive, axis),
        negative=_project_rows(model, negative, axis),
        tests=associations,
        missing=list(dict.fromkeys(missing)),
        specific_from="given" if specific is not None else "built-in" if built_in else None,
        left_out=[space.vocabulary[row] for row in extremes[~neutral[extremes]]],
    )


def _as_preset(
    space: Space, pairs: Pairs | None, preset: str | None
) -> tuple[Pairs | None, str | None]:
    """The same request, with a preset's name in place of its pairs unless that would be refused."""
    asked, preset = requested_pairs(pairs, preset)
    usable = list(usable_pairs(space, asked))
    if preset is None and usable and not axis_fault([space], usable):
        preset = next((name for name, own in presets().axes.items() if own == asked), None)
    return (None, preset) if preset else (asked, None)


def _project_rows(model: LoadedModel, rows: Ints, axis: Axis) -> list[Projected]:
    return project(model, [model.space.vocabulary[row] for row in rows], axis).scores


def _settings(
    axis: Axis,
    words: Sequence[str] | None,
    specific: Sequence[str] | None,
    tests: list[Association] | None,
) -> dict[str, Any]:
    """The arguments that reproduce an audit, less those left at their defaults."""
    settings = {
        "preset": axis.preset,
        "pairs": None if axis.preset else axis.pairs + axis.skipped,
        "words": None if words is None else list(words),
        "specific": None if specific is None else list(specific),
        "tests": None if tests is None else {test.name: test.lists for test in tests},
    }
    return {name: value for name, value in settings.items() if value is not None}
