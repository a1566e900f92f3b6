"""Every operation, asked in Python, on the command line and over HTTP, gives one answer."""

import json
import shlex
from dataclasses import asdict, dataclass, field

import pytest
import typer
from annotated_types import Ge

import nearword
from nearword import Model, Transformer
from nearword.questions.words.embeddings import word_vectors
from nearword.questions.words.info import commonest
from nearword.runtime.errors import as_flag
from nearword.runtime.operation import parameters_of
from nearword_app.cli.main import app
from support.grouped import grouped_model, speeches
from support.parts import with_every_part, with_tagger_and_reader
from support.service import client, every_operation
from support.transformers import tiny_bert

COMMANDS = typer.main.get_command(app).commands
AXIS = [["she", "he"], ["her", "his"]]
LISTS = {"x": ["coin", "wage"], "y": ["boat", "fish"], "a": ["loan", "cash"], "b": ["mud", "reed"]}
DICTIONARY = [[word, word] for word in "loan cash mud reed rain snow".split()]
RATINGS = [["loan", "cash", 9.0], ["mud", "reed", 8.0], ["rain", "cash", 2.0], ["fog", "mud", 1.0]]
# They write, answer in another's format, or describe the service.
ROUTES_OF_THEIR_OWN = {"/v1/bias/report", "/v1/embeddings", "/v1/models", "/v1/models/{name}"}
ROUTES_OF_THEIR_OWN |= {"/v1/neural"}
# They read users' files or write a model, which no route may do.
COMMANDS_WITHOUT_ROUTE = {"evaluate", "tokenize", "verify"}


@dataclass
class Case:
    """`arguments` go to all three faces. The later fields add what one face spells otherwise."""

    operation: object
    command: str | None
    route: str
    arguments: dict = field(default_factory=dict)
    python: dict = field(default_factory=dict)
    typed: str = ""
    sent: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.route} {' '.join(self.arguments)}"


