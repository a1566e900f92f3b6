"""The pieces of small matrix products: vectors that hold a few registers of each of some rows."""

from collections.abc import Callable
from itertools import product
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nearword_trainer.kernels.simd import (
    LANES,
    REGISTER,
    Emitter,
    Vector,
    emitted,
)


def _starts(emit: Emitter, pointee: Any = REGISTER) -> list[Any]:
    """The addresses that the first three arguments name: a matrix, a tuple of rows and a column."""
    rows = zip(cgutils.unpack_tuple(emit.builder, emit[1]), emit.kinds[1], strict=True)
    return [emit.element([row, (emit[2], emit.kinds[2])], pointee) for row in rows]


@intrinsic(prefer_literal=True)
def load_rows(_: Any, matrix: Any, rows: Any, column: Any, size: Any) -> Any:
    """`size` numbers from `column` on, of each of a tuple of rows. It must be a constant."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    count = size.literal_value // LANES

    def write(emit: Emitter) -> Any:
        starts = _starts(emit)
        return emit.pack([register for start in starts for register in emit.load(start, count)])

    return Vector(rows.count * count)(matrix, rows, column, size), emitted(write)


@intrinsic
def store_rows(_: Any, matrix: Any, rows: Any, column: Any, vector: Any) -> Any:
    """Write a vector back where `load_rows` would find it."""
    count = vector.registers // rows.count

    def write(emit: Emitter) -> None:
        registers = emit.registers(3)
        for n, start in enumerate(_starts(emit)):
            emit.store(start, registers[n * count : (n + 1) * count])

    return types.void(matrix, rows, column, vector), emitted(write)


@intrinsic
def spread_column(_: Any, matrix: Any, rows: Any, column: Any) -> Any:
    """A vector with `matrix[rows[n], column]` in every lane of its nth register."""

    def write(emit: Emitter) -> Any:
        places = _starts(emit, REGISTER.element)
        return emit.pack([emit.repeat(emit.builder.load(place)) for place in places])

    return Vector(rows.count)(matrix, rows, column), emitted(write)


def outer_product(multiply_add: Callable[..., Any]) -> Any:
    """`add_outer`, with this way to multiply and add registers."""

    @intrinsic
    def add_outer(_: Any, factors: Any, vector: Any, sums: Any) -> Any:
        """Add register n of `factors` times the vector to the nth part of `sums`, for every n."""

        def write(emit: Emitter) -> Any:
            pairs = product(emit.registers(0), emit.registers(1))
            terms = zip(pairs, emit.registers(2), strict=True)
            return emit.pack([multiply_add(emit, *pair, summed) for pair, summed in terms])

        return sums(factors, vector, sums), emitted(write)

    return add_outer


def inner_product(multiply_add: Callable[..., Any]) -> Any:
    """`add_inner`, with this way to multiply and add registers."""

    @intrinsic
    def add_inner(_: Any, factors: Any, parts: Any, vector: Any) -> Any:
        """Add register n of `factors` times the nth part of `parts` to the vector, for every n."""

        def write(emit: Emitter) -> Any:
            sums, registers = emit.registers(2), iter(emit.registers(1))
            for factor in emit.registers(0):
                sums = [multiply_add(emit, factor, next(registers), summed) for summed in sums]
            return emit.pack(sums)

        return vector(factors, parts, vector), emitted(write)

    return add_inner


add_outer, add_inner = outer_product(Emitter.fma), inner_product(Emitter.fma)


@intrinsic
def totals(_: Any, vector: Any) -> Any:
    """A vector whose nth lane is the sum of the given one's nth register."""

    def write(emit: Emitter) -> Any:
        registers = emit.registers(0)
        # Each round halves the registers. Lanes trade places with those `step` away, so all
        # but the last rounds stay within 128 bits, where shuffles are cheap.
        step = 1
        while step < LANES:
            kept = [lane + LANES if lane & step else lane for lane in range(LANES)]
            traded = [lane ^ step for lane in kept]
            registers = [
                emit.builder.fadd(emit.shuffle(a, b, kept), emit.shuffle(a, b, traded))
                for a, b in zip(registers[::2], registers[1::2], strict=True)
            ]
            step *= 2
        return emit.pack(registers)

    return Vector(vector.registers // LANES)(vector), emitted(write)
