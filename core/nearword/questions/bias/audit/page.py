"""A bias audit's report: one HTML page, and the plots in it."""

from __future__ import annotations

import json
import re
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from nearword.questions.bias.audit.measures import SKEWED_FROM_EACH_END, AuditMeasures
from nearword.questions.bias.axis import COMMON_WORDS
from nearword.questions.bias.projection import (
    NEGATIVE_COLOUR,
    POSITIVE_COLOUR,
    scores_figure,
    side_colour,
)
from nearword.questions.bias.weat import SIGNIFICANCE_LEVEL
from nearword.questions.figures.figure import (
    COLOURS,
    GREY,
    Figure,
    dot_plot_height,
    draw_dot,
    label_rows,
)
from nearword.runtime.version import __version__

if TYPE_CHECKING:
    from jinja2 import Template
    from matplotlib.axes import Axes

HIGHLIGHT = "#1c2430"
WIDTH = 7.2
COMPONENTS_SHOWN = 12
POINTS_SHOWN = 1_000
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")


def render(audit: AuditMeasures) -> str:
    """Fill the report's template with an audit's measures."""
    run = [test for test in audit.tests if test.result]
    page = _template().render(
        vars(audit),
        plots=_plots(audit),
        tests_run=run,
        significant=[test for test in run if (test.corrected_p or 1) < SIGNIFICANCE_LEVEL],
        depleted=[test for test in run if test.is_depleted()],
        too_few=[test for test in run if test.result and test.result.note],
        replicates=audit.model.parts.get("replicates"),
        settings_json=json.dumps(audit.settings, ensure_ascii=False),
        colours={"positive": POSITIVE_COLOUR, "negative": NEGATIVE_COLOUR},
        threshold=SIGNIFICANCE_LEVEL,
        common_words=min(COMMON_WORDS, audit.model.words),
        nearword_version=__version__,
    )
    return UNPRINTABLE.sub("\ufffd", page)


@cache
def _template() -> Template:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("nearword.questions.bias.audit"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": _format_number,
        "p": _format_p_value,
        "thousands": "{:,}".format,
    }
    return environment.get_template("report.html")


def _format_number(value: float | None, places: int = 3) -> str:
    return "undefined" if value is None else f"{value:z.{places}f}".replace("-", "−")


def _format_p_value(value: float) -> str:
    return "< 0.0001" if value < 0.0001 else f"{value:.4f}" if value < 0.01 else f"{value:.3f}"


def _plots(audit: AuditMeasures) -> dict[str, Figure]:
    return {
        "spectrum": Figure(partial(_draw_spectrum, audit), (WIDTH, 2.4)),
        "chance": Figure(partial(_draw_baselines, audit), (WIDTH, 2.6)),
        "words": scores_figure(audit.projection, SKEWED_FROM_EACH_END, WIDTH, audit.specific),
        "frequency": Figure(partial(_draw_frequency, audit), (WIDTH, 2.8)),
        "tests": Figure(
            partial(_draw_effect_sizes, audit),
            (WIDTH, dot_plot_height([test.name for test in audit.tests])),
        ),
    }


def _draw_spectrum(audit: AuditMeasures, axes: Axes) -> None:
    shares = np.array(audit.spectrum[:COMPONENTS_SHOWN]) * 100
    numbers = np.arange(1, len(shares) + 1)
    bars = axes.bar(numbers, shares, color=COLOURS[5], label="The axis's pairs")
    axes.bar_label(bars, [f"{shares[0]:.0f}%", *[""] * (len(shares) - 1)], padding=2)
    by_chance = np.array(audit.chance.spectrum[:COMPONENTS_SHOWN]) * 100
    axes.plot(numbers, by_chance, "o--", color=HIGHLIGHT, markersize=4, lw=1, label="Random pairs")
    axes.set(xticks=numbers, xlabel="Principal component", ylabel="Share of variance (%)")
    axes.margins(y=0.12)
    axes.legend()


def _draw_baselines(audit: AuditMeasures, axes: Axes) -> None:
    observed = audit.projection.direct_bias or 0.0
    directions, pairs = audit.chance.directions.values, audit.chance.pairs.values
    bins = np.linspace(0, 1.08 * max(observed, *directions, *pairs, 0.01), 70).tolist()
    for values, colour, label in [
        (directions, GREY, "Random directions"),
        (pairs, COLOURS[5], "Axes of random word pairs"),
    ]:
        shares = np.full(len(values), 100 / len(values))
        axes.hist(values, bins, weights=shares, color=colour, alpha=0.65, label=label)
    axes.axvline(observed, color=HIGHLIGHT, linewidth=2, label=f"This axis: {observed:.3f}")
    axes.set(xlim=(0, bins[-1]), xlabel="Direct bias", ylabel="Share of axes (%)")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)


def _draw_frequency(audit: AuditMeasures, axes: Axes) -> None:
    scores = np.array([found.score for found in audit.projection.scores])
    log10_frequency = np.array(audit.log_frequency) / np.log(10)
    shown = np.random.default_rng(0).permutation(len(scores))[:POINTS_SHOWN]
    colours = [side_colour(score) for score in scores[shown]]
    axes.scatter(log10_frequency[shown], scores[shown], 12, colours, alpha=0.6, linewidths=0)
    axes.axhline(0, color=GREY, linewidth=0.8)
    if audit.projection.frequency_correlation is not None:
        ends = np.array([log10_frequency.min(), log10_frequency.max()])
        axes.plot(ends, np.polyval(np.polyfit(log10_frequency, scores, 1), ends), color=HIGHLIGHT)
    axes.locator_params(axis="x", integer=True)
    axes.xaxis.set_major_formatter(lambda power, _: f"{10 ** abs(power):,.0f}")
    counted = audit.projection.frequency_from == "count"
    basis = "Count in the corpus" if counted else "Rank in the vocabulary"
    axes.set(xlabel=f"{basis} (log scale; commoner to the right)", ylabel="Cosine with the axis")


def _draw_effect_sizes(audit: AuditMeasures, axes: Axes) -> None:
    for row, test in enumerate(audit.tests):
        if test.result and (size := test.result.effect_size) is not None:
            significant = (test.corrected_p or 1) < SIGNIFICANCE_LEVEL
            draw_dot(axes, row, size, test.result.interval, HIGHLIGHT, filled=significant)
    label_rows(axes, [test.name for test in audit.tests])
    axes.update_datalim([(-2, 0), (2, 0)])
    axes.set_xlabel("Effect size")