CASES = [
    Case(Model.info, "info", "GET /v1/info"),
    Case(commonest, None, "GET /v1/words", {"prefix": "c"}),
    Case(word_vectors, None, "POST /v1/vectors", {"words": ["bank", "nope"]}),
    Case(
        Model.neighbors,
        "neighbors",
        "GET /v1/neighbors",
        {},
        {"word": "bank"},
        "bank",
        {"word": "bank"},
    ),
    Case(
        Model.neighbors_of_each,
        "neighbors",
        "POST /v1/neighbors",
        {"words": ["bank", "coin", "nope"], "among": ["mud", "cash"], "stability": True},
    ),
    Case(Model.search, "search", "POST /v1/search", {"query": "bank -mud", "positive": ["coin"]}),
    Case(Model.analogy, "analogy", "GET /v1/analogy", {"a": "he", "b": "mud", "c": "she"}),
    Case(Model.similarity, "similarity", "GET /v1/similarity", {"a": "bank", "b": "coin"}),
    Case(
        Model.similarity,
        "similarity",
        "GET /v1/similarity",
        {"a": "bank", "b": "coin", "by": "party", "cluster": "speaker"},
    ),
    Case(
        Model.similarity_of_each,
        "similarity",
        "POST /v1/similarity",
        {"pairs": [*AXIS, ["he", "nope"]]},
    ),
    Case(
        Model.set_similarity,
        "set-similarity",
        "POST /v1/set-similarity",
        {},
        {"a": ["mud", "nope"], "b": ["coin"]},
        "mud,nope coin",
        {"a": ["mud", "nope"], "b": ["coin"]},
    ),
    Case(
        Model.odd_one_out, "odd-one-out", "POST /v1/odd-one-out", {"words": ["mud", "reed", "cash"]}
    ),
    Case(Model.synonyms, "synonyms", "POST /v1/synonyms", {"words": ["loan"], "deny": ["cash"]}),
    Case(Model.evidence, "evidence", "GET /v1/evidence", {"a": "bank", "b": "coin"}),
    Case(Model.contexts, "contexts", "GET /v1/contexts", {"word": "bank"}),
    Case(Model.explain, "explain", "GET /v1/explain", {"word": "bank"}),
    Case(nearword.presets, "presets", "GET /v1/bias/presets"),
    Case(
        Model.projection,
        "projection",
        "POST /v1/bias/projection",
        {"words": ["coin", "nope"], "pairs": AXIS, "by": "year", "period": 10},
    ),
    Case(
        Model.indirect_bias, "indirect-bias", "POST /v1/bias/indirect", {"a": "coin", "b": "wage"}
    ),
    Case(Model.weat, "weat", "POST /v1/bias/weat", LISTS),
    Case(
        Model.audit,
        "audit",
        "POST /v1/bias/audit",
        {"words": ["coin", "boat"], "pairs": AXIS},
        typed="--out audit.html --overwrite",
    ),
    Case(nearword.debias, "debias", "POST /v1/bias/debias", {"words": ["coin"], "pairs": AXIS}),
    Case(
        Model.regress,
        "regress",
        "POST /v1/regression",
        {"word": "bank", "on": ["party", "venue"], "transform": "none"},
    ),
    Case(
        Model.regress,
        "regress",
        "POST /v1/regression",
        {"word": "coin,wage", "on": ["year"], "where": ["year>1952"], "breaks": [1960, 1970]},
    ),
    Case(
        Model.differences, "differences", "POST /v1/differences", {"on": ["party"], "max_words": 3}
    ),
    Case(
        Model.compare,
        "compare",
        "POST /v1/compare",
        {"words": ["bank", "nope"]},
        {"b": "OTHER"},
        "OTHER",
        {"other": "other"},
    ),
    Case(
        nearword.trend,
        "trend",
        "POST /v1/trend",
        {"words": ["bank", "nope"], "to": "coin"},
        {"models": "BOTH"},
        "OTHER",
    ),
    Case(
        Model.translatability,
        "translatability",
        "POST /v1/translatability",
        {"word": "mud"},
        {"b": "OTHER", "pairs": DICTIONARY},
        "OTHER --dictionary dictionary.csv",
        {"other": "other", "pairs": DICTIONARY},
    ),
    Case(
        Model.judgements,
        "judgements",
        "POST /v1/judgements",
        {},
        {"ratings": RATINGS},
        "ratings.csv",
        {"ratings": [{"a": a, "b": b, "rating": r} for a, b, r in RATINGS]},
    ),
    Case(
        Model.layout, "layout", "POST /v1/layout", {"words": ["mud", "coin", "nope"], "pairs": AXIS}
    ),
    Case(
        Model.sentiment,
        "sentiment",
        "POST /v1/sentiment",
        {"texts": ["good cash"], "explain": True},
    ),
    Case(Model.classify, "classify", "POST /v1/classify", {"texts": ["bad mud"]}),
    Case(Model.lm_score, "lm-score", "POST /v1/lm/score", {"texts": ["the bank"]}),
    Case(Model.lm_next, "lm-next", "POST /v1/lm/next", {"text": "the"}),
    Case(Model.lm_generate, "lm-generate", "POST /v1/lm/generate", {"text": "the", "seed": 1}),
]
NEURAL_CASES = [
    Case(Model.tag, "tag", "POST /v1/tag", {"texts": ["the cat"]}),
    Case(Model.answer, "answer", "POST /v1/answer", {"question": "he?", "context": "the cat"}),
    Case(
        Transformer.similarity,
        "contextual-similarity",
        "POST /v1/contextual/similarity",
        {"word": "cat", "sentences": ["the cat", "a cat"]},
    ),
    Case(Transformer.fill_mask, "fill-mask", "POST /v1/fill-mask", {"text": "the [MASK]"}),
    Case(Transformer.senses, "senses", "GET /v1/senses", {"word": "bank", "uses": 20}),
]


class Faces:
    """Asks a case of one model in each of the three ways."""

    def __init__(self, model, other, http, encoder=None):
        self.model, self.other, self.http, self.encoder = model, other, http, encoder

    def python(self, case, listed=list, **changed):
        named = {"OTHER": self.other, "BOTH": [self.model, self.other]}
        given = case.arguments | case.python | changed
        given = {name: named.get(str(value), value) for name, value in given.items()}
        given = {name: listed(v) if isinstance(v, list) else v for name, v in given.items()}
        declared = parameters_of(case.operation)
        if case.operation in vars(Transformer).values():
            given |= {"model": self.model} if "model" in declared else {}
            with Transformer(self.encoder) as transformer:
                return as_json(case.operation(transformer, **given))
        first = [] if not declared or "models" in declared else [self.model]
        return as_json(case.operation(*first, **given))

    def command(self, cli, case, **changed):
        parameters = {parameter.name: parameter for parameter in COMMANDS[case.command].params}
        positional = [p for p in parameters.values() if p.param_type_name == "argument"]
        takes_model = positional and positional[0].name not in ("name", "word", "text")
        line = [self.model.snapshot.directory] if takes_model else []
        line += shlex.split(
            case.typed.replace("OTHER", shlex.quote(str(self.other.snapshot.directory)))
        )
        for name, value in (case.arguments | changed).items():
            values = value if isinstance(value, list) else [value]
            values = [":".join(item) if isinstance(item, list) else str(item) for item in values]
            if parameters[name] in positional:
                line += values
            else:
                flag = parameters[name].opts[0]
                line += [flag] if value is True else [flag, ",".join(values)]
        if self.encoder and "--transformer" in [
            flag for p in parameters.values() for flag in p.opts
        ]:
            line += ["--transformer", self.encoder]
        return cli(case.command, *line, "--json")

    def route(self, case, **changed):
        method, path = case.route.split()
        where = "params" if method == "GET" else "json"
        return self.http.request(method, path, **{where: case.arguments | case.sent | changed})


