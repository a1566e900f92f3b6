"""Vectors of float32 that stay in registers, for use inside kernels.

A vector is a fixed number of registers of LANES numbers each. `+ - * /` work lane by lane, and
repeat a scalar or a one-register vector to fit. The code is plain LLVM vector arithmetic, which
LLVM lowers to whatever the CPU has. An index is an integer or a tuple, and is not checked.
"""

import operator
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(
    ","
)


def _registers() -> tuple[int, int]:
    """How many floats one of the CPU's vector registers holds, and how many registers it has."""
    if "+avx512f" in FEATURES:
        return 16, 32
    if platform.machine().lower() in ("aarch64", "arm64"):
        return 4, 32
    # A CPU that is given by name may list no features, and still have AVX.
    return (4 if "-avx" in FEATURES or config.CPU_NAME == "generic" else 8), 16


LANES, REGISTERS = _registers()
INT = ir.IntType(32)
REGISTER = ir.VectorType(ir.FloatType(), LANES)


class Vector(types.Type):  # type: ignore[misc]
    """The numba type of a vector of `registers` registers."""

    def __init__(self, registers: int) -> None:
        self.registers = registers
        super().__init__(f"Vector{registers}x{LANES}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.ArrayType(REGISTER, vector.registers))


class Emitter:
    """Writes the instructions of one operation; `self[n]` is its nth argument."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.kinds = context, builder, signature.args
        self.values = values

    def __getitem__(self, argument: int) -> Any:
        return self.values[argument]

    def registers(self, argument: int, count: int = 1) -> list[Any]:
        """The argument's registers, repeated up to `count` if it has only one."""
        kind = self.kinds[argument]
        if isinstance(kind, Vector):
            found = cgutils.unpack_tuple(self.builder, self[argument], kind.registers)
        else:
            number = self.context.cast(self.builder, self[argument], kind, types.float32)
            found = [self.repeat(number)]
        return found * count if len(found) == 1 else found

    def repeat(self, number: Any) -> Any:
        """A register with the number in every lane."""
        empty = ir.VectorType(number.type, LANES)(ir.Undefined)
        first = self.builder.insert_element(empty, number, INT(0))
        return self.shuffle(first, first, [0] * LANES)

    def address(self, pointee: Any = REGISTER) -> Any:
        """The address of the element that the first two arguments, an array and an index, name."""
        index = self.kinds[1]
        parts = [(self[1], index)]
        if isinstance(index, types.BaseTuple):
            parts = list(zip(cgutils.unpack_tuple(self.builder, self[1]), index, strict=True))
        return self.element(parts, pointee)

    def element(self, parts: list[tuple[Any, Any]], pointee: Any = REGISTER) -> Any:
        """The address in the first argument of an index given as (value, type) pairs."""
        kind = self.kinds[0]
        indices = [self.context.cast(self.builder, *part, types.intp) for part in parts]
        array = self.context.make_array(kind)(self.context, self.builder, self[0])
        element = cgutils.get_item_pointer(self.context, self.builder, kind, array, indices)
        return self.builder.bitcast(element, pointee.as_pointer())

    def load(self, start: Any, count: int) -> list[Any]:
        """`count` registers from the address `start` on."""
        return [self.builder.load(self.builder.gep(start, [INT(n)]), align=4) for n in range(count)]

    def store(self, start: Any, registers: list[Any]) -> None:
        for n, register in enumerate(registers):
            self.builder.store(register, self.builder.gep(start, [INT(n)]), align=4)

    def shuffle(self, left: Any, right: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(left, right, ir.VectorType(INT, len(lanes))(lanes))

    def call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, values)

    def fma(self, left: Any, right: Any, addend: Any) -> Any:
        return self.call(f"llvm.fmuladd.v{LANES}f32", REGISTER, left, right, addend)

    def pack(self, registers: list[Any]) -> Any:
        return cgutils.pack_array(self.builder, registers)


def emitted(write: Callable[[Emitter], Any]) -> Callable[..., Any]:
    """Turn `write` into the code generator that numba's `intrinsic` expects."""
    return lambda *arguments: write(Emitter(*arguments))


def constant(function: Callable[[int, int], int]) -> Any:
    """Make a function of two integer constants give a constant, such as a vector's size must be."""

    @intrinsic(prefer_literal=True)
    def folded(_: Any, left: Any, right: Any) -> Any:
        if not all(isinstance(side, types.IntegerLiteral) for side in (left, right)):
            return None
        value = function(left.literal_value, right.literal_value)
        return types.literal(value)(left, right), emitted(lambda emit: emit[0].type(value))

    return folded


def _widest(*kinds: Any) -> int:
    return max((kind.registers for kind in kinds if isinstance(kind, Vector)), default=1)


def lanewise(operation: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and code of `operation(emitter, *registers)` done on each register."""
    count = _widest(*kinds)

    def write(emit: Emitter) -> Any:
        columns = [emit.registers(argument, count) for argument in range(len(kinds))]
        return emit.pack([operation(emit, *row) for row in zip(*columns, strict=True)])

    return Vector(count)(*kinds), emitted(write)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, size: Any) -> Any:
    """`size` numbers from `array[index]` on. It must be a constant and a multiple of LANES."""
    if not isinstance(size, types.IntegerLiteral) or array.dtype != types.float32:
        return None
    count = size.literal_value // LANES

    def write(emit: Emitter) -> Any:
        return emit.pack(emit.load(emit.address(), count))

    return Vector(count)(array, index, size), emitted(write)


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the vector to `array[index]` and on."""

    def write(emit: Emitter) -> None:
        emit.store(emit.address(), emit.registers(2))

    return types.void(array, index, vector), emitted(write)


@intrinsic(prefer_literal=True)
def broadcast(_: Any, number: Any, size: Any) -> Any:
    """A vector of `size` copies of `number`."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    count = size.literal_value // LANES
    return Vector(count)(number, size), emitted(lambda emit: emit.pack(emit.registers(0, count)))


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, lane by lane."""
    return lanewise(Emitter.fma, left, right, addend)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of all lanes."""

    def write(emit: Emitter) -> Any:
        terms = emit.registers(0)
        while len(terms) > 1:
            terms = [*terms[2:], emit.builder.fadd(*terms[:2])]
        (rest,) = terms
        while (half := rest.type.count // 2) > 0:
            halves = [emit.shuffle(rest, rest, list(range(at, at + half))) for at in (0, half)]
            rest = emit.builder.fadd(*halves)
        return emit.builder.extract_element(rest, INT(0))

    return types.float32(vector), emitted(write)


@intrinsic
def unequal(_: Any, array: Any, index: Any, value: Any) -> Any:
    """One register: 1 where the 32-bit integers from `array[index]` on are not `value`, else 0."""

    def write(emit: Emitter) -> Any:
        found = emit.builder.load(emit.address(ir.VectorType(INT, LANES)), align=4)
        differs = emit.builder.icmp_signed("!=", found, emit.repeat(emit[2]))
        return emit.pack([emit.builder.uitofp(differs, REGISTER)])

    return Vector(1)(array, index, types.int32), emitted(write)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching the cache line of `array[index]`. An index out of range does no harm."""

    def write(emit: Emitter) -> None:
        for_writing, every_level, data = INT(1), INT(3), INT(1)
        line = emit.address(ir.IntType(8))
        emit.call("llvm.prefetch.p0", ir.VoidType(), line, for_writing, every_level, data)

    return types.void(array, index), emitted(write)


def _define(operators: list[Any], instruction: str) -> None:
    """Overload `operators` for vectors with one LLVM instruction."""

    def typer(left: Any, right: Any) -> Vector | None:
        ours = isinstance(left, Vector) or isinstance(right, Vector)
        return Vector(_widest(left, right)) if ours else None

    def operation(emit: Emitter, left: Any, right: Any) -> Any:
        return getattr(emit.builder, instruction)(left, right, flags=["contract"])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _, write = lanewise(operation, *signature.args)
        return write(context, builder, signature, values)

    for symbol in operators:
        type_callable(symbol)(lambda context: typer)
        for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
            lower_builtin(symbol, *kinds)(lower)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub, operator.isub], "fsub")
_define([operator.mul, operator.imul], "fmul")
_define([operator.truediv], "fdiv")
