"""Vector operations for scoring: many dot products at once, and the logistic function."""

from typing import Any

import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial

from nearword_trainer.kernels.compiling import inlined
from nearword_trainer.kernels.simd import (
    LANES,
    REGISTER,
    Emitter,
    Vector,
    emitted,
    fma,
    lanewise,
)


def _approximate(function: Any) -> tuple[float, ...]:
    """A polynomial for the function on [0, 1], lowest power first, good to about 1e-5."""
    series = Chebyshev.interpolate(function, 5, domain=[0, 1])
    return tuple(series.convert(kind=Polynomial).coef.astype(np.float32))


EXP_OF_MINUS = _approximate(lambda x: np.exp(-x))
LOG_OF_ONE_PLUS = _approximate(np.log1p)


@intrinsic
def add_products(_: Any, matrix: Any, rows: Any, column: Any, factors: Any, sums: Any) -> Any:
    """Add `factors[i] * matrix[rows[j], column:]` to register `j` of `sums[i]`, for all i and j.

    Each row is used up before the next is loaded, so one spare register is enough.
    """

    def write(emit: Emitter) -> Any:
        builder = emit.builder
        scales = [builder.extract_value(emit[3], [i, 0]) for i in range(factors.count)]
        added = emit[4]
        for j, row in enumerate(cgutils.unpack_tuple(builder, emit[1])):
            numbers = builder.load(emit.element([(row, rows.dtype), (emit[2], column)]), align=4)
            for i, scale in enumerate(scales):
                term = emit.fma(numbers, scale, builder.extract_value(added, [i, j]))
                added = builder.insert_value(added, term, [i, j])
        return added

    return sums(matrix, rows, column, factors, sums), emitted(write)


@intrinsic
def totals(_: Any, vector: Any) -> Any:
    """One register whose nth lane is the sum of the vector's nth register."""

    def write(emit: Emitter) -> Any:
        registers = emit.registers(0)
        registers += [REGISTER(None)] * (LANES - len(registers))
        # Each round halves the registers. Lanes trade places with those `step` away, so all
        # but the last rounds stay within 128 bits, where shuffles are cheap.
        step = 1
        while len(registers) > 1:
            kept = [lane + LANES if lane & step else lane for lane in range(LANES)]
            traded = [lane ^ step for lane in kept]
            registers = [
                emit.builder.fadd(emit.shuffle(a, b, kept), emit.shuffle(a, b, traded))
                for a, b in zip(registers[::2], registers[1::2], strict=True)
            ]
            step *= 2
        return emit.pack(registers)

    return Vector(1)(vector), emitted(write)


@intrinsic
def _copysign(_: Any, size: Any, sign: Any) -> Any:
    name = f"llvm.copysign.v{LANES}f32"
    return lanewise(lambda emit, *pair: emit.call(name, REGISTER, *pair), size, sign)


@intrinsic
def _minimum(_: Any, left: Any, right: Any) -> Any:
    def smaller(emit: Emitter, a: Any, b: Any) -> Any:
        return emit.builder.select(emit.builder.fcmp_ordered("<", a, b), a, b)

    return lanewise(smaller, left, right)


@inlined
def _polynomial(coefficients: tuple[float, ...], x: Any) -> Any:
    """Estrin's scheme: its chain of dependent steps is half as long as Horner's."""
    c0, c1, c2, c3, c4, c5 = coefficients
    square = x * x
    return fma(fma(fma(x, c5, c4), square, fma(x, c3, c2)), square, fma(x, c1, c0))


@inlined
def cross_entropy(scores: Any, labels: Any) -> tuple[Any, Any]:
    """The loss of predicting sigmoid(scores), and `labels - sigmoid(scores)`."""
    size = _copysign(scores, 1)
    # exp(-size) as exp(-size / 16) ** 16. Past 16 the sigmoid is 0 or 1 to float32's precision.
    tail = _polynomial(EXP_OF_MINUS, _minimum(size * (1 / 16), 1))
    for _ in range(4):
        tail *= tail
    loss = (size + scores) * 0.5 - labels * scores + _polynomial(LOG_OF_ONE_PLUS, tail)
    return loss, labels - 0.5 - _copysign(1 / (1 + tail) - 0.5, scores)
