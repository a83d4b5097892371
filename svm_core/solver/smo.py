"""The compiled loops of a two-level SMO (Platt 1998; second-order selection by Fan, Chen and Lin 2005).

The outer level takes the variables that most violate optimality. The inner level runs SMO on their block of
the kernel, which fits in cache. One pass over each changed row then brings every score up to date, so a row
is read once a round however many steps moved it.
"""

from typing import NamedTuple

import numpy as np

from svm_core.compiled.jit import compiled, inlined
from svm_core.compiled.lanes import (
    add,
    divide,
    largest,
    load,
    maximum,
    multiply,
    splat,
    store,
    subtract,
    where_greater,
    width,
)

CONVERGED, PAUSED, STALLED = range(3)
WORKING_SET = 64
# Curvature is floored at this, so that a flat or concave direction is followed to the edge of the box.
_FLAT = 1e-12
_MOST_LANES = 8


class Variables(NamedTuple):
    """For each variable: its kernel row, the problem's terms, and its value."""

    rows: np.ndarray
    target: np.ndarray
    low: np.ndarray
    high: np.ndarray
    ridge: np.ndarray
    values: np.ndarray

    def slopes(self, scores: np.ndarray) -> np.ndarray:
        """How fast the objective falls as each variable rises."""
        return self.target - scores[self.rows] - self.ridge * self.values

    def bias(self, slopes: np.ndarray) -> float:
        """The slope that free variables share, or failing those the middle of the range that bound ones allow."""
        may_rise, may_fall = self.values < self.high, self.values > self.low
        if (free := may_rise & may_fall).any():
            return float(slopes[free].mean())
        ends = [end(slopes[side]) for end, side in ((np.max, may_rise), (np.min, may_fall)) if side.any()]
        return float(np.mean(ends)) if ends else 0.0


@compiled
def advance(
    matrix: np.ndarray,
    slots: np.ndarray,
    variables: Variables,
    scores: np.ndarray,
    tolerance: float,
    rounds: int,
) -> tuple[int, int, float]:
    """Run up to `rounds` rounds, and return why it stopped, the steps and the violation.

    Kernel row r is matrix[slots[r]], and every variable's row must be present.
    """
    rows, target, low, high, ridge, values = variables
    chosen = np.empty(WORKING_SET, np.intp)
    room = len(chosen) + _MOST_LANES
    block, local = np.zeros((len(chosen), room)), np.zeros((_LOCAL_ROWS, room))
    places, changes = np.zeros((2, room), np.intp), np.zeros(room)
    steps = 0
    for number in range(rounds + 1):
        count, violation = _choose(variables, scores, chosen)
        if violation < tolerance:
            return CONVERGED, steps, violation
        if number == rounds:
            break
        for t in range(count):
            v = chosen[t]
            places[0, t], places[1, t] = slots[rows[v]], rows[v]
            local[_VALUE, t], local[_LOW, t], local[_HIGH, t], local[_RIDGE, t] = values[v], low[v], high[v], ridge[v]
            local[_SLOPE, t] = target[v] - scores[rows[v]] - ridge[v] * values[v]
            local[_DIAGONAL, t] = matrix[places[0, t], rows[v]] + ridge[v]
        steps += _solve_block(matrix, places, block, local, count, max(violation / 10, tolerance / 2))
        moved = 0
        for t in range(count):
            change = local[_VALUE, t] - values[chosen[t]]
            if change != 0:
                values[chosen[t]], places[0, moved], changes[moved] = local[_VALUE, t], places[0, t], change
                moved += 1
        if moved == 0:
            return STALLED, steps, violation
        add_rows(scores, matrix, places[0, :moved], changes[:moved])
    return PAUSED, steps, violation


@compiled
def add_rows(scores: np.ndarray, matrix: np.ndarray, slots: np.ndarray, weights: np.ndarray) -> None:
    """scores += weights @ matrix[slots]. Four rows at a time keep more reads from memory in flight."""
    fours = len(slots) // 4 * 4
    for k in range(0, fours, 4):
        a, b, c, d = matrix[slots[k]], matrix[slots[k + 1]], matrix[slots[k + 2]], matrix[slots[k + 3]]
        wa, wb, wc, wd = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for t in range(len(scores)):
            scores[t] += (wa * a[t] + wb * b[t]) + (wc * c[t] + wd * d[t])
    for k in range(fours, len(slots)):
        a, wa = matrix[slots[k]], weights[k]
        for t in range(len(scores)):
            scores[t] += wa * a[t]


@compiled
def _choose(variables: Variables, scores: np.ndarray, chosen: np.ndarray) -> tuple[int, float]:
    """Put in `chosen` the variables that most want to rise and to fall. Returns their number and the violation."""
    rows, target, low, high, ridge, values = variables
    half = len(chosen) // 2
    # A candidate must beat the bar of its side, which is raised whenever twice enough have gathered.
    keys, owners = np.empty((2, 2 * half)), np.empty((2, 2 * half), np.intp)
    rising = falling = 0
    rise_bar = fall_bar = -np.inf
    for v in range(len(values)):
        slope = target[v] - scores[np.uintp(rows[v])] - ridge[v] * values[v]
        if (slope > rise_bar) & (values[v] < high[v]):
            keys[0, rising], owners[0, rising] = slope, v
            rising += 1
            if rising == 2 * half:
                rising, rise_bar = half, _keep_largest(keys[0], owners[0], rising, half)
        if (-slope > fall_bar) & (values[v] > low[v]):
            keys[1, falling], owners[1, falling] = -slope, v
            falling += 1
            if falling == 2 * half:
                falling, fall_bar = half, _keep_largest(keys[1], owners[1], falling, half)
    taken, count, violation = np.zeros(len(values), np.bool_), 0, 0.0
    for side, gathered in enumerate((rising, falling)):
        if gathered > half:
            _keep_largest(keys[side], owners[side], gathered, half)
        steepest = -np.inf
        for t in range(min(gathered, half)):
            steepest = max(steepest, keys[side, t])
            if not taken[owners[side, t]]:
                taken[owners[side, t]], chosen[count] = True, owners[side, t]
                count += 1
        violation += steepest
    return count, max(violation, 0.0)


