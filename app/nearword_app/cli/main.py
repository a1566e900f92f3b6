"""The `nearword` program: its entry point, and how a mistake is reported."""

import logging
import sys
from typing import Annotated, NoReturn

import typer

from nearword import NearwordError, __version__
from nearword_app.cli.commands import COMMANDS
from nearword_app.cli.terminal import StderrHandler, log, printable

USAGE_ERROR, INTERRUPTED = 2, 130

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
    try:
        status = app(arguments, prog_name="nearword", standalone_mode=False)
    except NearwordError as error:
        _fail(error.message, 1)
    except typer.TyperException as error:
        _fail(f"{error.format_message()} See --help.", USAGE_ERROR)
    except MemoryError:
        _fail("Out of memory. Lower --dim, or cap the vocabulary with --max-vocab or --limit.", 1)
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    sys.exit(status or 0)


def _fail(message: str, status: int) -> NoReturn:
    print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(status)
