"""Weights by Hamming distance for DNA, by sliding every window past every other in byte lanes.

The matches in a window, h(i, j), follow from h(i − 1, j − 1) by the pair of letters that enters and the pair
that leaves. That change is read from a profile, so a cell costs one add, one lookup and one more add, however
many masks the kernel would need. A window that does not count is pushed below 0, where the lookup gives 0.
"""

from functools import cache
from math import comb
from typing import Any

import numpy as np

from strkernels.kernels.kmers.features import Features
from strkernels.kernels.kmers.windows import Windows
from strkernels.kernels.profile import build_profile
from strkernels.sequences.packed import Packed
from svm_core.compiled.byte_lanes import add_widened, add_widening, any_high, look_up
from svm_core.compiled.jit import compiled, inlined
from svm_core.compiled.lanes import (
    add,
    add_saturating,
    aligned,
    lane_count,
    load,
    maximum,
    splat,
    store,
    subtract,
    where_equal,
    width,
)

_PASS = 8
# Letters of a row swept at a time: 257 bytes can be summed in 16 bits.
_BAND = 256
_NONE, _VOID, _BEFORE, _PROFILE_LETTERS = 4, -32, 20, 32
_LONGEST_COLUMN = 20_000


def can_slide(features: Features) -> bool:
    weights = features.by_distance
    usable = weights is not None and all(isinstance(weight, int) and weight < 2**16 for weight in weights)
    return usable and features.letters == 4 and features.longest_span < 16


def seconds_to_slide(features: Features, rows: Packed, columns: Packed, triangular: bool) -> float:
    """A rough estimate for `slide_tile`. Weights near 128 take a slow path, so they must be rare."""
    span, lanes, lengths = features.longest_span, lane_count(np.uint8), columns.lengths[::-1]
    if lengths[0] > _LONGEST_COLUMN:
        return np.inf
    heavy = sum(comb(span, d) * 3**d / 4**span for d, weight in enumerate(features.by_distance or []) if weight > 100)
    vectors = (lengths[::lanes].sum() * (1 + features.both_strands) + _PASS) * (1 + 300 * heavy)
    return 3.5e-10 * vectors * (len(rows.codes) + 20 * len(rows) - triangular * len(columns.codes) / 2 + 100)


def slide_tile(features: Features, rows: Packed, columns: Packed, triangular: bool) -> np.ndarray:
    """Columns must be in order of length."""
    span, lanes, columns = features.longest_span, lane_count(np.uint8), features.whole(columns)
    weights, tile = _by_matches(features), np.zeros((len(rows), len(columns)))
    steps, bands = _row_steps(rows.codes, rows.starts, span)
    profile = aligned((int(columns.lengths.max()) + _PASS) * _PROFILE_LETTERS * lanes, np.uint8)
    sides = (steps, bands), (_column_steps(columns.codes, columns.starts, span), columns.starts)
    _sweep(*sides, span, triangular, (_changes(), weights), (profile, aligned(_BAND * lanes, np.uint8)), tile)
    return tile


def slide_selves(features: Features, items: Packed) -> np.ndarray:
    whole, weights = features.whole(items), _by_matches(features)
    windows, selves = Windows.of(whole, 4), np.zeros(len(items))
    for digit in range(0, int(weights.max()).bit_length(), 8):
        table = np.resize((weights >> digit).astype(np.uint8), lane_count(np.uint8))
        selves += 2**digit * _selves(
            whole.codes, whole.starts, windows.runs, items.lengths, features.longest_span, table
        )
    return selves


def _by_matches(features: Features) -> np.ndarray:
    weights, by_distance = np.zeros(16, np.int64), features.by_distance or []
    weights[features.longest_span - np.arange(len(by_distance))] = by_distance
    return weights


@cache
def _changes() -> np.ndarray:
    """The change in h for each step of a column and of a row; under `_BEFORE`, h just above the first row."""
    was_void, is_void, leaves, enters, row_leaves, row_enters = np.ogrid[:2, :2, :5, :5, :5, :4]
    change = 1 * (enters == row_enters) - ((leaves == row_leaves) & (leaves != _NONE)) + _VOID * (is_void - was_void)
    table = np.zeros((101, _PROFILE_LETTERS), np.int8)
    table[:100, :_BEFORE], table[50:, _BEFORE] = change.reshape(100, _BEFORE), _VOID
    return table.view(np.uint8)


