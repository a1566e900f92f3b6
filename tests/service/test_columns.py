"""The service has only the metadata columns that someone named."""

import pytest

import nearword
from nearword_trainer import train
from support.classifiers import topic_rows, write_table
from support.service import client, eventually, metric, real_server

SMALL = {"dim": 8, "epochs": 1, "min_count": 1, "threads": 1, "keep_text": True}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("donors")
    (folder / "letters").mkdir()
    rows = [(f"{n}.txt", f"donor{n}@example.org", "Ré" if n % 2 else "Dé") for n in range(12)]
    for seed, (name, *_) in enumerate(rows):
        (folder / "letters" / name).write_text("\n".join(t for t, _ in topic_rows(30, seed)))
    table = write_table(folder / "about.csv", rows, ("file", "email", "Party Name"))
    return lambda out, **more: train(folder / "letters", out, metadata_table=table, **SMALL, **more)


def shown(http):
    """The columns that passages, `info` and a regression admit to."""
    evidence = http.get("/v1/evidence?a=cat").raise_for_status()
    info = http.get("/v1/info")
    columns = info.json()["parts"]["text"]["columns"]
    assert all(list(passage["metadata"]) == columns for passage in evidence.json()["passages"])
    assert evidence.json()["passages"]
    for column in ("email", "Party Name"):
        asked = http.post("/v1/regression", json={"word": "cat", "on": [column]})
        assert asked.is_success == (column in columns), asked.text
        assert "donor" not in asked.text + evidence.text + info.text
    return columns


def test_a_tables_columns_are_served_only_by_name(trained, tmp_path):
    model = trained(tmp_path / "all")
    assert "email" in model.evidence("cat").passages[0].metadata
    with client(model) as http:
        assert shown(http) == []
    with client(trained(tmp_path / "named", metadata="Party Name")) as http:
        assert shown(http) == ["Party Name"]
    with client(model, metadata="party_name", reload_seconds=0.02) as http:
        assert shown(http) == ["Party Name"]
        served = http.post("/v1/regression", json={"word": "cat", "on": ["Party Name"]}).json()
        (direct,) = model.regress("cat", on=["Party Name"]).coefficients
        assert served["coefficients"][0]["debiased"] == pytest.approx(direct.debiased)
        version = trained(tmp_path / "all", overwrite=True).version
        eventually(lambda: http.get("/v1/info").json()["version"] == version)
        assert shown(http) == ["Party Name"]
        assert metric(http, "nearword_model_reloads_total") == 1


def test_added_columns_are_served_only_by_name(trained, tmp_path):
    model = trained(tmp_path / "m", metadata="Party Name")
    rows = [(party, f"donor@{party}.example", "left") for party in ("Ré", "Dé")]
    table = write_table(tmp_path / "more.csv", rows, ("Party Name", "email", "wing"))
    with client(
        nearword.add_columns(nearword.add_columns(model, table, columns=["wing"]), table)
    ) as http:
        assert shown(http) == ["Party Name", "wing"]


@pytest.mark.slow
def test_the_command_takes_the_names_and_says_what_it_hides(trained, tmp_path):
    trained(tmp_path / "m")
    with real_server(tmp_path / "m", "--metadata", "file,Party Name") as server:
        assert shown(server.http) == ["file", "Party Name"]
        assert "nobody named: email" in server.log()
