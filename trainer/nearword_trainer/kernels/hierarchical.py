"""Skip-gram and CBOW with hierarchical softmax (Morin and Bengio 2005).

Each word is a leaf of a binary tree, and each inner node has an output row. A word's probability
is that of taking every turn on the path to it, and a turn's is a sigmoid of the node's score.
"""

from typing import NamedTuple

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.float32 import (
    PAIR,
    SOURCE_LANES,
    SOURCE_PAIRS,
    find_tile,
    move_tile,
    score_targets,
)
from nearword_trainer.kernels.loss import cross_entropy
from nearword_trainer.kernels.matrices import add_row
from nearword_trainer.kernels.products import (
    add_inner,
    load_rows,
    spread_column,
    store_rows,
    totals,
)
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.scratch import EVERY_SOURCE, SOURCES, SQUARE, Scratch
from nearword_trainer.kernels.simd import LANES, broadcast, load, total


class Tree(NamedTuple):
    """The path to word `w` is `nodes[starts[w]:starts[w + 1]]`, with a turn of 0 or 1 at each.

    `turns` ends in a spare register's worth of numbers.
    """

    starts: Ints
    nodes: Ints
    turns: Floats


@inlined
def _predict(
    vectors: Floats, outputs: Floats, tree: Tree, word: int, rate: float, scratch: Scratch
) -> float:
    """Train each source that has a 1 in `scratch.weights` to predict the word, and give the loss.

    They share its path, so the step is the three products of `logistic_step`. What to add to each
    source is left in `scratch.gradients`.
    """
    s, start, depth = scratch.sources, tree.starts[word], tree.starts[word + 1] - tree.starts[word]
    sources, path = (s[0], s[1], s[2], s[3], s[4]), scratch.targets[:depth]
    for j in range(depth):
        path[j] = tree.nodes[start + j]
    score_targets(vectors, sources, outputs, path, scratch.width, scratch)
    weights, losses = spread_column(scratch.weights, EVERY_SOURCE, 0), broadcast(0, LANES)
    for j in range(0, depth, LANES):
        scores = totals(load_rows(scratch.products, EVERY_SOURCE, j * LANES, SQUARE))
        loss, errors = cross_entropy(scores, load(tree.turns, start + j, LANES))
        on_path = load(scratch.labels, (depth, j), LANES)
        losses = add_inner(loss * on_path, weights, losses)
        store_rows(scratch.errors, EVERY_SOURCE, j, errors * (weights * rate))
    # Tile by tile, since the whole products would also fetch rows, and none is known in advance.
    for column in range(0, scratch.width, PAIR):
        if column + PAIR <= scratch.width:
            find_tile(outputs, path, column, PAIR, broadcast(0, SOURCE_PAIRS), scratch)
            parts = load_rows(vectors, sources, column, PAIR)
            move_tile(parts, outputs, path, column, PAIR, scratch.errors)
        else:
            find_tile(outputs, path, column, LANES, broadcast(0, SOURCE_LANES), scratch)
            rest = load_rows(vectors, sources, column, LANES)
            move_tile(rest, outputs, path, column, LANES, scratch.errors)
    return total(losses)


@kernel
def skipgram(
    inputs: Floats,
    outputs: Floats,
    tree: Tree,
    windows: Windows,
    scales: Floats,
    rate: float,
    scratch: Scratch,
) -> tuple[float, int]:
    """Neighbouring centres predict each word that their windows hold, in one step."""
    words, spans, _ = windows
    loss, pairs = 0.0, 0
    for n in range(0, len(spans), SOURCES):
        group = spans[n : n + SOURCES]
        first, last = len(words), 0
        for i in range(SOURCES):
            start, centre, stop = group[min(i, len(group) - 1)]
            first, last = min(first, start), max(last, stop)
            scratch.sources[i], scratch.weights[i, 0] = words[centre], 0
        for at in range(first, last):
            predicting = 0
            for i in range(len(group)):
                in_window = group[i, 0] <= at < group[i, 2] and at != group[i, 1]
                scratch.weights[i, 0], predicting = in_window, predicting + in_window
            if predicting:
                loss += _predict(inputs, outputs, tree, words[at], rate, scratch)
                pairs += predicting
                for i in range(len(group)):
                    add_row(inputs, scratch.sources[i], scratch.gradients, i, scales[group[i, 1]])
    return loss, pairs


@kernel
def cbow(
    inputs: Floats,
    outputs: Floats,
    tree: Tree,
    windows: Windows,
    scales: Floats,
    rate: float,
    scratch: Scratch,
) -> tuple[float, int]:
    """The context's mean, as the only source, predicts the centre. Each word takes its step."""
    words, spans, _ = windows
    loss, means, scratch.weights[0, 0] = 0.0, scratch.means, 1
    for start, centre, stop in spans:
        means[0] = 0
        for at in range(start, stop):
            add_row(means, 0, inputs, words[at], (at != centre) / (stop - 1 - start))
        loss += _predict(means, outputs, tree, words[centre], rate, scratch)
        for at in range(start, stop):
            add_row(inputs, words[at], scratch.gradients, 0, (at != centre) * scales[at])
    return loss, len(spans)
