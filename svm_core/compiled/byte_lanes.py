"""Operations on lanes of bytes: table lookup, and sums that outgrow a byte."""

import platform
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from svm_core.compiled.jit import FEATURES, HARDWARE_BYTES, inlined
from svm_core.compiled.lanes import Lanes, binary, emit_concatenation, emit_shuffle, store, width

_X86 = {16: "llvm.x86.ssse3.pshuf.b.128", 32: "llvm.x86.avx2.pshuf.b", 64: "llvm.x86.avx512.pshuf.b.512"}
_ARM = platform.machine().lower() in ("aarch64", "arm64")


def emit_look_up(builder: Any, table: Any, places: Any, hardware: int, instruction: str | None) -> Any:
    """LLVM has no portable byte shuffle by a variable, so each machine's own is named."""
    size, pieces = min(hardware, table.type.count), []
    for start in range(0, table.type.count, size):
        part = [emit_shuffle(builder, vector, vector, range(start, start + size)) for vector in (table, places)]
        if instruction:
            signature = ir.FunctionType(part[0].type, [part[0].type] * 2)
            pieces.append(builder.call(cgutils.get_or_insert_function(builder.module, signature, instruction), part))
            continue
        found = part[0].type(None)
        for lane in map(ir.IntType(32), range(size)):
            place = builder.extract_element(part[1], lane)
            value = builder.extract_element(part[0], builder.and_(place, place.type(15)))
            negative = builder.icmp_signed("<", place, place.type(0))
            found = builder.insert_element(found, builder.select(negative, value.type(0), value), lane)
        pieces.append(found)
    return emit_concatenation(builder, pieces)


def _native_look_up(builder: Any, dtype: Any, table: Any, places: Any) -> Any:
    size = min(HARDWARE_BYTES, table.type.count)
    instruction = "llvm.aarch64.neon.tbl1.v16i8" if _ARM else _X86[size] if "+ssse3" in FEATURES else None
    return emit_look_up(builder, table, places, size, instruction)


look_up = binary(_native_look_up)
"""table[place] for places 0 to 15, and 0 for places from 128. The table repeats every 16 lanes."""


@intrinsic
def any_high(typing: Any, vector: Lanes) -> Any:
    """Whether any lane is 128 or more."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        high = builder.icmp_signed("<", args[0], args[0].type(None))
        bits = builder.bitcast(high, ir.IntType(vector.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector), emit


@intrinsic
def add_widening(typing: Any, sums: Any, vector: Lanes) -> Any:
    """Add bytes to a pair of uint16 vectors, up to 257 times; `add_widened` reads the result.

    The first sums whole pairs of bytes and wraps, and the second sums the odd ones, which saves a mask.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        both, odd = cgutils.unpack_tuple(builder, args[0])
        pairs = builder.bitcast(args[1], both.type)
        high = builder.lshr(pairs, both.type([8] * both.type.count))
        return context.make_tuple(builder, sums, [builder.add(both, pairs), builder.add(odd, high)])

    return sums(sums, vector), emit


@inlined
def add_widened(totals: np.ndarray, sums: Any, scratch: np.ndarray) -> None:
    """Add each lane's sum from `add_widening` to `totals`. `scratch` holds as many uint16 as there are lanes."""
    half = width(scratch)
    store(scratch, 0, sums[0])
    store(scratch, half, sums[1])
    for pair in range(half):
        totals[2 * pair] += (scratch[pair] - (scratch[half + pair] << 8)) & 0xFFFF
        totals[2 * pair + 1] += scratch[half + pair]
