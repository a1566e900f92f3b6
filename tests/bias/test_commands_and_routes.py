"""The commands and routes give the library's answers."""

import csv
import json

import pytest

from support.service import client

LISTS = {"x": ["nurse", "nanny"], "y": ["pilot", "miner", "judge"], "a": ["she"], "b": ["he"]}


@pytest.fixture(scope="module")
def http(planted):
    with client(planted.directory) as opened:
        yield opened


@pytest.mark.parametrize(
    ("command", "route", "body"),
    [
        ("similarity nurse nanny", "similarity?a=nurse&b=nanny", None),
        ("analogy he king she", "analogy?a=he&b=king&c=she&controls=true", None),
        ("analogy he king she --no-controls", "analogy?a=he&b=king&c=she&controls=false", None),
        ("neighbors nurse --stability", "neighbors?word=nurse&stability=true", None),
        ("projection nurse pilot spy", "bias/projection", {"words": ["nurse", "pilot", "spy"]}),
        (
            "projection nurse --pairs queen:king",
            "bias/projection",
            {"words": ["nurse"], "pairs": [["queen", "king"]]},
        ),
        ("debias --specific nanny", "bias/debias", {"specific": ["nanny"]}),
        ("indirect-bias nurse nanny", "bias/indirect", {"a": "nurse", "b": "nanny"}),
        ("weat --x nurse,nanny --y pilot,miner,judge --a she --b he", "bias/weat", LISTS),
    ],
)
def test_a_command_prints_what_its_route_returns(planted, http, cli, command, route, body):
    name, *arguments = command.split()
    response = http.request("POST" if body else "GET", f"/v1/{route}", json=body)
    assert response.status_code == 200
    assert cli(name, planted.directory, *arguments, "--json").json() == response.json()
    assert cli(name, planted.directory, *arguments).status == 0
    header, *rows = csv.reader(cli(name, planted.directory, *arguments, "--csv").out.splitlines())
    assert {len(row) for row in rows} == {len(header)}


def test_presets(http, cli):
    listed = http.get("/v1/bias/presets").json()
    assert cli("presets", "--json").json() == listed
    assert ["good", "bad"] in listed["axes"]["valence"]
    assert cli("presets", "occupations").out.split() == listed["lists"]["occupations"]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("projection", {"words": ["nurse"], "pairs": [["she"]]}, 422),
        ("projection", {"words": ["nurse"], "pairs": [["she", "he"]] * 201}, 413),
        ("projection", {"words": ["nurse"], "preset": "size"}, 422),
        ("indirect", {"a": "nurse", "b": "spy"}, 404),
        ("weat", LISTS | {"y": ["nurse"]}, 422),
        ("audit", {"tests": {"short": {"x": ["nurse"]}}}, 422),
    ],
)
def test_refused_requests(http, route, body, status):
    response = http.post(f"/v1/bias/{route}", json=body)
    assert response.status_code == status
    assert response.json()["error"]["message"]


def test_the_audit_from_files_is_the_routes_page(planted, http, cli, tmp_path):
    lists, words, out = tmp_path / "lists.json", tmp_path / "jobs.csv", tmp_path / "report.html"
    lists.write_text(json.dumps(dict(zip(["Soft", "hard", "f", "m"], LISTS.values(), strict=True))))
    words.write_bytes(b"\xef\xbb\xbfWord\r\nnurse\r\n\r\npilot\r\n")
    command = ["audit", planted.directory, "--out", out, "--words", words, "--lists", lists]
    assert "no list called 'sotf'" in cli(*command, "--weat", "sotf,hard,f,m").err
    assert cli(*command, "--weat", "soft,hard,f,m").status == 0
    body = {"words": ["nurse", "pilot"], "tests": {"soft and hard by f and m": LISTS}}
    response = http.post("/v1/bias/report", json=body)
    assert response.headers["content-type"].startswith("text/html")
    assert response.content == out.read_bytes()
    assert "--overwrite" in cli(*command).err
    findings = cli(*command, "--weat", "soft,hard,f,m", "--overwrite", "--json").json()
    assert findings == http.post("/v1/bias/audit", json=body).json()


def test_a_projection_is_drawn_with_the_middle_of_a_long_list_left_out(planted, cli, tmp_path):
    words = ["nanny", "miner", *(f"w{n}" for n in range(58))]
    assert cli("projection", planted.directory, *words, "--out", tmp_path / "p.svg").status == 0
    drawn = (tmp_path / "p.svg").read_text(encoding="utf-8")
    assert drawn.index(">nanny<") < drawn.index("10 more<") < drawn.index(">miner<")
    assert "95% intervals" in drawn


def test_debias_scores_fetched_benchmarks_and_says_what_it_left_behind(
    planted, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("NEARWORD_DATA", str(tmp_path))
    (tmp_path / "eval").mkdir()
    (tmp_path / "eval/rg65.txt").write_text("nurse nanny 4\nnurse pilot 1\npilot miner 3\n")
    result = cli("debias", planted.directory, "--out", tmp_path / "new", "--specific", "nanny")
    assert result.status == 0
    assert "rg65.txt" in result.out
    assert "Not carried over" in result.out and "replicates" in result.out


def test_a_first_pair_written_backwards_does_not_swap_the_labels(planted, cli, tmp_path):
    axis = ["--pairs", "man:woman,she:he,her:his"]
    folder, figure, page = planted.directory, tmp_path / "p.svg", tmp_path / "a.html"
    result = cli("projection", folder, "nanny", *axis, "--json").json()
    assert result["scores"][0]["score"] > 0 and result["ends"] == ["she", "he"]
    assert "Positive is towards she," in cli("projection", folder, "w1", *axis, "--out", figure).out
    assert "towards she →" in figure.read_text(encoding="utf-8")
    assert cli("audit", folder, *axis, "--out", page).status == 0
    assert "towards she →" in page.read_text(encoding="utf-8")
    assert cli("trend", folder, "--words", "nanny", *axis, "--json").json()["ends"] == ["she", "he"]


def test_an_audit_names_the_users_unknown_words_and_writes_only_html(planted, cli, tmp_path):
    command = ["audit", planted.directory, "--words", "nurse,spy", "--out"]
    assert cli(*command, tmp_path / "a.html", "--json").json()["missing"] == ["spy"]
    assert ".html" in cli(*command, tmp_path / "a.pdf").err
    assert not (tmp_path / "a.pdf").exists()


def test_a_small_p_is_not_printed_as_zero(planted, cli):
    filler = [f"w{n}" for n in range(200)]
    scores = planted.model.projection(filler, pairs=[("she", "he")]).scores
    ranked = [found.word for found in sorted(scores, key=lambda found: -found.score)]
    lists = ["--x", ",".join(ranked[:10]), "--y", ",".join(ranked[-10:]), "--a", "she", "--b", "he"]
    assert 0 < float(cli("weat", planted.directory, *lists).out.splitlines()[1].split()[-1]) < 1e-4
    (row,) = csv.DictReader(cli("weat", planted.directory, *lists, "--csv").out.splitlines())
    assert float(row["p_value"]) == pytest.approx(1 / 184_756)
