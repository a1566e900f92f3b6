from itertools import permutations, product

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy import stats

from nearword import InvalidFile
from nearword.questions.evaluation import analogies as answering
from nearword.questions.evaluation import evaluate, read_test
from nearword.stats.intervals import accuracy_interval, spearman_interval
from support.models import build_model

PAIRS = 12


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Noisy parallelograms among clutter, where some words come in many letter cases."""
    random = np.random.default_rng(0)
    folder = tmp_path_factory.mktemp("evaluate")
    bases = random.normal(size=(PAIRS, 8))
    ends = bases + random.normal(size=8) * 0.6 + random.normal(size=(PAIRS, 8)) * 0.35
    table = {f"low{n}": v for n, v in enumerate(bases)} | {f"top{n}": v for n, v in enumerate(ends)}
    table |= {f"other{n}": vector for n, vector in enumerate(random.normal(size=(300, 8)))}
    for n in range(6):
        for spelling in ["Top", "TOP", "tOp", "toP", "TOp", "tOP"][: n + 1]:
            table[f"{spelling}{n}"] = ends[n] + random.normal(size=8) * 0.2
    words = list(map(str, random.permutation(list(table))))
    theirs = KeyedVectors(8)
    theirs.add_vectors(words, np.float32([table[word] for word in words]))
    crossed = list(permutations(range(PAIRS + 1), 2))
    lines = [": up", *(f"LOW{i} top{i} low{j} Top{j}" for i, j in crossed)]
    lines += [": down", *(f"top{i} low{i} top{j} low{j}" for i, j in crossed)]
    lines += ["low1 top1 low2 top1", ": unknown", "p q r s"]
    (folder / "analogies.txt").write_text("\n".join(lines))
    rated = [f"TOP{i}\tlow{j}\t{random.integers(5)}" for i, j in crossed]
    (folder / "pairs.tsv").write_text("\n".join(rated))
    return build_model(folder / "model", words, theirs.vectors), theirs, folder


@pytest.mark.parametrize("max_rank", [300_000, 250])
@pytest.mark.parametrize("small_steps", [False, True])
def test_scores_equal_gensims(made, max_rank, small_steps, monkeypatch):
    if small_steps:
        monkeypatch.setattr(answering, "BLOCK", 64)
        monkeypatch.setattr(answering, "MAX_BATCH_QUESTIONS", 50)
    model, theirs, folder = made
    files = [str(folder / "analogies.txt"), str(folder / "pairs.tsv")]
    analogies, pairs = evaluate(model, files, max_rank=max_rank).results
    score, sections = theirs.evaluate_word_analogies(files[0], max_rank)
    assert 0.1 < score < 0.95
    assert analogies.score == pytest.approx(score)
    for ours, section in zip(analogies.categories, sections[:-1], strict=True):
        assert ours.asked == len(section["correct"]) + len(section["incorrect"])
        assert round((ours.score or 0) * ours.asked) == len(section["correct"])
    pearson, spearman, unknown = theirs.evaluate_word_pairs(files[1], restrict_vocab=max_rank)
    assert (pairs.score, pairs.pearson) == pytest.approx((spearman[0], pearson[0]), abs=1e-3)
    assert 100 * pairs.skipped / (pairs.asked + pairs.skipped) == pytest.approx(unknown)


def test_baselines_equal_a_plain_search(made, tmp_path):
    _, theirs, folder = made
    words = [word for word in theirs.index_to_key if word.islower()]
    model = build_model(tmp_path / "m", words, theirs[words])
    unit = {word: theirs.get_vector(word, norm=True) for word in words}
    asked = read_test(folder / "analogies.txt").categories["down"]
    asked = [question for question in asked if set(question) <= set(words)]
    down = evaluate(model, folder / "analogies.txt").results[0].categories[1]
    for name, (of_a, of_b) in {"only_c": (0, 0), "ignore_a": (0, 1), "opposite": (1, -1)}.items():
        right = 0
        for a, b, c, d in asked:
            target = of_a * unit[a] + of_b * unit[b] + unit[c]
            right += d == max(set(words) - {a, b, c}, key=lambda w, t=target: unit[w] @ t)
        assert down.baselines[name].score == pytest.approx(right / len(asked))


def test_the_reference_scores(news, data):
    names = ["google-analogies.txt", "wordsim353.tsv", "simlex999.txt"]
    results = evaluate(news, [data / "eval" / name for name in names]).results
    assert [round(result.score, 4) for result in results] == [0.7291, 0.6883, 0.4443]
    assert [result.asked + result.skipped for result in results] == [19544, 353, 999]


def test_the_command_keeps_the_files_order_and_invents_no_score(cli, made, tmp_path):
    (tmp_path / "unknown.txt").write_text("p q 1\nr s 2\n")
    command = ["evaluate", made[2] / "model", tmp_path / "unknown.txt", made[2] / "analogies.txt"]
    unknown, analogies = cli(*command, "--json").json()["results"]
    assert [unknown[key] for key in ("kind", "score", "asked", "skipped")] == ["pairs", None, 0, 2]
    assert analogies["kind"] == "analogy"
    ran = cli(*command)
    assert "only_c" in ran.out and "down" in ran.out and "has no score" in ran.err


def test_several_models_side_by_side(cli, made, tmp_path):
    whole, theirs, folder = made
    words = [word for word in theirs.index_to_key if word != "low3"]
    fewer = build_model(tmp_path / "model", words, theirs[words])
    files = [str(folder / "analogies.txt"), str(folder / "pairs.tsv")]
    directories = [str(folder / "model"), str(tmp_path / "model")]

    ran = cli("evaluate", *directories, *files, "--json")
    alone = [score for model in (whole, fewer) for score in evaluate(model, files).results]
    found = ran.json()["results"]
    assert [(r["model"], r["file"]) for r in found] == list(product(directories, files))
    assert [(r["score"], r["asked"]) for r in found] == [(r.score, r.asked) for r in alone]
    assert "--shared" in ran.err

    ran = cli("evaluate", *directories, *files, "--shared", "--json")
    shared = [(r["asked"], r["skipped"]) for r in ran.json()["results"]]
    assert shared == [(r.asked, r.skipped) for r in alone[2:]] * 2 and not ran.err
    assert len(cli("evaluate", *directories, *files).out.splitlines()) == 5
    assert "Give a file" in cli("evaluate", *directories).err


@pytest.mark.parametrize(
    "text",
    [
        "# note\ncat\tdog\t7.5\r\nsun\t1990\t2\r\nup\tdown\t0.25\r\n",
        "\ufeffRatings;;\n\nWord 1;Word 2;Human\ncat;dog;7,5\nsun;1990;2\nup;down;0,25\n",
        "cat dog 7.5\nsun  1990 2\nup down 0.25",
        "cat dog 7,5\nsun 1990 2\nup down 0,25",
        "pos,word1,word2,score\nN,cat,dog,7.5\nN,sun,1990,2\nA,up,down,0.25\n",
        "7.5 cat dog\n2 sun 1990\n0.25 up down\n",
        ",a,b,r\n0,cat,dog,7.5\n1,sun,1990,2\n2,up,down,.25\n",
        "w1\tw2\tPOS\tSimLex999\tSD\ncat\tdog\tN\t7.5\t1\nsun\t1990\tN\t2\t1\nup\tdown\tA\t0.25\t1",
    ],
)
def test_rated_pairs_however_they_are_saved(tmp_path, text):
    (tmp_path / "a").write_bytes(text.encode())
    expected = [("cat", "dog", 7.5), ("sun", "1990", 2), ("up", "down", 0.25)]
    assert read_test(tmp_path / "a").pairs == expected


@pytest.mark.parametrize("columns", ["3,4,5,6", "a,b,c,d"])
def test_analogies_in_a_wider_table(tmp_path, columns):
    (tmp_path / "a").write_text("id,kind,a,b,c,d\n1,x,p,q,r,s\n2,x,t,u,v,w\n")
    assert read_test(f"{tmp_path}/a#{columns}").categories == {"all": [list("pqrs"), list("tuvw")]}


def test_a_guess_among_columns_of_words_is_announced(tmp_path, caplog):
    (tmp_path / "a").write_text("take\tremove\tV\t6.8\nwalk\ttrail\tV\t4.8\n")
    assert read_test(tmp_path / "a").pairs == [("take", "remove", 6.8), ("walk", "trail", 4.8)]
    assert "columns 1 and 2" in caplog.text


@pytest.mark.parametrize("first", ["cat dog n/a", "new york city 7"])
def test_a_faulty_first_pair_is_not_taken_for_a_header(tmp_path, caplog, first):
    (tmp_path / "a").write_text(f"{first}\nsun moon 2\nup down 1\n")
    assert read_test(tmp_path / "a").pairs == [("sun", "moon", 2), ("up", "down", 1)]
    assert "line 1" in caplog.text


def test_a_bad_line_is_named_and_left_out(tmp_path, caplog):
    (tmp_path / "a").write_text("a,b,c,d\np,q,r,s\np,q,r\nt,u,v,w\n")
    assert read_test(tmp_path / "a").categories == {"all": [list("pqrs"), list("tuvw")]}
    assert "line 3" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not an evaluation file"),
        ("Call me Ishmael.\nSome years ago, never mind how long.\n", "not an evaluation file"),
        ("a b 1 2\nc d 3 4\n", "several columns of numbers"),
        ("1,cat,dog\n2,sun,moon\n3,up,down\n", "not an evaluation file"),
        ("id,a,b,c,d\n1,p,q,r,s\n2,t,u,v,w\n", "#2,3,4,5"),
        ("a,b,score\ncat,dog,7,5\nup,down,0,25\n", "line 2: 7,5 is two cells"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "a").write_text(text)
    with pytest.raises(InvalidFile, match=message):
        read_test(tmp_path / "a")


def test_independent_questions_get_wilsons_interval():
    ours = accuracy_interval(np.arange(50) < 15, np.arange(200).reshape(50, 4))
    theirs = stats.binomtest(15, 50).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high))


def test_the_interval_covers_when_questions_share_pairs():
    random = np.random.default_rng(0)
    i, j = np.array(list(permutations(range(30), 2))).T
    questions = np.stack([2 * i, 2 * i + 1, 2 * j, 2 * j + 1], axis=1)
    covered = []
    for ease in random.uniform(size=(400, 30)):
        right = random.uniform(size=len(i)) < 0.2 * ease[i] + 0.8 * ease[j]
        interval = accuracy_interval(right, questions)
        covered.append(interval.low <= 0.5 <= interval.high)
    assert 0.9 < np.mean(covered) < 0.99


def test_spearmans_interval_covers():
    random = np.random.default_rng(0)
    truth = 6 / np.pi * np.arcsin(0.7 / 2)
    samples = random.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], (400, 60))
    intervals = [spearman_interval(stats.spearmanr(*sample.T)[0], 60) for sample in samples]
    assert 0.92 < np.mean([found.low <= truth <= found.high for found in intervals]) < 0.98
