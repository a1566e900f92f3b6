"""Without the optional packages, an error names the extra that has them."""

import sys

import pytest

import nearword
from support.models import random_model
from support.service import client

PAIRS = [("w1", "w2"), ("w3", "w4")]


@pytest.fixture
def model(tmp_path, monkeypatch):
    model = random_model(tmp_path / "m")
    nearword.export(model, tmp_path / "in.parquet", format="parquet")
    for name in ("pyarrow", "matplotlib"):
        monkeypatch.setitem(sys.modules, name, None)
    return model


def test_parquet_names_its_extra(model, tmp_path):
    with pytest.raises(nearword.MissingExtra, match=r"\[parquet\]"):
        nearword.import_vectors(tmp_path / "in.parquet", tmp_path / "imported")
    with pytest.raises(nearword.MissingExtra, match=r"\[parquet\]"):
        nearword.export(model, tmp_path / "out.parquet", format="parquet")
    nearword.export(model, tmp_path / "out.txt", format="glove")


def test_figures_name_their_extra_and_the_answers_need_none(model, tmp_path):
    with pytest.raises(nearword.MissingExtra, match=r"\[figures\]"):
        model.projection(["w5"], pairs=PAIRS).figure().save(tmp_path / "figure.svg")
    with client(model) as http:
        asked = {"words": ["w5", "w6"], "pairs": PAIRS}
        assert http.post("/v1/bias/audit", json=asked).status_code == 200
        assert "[figures]" in http.post("/v1/bias/report", json=asked).json()["error"]["message"]
