import json
from collections import Counter

import numpy as np
import pytest

import nearword
from nearword import InvalidRequest
from nearword.lifecycle.exporting import export
from nearword.parts.collocates import open_collocates
from nearword.questions.words.synonyms import synonyms
from nearword_trainer import train
from nearword_trainer.cooccurrence.collocates import frequent_pairs
from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus
from nearword_trainer.runtime.run import Run
from support.models import build_model, random_model
from support.service import client


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("synonyms") / "m", 300, 6)


def by_definition(model, k, threshold, mutual=False, allow=None, deny=(), max_rank=None):
    pool = [w for w in model.words(max_rank) if w not in deny and (allow is None or w in allow)]
    unit = np.array([model.vector(w) / np.linalg.norm(model.vector(w)) for w in pool])
    cosines = unit @ unit.T
    top = np.argsort(-cosines, axis=1)[:, 1 : k + 1]
    found = {
        word: [
            pool[j] for j in top[i] if cosines[i, j] >= threshold and (i in top[j] or not mutual)
        ]
        for i, word in enumerate(pool)
    }
    return {word: others for word, others in found.items() if others}


@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize(
    "filters",
    [{}, {"deny": ["w1", "w7"]}, {"allow": [f"w{n}" for n in range(0, 300, 3)]}, {"max_rank": 250}],
)
def test_the_filters_do_what_they_say(model, mutual, filters):
    results = synonyms(model, k=3, threshold=0.8, mutual=mutual, **filters).results
    found = {result.word: [other.word for other in result.synonyms] for result in results}
    assert len(found) > 30
    assert found == by_definition(model, 3, 0.8, mutual, **filters)


def test_the_route_and_the_command_agree(cli, model):
    body = {"words": ["w1", "w2", "zzz"], "threshold": 0.5, "mutual": True, "deny": ["w2"]}
    with client(model) as http:
        answer = http.post("/v1/synonyms", json=body).json()
        assert http.post("/v1/synonyms", json=body | {"threshold": 2}).status_code == 422
        assert http.post("/v1/synonyms", json={"k": 100, "mutual": True}).status_code == 413
        assert http.post("/v1/synonyms", json={"allow": []}).json()["results"] == []
    assert [result["word"] for result in answer["results"]] == ["w1"]
    assert answer["missing"] == ["zzz"]
    flags = ["--threshold", 0.5, "--mutual", "--deny", "w2", "--json"]
    assert cli("synonyms", model.snapshot.directory, *body["words"], *flags).json() == answer


def rules(model, folder, **options):
    (file,) = export(model, folder / "synonyms.txt", format="solr", overwrite=True, **options)
    return file.read_text("utf-8").splitlines()


def test_solr_rules_expand_and_are_escaped(model, tmp_path):
    pairs = [["#a", "b,c"], ["b,c", "#a"], ["d=>e", "f\\"], ["f\\", "d=>e"]]
    (tmp_path / "pairs.json").write_text(json.dumps(pairs))
    assert rules(model, tmp_path, pairs=tmp_path / "pairs.json") == [
        r"\#a => \#a, b\,c",
        r"b\,c => b\,c, \#a",
        r"d\=>e => d\=>e, f\\",
        r"f\\ => f\\, d\=>e",
    ]


def test_solr_rules_leave_out_punctuation(model, tmp_path):
    (tmp_path / "pairs.tsv").write_text("c++\t...\nc++\tязык\n—\t。\nязык\tc++\n", "utf-8")
    found = rules(model, tmp_path, pairs=tmp_path / "pairs.tsv")
    assert found == ["c++ => c++, язык", "язык => язык, c++"]


def paired_model(folder, pairs):
    """A model without collocates, in which each pair has the cosine given."""
    random, words, vectors = np.random.default_rng(0), [], []
    for first, second, cosine in pairs:
        one, other = np.linalg.qr(random.normal(size=(300, 2))).Q.T
        words += [first, second]
        vectors += [one, cosine * one + np.sqrt(1 - cosine**2) * other]
    return build_model(folder, words, vectors)


def test_endings_are_learnt_from_the_vocabulary(tmp_path):
    forms = [(f"{stem}а", f"{stem}ами", 0.3) for stem in ("книг", "школ", "машин", "рыб")]
    others = [("полка", "полками", -0.1), ("стол", "столица", 0.5), ("мод1а", "мод1ами", 0.9)]
    found = rules(paired_model(tmp_path / "m", forms + others), tmp_path)
    assert found == [f"{a} => {a}, {b}" for *pair, _ in forms for a, b in (pair, pair[::-1])]


@pytest.mark.parametrize(
    ("word", "other", "expected"),
    [
        ("color", "colour", ("form", True)),
        ("wifi", "Wi-Fi", ("form", True)),
        ("cafe", "café", ("form", True)),
        ("alkane", "alkene", ("form", False)),
        ("typical", "atypical", ("word", False)),
        ("buy", "sell", ("word", False)),
        ("c", "c++", ("word", False)),
        ("v1.5", "v15", ("word", False)),
        ("1990", "1991", None),
        ("4gb", "8gb", None),
    ],
)
def test_without_collocates_only_spellings_are_safe(tmp_path, word, other, expected):
    model = paired_model(tmp_path / "m", [(word, other, 0.9)])
    found = model.synonyms([word], review=True).results[0].synonyms
    assert [(each.kind, each.safe) for each in found] == ([expected] if expected else [])
    safe = bool(expected and expected[1])
    assert len(model.synonyms().results) == len(rules(model, tmp_path, threshold=0.5)) == 2 * safe


