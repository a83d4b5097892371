"""Score profiles: for each column of the lanes and each letter, the vector of that letter's weights.

A profile turns the lookup in a substitution matrix, which differs from lane to lane, into one load.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from svm_core.compiled.jit import compiled
from svm_core.compiled.lanes import Lanes, emit_address, emit_concatenation, emit_shuffle, width

PIECE_BYTES = 16
"""Rows of a weight table are padded to a multiple of this: the span of a cheap shuffle on every machine."""


@intrinsic
def _transpose(typing: Any, table: Any, rows: Any, letter: Any, profile: Any, offset: Any, stride: Any) -> Any:
    """Store table[rows[lane] + letter + a] at profile[offset + a * stride + lane], for a piece of letters a."""
    lanes, piece = Lanes(table.dtype).count, PIECE_BYTES * 8 // table.dtype.bitwidth

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        index, piece_type = args[2].type, ir.VectorType(context.get_value_type(table.dtype), piece)
        pieces = []
        for lane in range(lanes):
            row = builder.load(emit_address(context, builder, rows, args[1], index(lane), index))
            address = emit_address(context, builder, table, args[0], builder.add(row, args[2]), piece_type)
            pieces.append(builder.load(address, align=1))
        vectors = [emit_concatenation(builder, pieces[lane::piece]) for lane in range(piece)]
        # Interleaving vectors half a set apart, log2(piece) times over, transposes every piece at once.
        half = piece // 2
        low = [start + i + side for start in range(0, lanes, piece) for i in range(half) for side in (0, lanes)]
        for _ in range(piece.bit_length() - 1):
            vectors = [
                emit_shuffle(builder, vectors[i], vectors[i + half], [place + upper for place in low])
                for i in range(half)
                for upper in (0, half)
            ]
        for a, vector in enumerate(vectors):
            at = builder.add(args[4], builder.mul(args[5], index(a)))
            builder.store(vector, emit_address(context, builder, profile, args[3], at, vector.type), align=1)

    return types.void(table, rows, types.intp, profile, types.intp, types.intp), emit


@compiled
def build_profile(
    profile: np.ndarray, table: np.ndarray, codes: np.ndarray, spans: np.ndarray, groups: int, group: int
) -> None:
    """Fill profile[g, letter, c, lane] for column g * group + c of the lane that holds codes[spans[lane]].

    Lanes are padded on the left, by the table's last row. Padding then holds exact zeros, where on the right
    it would hold gaps that decay into slow subnormal floats. `spans` has a third row for scratch.
    """
    lanes, (letters, stride) = width(profile), table.shape
    begins, ends, rows = spans[0], spans[1], spans[2]
    for g in range(groups):
        for c in range(group):
            back = (groups - g) * group - c
            for lane in range(lanes):
                at = ends[lane] - back
                rows[lane] = (codes[np.uintp(at)] if at >= begins[lane] else letters - 1) * stride
            for letter in range(0, stride, PIECE_BYTES // table.itemsize):
                _transpose(table, rows, letter, profile, ((g * stride + letter) * group + c) * lanes, group * lanes)