@compiled
def _column_steps(codes: np.ndarray, starts: np.ndarray, span: int) -> np.ndarray:
    steps = np.empty(len(codes), np.uint8)
    for sequence in range(len(starts) - 1):
        run = 0
        for at in range(starts[sequence], starts[sequence + 1]):
            was_void, run = run < span, run + 1 if codes[at] < _NONE else 0
            leaves = codes[at - span] if at - span >= starts[sequence] else _NONE
            steps[at] = 50 * was_void + 25 * (run < span) + 5 * leaves + codes[at]
    return steps


@compiled
def _row_steps(codes: np.ndarray, starts: np.ndarray, span: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut rows into overlapping bands of letters that count. Returns their steps, and each one's row and range."""
    steps, bands = np.empty(len(codes) * 9 // 8 + span, np.uint8), np.empty((len(codes) // span + 1, 3), np.intp)
    used = count = 0
    for row in range(len(starts) - 1):
        begin = starts[row]
        while begin + span <= starts[row + 1]:
            end = begin
            while end < min(starts[row + 1], begin + _BAND) and codes[end] < _NONE:
                end += 1
            if end - begin >= span:
                for at in range(begin, end):
                    steps[used + at - begin] = 4 * (codes[at - span] if at - span >= begin else _NONE) + codes[at]
                bands[count, 0], bands[count, 1], bands[count, 2] = row, used, used + end - begin
                used, count = used + end - begin, count + 1
            begin = end - span + 1 if end - begin == _BAND else end + 1
    return steps, bands[:count]


@inlined
def _advance(h: Any, profile: np.ndarray, at: int) -> Any:
    n = width(profile)
    a, b = add(h[0], load(profile, at)), add(h[1], load(profile, at + n))
    c, d = add(h[2], load(profile, at + 2 * n)), add(h[3], load(profile, at + 3 * n))
    e, f = add(h[4], load(profile, at + 4 * n)), add(h[5], load(profile, at + 5 * n))
    return a, b, c, d, e, f, add(h[6], load(profile, at + 6 * n)), add(h[7], load(profile, at + 7 * n))


@inlined
def _weigh(table: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    first = add_saturating(look_up(table, a), look_up(table, b))
    return add_saturating(first, add_saturating(look_up(table, c), look_up(table, d)))


@compiled
def _add_exactly(
    matches: np.ndarray, digits: np.ndarray, lows: np.ndarray, highs: np.ndarray, halves: np.ndarray
) -> None:
    """Rows wait for this until their pass is over, since the sweep has no registers to spare."""
    lanes, zero = width(digits), splat(np.uint16(0))
    low = high = zero, zero
    for at in range(0, len(matches), lanes):
        low = add_widening(low, look_up(load(digits, lanes), load(matches, at)))
        high = add_widening(high, look_up(load(digits, 2 * lanes), load(matches, at)))
    add_widened(lows, low, halves)
    add_widened(highs, high, halves)


@compiled
def _sweep(
    rows: tuple[np.ndarray, np.ndarray],
    columns: tuple[np.ndarray, np.ndarray],
    span: int,
    triangular: bool,
    tables: tuple[np.ndarray, np.ndarray],
    scratch: tuple[np.ndarray, np.ndarray],
    tile: np.ndarray,
) -> None:
    (steps, bands), (changes, weights), (profile, state) = rows, tables, scratch
    lanes, zero, void, wide_zero = width(profile), splat(np.uint8(0)), splat(np.uint8(_VOID)), splat(np.uint16(0))
    spill = np.empty(_BAND * _PASS * lanes, np.uint8)
    spans, halves = np.zeros((3, lanes), np.intp), np.zeros(lanes, np.uint16)
    totals, high_totals = np.zeros(lanes, np.int64), np.zeros(lanes, np.int64)
    # Most rows are summed in bytes, by weights capped at 255. One that reaches 128 is redone by their two digits.
    digits = np.empty((3, lanes), np.uint8)
    for lane in range(lanes):
        whole = weights[lane % 16]
        digits[0, lane], digits[1, lane], digits[2, lane] = min(whole, 255), whole & 255, whole >> 8
    table = load(digits, 0)
    for right in range(tile.shape[1], 0, -lanes):
        left = max(right - lanes, 0)
        for lane in range(lanes):
            column = min(left + lane, right - 1)
            spans[0, lane], spans[1, lane] = columns[1][column], columns[1][column + 1]
        passes = (spans[1, -1] - spans[0, -1] + _PASS - 1) // _PASS
        build_profile(profile, changes, columns[0], spans, passes, _PASS)
        for band in range(len(bands)):
            row, own = bands[band, 0], steps[bands[band, 1] : bands[band, 2]]
            if triangular and row < left:
                continue
            for i in range(len(own)):
                store(state, i * lanes, void)
            for p in range(passes):
                base, sums, spilled = p * _PROFILE_LETTERS, (wide_zero, wide_zero), 0
                above = _advance(
                    (zero, zero, zero, zero, zero, zero, zero, zero), profile, (base + _BEFORE) * _PASS * lanes
                )
                for i in range(len(own)):
                    h = _advance(above, profile, (base + own[i]) * _PASS * lanes)
                    above = load(state, i * lanes), h[0], h[1], h[2], h[3], h[4], h[5], h[6]
                    store(state, i * lanes, h[7])
                    if i < span - 1:
                        continue
                    weight = add_saturating(
                        _weigh(table, h[0], h[1], h[2], h[3]), _weigh(table, h[4], h[5], h[6], h[7])
                    )
                    if not any_high(weight):
                        sums = add_widening(sums, weight)
                        continue
                    for place, vector in enumerate(h):
                        store(spill, (spilled + place) * lanes, vector)
                    spilled += _PASS
                for at in range(0, spilled, _BAND):
                    _add_exactly(
                        spill[at * lanes : min(at + _BAND, spilled) * lanes], digits, totals, high_totals, halves
                    )
                add_widened(totals, sums, halves)
            for lane in range(right - left):
                tile[row, left + lane] += totals[lane] + 256 * high_totals[lane]
            totals[:] = high_totals[:] = 0


@compiled
def _selves(
    codes: np.ndarray, starts: np.ndarray, runs: np.ndarray, lengths: np.ndarray, span: int, weights: np.ndarray
) -> np.ndarray:
    """The first `lengths` letters of each sequence against all of it. Each lane follows one diagonal."""
    lanes, selves = width(weights), np.empty(len(lengths))
    table, zero, one, wide_zero = load(weights, 0), splat(np.uint8(0)), splat(np.uint8(1)), splat(np.uint16(0))
    totals, halves, margin = np.zeros(lanes, np.int64), np.zeros(lanes, np.uint16), lanes + span
    padded = np.empty((2, (starts[1:] - starts[:-1]).max() + 3 * margin), np.uint8)
    letters, voids = padded[0], padded[1]
    for item in range(len(lengths)):
        own, own_runs = codes[starts[item] : starts[item + 1]], runs[starts[item] : starts[item + 1]]
        for j in range(len(own) + 3 * margin):
            letters[j], voids[j] = 255, 128
        for j in range(len(own)):
            letters[margin + j], voids[margin + j + span - 1] = own[j], 128 * (own_runs[j] < span)
        for offset in range(span - lengths[item], len(own) - span + 1, lanes):
            h, sums, first = zero, (wide_zero, wide_zero), max(-offset - lanes, 0)
            for i in range(first, min(lengths[item], len(own) - offset)):
                at = margin + offset + i
                h = add(h, where_equal(load(letters, at), splat(own[np.uintp(i)]), one, zero))
                if i - span >= first:
                    h = subtract(h, where_equal(load(letters, at - span), splat(own[np.uintp(i - span)]), one, zero))
                if voids[np.uintp(margin + i)] == 0:
                    sums = add_widening(sums, look_up(table, maximum(h, load(voids, at))))
                if i % _BAND == _BAND - 1:
                    add_widened(totals, sums, halves)
                    sums = wide_zero, wide_zero
            add_widened(totals, sums, halves)
        selves[item] = totals.sum()
        totals[:] = 0
    return selves