@compiled
def _keep_largest(keys: np.ndarray, owners: np.ndarray, count: int, keep: int) -> float:
    """Quickselect: move the `keep` largest of `count` keys to the front, and return the least of them."""
    left, right = 0, count - 1
    while left < right:
        pivot, i, j = keys[keep - 1], left, right
        while i <= j:
            while keys[i] > pivot:
                i += 1
            while keys[j] < pivot:
                j -= 1
            if i <= j:
                keys[i], keys[j], owners[i], owners[j] = keys[j], keys[i], owners[j], owners[i]
                i, j = i + 1, j - 1
        left, right = i if j < keep - 1 else left, j if keep - 1 < i else right
    return keys[keep - 1]


# The rows of `local`, which has a column for each chosen variable. A bar is 0 where the variable may move
# that way and −∞ where it may not.
_VALUE, _LOW, _HIGH, _RIDGE, _SLOPE, _DIAGONAL, _RISE_BAR, _FALL_BAR, _GATHERED, _PLACE, _LOCAL_ROWS = range(11)


@inlined
def _set_bars(local: np.ndarray, t: int) -> None:
    local[_RISE_BAR, t] = 0.0 if local[_VALUE, t] < local[_HIGH, t] else -np.inf
    local[_FALL_BAR, t] = 0.0 if local[_VALUE, t] > local[_LOW, t] else -np.inf


@inlined
def _gather(matrix: np.ndarray, places: np.ndarray, block: np.ndarray, local: np.ndarray, count: int, i: int) -> None:
    """Copy a row of the block when it is first needed. Many never are, and each entry is a cache miss."""
    if not local[_GATHERED, i]:
        local[_GATHERED, i], slot = 1, np.uintp(places[0, i])
        for t in range(count):
            block[i, t] = matrix[slot, np.uintp(places[1, t])]
        block[i, i] += local[_RIDGE, i]


@compiled
def _solve_block(
    matrix: np.ndarray, places: np.ndarray, block: np.ndarray, local: np.ndarray, count: int, tolerance: float
) -> int:
    lanes, room = width(local), local.shape[1]
    for t in range(room):
        local[_GATHERED, t], local[_PLACE, t] = 0, t
        _set_bars(local, t)
        if t >= count:
            local[_RISE_BAR, t] = local[_FALL_BAR, t] = -np.inf
    zero, lowest, nowhere, two = splat(0.0), splat(-np.inf), splat(-1.0), splat(2.0)
    i, j, step = 0, 0, 0.0
    for steps in range(20 * count):
        # Apply the last step to the slopes, and find the steepest way up and down.
        top, top_place, bottom, length = lowest, nowhere, lowest, splat(step)
        for t in range(0, count, lanes):
            change = multiply(length, subtract(load(block, i * room + t), load(block, j * room + t)))
            slope = subtract(load(local, _SLOPE * room + t), change)
            store(local, _SLOPE * room + t, slope)
            rise = add(slope, load(local, _RISE_BAR * room + t))
            top, top_place = maximum(rise, top), where_greater(rise, top, load(local, _PLACE * room + t), top_place)
            bottom = maximum(subtract(load(local, _FALL_BAR * room + t), slope), bottom)
        steepest = largest(top)
        if not steepest + largest(bottom) >= tolerance:
            return steps
        i = int(largest(where_greater(splat(steepest), top, nowhere, top_place)))
        _gather(matrix, places, block, local, count, i)
        # The partner is the one whose exact line search gains most.
        best, best_place, own = zero, nowhere, splat(local[_DIAGONAL, i])
        for t in range(0, count, lanes):
            gap = subtract(splat(steepest), load(local, _SLOPE * room + t))
            gap = maximum(add(gap, load(local, _FALL_BAR * room + t)), zero)
            bend = subtract(add(own, load(local, _DIAGONAL * room + t)), multiply(two, load(block, i * room + t)))
            gain = divide(multiply(gap, gap), maximum(bend, splat(_FLAT)))
            best, best_place = (
                maximum(gain, best),
                where_greater(gain, best, load(local, _PLACE * room + t), best_place),
            )
        j = int(largest(where_greater(splat(largest(best)), best, nowhere, best_place)))
        if j < 0:
            return steps
        _gather(matrix, places, block, local, count, j)
        curvature = max(local[_DIAGONAL, i] + local[_DIAGONAL, j] - 2 * block[i, j], _FLAT)
        headroom, legroom = local[_HIGH, i] - local[_VALUE, i], local[_VALUE, j] - local[_LOW, j]
        step = min((steepest - local[_SLOPE, j]) / curvature, headroom, legroom)
        local[_VALUE, i] = local[_HIGH, i] if step == headroom else local[_VALUE, i] + step
        local[_VALUE, j] = local[_LOW, j] if step == legroom else local[_VALUE, j] - step
        _set_bars(local, i)
        _set_bars(local, j)
    return 20 * count
