"""What `--help` tells a new user."""

import re

import typer

from nearword_app.cli.main import app

COMMANDS = typer.main.get_command(app).commands


def test_the_overview_begins_with_making_a_model_and_then_querying_it(cli):
    text = cli("--help").out
    listed = re.findall(r"(?m)^\S (demo|train|neighbors|serve) ", text)
    assert listed == ["demo", "train", "neighbors", "serve"]


def test_every_command_argument_and_flag_is_described():
    assert [name for name, command in COMMANDS.items() if not command.help] == []
    bare = [(name, p.name) for name, each in COMMANDS.items() for p in each.params if not p.help]
    assert bare == []


def test_the_cluster_and_cuda_back_ends_are_labelled_experimental():
    labelled = {p.name for p in COMMANDS["train"].params if "experimental" in p.help.lower()}
    assert labelled == {"device", "scheduler", "work_dir"}
