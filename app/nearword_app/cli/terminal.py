"""What goes to stderr: notes, warnings and progress."""

import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from nearword.runtime.progress import Progress, Step

log = logging.getLogger("nearword")

CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
SECONDS_BETWEEN_REDRAWS = 0.2
SECONDS_BETWEEN_LOG_LINES = 5.0


def printable(text: str) -> str:
    """The text with its control characters escaped.

    A corpus may hold escape sequences, which a terminal would obey.
    """
    return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


class StderrHandler(logging.Handler):
    """Prints the library's log messages plainly, with a prefix on warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + "\n".join(map(printable, record.getMessage().split("\n"))), file=sys.stderr)


class _Meter:
    """Turns progress steps into lines with a rate and the time left, one each `interval`."""

    def __init__(self, interval: float) -> None:
        self.interval = interval
        self.first: Step | None = None
        self.started = self.shown = time.monotonic()

    def line(self, step: Step) -> str | None:
        now = time.monotonic()
        if self.first is None or step.stage != self.first.stage or step.done < self.first.done:
            self.first, self.started = step, now
        if now - self.shown < self.interval and step.done != step.total:
            return None
        self.shown = now
        rate = (step.done - self.first.done) / (now - self.started) if now > self.started else 0
        parts = [f"{step.done / step.total:.0%}"] if step.total else []
        if step.done and not step.total:
            parts.append(f"{step.done:,} {step.unit}")
        if rate:
            parts.append(f"{rate:,.0f} {step.unit}/s")
        if step.loss is not None:
            parts.append(f"loss {step.loss:.4f}")
        if rate and step.total:
            parts.append(f"{timedelta(seconds=round((step.total - step.done) / rate))} left")
        return printable("  ".join([step.stage, *parts]))


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A progress callback that reports on stderr while the block runs.

    It draws one line that updates itself on a terminal, and a line every few seconds in a log.
    """
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    meter = _Meter(SECONDS_BETWEEN_REDRAWS if console.is_terminal else SECONDS_BETWEEN_LOG_LINES)
    with console.status("Starting") as status:

        def show(step: Step) -> None:
            if (line := meter.line(step)) is None:
                return
            if console.is_terminal:
                status.update(Text(line))
            else:
                print(line, file=sys.stderr)

        yield show
