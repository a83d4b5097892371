"""The two ways to sweep alignment tables in vector lanes. Both cost O(nm / lanes) for lengths n and m.

`sweep_blocks` gives each lane a sequence of its own, and is the faster when many pairs share their rows.
`sweep_pairs` spreads one sequence over all lanes, for lone pairs: overflows, diagonals and odd lengths.
Each takes the constants of a `Tier`, and runs in the arithmetic of their type.
"""

import numpy as np

from strkernels.kernels.alignment.arithmetic import carried, cell, over_lanes, plus, shift_up, times
from strkernels.kernels.profile import build_profile
from svm_core.compiled.jit import REGISTER_BYTES, compiled
from svm_core.compiled.lanes import all_equal, load, maximum, splat, store, width

NOTHING, FIRST, EXTEND, ONE, LEAVE, OVERFLOWED, CROWDED, SHRINK, LEAST_UNIT = range(9)
"""A tier's constants: no alignment; a gap's first residue; each further one; no cost; leaving a gap; a total that
has overflowed; one that calls for scaling down; the factor for that; and the floor of the unit."""
SHRINK_BITS, RANGE_BITS = 256, 900
PASS = 4
"""Columns that stay in registers during one pass down the rows; more would spill from AVX2's sixteen."""
BAND = 10240 // REGISTER_BYTES
"""Rows swept at a time, so that their two states and a pass's profile stay in a 32 KiB cache."""


