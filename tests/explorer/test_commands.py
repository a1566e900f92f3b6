"""Every command that a page can print is one that the program accepts."""

import re
from importlib.resources import files
from pathlib import Path

import pytest
from typer.main import get_command

from nearword_app.cli.main import app

SOURCES = sorted(Path(str(files("nearword_app") / "web")).rglob("*.js"))
PRINTED = re.compile(r'["`]nearword ([a-z][^"`]*)["`]')
COMMANDS = sorted({found for path in SOURCES for found in PRINTED.findall(path.read_text("utf-8"))})


@pytest.mark.parametrize("command", COMMANDS)
def test_a_printed_command_has_what_it_needs_and_no_unknown_option(command):
    name, *arguments = command.split()
    program = get_command(app)
    with program.make_context("nearword", [name]) as context:
        program.get_command(context, name).make_context(name, arguments, context)


def test_the_commands_are_found():
    assert {"train", "train-tagger", "train-reader", "serve"} <= {c.split()[0] for c in COMMANDS}
