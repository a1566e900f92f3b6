"""The products of `float32`, for AVX-512 CPUs that multiply bfloat16 numbers two to a lane.

A bfloat16 is the high half of a float32. Only the factors are cut down to it: the sums and the
weights stay whole, so small steps are not lost. A lane holds two terms of one sum: two columns for
a score, two targets for a gradient, and two sources for an output.
"""

import operator
from itertools import zip_longest
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import inlined
from nearword_trainer.kernels.matrices import prefetch_tile
from nearword_trainer.kernels.products import (
    inner_product,
    load_rows,
    outer_product,
    spread_column,
    store_rows,
)
from nearword_trainer.kernels.scratch import EVERY_SOURCE, SOURCES, Scratch
from nearword_trainer.kernels.simd import (
    INT,
    LANES,
    REGISTER,
    Emitter,
    Vector,
    broadcast,
    constant,
    emitted,
    load,
    store,
)

# Each is as wide as the 32 registers allow.
SCORING_TILE, GRADIENT_TILE, MOVING_TILE = 8 * LANES, 4 * LANES, 7 * LANES
PAIRS_OF_SOURCES = EVERY_SOURCE[: (SOURCES + 1) // 2]
HALVES, WHOLES = ir.VectorType(ir.IntType(16), 2 * LANES), ir.VectorType(INT, LANES)

times = constant(operator.mul)
# Of a row that is cut into tiles of some size: the first tile's columns, and the last one's.
first_tile, last_tile = constant(min), constant(lambda width, size: (width - 1) % size + 1)


def _add_two_products(emit: Emitter, left: Any, right: Any, addend: Any) -> Any:
    factors = [emit.builder.bitcast(factor, WHOLES) for factor in (left, right)]
    return emit.call("llvm.x86.avx512bf16.dpbf16ps.512", REGISTER, addend, *factors)


add_outer, add_inner = outer_product(_add_two_products), inner_product(_add_two_products)


def _rows(emit: Emitter, argument: int, count: int) -> list[list[Any]]:
    registers = emit.registers(argument)
    size = len(registers) // count
    return [registers[start : start + size] for start in range(0, len(registers), size)]


@intrinsic
def _pair_columns(_: Any, vector: Any, rows: Any) -> Any:
    """Round each of a tuple of rows to half as many registers. Zeros fill up an odd one."""

    def write(emit: Emitter) -> Any:
        halves = [
            emit.call("llvm.x86.avx512bf16.cvtne2ps2bf16.512", HALVES, high, low)
            for row in _rows(emit, 0, rows.count)
            for low, high in zip_longest(row[::2], row[1::2], fillvalue=REGISTER(None))
        ]
        return emit.pack([emit.builder.bitcast(register, REGISTER) for register in halves])

    size = (vector.registers // rows.count + 1) // 2
    return Vector(rows.count * size)(vector, rows), emitted(write)


@intrinsic
def _pair_rows(_: Any, vector: Any, rows: Any) -> Any:
    """Put each two of a tuple of rows in one, lane by lane. Zeros fill up an odd one."""

    def write(emit: Emitter) -> Any:
        cast, each = emit.builder.bitcast, _rows(emit, 0, rows.count)
        high_halves = [2 * (lane + side) + 1 for lane in range(LANES) for side in (0, LANES)]
        halves = [
            emit.shuffle(cast(first, HALVES), cast(second, HALVES), high_halves)
            for two in zip_longest(each[::2], each[1::2], fillvalue=())
            for first, second in zip_longest(*two, fillvalue=REGISTER(None))
        ]
        return emit.pack([cast(register, REGISTER) for register in halves])

    size = vector.registers // rows.count
    return Vector((rows.count + 1) // 2 * size)(vector, rows), emitted(write)


@intrinsic
def _add_dots(_: Any, rows: Any, vector: Any, sums: Any) -> Any:
    """Add the products of the nth row and the vector to register n of `sums`, for every n."""

    def write(emit: Emitter) -> Any:
        summed, each = emit.registers(2), _rows(emit, 0, sums.registers)
        for factor, *column in zip(emit.registers(1), *each, strict=True):
            terms = zip(column, summed, strict=True)
            summed = [_add_two_products(emit, factor, *term) for term in terms]
        return emit.pack(summed)

    return sums(rows, vector, sums), emitted(write)


@inlined
def score_targets(
    vectors: Floats,
    sources: tuple[int, ...],
    outputs: Floats,
    targets: Ints,
    width: int,
    scratch: Scratch,
) -> None:
    size, last = first_tile(width, SCORING_TILE), last_tile(width, SCORING_TILE)
    for column in range(0, width - last, size):
        _score_tile(vectors, sources, outputs, targets, column, size, scratch.products)
    _score_tile(vectors, sources, outputs, targets, width - last, last, scratch.products)


@inlined
def _score_tile(
    vectors: Floats,
    sources: tuple[int, ...],
    outputs: Floats,
    targets: Ints,
    column: int,
    size: int,
    products: Floats,
) -> None:
    parts = _pair_columns(load_rows(vectors, sources, column, size), sources)
    for j in range(len(targets)):
        sums, row = broadcast(0, times(SOURCES, LANES)), (targets[j],)
        if column:
            sums = load_rows(products, EVERY_SOURCE, j * LANES, LANES)
        sums = _add_dots(parts, _pair_columns(load_rows(outputs, row, column, size), row), sums)
        store_rows(products, EVERY_SOURCE, j * LANES, sums)


@inlined
def store_errors(errors: Any, j: int, scratch: Scratch) -> None:
    store_rows(scratch.paired_errors, EVERY_SOURCE, j // 2, _pair_columns(errors, EVERY_SOURCE))
    store_rows(scratch.errors, PAIRS_OF_SOURCES, j, _pair_rows(errors, EVERY_SOURCE))


@inlined
def find_gradients(
    outputs: Floats, targets: Ints, coming: Ints, width: int, scratch: Scratch
) -> None:
    size, last = first_tile(width, GRADIENT_TILE), last_tile(width, GRADIENT_TILE)
    errors, gradients = scratch.paired_errors, scratch.gradients
    for column in range(0, width - last, size):
        _find_tile(outputs, targets, coming, column, size, errors, gradients)
    _find_tile(outputs, targets, coming, width - last, last, errors, gradients)


@inlined
def _find_tile(
    outputs: Floats,
    targets: Ints,
    coming: Ints,
    column: int,
    size: int,
    errors: Floats,
    gradients: Floats,
) -> None:
    sums, pairs, fetched = broadcast(0, times(SOURCES, size)), (len(targets) + 1) // 2, 0
    for j in range(pairs):
        # Rows are asked for in step with the loop, since the CPU drops many that come at once.
        while fetched * pairs < (j + 1) * len(coming):
            prefetch_tile(outputs, coming[fetched], column, size)
            fetched += 1
        two = targets[2 * j], targets[min(2 * j + 1, len(targets) - 1)]
        rows = _pair_rows(load_rows(outputs, two, column, size), two)
        sums = add_outer(spread_column(errors, EVERY_SOURCE, j), rows, sums)
    store_rows(gradients, EVERY_SOURCE, column, sums)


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
    size, last = first_tile(width, MOVING_TILE), last_tile(width, MOVING_TILE)
    for column in range(0, width - last, size):
        parts = load_rows(vectors, sources, column, size)
        _move_tile(parts, inputs, outputs, targets, column, size, scratch)
    rest = load_rows(vectors, sources, width - last, last)
    _move_tile(rest, inputs, outputs, targets, width - last, last, scratch)


@inlined
def _move_tile(
    parts: Any,
    inputs: Floats,
    outputs: Floats,
    targets: Ints,
    column: int,
    size: int,
    scratch: Scratch,
) -> None:
    paired, fetched = _pair_rows(parts, EVERY_SOURCE), 0
    for j in range(len(targets)):
        while fetched * len(targets) < (j + 1) * SOURCES:
            prefetch_tile(inputs, scratch.upcoming[0, fetched], column, size)
            prefetch_tile(outputs, scratch.upcoming[1, fetched], column, size)
            fetched += 1
        errors, place = spread_column(scratch.errors, PAIRS_OF_SOURCES, j), (targets[j], column)
        store(outputs, place, add_inner(errors, paired, load(outputs, place, size)))