@compiled
def sweep_blocks(
    rows: tuple[np.ndarray, np.ndarray],
    columns: tuple[np.ndarray, np.ndarray],
    blocks: np.ndarray,
    wanted: np.ndarray,
    tier: tuple[np.ndarray, np.ndarray],
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    """Fill out[row, start:stop] where wanted[block, row]. Each block is (start, stop), with its longest column last."""
    (codes, starts), (table, constants), (profile, state, edge) = rows, tier, scratch
    lanes, letters = width(profile), table.shape[1]
    spans = np.zeros((3, lanes), np.intp)
    nothing, overflowed = splat(constants[NOTHING]), splat(constants[OVERFLOWED])
    costs = nothing, splat(constants[FIRST]), splat(constants[EXTEND])
    for block in range(len(blocks)):
        left, count = blocks[block, 0], blocks[block, 1] - blocks[block, 0]
        for lane in range(lanes):
            column = left + min(lane, count - 1)
            spans[0, lane], spans[1, lane] = columns[1][column], columns[1][column + 1]
        passes = (spans[1, -1] - spans[0, -1] + PASS - 1) // PASS
        build_profile(profile, table, columns[0], spans, passes, PASS)
        for row in range(len(out)):
            if not wanted[block, row]:
                continue
            total, length = nothing, starts[row + 1] - starts[row]
            bands = (length + BAND - 1) // BAND
            for band in range(bands):
                begin, end = starts[row] + band * length // bands, starts[row] + (band + 1) * length // bands
                for i in range(2 * (end - begin)):
                    store(state, i * lanes, nothing)
                for p in range(passes):
                    if all_equal(total, overflowed):
                        break
                    d0 = d1 = d2 = d3 = f0 = f1 = f2 = f3 = even = odd = nothing  # Two totals halve the chain of sums.
                    at = 2 * PASS * p * lanes
                    if band > 0:
                        d0, d1 = load(edge, at), load(edge, at + lanes)
                        d2, d3 = load(edge, at + 2 * lanes), load(edge, at + 3 * lanes)
                        f0, f1 = load(edge, at + 4 * lanes), load(edge, at + 5 * lanes)
                        f2, f3 = load(edge, at + 6 * lanes), load(edge, at + 7 * lanes)
                    for i in range(end - begin):
                        w = (p * letters + codes[np.uintp(begin + i)]) * PASS * lanes
                        beside, across = load(state, 2 * i * lanes), load(state, (2 * i + 1) * lanes)
                        h0, f0, across, even = cell(d0, load(profile, w), None, f0, across, even, costs)
                        h1, f1, across, odd = cell(d1, load(profile, w + lanes), None, f1, across, odd, costs)
                        h2, f2, across, even = cell(d2, load(profile, w + 2 * lanes), None, f2, across, even, costs)
                        h3, f3, across, odd = cell(d3, load(profile, w + 3 * lanes), None, f3, across, odd, costs)
                        d0, d1, d2, d3 = beside, h0, h1, h2
                        store(state, 2 * i * lanes, h3)
                        store(state, (2 * i + 1) * lanes, across)
                    total = plus(total, plus(even, odd))
                    if band < bands - 1:
                        for place, value in enumerate((d0, d1, d2, d3, f0, f1, f2, f3)):
                            store(edge, at + place * lanes, value)
            store(state, 0, total)
            for lane in range(count):
                out[row, left + lane] = state[lane]


@compiled
def sweep_pairs(
    rows: tuple[np.ndarray, np.ndarray],
    columns: tuple[np.ndarray, np.ndarray],
    pairs: np.ndarray,
    tier: tuple[np.ndarray, np.ndarray, np.ndarray],
    scratch: tuple[np.ndarray, np.ndarray],
    out: np.ndarray,
    scaling: np.ndarray,
) -> None:
    """Fill out[k] for row pairs[0, k] and column pairs[1, k]. Runs of one column share its profile.

    Each lane holds one stretch of the column's sequence. Gaps that cross from stretch to stretch are summed
    after a row, and added to its cells when the next row reads them.

    A tier may scale its sums down as they grow: scaling[0, k] counts the bits. The unit that new alignments start
    from shrinks too, but only to a floor, so a later and better one is overrated and never lost. scaling[1, k]
    bounds the bits of all that this can have added.
    """
    (codes, starts), (table, constants, growth), (profile, state) = rows, tier, scratch
    lanes, spans = width(profile), np.zeros((3, width(profile)), np.intp)
    nothing, extend, one = splat(constants[NOTHING]), splat(constants[EXTEND]), splat(constants[ONE])
    costs, leave, shrink = (nothing, splat(constants[FIRST]), extend), splat(constants[LEAVE]), splat(constants[SHRINK])
    stretch, to_last = 0, one
    for pair in range(len(out)):
        row, column = pairs[0, pair], pairs[1, pair]
        if pair == 0 or column != pairs[1, pair - 1]:
            begin, end = columns[1][column], columns[1][column + 1]
            stretch, to_last = max((end - begin + lanes - 1) // lanes, 1), one
            for lane in range(lanes):
                spans[0, lane], spans[1, lane] = begin, end - (lanes - 1 - lane) * stretch
            build_profile(profile, table, columns[0], spans, 1, stretch)
            for _ in range(stretch - 1):
                to_last = times(to_last, extend)
        for s in range(2 * stretch):
            store(state, s * lanes, nothing)
        total = carry = last = nothing
        unit, bits, excess = one, 0, -np.inf
        for i in range(starts[row], starts[row + 1]):
            w = codes[np.uintp(i)] * stretch * lanes
            diagonal, across, part = shift_up(plus(last, times(carry, to_last)), nothing), nothing, nothing
            for s in range(stretch):
                above, down = plus(load(state, 2 * s * lanes), carry), load(state, (2 * s + 1) * lanes)
                weight = load(profile, w + s * lanes)
                last, down, across, part = cell(diagonal, weight, unit, down, across, part, costs)
                store(state, 2 * s * lanes, last)
                store(state, (2 * s + 1) * lanes, down)
                diagonal, carry = above, times(carry, extend)
            total, carry = plus(total, part), times(carried(across, times(to_last, extend), nothing), leave)
            excess += growth[codes[np.uintp(i)]]
            if i % 8 == 0 and over_lanes(total) >= constants[CROWDED]:
                if over_lanes(total) == constants[OVERFLOWED]:
                    break
                for s in range(2 * stretch):
                    store(state, s * lanes, times(load(state, s * lanes), shrink))
                total, carry, last = times(total, shrink), times(carry, shrink), times(last, shrink)
                unit, bits = maximum(times(unit, shrink), splat(constants[LEAST_UNIT])), bits + SHRINK_BITS
                if bits > RANGE_BITS:
                    excess = max(excess, bits - RANGE_BITS)
        out[pair], scaling[0, pair], scaling[1, pair] = over_lanes(total), bits, excess
