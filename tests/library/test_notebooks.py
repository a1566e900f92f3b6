"""Answers as tables, the progress bar, and the scikit-learn transformer."""

import inspect
from dataclasses import is_dataclass
from typing import get_type_hints
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import nearword
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Tabular, row_types
from nearword.sklearn import TextVectorizer
from support.models import build_model
from support.surface import callables

WORDS = ["cat", "dog", "car", "bus", "<b>&$"]
FUNCTIONS = {name: value for name, value in callables() if inspect.isfunction(value)}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    vectors = [[1, 0.1], [1, 0.2], [0.1, 1], [0.2, 1], [1, 1]]
    return build_model(tmp_path_factory.mktemp("notebook") / "m", WORDS, vectors)


def test_every_public_answer_with_rows_is_a_table():
    answers = {get_type_hints(function).get("return") for function in FUNCTIONS.values()}
    with_rows = [answer for answer in answers if is_dataclass(answer) and row_types(answer)]
    assert len(with_rows) > 20
    assert [answer for answer in with_rows if not issubclass(answer, Tabular)] == []
    for answer in with_rows:  # With no rows, it still has its columns.
        empty = answer(**dict.fromkeys(inspect.signature(answer).parameters))
        assert list(empty.to_pandas().columns) and "<th>" in empty._repr_html_()


def test_nested_rows_and_fields_become_columns(model):
    answer = model.neighbors_of_each(["cat", "car"], 2)
    frame = answer.to_pandas()
    intervals = [f"interval_{name}" for name in ("low", "high", "level", "n")]
    assert list(frame.columns) == ["query", "word", "score", "count", "stability", "n", *intervals]
    assert frame[["query", "word", "score"]].to_numpy().tolist() == [
        [one.word, near.word, near.score] for one in answer.results for near in one.neighbors
    ]
    assert "interval_low" in model.projection(WORDS, pairs=[("cat", "car")]).to_pandas()
    pairs = model.similarity_of_each([("cat", "dog"), ("cat", "no")]).to_pandas()
    assert (list(pairs["b"]), list(pairs["score"].isna())) == (["dog", "no"], [False, True])
    with pytest.raises(nearword.InvalidRequest, match="choose one of results"):
        answer.to_pandas("missing")


def test_the_html_keeps_text_as_text_and_names_what_was_left_out(model):
    answer = model.neighbors_of_each(["cat"] * 20 + ["<script>"])
    page = ElementTree.fromstring(answer._repr_html_().replace("<br>", "\n"))
    assert [cell.text for cell in page.iter("th")] == ["query", "word", "score"]
    assert "<b>&$" in [cell.text for cell in page.iter("td")]
    assert page.findtext("p") == "The first 60 of 80 rows.\nmissing: <script>"


def test_the_transformer_works_under_cross_validation(model):
    texts = pd.DataFrame({"text": ["a cat", "the bus", "dog, cat", "car"] * 2})
    pipeline = make_pipeline(TextVectorizer(model), LogisticRegression())
    grid = {"textvectorizer__model": [model, model.snapshot.directory]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(texts, [0, 1] * 4)
    assert list(search.cv_results_["mean_test_score"]) == [1, 1]
    vectorizer = TextVectorizer(model, weighting="uniform").set_output(transform="pandas")
    expected = model.embed(texts["text"], weighting="uniform").vectors
    np.testing.assert_array_equal(vectorizer.fit_transform(texts["text"]), expected)
    with pytest.raises(nearword.InvalidRequest, match="2 columns"):
        vectorizer.transform(texts.assign(label=1))


def test_the_transformer_follows_set_params_and_reads_polars(model, tmp_path):
    vectorizer = TextVectorizer(model).fit(["cat"])
    table = pl.DataFrame({"review": ["a cat", "the bus"]})
    expected = model.embed(["a cat", "the bus"]).vectors
    np.testing.assert_array_equal(vectorizer.transform(table), expected)
    wider = build_model(tmp_path / "wider", WORDS, np.eye(5))
    assert vectorizer.set_params(model=wider).transform(table).shape == (2, 5)


def test_every_long_job_has_a_bar_by_default():
    parameters = {name: inspect.signature(f).parameters for name, f in FUNCTIONS.items()}
    defaults = {name: p["progress"].default for name, p in parameters.items() if "progress" in p}
    assert defaults and [name for name in defaults if defaults[name] is not in_notebook] == []


@pytest.mark.slow
def test_a_real_kernel_gets_one_bar_that_goes_with_the_cell(model):
    from jupyter_client.manager import run_kernel

    code = f"import nearword; nearword.load({str(model.snapshot.directory)!r}).synonyms(mutual=1)"
    with run_kernel(startup_timeout=300) as kernel:
        for _ in range(2):
            sent = []
            kernel.execute_interactive(code, output_hook=sent.append, timeout=300)
            shown = [(m["msg_type"], m["content"].get("data", {}).get("text/html")) for m in sent]
            (bar,) = (page for kind, page in shown if kind == "display_data")
            assert bar.startswith('<progress value="5" max="5"></progress> Finding synonyms')
            assert [page for kind, page in shown if kind == "update_display_data"][-1] == ""
