"""Vector registers for numba, written as LLVM vector IR so that one source serves x86 and Arm.

Offsets count elements from the start of a C-contiguous array, whatever its shape. Nothing checks bounds.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike

from svm_core.compiled.jit import REGISTER_BYTES

_INDEX = ir.IntType(32)


def lane_count(dtype: DTypeLike) -> int:
    """Values of `dtype` in a vector. uint64 carries pairs of 32-bit fields, and so takes two registers."""
    return REGISTER_BYTES // (4 if np.dtype(dtype) == np.uint64 else np.dtype(dtype).itemsize)


def aligned(size: int, dtype: DTypeLike) -> np.ndarray:
    """An uninitialised array that starts on a cache line, since a load across two lines costs double."""
    length = size * np.dtype(dtype).itemsize
    raw = np.empty(length + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + length].view(dtype)


class Lanes(types.Type):
    """numba's type for one vector of `dtype`."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, lane_count(dtype.name)
        super().__init__(f"Lanes({dtype} x {self.count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def emit_address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, vector: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def emit_shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(order)), list(order)))


def emit_concatenation(builder: Any, pieces: list[Any]) -> Any:
    while len(pieces) > 1:
        order = range(2 * pieces[0].type.count)
        pieces = [emit_shuffle(builder, a, b, order) for a, b in zip(pieces[::2], pieces[1::2], strict=True)]
    return pieces[0]


def emit_call(builder: Any, name: str, *vectors: Any) -> Any:
    """Call the LLVM intrinsic `name` on vectors of one type."""
    vector = vectors[0].type
    symbol = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    signature = ir.FunctionType(vector, [vector] * len(vectors))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, symbol), vectors)


def emit_greater(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fcmp_ordered(">", a, b)
    return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(">", a, b)


def emit_equal(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if isinstance(dtype, types.Float) else builder.icmp_signed)("==", a, b)


def emit_maximum(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    return builder.select(emit_greater(builder, dtype, a, b), a, b)


def emit_fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine all lanes of `vector` into one scalar."""
    while (half := vector.type.count // 2) > 0:
        low, high = (emit_shuffle(builder, vector, vector, range(at, at + half)) for at in (0, half))
        vector = combine(low, high)
    return builder.extract_element(vector, _INDEX(0))


def binary(emit: Callable[[Any, Any, Any, Any], Any]) -> Any:
    """Make `emit(builder, dtype, a, b)` a function of two vectors that compiled code can call."""

    def operation(typing: Any, a: Lanes, b: Lanes) -> Any:
        return a(a, a), lambda context, builder, signature, args: emit(builder, a.dtype, *args)

    return intrinsic(operation)


def _arithmetic(name: str) -> Any:
    def emit(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, "f" + name)(a, b, flags=["contract"])
        return getattr(builder, name)(a, b)

    return binary(emit)


add, subtract, multiply = _arithmetic("add"), _arithmetic("sub"), _arithmetic("mul")
exclusive_or = _arithmetic("xor")
divide = binary(lambda builder, dtype, a, b: builder.fdiv(a, b))
add_saturating = binary(
    lambda builder, dtype, a, b: emit_call(builder, "sadd.sat" if dtype.signed else "uadd.sat", a, b)
)
maximum = binary(emit_maximum)


@intrinsic
def width(typing: Any, array: Any) -> Any:
    """The number of lanes for the elements of `array`, as a constant."""
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, Lanes(array.dtype).count)


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    lanes = Lanes(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(lanes)
        return builder.load(emit_address(context, builder, array, args[0], args[1], vector), align=1)

    return lanes(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], emit_address(context, builder, array, args[0], args[1], args[2].type), align=1)

    return types.void(array, types.intp, Lanes(array.dtype)), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    lanes = Lanes(value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(context.get_value_type(lanes)(ir.Undefined), args[0], _INDEX(0))
        return emit_shuffle(builder, first, first, [0] * lanes.count)

    return lanes(value), emit


@intrinsic
def where_greater(typing: Any, a: Lanes, b: Lanes, chosen: Lanes, otherwise: Lanes) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(emit_greater(builder, a.dtype, args[0], args[1]), args[2], args[3])

    return chosen(a, a, chosen, chosen), emit


@intrinsic
def where_equal(typing: Any, a: Lanes, b: Lanes, chosen: Lanes, otherwise: Lanes) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(emit_equal(builder, a.dtype, args[0], args[1]), args[2], args[3])

    return chosen(a, a, chosen, chosen), emit


@intrinsic
def largest(typing: Any, a: Lanes) -> Any:
    """The greatest value in any lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_fold(builder, args[0], lambda low, high: emit_maximum(builder, a.dtype, low, high))

    return a.dtype(a), emit


@intrinsic
def power_of_two(typing: Any, a: Lanes) -> Any:
    """2ⁿ, for doubles whose low twelve bits hold n, from −1022 to 1023."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = ir.VectorType(ir.IntType(64), a.count)
        biased = builder.add(builder.bitcast(args[0], bits), bits([1023] * a.count))
        return builder.bitcast(builder.shl(biased, bits([52] * a.count)), args[0].type)

    return a(a), emit


@intrinsic
def all_equal(typing: Any, a: Lanes, b: Lanes) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(emit_equal(builder, a.dtype, *args), ir.IntType(a.count))
        return builder.icmp_signed("==", bits, bits.type(-1))

    return types.boolean(a, a), emit


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Ask for an element to be brought into the cache. An offset past the end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = emit_address(context, builder, array, args[0], args[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        # For reading, into every level of the cache, as data.
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.void(array, types.intp), emit