SECRET = "quartz vexing jumbo fjord nymph waltz glyph crypt".split()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    random = np.random.default_rng(0)
    lines = [" ".join(SECRET)] * 30
    slots = ["sofa couch", "adapter adaptor", "buy sell", "pear plum", "oak elm", "cod eel"]
    for at in random.integers(len(slots), size=3000):
        chosen = random.permutation(slots[at].split())[: 1 + (at == 2 and random.random() < 0.2)]
        around = [f"c{at}x{n}" for n in random.integers(12, size=6)]
        lines.append(" ".join([*around[:3], *chosen, *around[3:]]))
    folder = tmp_path_factory.mktemp("shop") / "m"
    return train(texts=lines, out=folder, dim=16, epochs=5, subsample=0, threads=1)


def test_words_that_stand_together_are_left_out(shop):
    found = shop.synonyms(["sofa", "adapter", "buy"], k=20, review=True).results
    sofa, adapter, buy = ({s.word: (s.kind, s.safe) for s in each.synonyms} for each in found)
    assert sofa == {"couch": ("word", False)} and adapter == {"adaptor": ("form", True)}
    assert not buy and "sell" in [each.word for each in shop.neighbors("buy", 20).neighbors]


def test_a_repeated_passage_leaves_no_trace_of_its_order(shop):
    collocates, rows = open_collocates(shop), shop.space.known(SECRET).rows
    assert len({*collocates.groups[rows]}) == 1 and len(collocates.pairs)
    assert not np.isin([collocates.pairs >> 32, collocates.pairs & 0xFFFFFFFF], rows).any()
    assert nearword.verify(shop.snapshot.directory).ok


def test_frequent_pairs_are_as_defined(tmp_path):
    random = np.random.default_rng(0)
    lines = [random.integers(200) + random.integers(5, size=random.integers(9)) for _ in range(900)]
    stream = np.concatenate([[*line, LINE_END] for line in lines]).astype(TOKEN)
    stream.tofile(tmp_path / "tokens")
    counts = np.bincount(stream[stream >= 0])
    words, ends = list(map(str, range(len(counts)))), np.array([0, len(stream)])
    found = frequent_pairs(EncodedCorpus(tmp_path / "tokens", words, counts, ends), Run(tmp_path))
    near = (zip(line, line[gap:], strict=False) for line in lines for gap in (1, 2, 3))
    met = Counter(tuple(sorted(pair)) for pairs in near for pair in pairs)
    chance = 6 * np.outer(counts, counts) / len(stream)
    assert len(found) > 100
    assert {(a, b) for a, b, _ in found} == {
        (a, b)
        for (a, b), times in met.items()
        if a != b and times >= max(3, 0.01 * min(counts[[a, b]]) + chance[a, b])
    }


@pytest.mark.parametrize("repeats", [200, 5000])
def test_a_passage_that_repeats_in_one_place_is_fixed_however_common(tmp_path, repeats):
    random, passage = np.random.default_rng(0), [0, 1, 2, 3, 4, 5]
    lines = random.integers(6, 300, size=(20 * repeats, 6))
    for word in passage:
        lines[random.choice(len(lines), repeats // 8, replace=False), 0] = word
    lines[:repeats] = passage
    stream = np.pad(lines, [(0, 0), (0, 1)], constant_values=LINE_END).astype(TOKEN).ravel()
    stream.tofile(tmp_path / "tokens")
    words, counts, ends = list(map(str, range(300))), np.bincount(lines.ravel()), [0, len(stream)]
    corpus = EncodedCorpus(tmp_path / "tokens", words, counts, np.array(ends))
    found = {(a, b): fixed for a, b, fixed in frequent_pairs(corpus, Run(tmp_path)) if b < 6}
    assert found == {(a, b): 1 for a in passage for b in passage if 0 < b - a <= 3}


@pytest.mark.parametrize("writer", ["command", "pandas", "spreadsheet"])
def test_a_reviewed_table_is_exported_as_it_is(shop, cli, tmp_path, writer):
    table = cli("synonyms", shop.snapshot.directory, "sofa", "adapter", "--review", "--csv").out
    if writer == "pandas":
        table = shop.synonyms(["sofa", "adapter"], review=True).to_pandas().to_csv()
    elif writer == "spreadsheet":
        table = "\ufeff" + table.replace(",", ";")
    (tmp_path / "reviewed.csv").write_text(table, "utf-8", newline="")
    found = rules(shop, tmp_path, pairs=tmp_path / "reviewed.csv")
    assert found == ["sofa => sofa, couch", "adapter => adapter, adaptor"]
    (tmp_path / "emptied.csv").write_text(table.splitlines()[0], "utf-8")
    with pytest.raises(nearword.InvalidFile, match="holds no word pairs"):
        rules(shop, tmp_path, pairs=tmp_path / "emptied.csv")
    with pytest.raises(InvalidRequest, match="Leave out `k`"):
        rules(shop, tmp_path, pairs=tmp_path / "reviewed.csv", k=1)
