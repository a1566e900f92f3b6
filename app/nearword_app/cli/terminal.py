"""What goes to stderr: notes, warnings and progress."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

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


class StderrHandler(logging.Handler):
    """Prints the library's log messages plainly, with a prefix on warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + "\n".join(map(printable, record.getMessage().split("\n"))), file=sys.stderr)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A progress callback that reports on stderr while the block runs.

    It draws one line that updates itself on a terminal, and a line every few seconds in a log.
    """
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    meter = Meter(SECONDS_BETWEEN_REDRAWS if console.is_terminal else SECONDS_BETWEEN_LOG_LINES)
    with console.status("Starting") as status:

        def show(step: Step) -> None:
            if (line := meter.line(step)) is None:
                return
            if console.is_terminal:
                status.update(Text(printable(line)))
            else:
                print(printable(line), file=sys.stderr)

        yield show
