"""Negatives, subsampling and windows against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, chisquare

from nearword_trainer.algorithms.architectures import CBOW, SKIPGRAM
from nearword_trainer.algorithms.word2vec.blocks import Blocks
from nearword_trainer.kernels.sampling import PROBABILITY_ONE, draw_negatives, noise_table
from nearword_trainer.kernels.scratch import SOURCES
from support.streams import small_settings, write_stream

UNLIKELY = 1e-4


def epoch_windows(corpus, size=1000, epoch=0, architecture=CBOW, **settings):
    blocks = Blocks(architecture, corpus, small_settings(**settings), 1, size)
    return [blocks.windows(block) for block in blocks.shuffled(epoch)]


def contexts(windows):
    for words, spans, _ in windows:
        for start, centre, stop in spans[spans[:, 2] - spans[:, 0] > 1]:
            yield words[start:centre].tolist(), words[centre], words[centre + 1 : stop].tolist()


def centres(windows):
    return [centre for _, centre, _ in contexts(windows)]


@given(st.lists(st.integers(0, 10**10) | st.integers(0, 3), min_size=1, max_size=60).filter(any))
def test_the_alias_table_holds_counts_to_the_power_three_quarters(counts):
    counts = np.array(counts)
    chances, others = noise_table(counts).T
    own = chances / PROBABILITY_ONE
    drawn = (own + np.bincount(others, 1 - own, len(counts))) / len(counts)
    np.testing.assert_allclose(drawn, counts**0.75 / (counts**0.75).sum(), atol=1e-8)
    assert not drawn[counts == 0].any()


def test_negatives_follow_the_noise_distribution():
    counts = np.random.default_rng(0).permutation(10_000 // np.arange(1, 301))
    negatives = np.empty(500_000, np.int32)
    draw_negatives(negatives, noise_table(counts), 1)
    drawn = np.bincount(negatives)
    assert chisquare(drawn, drawn.sum() * counts**0.75 / (counts**0.75).sum()).pvalue > UNLIKELY


def test_subsampling_keeps_each_word_as_often_as_gensim_would(tmp_path):
    from gensim.models import Word2Vec

    line = np.random.default_rng(0).zipf(1.5, 200_000) % 60
    corpus = write_stream(tmp_path, [line])
    peer = Word2Vec(sample=0.003, min_count=1)
    peer.build_vocab_from_freq(dict(zip(corpus.words, corpus.counts.tolist(), strict=True)))

    kept = np.bincount(centres(epoch_windows(corpus, subsample=0.003)))

    chances = [
        peer.wv.get_vecattr(word, "sample_int") / (PROBABILITY_ONE - 1) for word in corpus.words
    ]
    assert min(chances) < 0.1 and max(chances) == 1
    for hits, count, chance in zip(kept, corpus.counts, chances, strict=True):
        assert binomtest(hits, count, chance).pvalue > UNLIKELY


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_every_word_is_a_centre_once_and_no_window_leaves_its_line(tmp_path, size):
    ends = np.cumsum(np.random.default_rng(0).choice([0, 1, 2, 3, 9, 60], 80))
    lines = np.split(np.arange(ends[-1]), ends[:-1])
    line_of = {word: line for line in lines for word in line}

    windows = epoch_windows(write_stream(tmp_path, lines), size)

    assert sorted(centres(windows)) == [word for word in line_of if len(line_of[word]) > 1]
    for before, centre, after in contexts(windows):
        reach, line = max(len(before), len(after)), line_of[centre]
        assert 1 <= reach <= 5
        assert [*before, centre, *after] == line[abs(line - centre) <= reach].tolist()


def test_blocks_agree_on_the_words_that_subsampling_left_between_them(tmp_path):
    corpus = write_stream(tmp_path, [np.arange(3000)])
    windows = epoch_windows(corpus, 50, subsample=2e-5)
    kept = sorted(centres(windows))
    assert 500 < len(kept) < 1500
    for before, centre, after in contexts(windows):
        at, reach = kept.index(centre), max(len(before), len(after))
        assert [*before, centre, *after] == kept[max(0, at - reach) : at + reach + 1]


def test_reach_is_uniform_up_to_the_window(tmp_path):
    windows = epoch_windows(write_stream(tmp_path, [np.arange(20_000)]), window=7)
    reaches = np.bincount([max(len(before), len(after)) for before, _, after in contexts(windows)])
    assert len(reaches) == 8 and reaches[0] == 0
    assert chisquare(reaches[1:]).pvalue > UNLIKELY


@pytest.mark.parametrize("window", [1, 3, 5, 12])
def test_skipgram_pairs_any_two_words_of_a_line_as_often_as_word2vec(tmp_path, window):
    lines, epochs = np.split(np.arange(40), [1, 3, 10]), 400
    corpus, paired = write_stream(tmp_path, lines), np.zeros((40, 40), int)
    for epoch in range(epochs):
        windows = epoch_windows(corpus, 25, epoch, SKIPGRAM, window=window)
        assert sorted(centres(windows)) == [*range(1, 40)]
        for before, centre, after in contexts(windows):
            paired[centre, before + after] += 1

    line_of = np.repeat(range(len(lines)), list(map(len, lines)))
    for (one, other), times in np.ndenumerate(paired):
        together = one != other and line_of[one] == line_of[other]
        chance = together * max(0, 1 - (abs(one - other) - 1) / window)
        assert binomtest(times, epochs, chance).pvalue > UNLIKELY / 100


def test_a_step_of_skipgram_holds_one_run(tmp_path):
    for _, spans, _ in epoch_windows(write_stream(tmp_path, [np.arange(999)]), 99, 0, SKIPGRAM):
        for first in range(0, len(spans), SOURCES):
            step = spans[first : first + SOURCES]
            assert step[:, 2].max() - step[:, 0].min() <= SOURCES + 2


def test_each_epoch_has_its_own_order_and_the_rate_falls_to_zero(tmp_path):
    blocks = Blocks(
        CBOW, write_stream(tmp_path, [np.arange(9999)]), small_settings(epochs=2), 1, 100
    )
    first, second = list(blocks.shuffled(0)), list(blocks.shuffled(1))
    starts = [[block.start for block in epoch] for epoch in (first, second)]
    assert abs(np.corrcoef([*starts, range(100)]) - np.eye(3)).max() < 0.35
    rates = [block.rate for block in first + second]
    np.testing.assert_allclose(rates, np.linspace(0.025, 0, 200, endpoint=False))
