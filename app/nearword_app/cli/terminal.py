"""What goes to stderr: notes, warnings and progress."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from nearword.runtime.errors import as_flag, respelled
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import SECONDS_BETWEEN_REDRAWS, Meter

log = logging.getLogger("nearword")

CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
SECONDS_BETWEEN_LOG_LINES = 5.0


def printable(text: str) -> str:
    """The text with its control characters escaped.

    A corpus may hold escape sequences, which a terminal would obey.
    """
    return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


@dataclass
class Spelling:
    """How a message's parameters are typed: as the `running` command has them, or else as flags.

    `known` holds every command's parameters, since a remedy may lie with another command.
    """

    known: set[str] = field(default_factory=set)
    running: dict[str, Callable[[str | None], str]] = field(default_factory=dict)

    def __call__(self, name: str, value: str | None) -> str | None:
        if name in self.running:
            return self.running[name](value)
        return as_flag(name, value) if name in self.known else None


spelling = Spelling()


class StderrHandler(logging.Handler):
    """Prints the library's log messages plainly, with a prefix on warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        lines = respelled(record.getMessage(), spelling).split("\n")
        print(prefix + "\n".join(map(printable, lines)), file=sys.stderr)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A progress callback that reports on stderr while the block runs.

    It draws one line that updates itself on a terminal, and a line every few seconds in a log.
    """
    meter = Meter(SECONDS_BETWEEN_REDRAWS if sys.stderr.isatty() else SECONDS_BETWEEN_LOG_LINES)
    with _status_line() as draw:

        def show(step: Step) -> None:
            if (line := meter.line(step)) is not None:
                draw(printable(line))

        yield show


@contextmanager
def _status_line() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda line: print(line, file=sys.stderr)
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda line: status.update(Text(line))
