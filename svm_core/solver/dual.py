"""The one quadratic programme behind every formulation.

    minimise    ½ bᵀ(K + diag(ridge)) b − targetᵀb
    subject to  low ≤ b ≤ high, and Σb = total

Variable v uses row and column ``rows[v]`` of K. So a fold or a pair of classes is a set of rows and needs no
copy, and a row may serve two variables. For classification b = y·α, the target is y, and the box is [0, C] or
[−C, 0]. The decision function is Σ b[v] K(rows[v], x) + bias.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from svm_core.errors import InputError, check_choice
from svm_core.solver import hard_margin, shrinking, smo
from svm_core.solver.rows import Rows, in_turn

LOSSES = "hinge", "squared_hinge"
_MOST_STEPS = 10_000_000
# Entries read between returns to Python, where Ctrl-C is seen.
_PAUSE = 2e8
_HARD_ROUNDS = 8


@dataclass(frozen=True)
class Problem:
    """The terms of the programme, with an entry for each variable. A start that is given keeps its own sum."""

    rows: np.ndarray
    target: np.ndarray
    low: np.ndarray
    high: np.ndarray
    ridge: np.ndarray | None = None
    total: float = 0.0

    @classmethod
    def classification(
        cls, rows: np.ndarray, positive: np.ndarray, costs: np.ndarray, loss: str = "hinge"
    ) -> "Problem":
        """The dual of ½‖w‖² + Σ cost · ξ, or of ½‖w‖² + Σ cost · ξ². Infinite costs give the hard margin."""
        check_choice("loss", loss, LOSSES)
        limits, ridge = (costs, None) if loss == "hinge" else (np.inf, 0.5 / costs)
        target = np.where(positive, 1.0, -1.0)
        return cls(rows, target, np.where(positive, 0.0, -limits), np.where(positive, limits, 0.0), ridge)

    @classmethod
    def regression(cls, rows: np.ndarray, targets: np.ndarray, costs: np.ndarray, epsilon: float) -> "Problem":
        """ε-insensitive regression: each row has one variable that pulls up and one that pulls down."""
        none, edges = np.zeros(len(rows)), np.append(targets - epsilon, targets + epsilon)
        return cls(np.append(rows, rows), edges, np.append(none, -costs), np.append(costs, none))

    @classmethod
    def one_class(cls, rows: np.ndarray, weights: np.ndarray, nu: float) -> "Problem":
        """Separation from the origin (Schölkopf et al. 2001), scaled as in LIBSVM."""
        none = np.zeros(len(rows))
        return cls(rows, none, none, weights, total=nu * float(weights.sum()))

    def select(self, variables: np.ndarray) -> "Problem":
        """The problem on some of the variables, which may repeat."""
        rows, target, low, high = (term[variables] for term in (self.rows, self.target, self.low, self.high))
        return Problem(rows, target, low, high, None if self.ridge is None else self.ridge[variables], self.total)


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
    squared_norm : float
        ‖w‖² = bᵀKb, which an indefinite K can make negative.
    slacks : ndarray
        ξ for each variable: how far the decision function falls short of its target.
    gap : float
        The primal objective less the dual one. Neither is further than this from the optimum.
    """

    values: np.ndarray
    bias: float
    scores: np.ndarray
    objective: float
    violation: float
    converged: bool
    steps: int
    squared_norm: float
    slacks: np.ndarray
    gap: float


def solve(kernel: Rows, problem: Problem, *, start: np.ndarray | None = None, tolerance: float = 1e-3) -> Solution:
    """Solve from `start`, or from 0. It always ends; on an indefinite K, at a local optimum.

    Raises
    ------
    InputError
        If there is no optimum: the margin is hard and the classes overlap, or an indefinite K outweighs the ridge.
    """
    if start is None and problem.total:
        start = feasible_start(problem, np.zeros(len(problem.rows)))
    variables, scores = _checked(problem, start, len(kernel.slots)), np.zeros(len(kernel.slots))
    used = np.flatnonzero(variables.values)
    for places, slots in in_turn(kernel, variables.rows[used]):
        smo.add_rows(scores, kernel.matrix, slots, variables.values[used[places]])
    unlimited = not problem.total and hard_margin.is_unlimited(variables)
    hard = unlimited and not variables.ridge.any()
    state, steps, violation = _descend(kernel, variables, scores, tolerance, hard)
    if unlimited and not hard:
        hard_margin.check_bounded(variables, scores)
    values, slopes = variables.values, variables.slopes(scores)
    bias, objective = variables.bias(slopes), float(-values @ (slopes + variables.target) / 2)
    squared_norm = float(values @ scores[variables.rows])
    scores += bias
    shortfalls = variables.target - scores[variables.rows]
    slacks = np.maximum(np.maximum(shortfalls * (variables.high > 0), -shortfalls * (variables.low < 0)), 0)
    if hard and state != smo.CONVERGED and not slacks.max() < 1:
        raise hard_margin.InseparableError
    # Stretching w until no slack is left makes a hard margin's primal feasible.
    gap = squared_norm / 2 / max(1 - slacks.max(), 1e-9) ** 2 + objective if hard else _gap(variables, shortfalls)
    converged = state == smo.CONVERGED
    return Solution(values, bias, scores, objective, violation, converged, steps, squared_norm, slacks, max(gap, 0.0))


def _descend(
    kernel: Rows, variables: smo.Variables, scores: np.ndarray, tolerance: float, hard: bool
) -> tuple[int, int, float]:
    rounds = int(_PAUSE / (smo.WORKING_SET * (len(scores) + 100 * smo.WORKING_SET))) + 1
    if hard:
        rounds, least = min(rounds, _HARD_ROUNDS), hard_margin.least_squared_margin(kernel, variables)
    advance = partial(shrinking.advance, kernel) if kernel.batch else partial(smo.advance, kernel.matrix, kernel.slots)
    state, steps = smo.PAUSED, 0
    while state == smo.PAUSED and steps < max(_MOST_STEPS, 200 * len(variables.rows)):
        state, more, violation = advance(variables, scores, float(tolerance), rounds)
        steps += more
        if hard and more:
            # The violation was that of the point before scaling, so it is measured again.
            hard_margin.rescale(variables, scores, least)
            state = smo.PAUSED if state == smo.CONVERGED else state
    return state, steps, violation


def _gap(variables: smo.Variables, shortfalls: np.ndarray) -> float:
    """Primal less dual: what the variables would gain if each moved alone, with w and the bias held still."""
    _, _, low, high, ridge, values = variables
    best = np.where(shortfalls > 0, high, np.where(shortfalls < 0, low, values))
    if ridge.any():
        best = np.clip(np.divide(shortfalls, ridge, out=best, where=ridge > 0), low, high)
        return float((best - values) @ (shortfalls - ridge * (best + values) / 2))
    return float((best - values) @ shortfalls)


def feasible_start(problem: Problem, guess: np.ndarray) -> np.ndarray:
    """A warm start near `guess` that lies in the box and has the problem's total."""
    values = np.clip(guess, problem.low, problem.high)
    excess = values.sum() - problem.total
    heavy = values * excess > 0
    # Free variables give way first, since one that is nudged off its bound needs a step to go back.
    for giving in heavy & (values > problem.low) & (values < problem.high), heavy:
        if giving.any() and abs(held := values[giving].sum()) >= abs(excess):
            values[giving] *= 1 - excess / held
            return values
    values[heavy] = 0
    if (lack := problem.total - values.sum()) > 0:
        room = np.minimum(problem.high - values, lack)
        values = np.minimum(values + np.clip(lack - (np.cumsum(room) - room), 0, room), problem.high)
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
