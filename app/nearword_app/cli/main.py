"""The `nearword` program: its commands, its streams, and how a mistake is reported."""

import errno
import io
import logging
import os
import sys
from typing import Annotated, NoReturn

import typer

from nearword import NearwordError, __version__
from nearword.runtime.errors import spelled
from nearword_app.cli.commands import COMMANDS
from nearword_app.cli.terminal import StderrHandler, log, printable, spelling

USAGE_ERROR, INTERRUPTED = 2, 130
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown")
for heading, commands in COMMANDS.items():
    for command in commands:
        name = command.__name__.rstrip("_").replace("_", "-")
        app.command(name, rich_help_panel=heading)(command)


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Train word vectors on your own text, then ask questions whose answers you can defend."""
    if version or context.invoked_subcommand is None:
        typer.echo(f"nearword {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run a command and exit, reporting a user's mistake in one line with no traceback."""
    log.handlers, log.propagate = [StderrHandler()], False
    log.setLevel(logging.INFO)
    _prepare_stdout()
    try:
        status = app(arguments, prog_name="nearword", standalone_mode=False)
        print(end="", flush=True)  # At exit, a failure could no longer be reported.
    except NearwordError as error:
        _fail(spelled(error, spelling), 1)
    except typer.TyperException as error:
        _fail(f"{error.format_message()} See --help.", USAGE_ERROR)
    except MemoryError:
        _fail("Out of memory. Lower --dim, or cap the vocabulary with --max-vocab or --limit.", 1)
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except ImportError as error:
        # A command imports what it needs, and an extension module wraps a Ctrl-C in this.
        if not isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise
        status = INTERRUPTED
    except BrokenPipeError:  # As under `| head`.
        _discard_stdout()
        status = 1
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        _discard_stdout()
        _fail(f"Could not write the output: {error.strerror}. Free some space, and run again.", 1)
    sys.exit(status or 0)


def _prepare_stdout() -> None:
    """Write UTF-8 to a file or a pipe, whatever the locale, and escape what a terminal lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        if sys.stdout.isatty():
            sys.stdout.reconfigure(errors="backslashreplace")
        else:  # A path's undecodable bytes pass through, for `$(nearword fetch sst)`.
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")


def _discard_stdout() -> None:
    """Drop what could not be written, which Python would try again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> NoReturn:
    print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(status)
