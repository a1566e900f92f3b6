"""The logistic loss and its slope, for vectors of scores."""

from typing import Any

import numpy as np
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial

from nearword_trainer.kernels.compiling import inlined
from nearword_trainer.kernels.simd import LANES, REGISTER, Emitter, fma, lanewise


def _approximate(function: Any) -> tuple[float, ...]:
    """A polynomial for the function on [0, 1], lowest power first, good to about 1e-5."""
    series = Chebyshev.interpolate(function, 5, domain=[0, 1])
    return tuple(series.convert(kind=Polynomial).coef.astype(np.float32))


EXP_OF_MINUS = _approximate(lambda x: np.exp(-x))
LOG_OF_ONE_PLUS = _approximate(np.log1p)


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
