"""Many binary machines on one kernel: each class against the rest, or each pair of classes."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import accumulate, combinations
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, hstack, issparse
from sklearn.exceptions import ConvergenceWarning

from svm_core.errors import check_number
from svm_core.parallel import run_tasks
from svm_core.solver.dual import Problem, Solution, feasible_start, solve
from svm_core.solver.rows import Rows

Problems = Sequence[Callable[[], Problem]]
"""Problems are made when they are needed, to spare memory."""


_FIGURES = "bias", "objective", "violation", "steps", "squared_norm", "gap"


class _Solved(NamedTuple):
    """The little that is kept of a solution. Coefficients and slacks are the rows that are not 0, and their values."""

    coefficients: tuple[np.ndarray, np.ndarray]
    slacks: tuple[np.ndarray, np.ndarray]
    scores: np.ndarray
    figures: list[float]

    @classmethod
    def of(cls, problem: Problem, solution: Solution, scored: np.ndarray | None) -> "_Solved":
        def by_row(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            (places,) = (dense := np.bincount(problem.rows, values)).nonzero()
            return places, dense[places]

        scores = np.empty(0) if scored is None else solution.scores[scored]
        return cls(by_row(solution.values), by_row(solution.slacks), scores, [getattr(solution, n) for n in _FIGURES])


@dataclass(frozen=True)
class Machines:
    """Solved problems, one to a column.

    Attributes
    ----------
    coefficients, slacks : sparse array of shape (kernel rows, machines)
    scores : ndarray of shape (scored rows, machines)
        The decision function at the rows that were asked for.
    bias, objective, violation, steps, squared_norm, gap : ndarray of shape (machines,)
        As in `Solution`.
    """

    coefficients: csc_array
    scores: np.ndarray
    bias: np.ndarray
    objective: np.ndarray
    violation: np.ndarray
    steps: np.ndarray
    squared_norm: np.ndarray
    gap: np.ndarray
    slacks: csc_array

    @classmethod
    def of(cls, solved: Sequence[_Solved], size: int) -> "Machines":
        coefficients, slacks, scores, figures = zip(*solved, strict=True)
        by_name = dict(zip(_FIGURES, map(np.array, zip(*figures, strict=True)), strict=True))
        return cls(_sparse(coefficients, size), np.column_stack(scores), slacks=_sparse(slacks, size), **by_name)

    @classmethod
    def joined(cls, parts: Sequence["Machines"]) -> "Machines":
        """Machines on the same rows, side by side."""
        if len(parts) == 1:
            return parts[0]
        groups = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*(hstack(group, format="csc") if issparse(group[0]) else np.hstack(group) for group in groups))

    @property
    def margin(self) -> np.ndarray:
        """1 / ‖w‖, the distance from each boundary to its margin. NaN where an indefinite kernel leaves none."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return 1 / np.sqrt(self.squared_norm)


@dataclass(frozen=True)
class Labelled:
    """Training rows of a kernel, with a class number and a cost for each.

    If `balanced`, the two sides of each binary problem get equal total weight. Rows of weight 0 take no part.
    `C` may be infinite, and `loss` is "hinge" or "squared_hinge".
    """

    rows: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    C: float
    balanced: bool = False
    loss: str = "hinge"

    def against_rest(self, positive: int) -> Problem:
        return self._problem(self.weights > 0, positive)

    def between(self, positive: int, negative: int) -> Problem:
        return self._problem((self.weights > 0) & np.isin(self.classes, (positive, negative)), positive)

    def _problem(self, used: np.ndarray, positive: int) -> Problem:
        side, weights = self.classes[used] == positive, self.weights[used]
        if self.balanced:
            weights = weights * weights.sum() / (2 * np.bincount(side, weights, 2)[side.astype(int)])
        return Problem.classification(self.rows[used], side, self.C * weights, self.loss)

    def one_against_rest(self, class_count: int) -> list[Callable[[], Problem]]:
        """Two classes need one machine, for the second."""
        return [partial(self.against_rest, number) for number in range(int(class_count == 2), class_count)]

    def one_against_one(self, class_count: int) -> list[Callable[[], Problem]]:
        return [partial(self.between, *pair) for pair in combinations(range(class_count), 2)]


def check_cost(C: object) -> None:
    """Require a number above 0. Infinity asks for the hard margin."""
    if not (isinstance(C, Real) and math.inf == C):
        check_number("C", C)


def solve_all(
    kernel: Rows,
    problems: Problems,
    *,
    scored: np.ndarray | None = None,
    start: csc_array | None = None,
    tolerance: float = 1e-3,
    n_jobs: int | None = None,
    report: Callable[[float], None] = lambda share: None,
) -> Machines:
    """Solve the problems, each from its column of `start` if there is one.

    On a whole matrix they run in parallel. On a cache they take turns, and workers go to computing its rows.
    """

    def run(number: int) -> _Solved:
        problem = problems[number]()
        guess = None if start is None else feasible_start(problem, column(start, number)[problem.rows])
        return _Solved.of(problem, solve(kernel, problem, start=guess, tolerance=tolerance), scored)

    results, tasks = {}, [(number,) for number in range(len(problems))]
    for number, result in run_tasks(run, tasks, 1 if kernel.batch else n_jobs, "shared memory"):
        results[number] = result
        report(len(results) / len(problems))
    machines = Machines.of([results[number] for number in range(len(problems))], len(kernel.slots))
    if not (worst := machines.violation.max()) < tolerance:
        message = f"the solver stopped {worst:.2g} from optimal, above the tolerance of {tolerance:g}"
        warnings.warn(f"{message}: normalise the kernel, or lower C", ConvergenceWarning, stacklevel=2)
    return machines


def column(matrix: csc_array, number: int) -> np.ndarray:
    """One machine's coefficients or slacks, with an entry for every kernel row."""
    matrix = matrix.tocsc()
    entries = slice(*matrix.indptr[number : number + 2])
    return np.bincount(matrix.indices[entries], matrix.data[entries], matrix.shape[0]).astype(float, copy=False)


def _sparse(columns: Sequence[tuple[np.ndarray, np.ndarray]], size: int) -> csc_array:
    places, values = zip(*columns, strict=True)
    starts = np.array([0, *accumulate(map(len, places))])
    return csc_array((np.concatenate(values), np.concatenate(places), starts), shape=(size, len(columns)))
