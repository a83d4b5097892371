"""The number systems that one sweep runs in, chosen by the type of its lanes.

=============  ==========  ==============================================================================
Lanes          plus, times  Meaning
=============  ==========  ==============================================================================
int8, int16    max, +      best score, stored from the type's minimum, so that saturation clamps it at 0
int32, int64   max, +      best score
floats         +, ×        summed weight of all alignments
uint64         +, ×        the same, as a float32 (low half) times 2 to the power of an int32 (high half)
=============  ==========  ==============================================================================
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from svm_core.compiled.lanes import Lanes, binary, emit_call, emit_fold, emit_maximum, emit_shuffle

_BIAS, _FRACTION_BITS = 127, 23


def _constant(vector: Any, value: int) -> Any:
    return ir.Constant(vector.type, [value] * vector.type.count)


def _as_floats(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, ir.VectorType(ir.FloatType(), bits.type.count))


def _field_order(count: int) -> list[int]:
    """Where the low halves are, in the order that takes them from two registers without crossing 16 bytes."""
    if count < 4:
        return list(range(0, 2 * count, 2))
    return [start + place for start in range(0, count, 4) for place in (0, 2, count, count + 2)]


def _split(builder: Any, number: Any) -> tuple[Any, Any]:
    count = number.type.count
    halves = builder.bitcast(number, ir.VectorType(ir.IntType(32), 2 * count))
    order = _field_order(count)
    mantissa, exponent = (emit_shuffle(builder, halves, halves, [at + half for at in order]) for half in (0, 1))
    return _as_floats(builder, mantissa), exponent


def _join(builder: Any, mantissa: Any, exponent: Any) -> Any:
    count = exponent.type.count
    order = _field_order(count)
    places = [order.index(2 * lane) + half for lane in range(count) for half in (0, count)]
    halves = emit_shuffle(builder, builder.bitcast(mantissa, exponent.type), exponent, places)
    return builder.bitcast(halves, ir.VectorType(ir.IntType(64), count))


def _extended_plus(builder: Any, a: Any, b: Any) -> Any:
    terms = _split(builder, a), _split(builder, b)
    top = emit_call(builder, "smax", terms[0][1], terms[1][1])
    scaled = []
    for mantissa, exponent in terms:
        # A term that is 2^-100 of the other is as good as nothing, and stays clear of subnormal floats.
        drop = emit_call(builder, "smax", builder.sub(exponent, top), _constant(top, -100))
        bits = builder.add(builder.bitcast(mantissa, top.type), builder.shl(drop, _constant(top, _FRACTION_BITS)))
        scaled.append(_as_floats(builder, bits))
    return _join(builder, builder.fadd(*scaled), top)


def _extended_times(builder: Any, a: Any, b: Any) -> Any:
    """The product's mantissa is brought back into [1, 2). Every chain of cells multiplies, so sums need not."""
    (left, left_exponent), (right, right_exponent) = _split(builder, a), _split(builder, b)
    bits = builder.bitcast(builder.fmul(left, right), left_exponent.type)
    gained = builder.sub(builder.lshr(bits, _constant(bits, _FRACTION_BITS)), _constant(bits, _BIAS))
    fraction = builder.and_(bits, _constant(bits, (1 << _FRACTION_BITS) - 1))
    mantissa = builder.or_(fraction, _constant(bits, _BIAS << _FRACTION_BITS))
    return _join(builder, mantissa, builder.add(builder.add(left_exponent, right_exponent), gained))


def _emit_plus(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fadd(a, b, flags=["contract"])
    return emit_maximum(builder, dtype, a, b) if dtype.signed else _extended_plus(builder, a, b)


def _emit_times(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fmul(a, b, flags=["contract"])
    if not dtype.signed:
        return _extended_times(builder, a, b)
    return emit_call(builder, "sadd.sat", a, b) if dtype.bitwidth <= 16 else builder.add(a, b)


plus, times = binary(_emit_plus), binary(_emit_times)


def _emit_shift(builder: Any, vector: Any, filler: Any, step: int) -> Any:
    count = vector.type.count
    return emit_shuffle(builder, filler, vector, range(count - step, 2 * count - step))


shift_up = binary(lambda builder, dtype, vector, filler: _emit_shift(builder, vector, filler, 1))


@intrinsic
def carried(typing: Any, leaving: Lanes, decay: Lanes, nothing: Lanes) -> Any:
    """What enters each lane from the lanes below it, when crossing a whole lane multiplies by `decay`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        dtype, (total, power, filler) = leaving.dtype, args
        total = _emit_shift(builder, total, filler, 1)
        for level in range(leaving.count.bit_length() - 1):
            if level:
                power = _emit_times(builder, dtype, power, power)
            farther = _emit_times(builder, dtype, _emit_shift(builder, total, filler, 1 << level), power)
            total = _emit_plus(builder, dtype, total, farther)
        return total

    return leaving(leaving, leaving, leaving), emit


@intrinsic
def over_lanes(typing: Any, vector: Lanes) -> Any:
    """All lanes joined by `plus`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_fold(builder, args[0], lambda low, high: _emit_plus(builder, vector.dtype, low, high))

    return vector.dtype(vector), emit


def cell(diagonal: Any, weight: Any, unit: Any, down: Any, across: Any, total: Any, costs: Any) -> Any:
    """One cell of the table: returns its value, the two gap states as they leave it, and the new total.

    `costs` holds the value of no alignment, of a gap's first residue, and of each further one. `unit` is what a
    summed alignment starts from, or None for 1.
    """
    raise NotImplementedError("only compiled code can call this")


@overload(cell, jit_options={"forceinline": True})
def _choose_cell(diagonal: Any, weight: Any, unit: Any, down: Any, across: Any, total: Any, costs: Any) -> Any:
    best = isinstance(diagonal.dtype, types.Integer) and diagonal.dtype.signed
    unscaled = isinstance(unit, types.NoneType)
    saturates = diagonal.dtype.bitwidth <= 16

    def best_cell(diagonal: Any, weight: Any, unit: Any, down: Any, across: Any, total: Any, costs: Any) -> Any:
        nothing, first, extend = costs
        match = times(diagonal, weight) if saturates else plus(times(diagonal, weight), nothing)
        value = plus(plus(match, down), across)
        opened = times(value, first)
        return value, plus(times(down, extend), opened), plus(times(across, extend), opened), plus(total, value)

    def summing_cell(diagonal: Any, weight: Any, unit: Any, down: Any, across: Any, total: Any, costs: Any) -> Any:
        # A gap pays for its first residue on leaving, which saves two products. A gap across may follow a
        # gap down but not precede one, so gaps in both sequences at one place count once.
        _, first, extend = costs
        match = plus(times(diagonal, weight), weight) if unscaled else times(plus(diagonal, unit), weight)
        upright = plus(times(down, first), match)
        value = plus(times(across, first), upright)
        return value, plus(times(down, extend), match), plus(times(across, extend), upright), plus(total, match)

    return best_cell if best else summing_cell