def as_json(answer):
    return json.loads(json.dumps(asdict(answer)))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    model = with_every_part(grouped_model(folder / "first").snapshot.directory)
    grouped_model(folder / "second", list(speeches(seed=1))).save(folder / "other")
    return model, nearword.load(folder / "other")


@pytest.fixture(scope="module")
def faces(models):
    with client(*models) as http:
        yield Faces(*models, http)


@pytest.fixture(scope="module")
def neural_faces(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("neural")
    encoder = str(tiny_bert(folder / "bert"))
    models[0].save(folder / "model")
    with_tagger_and_reader(folder / "model", encoder)
    model = nearword.load(folder / "model")
    with client(model, transformer=encoder) as http:
        yield Faces(model, models[1], http, encoder)


@pytest.fixture(autouse=True)
def _beside_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in (("dictionary", DICTIONARY), ("ratings", RATINGS)):
        (tmp_path / f"{name}.csv").write_text("".join(f"{','.join(map(str, r))}\n" for r in rows))


def assert_one_answer(faces, case, cli):
    expected = faces.python(case)
    assert faces.python(case, listed=iter) == expected
    assert faces.route(case).json() == expected
    if case.command:
        printed = faces.command(cli, case)
        assert printed.status == 0, printed.err
        assert printed.json() == expected


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_answers_are_equal(faces, case, cli):
    assert_one_answer(faces, case, cli)


@pytest.mark.slow
@pytest.mark.parametrize("case", NEURAL_CASES, ids=str)
def test_the_transformers_answers_are_equal(neural_faces, case, cli):
    assert_one_answer(neural_faces, case, cli)


def under_the_minimum():
    for case in CASES:
        for name, parameter in parameters_of(case.operation).items():
            if least := parameter.shape.mark(Ge):
                yield pytest.param(case, name, least.ge - 1, id=f"{case} {name}")


@pytest.mark.parametrize(("case", "name", "value"), list(under_the_minimum()))
def test_a_limit_holds_on_every_face_and_is_named_as_typed(faces, cli, case, name, value):
    with pytest.raises(nearword.InvalidRequest, match=f"^{name} is") as refusal:
        faces.python(case, **{name: value})
    error = faces.route(case, **{name: value}).json()["error"]
    assert (error["code"], error["param"]) == (refusal.value.code, name)
    if case.command:
        assert (
            faces.command(cli, case, **{name: value})
            .err.splitlines()[-1]
            .startswith(f"Error: {as_flag(name)} is")
        )


def test_every_route_and_command_is_asked():
    asked = CASES + NEURAL_CASES
    routes = {
        str(o)
        for o in every_operation()
        if o.path.startswith("/v1/") and o.path not in ROUTES_OF_THEIR_OWN
    }
    assert routes == {case.route for case in asked}
    printing = {name for name, c in COMMANDS.items() if any("--json" in p.opts for p in c.params)}
    answering = {name for name in printing if not name.startswith("train")} - COMMANDS_WITHOUT_ROUTE
    assert answering == {case.command for case in asked} - {None}


def test_an_axis_has_one_limit_on_every_route():
    axes = [o for o in every_operation() if "preset" in (o.body or {}).get("properties", {})]
    limits = [
        next(
            schema["maxItems"]
            for name, schema in o.fields()
            if name == "pairs" and "maxItems" in schema
        )
        for o in axes
    ]
    assert len(limits) > 4
    assert set(limits) == {200}


def test_an_option_that_would_be_ignored_is_refused(faces, cli):
    directory = faces.model.snapshot.directory
    refused = cli("similarity", directory, "--pairs", "she:he", "--cluster", "nonsense")
    assert refused.err.startswith("Error: --cluster goes with two words")


def test_a_remedy_is_spelt_as_its_caller_would(faces, cli, tmp_path):
    (taken := tmp_path / "taken.txt").touch()
    with pytest.raises(nearword.WriteRefused, match="Add `overwrite=True`"):
        nearword.export(faces.model, taken, format="glove")
    refused = cli("export", faces.model.snapshot.directory, "--format", "glove", "--out", taken)
    assert "Add --overwrite" in refused.err
    body = {"words": ["coin"], "period": 10}
    message = faces.http.post("/v1/bias/projection", json=body).json()["error"]["message"]
    assert "`by`" in message and "--" not in message
