"""The comparison with peers, as a Markdown table and a chart."""

from pathlib import Path
from typing import Any

from benchmarks.inputs import TESTS

# For each job and system: its figures, or the reason why it has none.
Results = dict[str, dict[str, Any]]
HEADER = ["Job", "System", "Runs", "Seconds", "Times nearword's", "Peak MB"]
HEADER += ["Analogies", "WordSim-353", "SimLex-999"]


def print_markdown(header: list[str], rows: list[list[str]]) -> None:
    for cells in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(cells + [""] * (len(header) - len(cells))), "|")


def print_table(results: Results) -> None:
    rows = [
        [job, system, *_cells(figures, systems["nearword"]["seconds"])]
        for job, systems in results.items()
        for system, figures in systems.items()
    ]
    print_markdown(HEADER, rows)


def _cells(figures: dict[str, float] | str, ours: float) -> list[str]:
    if isinstance(figures, str):
        return [figures]
    seconds = figures["seconds"]
    cost = [f"{seconds:.1f}", f"{seconds / ours:.2f}", f"{figures['peak_mb']:,.0f}"]
    return [str(figures["runs"]), *cost, *(f"{figures[t]:.3f}" for t in TESTS if t in figures)]


def draw_chart(results: Results, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    timed = {
        job: {name: row["seconds"] for name, row in systems.items() if isinstance(row, dict)}
        for job, systems in results.items()
    }
    timed = {job: {n: s for n, s in row.items() if n != "before"} for job, row in timed.items()}
    timed = {job: row for job, row in timed.items() if any("nearword" not in name for name in row)}
    heights = [len(seconds) for seconds in timed.values()]
    figure = Figure(figsize=(7, 0.24 * sum(heights) + 0.36 * len(heights)), layout="constrained")
    panels = figure.subplots(len(timed), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (job, seconds) in zip(panels, timed.items(), strict=True):
        colours = ["#0072b2" if "nearword" in name else "#b0b0b0" for name in seconds]
        bars = axes.barh(list(seconds), list(seconds.values()), color=colours)
        axes.bar_label(bars, [f"{value:,.1f} s" for value in seconds.values()], padding=4)
        axes.set(xlim=(0, 1.15 * max(seconds.values())), xticks=[])
        axes.set_title(job, loc="left", fontsize=10, fontweight="bold")
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)
