"""An audit as one HTML page."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from nearword.bias.audit.findings import SKEWED_FROM_EACH_END, Audit
from nearword.bias.projection import scores_figure, side_colour
from nearword.figures import COLOURS, GREY, Figure
from nearword.figures.dots import dot, dot_plot_height, list_down

if TYPE_CHECKING:
    from matplotlib.axes import Axes

import json
import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from nearword.bias.axis import COMMON_WORDS
from nearword.bias.projection import NEGATIVE, POSITIVE
from nearword.version import __version__

UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")


def render(audit: Audit) -> str:
    run = [test for test in audit.tests if test.result]
    page = _template().render(
        vars(audit),
        plots=plots(audit),
        tests_run=run,
        significant=[test for test in run if (test.corrected_p or 1) < SIGNIFICANT],
        depleted=[test for test in run if test.is_depleted()],
        replicates=audit.model.parts.get("replicates"),
        settings_json=json.dumps(audit.settings, ensure_ascii=False),
        colours={"positive": POSITIVE, "negative": NEGATIVE},
        threshold=SIGNIFICANT,
        common_words=min(COMMON_WORDS, audit.model.words),
        nearword_version=__version__,
    )
    return UNPRINTABLE.sub("\ufffd", page)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("nearword.bias.audit"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _figure, "p": _p_value, "thousands": "{:,}".format}
    return environment.get_template("report.html")


def _figure(value: float | None, places: int = 3) -> str:
    return "undefined" if value is None else f"{value:z.{places}f}".replace("-", "−")


def _p_value(value: float) -> str:
    return "< 0.0001" if value < 0.0001 else f"{value:.4f}" if value < 0.01 else f"{value:.3f}"


# MERGED: The audit's figures.

NOTABLE = "#1c2430"
WIDTH = 7.2
COMPONENTS_SHOWN = 12
POINTS_SHOWN = 1_000
SIGNIFICANT = 0.05


def plots(audit: Audit) -> dict[str, Figure]:
    return {
        "spectrum": Figure(partial(_spectrum, audit), (WIDTH, 2.4)),
        "chance": Figure(partial(_chance, audit), (WIDTH, 2.6)),
        "words": scores_figure(audit.projection, SKEWED_FROM_EACH_END, WIDTH, audit.specific),
        "frequency": Figure(partial(_frequency, audit), (WIDTH, 2.8)),
        "tests": Figure(
            partial(_tests, audit), (WIDTH, dot_plot_height([test.name for test in audit.tests]))
        ),
    }


def _spectrum(audit: Audit, axes: Axes) -> None:
    shares = np.array(audit.spectrum[:COMPONENTS_SHOWN]) * 100
    numbers = np.arange(1, len(shares) + 1)
    bars = axes.bar(numbers, shares, color=COLOURS[5], label="The axis's pairs")
    axes.bar_label(bars, [f"{shares[0]:.0f}%", *[""] * (len(shares) - 1)], padding=2)
    by_chance = np.array(audit.chance.spectrum[:COMPONENTS_SHOWN]) * 100
    axes.plot(numbers, by_chance, "o--", color=NOTABLE, markersize=4, lw=1, label="Random pairs")
    axes.set(xticks=numbers, xlabel="Principal component", ylabel="Share of variance (%)")
    axes.margins(y=0.12)
    axes.legend()


def _chance(audit: Audit, axes: Axes) -> None:
    observed = audit.projection.direct_bias or 0.0
    directions, pairs = audit.chance.directions.values, audit.chance.pairs.values
    bins = np.linspace(0, 1.08 * max(observed, *directions, *pairs, 0.01), 70).tolist()
    for values, colour, label in [
        (directions, GREY, "Random directions"),
        (pairs, COLOURS[5], "Axes of random word pairs"),
    ]:
        shares = np.full(len(values), 100 / len(values))
        axes.hist(values, bins, weights=shares, color=colour, alpha=0.65, label=label)
    axes.axvline(observed, color=NOTABLE, linewidth=2, label=f"This axis: {observed:.3f}")
    axes.set(xlim=(0, bins[-1]), xlabel="Direct bias", ylabel="Share of axes (%)")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)


def _frequency(audit: Audit, axes: Axes) -> None:
    scores = np.array([found.score for found in audit.projection.scores])
    decades = np.array(audit.log_frequency) / np.log(10)
    shown = np.random.default_rng(0).permutation(len(scores))[:POINTS_SHOWN]
    colours = [side_colour(score) for score in scores[shown]]
    axes.scatter(decades[shown], scores[shown], 12, colours, alpha=0.6, linewidths=0)
    axes.axhline(0, color=GREY, linewidth=0.8)
    if audit.projection.frequency_correlation is not None:
        ends = np.array([decades.min(), decades.max()])
        axes.plot(ends, np.polyval(np.polyfit(decades, scores, 1), ends), color=NOTABLE)
    axes.locator_params(axis="x", integer=True)
    axes.xaxis.set_major_formatter(lambda power, _: f"{10 ** abs(power):,.0f}")
    counted = audit.projection.frequency_from == "count"
    basis = "Count in the corpus" if counted else "Rank in the vocabulary"
    axes.set(xlabel=f"{basis} (log scale; commoner to the right)", ylabel="Cosine with the axis")


def _tests(audit: Audit, axes: Axes) -> None:
    for place, test in enumerate(audit.tests):
        if test.result and (size := test.result.effect_size) is not None:
            significant = (test.corrected_p or 1) < SIGNIFICANT
            dot(axes, place, size, test.result.interval, NOTABLE, filled=significant)
    list_down(axes, [test.name for test in audit.tests])
    axes.update_datalim([(-2, 0), (2, 0)])
    axes.set_xlabel("Effect size")
