"""SMO when only some kernel rows are at hand.

The problem shrinks to the variables whose rows are in the cache. Rows are whole, so every score stays exact and
there is no gradient to rebuild. Between spells on the shrunk problem, the worst violators outside it are fetched
as one batch. The pair that violates most is always among those present, so the optimum is the same.
"""

import numpy as np

from svm_core.solver import smo
from svm_core.solver.rows import Rows

# A spell ends at this share of the violation that it began with. Less would polish a solution that the next batch
# upsets; more would fetch rows for violations that those at hand could have mended.
_SPELL = 0.2


def advance(
    kernel: Rows, variables: smo.Variables, scores: np.ndarray, tolerance: float, rounds: int
) -> tuple[int, int, float]:
    """Fetch once and run one spell. Returns as `smo.advance` does."""
    slopes = variables.slopes(scores)
    slopes -= variables.bias(slopes)
    rise = np.where(variables.values < variables.high, slopes, -np.inf)
    fall = np.where(variables.values > variables.low, -slopes, -np.inf)
    violation = max(float(rise.max() + fall.max()), 0.0)
    if not violation >= tolerance:
        return smo.CONVERGED, 0, violation
    kernel.fetch(_wanted(kernel, variables, rise, fall, tolerance))
    active = np.flatnonzero(kernel.slots[variables.rows] >= 0)
    shrunk = smo.Variables(*(term[active] for term in variables))
    goal = max(_SPELL * violation, tolerance)
    state, steps, _ = smo.advance(kernel.matrix, kernel.slots, shrunk, scores, goal, rounds)
    variables.values[active] = shrunk.values
    return smo.PAUSED if steps and state == smo.CONVERGED else state, steps, violation


def _wanted(kernel: Rows, variables: smo.Variables, rise: np.ndarray, fall: np.ndarray, tolerance: float) -> np.ndarray:
    """Rows by priority: the worst pair, absent violators, then those at hand that are or may become support."""
    present, urgency = kernel.slots[variables.rows] >= 0, np.maximum(rise, fall)
    pair, absent = np.array([rise.argmax(), fall.argmax()]), np.flatnonzero(~present)
    violators = np.count_nonzero(urgency[absent] > tolerance / 2)
    # A small batch costs nearly as much as a larger one, so it is filled with the nearest to violating.
    size = int(np.clip(violators, kernel.batch // 8, kernel.batch - 2)) if violators else 0
    sides = np.concatenate([_largest(side, absent, size // 8) for side in (rise, fall)])
    urgency[sides] = np.inf
    kept = np.flatnonzero(present & ((variables.values != 0) | (urgency > 0)))
    chosen = np.concatenate([pair, _largest(urgency, absent, size), kept[np.argsort(-urgency[kept])]])
    return variables.rows[chosen[: len(kernel.matrix)]]


def _largest(keys: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    return among if count >= len(among) else among[np.argpartition(-keys[among], count)[:count]]
