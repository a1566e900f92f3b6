"""How the commands print an interval or a p-value."""

from nearword.stats.intervals import Interval

INTERVAL_COLUMNS = ["low", "high", "n"]
SMALLEST_P = 0.0001


def interval_cells(interval: Interval | None) -> tuple[float | None, float | None, int | None]:
    return (interval.low, interval.high, interval.n) if interval else (None, None, None)


def p_cell(p: float | None, *, exact: bool) -> float | str | None:
    """Four places would print a small p as zero, which it never is."""
    return p if exact or p is None or p >= SMALLEST_P else f"<{SMALLEST_P}"


def figure(value: float | None, interval: Interval | None = None) -> str:
    if value is None:
        return "undefined"
    if interval is None:
        return f"{value:.4f}"
    bounds = f"{interval.level:.0%} interval {interval.low:.4f} to {interval.high:.4f}"
    return f"{value:.4f} ({bounds}, from {interval.n} replicates)"
