"""The one quadratic programme behind every formulation.

    minimise    ½ bᵀ(K + diag(ridge)) b − targetᵀb
    subject to  low ≤ b ≤ high, and Σb staying as it starts

Variable v uses row and column ``rows[v]`` of K. So a fold or a pair of classes is a set of rows and needs no
copy, and a row may serve two variables. For classification b = y·α, the target is y, and the box is [0, C] or
[−C, 0]. The decision function is Σ b[v] K(rows[v], x) + bias.
"""

from dataclasses import dataclass

import numpy as np

from svm_core.errors import InputError
from svm_core.solver import smo
from svm_core.solver.rows import Rows

WORKING_SET = 64
_MOST_STEPS = 10_000_000
# Entries read between returns to Python, where Ctrl-C is seen.
_PAUSE = 2e8


@dataclass(frozen=True)
class Problem:
    rows: np.ndarray
    target: np.ndarray
    low: np.ndarray
    high: np.ndarray
    ridge: np.ndarray | None = None

    @classmethod
    def classification(cls, rows: np.ndarray, positive: np.ndarray, costs: np.ndarray) -> "Problem":
        return cls(rows, np.where(positive, 1.0, -1.0), np.where(positive, 0.0, -costs), np.where(positive, costs, 0.0))


@dataclass(frozen=True)
class Solution:
    """Where the solver stopped.

    Attributes
    ----------
    values : ndarray
        b, one for each variable.
    bias : float
    scores : ndarray
        The decision function at every row of K, whether the problem used it or not.
    objective : float
    violation : float
        The largest breach of the optimality conditions, in units of the decision function; 0 at the optimum.
    converged : bool
        Whether `violation` is within the tolerance.
    steps : int
        Pairs of variables moved.
    """

    values: np.ndarray
    bias: float
    scores: np.ndarray
    objective: float
    violation: float
    converged: bool
    steps: int


def solve(kernel: Rows, problem: Problem, *, start: np.ndarray | None = None, tolerance: float = 1e-3) -> Solution:
    """Solve from `start`, or from 0. It always ends; on an indefinite K, at a local optimum."""
    variables = _checked(problem, start, len(kernel.slots))
    rows, values = variables.rows, variables.values
    scores, chosen = np.zeros(len(kernel.slots)), np.empty(WORKING_SET, np.intp)
    _add_start(kernel, scores, rows[values != 0], values[values != 0])
    rounds = int(_PAUSE / (WORKING_SET * (len(scores) + 100 * WORKING_SET))) + 1
    state, steps = smo.PAUSED, 0
    while state in (smo.PAUSED, smo.NEEDS_ROWS) and steps < max(_MOST_STEPS, 200 * len(rows)):
        state, count, more, violation = smo.advance(
            kernel.matrix, kernel.slots, variables, scores, chosen, tolerance, rounds
        )
        steps += more
        if state == smo.NEEDS_ROWS:
            kernel.fetch(rows[chosen[:count]])
    slopes = variables.target - scores[rows] - variables.ridge * values
    bias, objective = _bias(variables, slopes), float(-values @ (slopes + variables.target) / 2)
    return Solution(values, bias, scores + bias, objective, violation, state == smo.CONVERGED, steps)


def feasible_start(problem: Problem, guess: np.ndarray) -> np.ndarray:
    """A warm start near `guess` that lies in the box and sums to 0, by shrinking the heavier side."""
    values = np.clip(guess, problem.low, problem.high)
    rising, falling = values[values > 0].sum(), -values[values < 0].sum()
    if rising != falling:
        values[values > 0 if rising > falling else values < 0] *= min(rising, falling) / max(rising, falling)
    return values


def _checked(problem: Problem, start: np.ndarray | None, size: int) -> smo.Variables:
    rows = np.array(problem.rows, np.intp)
    given = problem.target, problem.low, problem.high, problem.ridge, start
    terms = [np.zeros(len(rows)) if term is None else np.array(term, float) for term in given]
    if any(term.shape != rows.shape or np.isnan(term).any() for term in terms):
        raise InputError(f"each term of the problem needs one number for each of its {len(rows)} rows")
    if len(rows) == 0 or rows.min() < 0 or rows.max() >= size:
        raise InputError(f"a problem needs one or more rows, from 0 to {size - 1}")
    variables = smo.Variables(rows, *terms)
    if ((variables.values < variables.low) | (variables.values > variables.high)).any():
        raise InputError("the start lies outside the problem's bounds")
    return variables


def _add_start(kernel: Rows, scores: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    for first in range(0, len(rows), step := len(kernel.matrix)):
        part = rows[first : first + step]
        kernel.fetch(part)
        smo.add_rows(scores, kernel.matrix, kernel.slots[part], values[first : first + step])


def _bias(variables: smo.Variables, slopes: np.ndarray) -> float:
    """The slope that free variables share, or failing those the middle of the range that bound ones allow."""
    may_rise, may_fall = variables.values < variables.high, variables.values > variables.low
    if (free := may_rise & may_fall).any():
        return float(slopes[free].mean())
    ends = [end(slopes[side]) for end, side in ((np.max, may_rise), (np.min, may_fall)) if side.any()]
    return float(np.mean(ends)) if ends else 0.0
