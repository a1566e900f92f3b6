"""A step's three matrix products, for any CPU."""

from typing import Any

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import inlined
from nearword_trainer.kernels.matrices import prefetch_tile
from nearword_trainer.kernels.products import (
    add_inner,
    add_outer,
    load_rows,
    spread_column,
    store_rows,
)
from nearword_trainer.kernels.scratch import EVERY_SOURCE, SOURCES, Scratch
from nearword_trainer.kernels.simd import LANES, broadcast, load, store

PAIR = 2 * LANES
SOURCE_LANES, SOURCE_PAIRS = SOURCES * LANES, SOURCES * PAIR


@inlined
def score_targets(
    vectors: Floats,
    sources: tuple[int, ...],
    outputs: Floats,
    targets: Ints,
    width: int,
    scratch: Scratch,
) -> None:
    """For each source and target, store a register whose lanes add up to their dot product."""
    for j in range(0, len(targets), 2):
        two = targets[j], targets[min(j + 1, len(targets) - 1)]
        sums = broadcast(0, SOURCE_PAIRS)
        for column in range(0, width, LANES):
            factors = load_rows(vectors, sources, column, LANES)
            sums = add_outer(factors, load_rows(outputs, two, column, LANES), sums)
        store_rows(scratch.products, EVERY_SOURCE, j * LANES, sums)


@inlined
def store_errors(errors: Any, j: int, scratch: Scratch) -> None:
    """Keep each source's errors for a register of targets, from the jth on."""
    store_rows(scratch.errors, EVERY_SOURCE, j, errors)


@inlined
def find_gradients(
    outputs: Floats, targets: Ints, coming: Ints, width: int, scratch: Scratch
) -> None:
    """Set each source's gradient to the sum of the targets' rows, times its errors.

    Meanwhile the `coming` rows are asked for, a few lines at a time, or the core would wait.
    """
    for column in range(0, width, PAIR):
        for n in range(len(coming)):
            prefetch_tile(outputs, coming[n], column, PAIR)
        if column + PAIR <= width:
            find_tile(outputs, targets, column, PAIR, broadcast(0, SOURCE_PAIRS), scratch)
        else:
            find_tile(outputs, targets, column, LANES, broadcast(0, SOURCE_LANES), scratch)


@inlined
def find_tile(
    outputs: Floats, targets: Ints, column: int, size: int, sums: Any, scratch: Scratch
) -> None:
    for j in range(len(targets)):
        errors = spread_column(scratch.errors, EVERY_SOURCE, j)
        sums = add_outer(errors, load(outputs, (targets[j], column), size), sums)
    store_rows(scratch.gradients, EVERY_SOURCE, column, sums)


@inlined
def move_outputs(
    vectors: Floats,
    sources: tuple[int, ...],
    inputs: Floats,
    outputs: Floats,
    targets: Ints,
    width: int,
    scratch: Scratch,
) -> None:
    """Add the sources' rows, times their errors, to each target's. Fetch the upcoming rows."""
    for column in range(0, width, PAIR):
        for i in range(SOURCES):
            prefetch_tile(inputs, scratch.upcoming[0, i], column, PAIR)
            prefetch_tile(outputs, scratch.upcoming[1, i], column, PAIR)
        if column + PAIR <= width:
            parts = load_rows(vectors, sources, column, PAIR)
            move_tile(parts, outputs, targets, column, PAIR, scratch.errors)
        else:
            rest = load_rows(vectors, sources, column, LANES)
            move_tile(rest, outputs, targets, column, LANES, scratch.errors)


@inlined
def move_tile(
    parts: Any, outputs: Floats, targets: Ints, column: int, size: int, errors: Floats
) -> None:
    for j in range(len(targets)):
        factors, place = spread_column(errors, EVERY_SOURCE, j), (targets[j], column)
        store(outputs, place, add_inner(factors, parts, load(outputs, place, size)))
