from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearword_trainer.cooccurrence import UNIT, Window, bands, chunks, count_cooccurrences
from nearword_trainer.runtime.run import Run

PLENTY = 1 << 30


def naive_counts(lines, window):
    counts = Counter()
    for line in lines:
        for position, word in enumerate(line):
            for distance, weight in enumerate(window.before, 1):
                if position - distance >= 0:
                    counts[word, line[position - distance]] += round(weight * UNIT)
            for distance, weight in enumerate(window.after, 1):
                if position + distance < len(line):
                    counts[word, line[position + distance]] += round(weight * UNIT)
    return counts


def cells_of(band):
    rows = np.repeat(band.words, np.diff(band.starts))
    pairs = zip(rows.tolist(), band.columns.tolist(), strict=True)
    return list(zip(pairs, band.sums.tolist(), strict=True))


def counted(corpus, window, run, **options):
    parts = count_cooccurrences(corpus, window, cells_of, run, **options)
    return [cell for part in parts for cell in part]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    lines=st.lists(st.lists(st.integers(0, 11), max_size=60), min_size=1, max_size=8),
    before=st.lists(st.floats(0.01, 100), min_size=1, max_size=30),
    after=st.lists(st.floats(0.01, 100), max_size=30),
    memory=st.sampled_from([0, 300, 4000, PLENTY]),
    band_cells=st.sampled_from([1, 30, PLENTY]),
    threads=st.integers(1, 5),
    groups=st.sampled_from([1, 4, 16]),
)
def test_counts_equal_a_naive_loop(
    encode, lines, before, after, memory, band_cells, threads, groups
):
    corpus, window = encode(lines, 13), Window(before, after)
    with (
        patch.multiple(bands, BAND_CELLS=band_cells, MIN_ROWS=1),
        patch.object(chunks, "MIN_TOKENS_PER_WORD", 1),
    ):
        cells = counted(
            corpus, window, Run(corpus.path.parent, threads), memory=memory, groups=groups
        )
    assert sorted(cells) == sorted(naive_counts(lines, window).items())


def test_one_long_line_spills_and_gives_the_same_cells_in_the_same_order(encode, tmp_path):
    lines = [(np.random.default_rng(0).zipf(1.3, 30_000) % 50).tolist()]
    corpus, window = encode(lines, 50), Window([1, 1 / 2, 1 / 3], [1, 1 / 2, 1 / 3])
    spilled = []
    run = Run(tmp_path, 4, progress=lambda _: spilled.append(size_of(tmp_path)))

    whole = counted(corpus, window, run, memory=PLENTY, groups=8)
    assert max(spilled) == 0
    assert counted(corpus, window, run, memory=50_000, groups=8) == whole
    assert max(spilled) > 0
    assert dict(whole) == naive_counts(lines, window)
    assert not list(tmp_path.iterdir())


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


@pytest.mark.parametrize("groups", [1, 4])
def test_a_triangle_has_each_pair_once(encode, tmp_path, groups):
    lines = np.random.default_rng(1).integers(0, 20, (30, 12)).tolist()
    window = Window([1, 0.5], [1, 0.5])
    cells = counted(
        encode(lines, 20), window, Run(tmp_path), memory=0, groups=groups, triangle=True
    )
    expected = [cell for cell in naive_counts(lines, window).items() if cell[0][0] <= cell[0][1]]
    assert sorted((tuple(sorted(pair)), count) for pair, count in cells) == sorted(expected)


def test_a_window_that_looks_back_gives_lund_and_burgess_matrix(encode, tmp_path):
    words = [".", "barn", "fell", "horse", "past", "raced", "the"]
    line = [
        words.index(word) for word in ["the", "horse", "raced", "past", "the", "barn", "fell", "."]
    ]
    matrix = np.zeros((7, 7))
    for pair, count in counted(
        encode([line], 7), Window([5, 4, 3, 2, 1]), Run(tmp_path), memory=PLENTY
    ):
        matrix[pair] = count / UNIT
    assert matrix[:, 1:].tolist() == [
        [4, 5, 0, 2, 1, 3],
        [0, 0, 2, 4, 3, 6],
        [5, 0, 1, 3, 2, 4],
        [0, 0, 0, 0, 0, 5],
        [0, 0, 4, 0, 5, 3],
        [0, 0, 5, 0, 0, 4],
        [0, 0, 3, 5, 4, 2],
    ]


@pytest.mark.parametrize("weights", [[], [1, 0], [-1]])
def test_a_window_needs_positive_weights(weights):
    with pytest.raises(ValueError, match="needs weights"):
        Window(weights)
