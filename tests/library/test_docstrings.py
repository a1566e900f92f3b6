"""What `help()` and errors tell a Python user: each parameter, examples that run, and no flags."""

import ast
import doctest
import inspect
import re
from pathlib import Path

import pytest

import nearword
import nearword_trainer
from nearword.runtime.operation import parameters_of
from support.grouped import grouped_model
from support.surface import BORROWED, INTERNAL, OWN, callables

ROOT = Path(__file__).parents[2]
ROYALTY = {
    "king": [1, -0.42, 1],
    "queen": [1, 0.52, 1],
    "man": [1, -0.5, 0],
    "woman": [1, 0.5, 0],
    "boy": [0.6, -0.5, -0.6],
    "girl": [0.6, 0.5, -0.6],
}
# Whole commands: the name that a lock gives its writer, and other programs that convert files.
COMMAND = re.compile(r"'(verify|train|wikiextractor|soffice|pandoc) --")
MAIN = "load import_vectors Model.neighbors Model.analogy Model.similarity Model.projection"
FUNCTIONS = {name: f for name, f in callables(OWN + BORROWED) if name not in INTERNAL}
EXAMPLES = {name: f for name, f in FUNCTIONS.items() if ">>>" in (f.__doc__ or "")}


def test_every_parameter_is_described():
    bare = [
        f"{name}({parameter})"
        for name, function in callables()
        if name not in INTERNAL and inspect.isfunction(function)
        for parameter in list(inspect.signature(function).parameters)[name.count(".") - 1 :]
        if f"{parameter}: {parameters_of(function)[parameter].description[:1] or '?'}"
        not in function.__doc__
    ]
    assert bare == []


def test_the_main_functions_have_an_example():
    wanted = {f"nearword.{name}" for name in MAIN.split()} | {"nearword_trainer.train"}
    assert wanted <= EXAMPLES.keys()


@pytest.fixture(scope="module")
def speeches(tmp_path_factory):
    return grouped_model(tmp_path_factory.mktemp("examples"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_gives_what_it_shows(name, speeches, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = nearword.from_vectors(list(ROYALTY), list(ROYALTY.values()), "models/royalty")
    names = {"nearword": nearword, "nearword_trainer": nearword_trainer}
    names |= {"model": model, "speeches": speeches}
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name].__doc__, names, name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


def test_the_library_advises_a_flag_only_within_a_whole_command():
    advice = []
    for path in [*ROOT.glob("core/**/*.py"), *ROOT.glob("trainer/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.JoinedStr | ast.Constant):
                # A sentence, and not one argument of a command that is being put together.
                text = re.sub(r"`[^`]*(`|$)", "", ast.unparse(node))
                if not COMMAND.match(text) and re.search(
                    r"[a-z,.] --[a-z]|--[a-z-]+ [a-z]+ [a-z]", text
                ):
                    advice.append(f"{path.name}: {text[:80]}")
    assert advice == []
