"""The functions, arguments, commands and flags on offer, so that no change to them goes unseen.

Withdraw one only with an upgrade step in CHANGELOG.md. Record a change with
`PYTHONPATH=tests python tests/library/test_surface.py`.
"""

import inspect
import json
from pathlib import Path

import pytest
import typer

from nearword_app.cli.main import app
from support.surface import BORROWED, INTERNAL, OWN, callables

RECORD = Path(__file__).with_name("surface.json")


def of_function(function):
    parameters = inspect.signature(function).parameters.values()
    plain = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    names = [p.name for p in plain]
    return {
        "positional": [p.name for p in plain if p.kind != p.KEYWORD_ONLY],
        "named": sorted(names),
        "required": [p.name for p in plain if p.default is p.empty],
    }


def of_command(command):
    options = [p for p in command.params if p.param_type_name == "option"]
    return {
        "positional": [p.name for p in command.params if p not in options],
        "named": sorted(flag for p in options for flag in [*p.opts, *p.secondary_opts]),
        "required": [p.name for p in command.params if p.required],
    }


def surface():
    commands = typer.main.get_command(app).commands
    offered = callables(OWN + BORROWED)
    found = {name: of_function(value) for name, value in offered if name not in INTERNAL}
    return found | {f"nearword {name}": of_command(command) for name, command in commands.items()}


def breaks(old, new):
    for name, was in old.items():
        if (now := new.get(name)) is None:
            yield f"{name} is gone"
            continue
        if now["positional"][: len(was["positional"])] != was["positional"]:
            yield f"{name} takes its arguments in another order"
        yield from (f"{name} lost {p}" for p in was["named"] if p not in now["named"])
        yield from (f"{name} now needs {p}" for p in now["required"] if p not in was["required"])


def test_nothing_that_was_offered_is_withdrawn():
    assert list(breaks(json.loads(RECORD.read_text()), surface())) == []


def test_every_addition_is_recorded():
    assert surface() == json.loads(RECORD.read_text()), __doc__


@pytest.mark.parametrize(
    ("changed", "broken"),
    [
        (lambda word, k=10, more=0, *, exact=False: 0, False),
        (lambda word, k=10: 0, True),
        (lambda word, k, *, exact=False: 0, True),
        (lambda word, more=0, k=10, *, exact=False: 0, True),
    ],
)
def test_a_break_is_told_from_an_addition(changed, broken):
    old = {"f": of_function(lambda word, k=10, *, exact=False: 0)}
    assert any(breaks(old, {"f": of_function(changed)})) == broken


def test_the_manual_names_every_function():
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    names = {name.rsplit(".", 1)[1] for name, _ in callables() if name not in INTERNAL}
    assert [name for name in names if f"{name}(" not in manual and f"`{name}`" not in manual] == []


def test_gensim_s_interface_adds_no_method_but_the_way_back():
    from gensim.models import callbacks, fasttext, phrases, word2vec

    methods = (name.split(".")[2:] for name, _ in callables(["nearword_trainer.compat"]))
    theirs = vars(word2vec) | vars(callbacks) | vars(fasttext) | vars(phrases)
    added = {path[-1] for path in methods if path[1:] and not hasattr(theirs[path[0]], path[1])}
    assert added == {"to_gensim"}


if __name__ == "__main__":
    rows = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(surface().items()))
    RECORD.write_text("{\n" + ",\n".join(rows) + "\n}\n")
