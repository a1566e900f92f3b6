"""The guides that are written in Python, and the notebook: their code is run as it stands."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nearword
from support.manual import ROOT, how_to, page

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(text, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def run(text):
    exec(blocks(text, "python"), names := {})
    return names


def test_the_readmes_example_keeps_a_model():
    pd.DataFrame({"text": ["Give me liberty or give me death"] * 20}).to_csv("letters.csv")
    run(page("README.md"))
    assert "liberty" in nearword.load("models/from-pandas")


def test_the_gensim_script_learns_a_new_word():
    Path("corpus.txt").write_text("the king and the queen\n" * 20)
    assert "tweets" in run(page("docs/how-to/gensim.md"))["vectors"]


def test_items_are_nearest_to_their_own_category(cli):
    random = np.random.default_rng(0)
    baskets = [[f"SKU-{i} {'ABC'[n % 3]}" for i in random.choice(15, 5)] for n in range(900)]
    rows = [(order, sku) for order, items in enumerate(baskets) for sku in items]
    pd.DataFrame(rows, columns=["order", "sku"]).to_csv("orders.csv")
    Path("baskets.jsonl").write_text("\n".join(json.dumps({"items": items}) for items in baskets))
    guide = how_to("Learn which items")
    names = run(guide)
    assert {word[-1] for word in [*names["alike"].word, *names["suggested"].word]} == {"B"}
    ran = [cli(*shlex.split(c)[1:]) for c in blocks(guide, "sh").splitlines()]
    assert set(re.findall(r"SKU-\d+ (\w)", ran[-1].out)) == {"B"}


def test_the_notebook_runs(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    assert sum("<table" in data.get("text/html", "") for data in shown) >= 3
    assert "afghanistan" in shown[-1]["text/plain"]
    assert nearword.verify(tmp_path / "speeches").ok
