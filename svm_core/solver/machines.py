"""Many binary machines on one kernel: each class against the rest, or each pair of classes."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from scipy.sparse import csc_array
from sklearn.exceptions import ConvergenceWarning

from svm_core.parallel import run_tasks
from svm_core.solver.dual import Problem, feasible_start, solve
from svm_core.solver.rows import Rows


@dataclass(frozen=True)
class Machines:
    """Solved problems, one to a column.

    Attributes
    ----------
    coefficients : sparse array of shape (kernel rows, machines)
    scores : ndarray of shape (scored rows, machines)
        The decision function at the rows that were asked for.
    bias, objective, violation, steps : ndarray of shape (machines,)
        As in `Solution`.
    """

    coefficients: csc_array
    scores: np.ndarray
    bias: np.ndarray
    objective: np.ndarray
    violation: np.ndarray
    steps: np.ndarray


@dataclass(frozen=True)
class Labelled:
    """Training rows of a kernel, with a class number and a cost for each.

    If `balanced`, the two sides of each binary problem get equal total weight. Rows of weight 0 take no part.
    """

    rows: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    C: float
    balanced: bool = False

    def against_rest(self, positive: int) -> Problem:
        return self._problem(self.weights > 0, positive)

    def between(self, positive: int, negative: int) -> Problem:
        return self._problem((self.weights > 0) & np.isin(self.classes, (positive, negative)), positive)

    def _problem(self, used: np.ndarray, positive: int) -> Problem:
        side, weights = self.classes[used] == positive, self.weights[used]
        if self.balanced:
            weights = weights * weights.sum() / (2 * np.bincount(side, weights, 2)[side.astype(int)])
        return Problem.classification(self.rows[used], side, self.C * weights)

    def one_against_rest(self, class_count: int) -> list[Callable[[], Problem]]:
        """Two classes need one machine, for the second. Problems are made when solved, to spare memory."""
        return [partial(self.against_rest, number) for number in range(int(class_count == 2), class_count)]

    def one_against_one(self, class_count: int) -> list[Callable[[], Problem]]:
        return [partial(self.between, *pair) for pair in combinations(range(class_count), 2)]


def solve_all(
    kernel: Rows,
    problems: Sequence[Callable[[], Problem]],
    *,
    scored: np.ndarray | None = None,
    start: csc_array | None = None,
    tolerance: float = 1e-3,
    n_jobs: int | None = None,
    report: Callable[[float], None] = lambda share: None,
) -> Machines:
    """Solve the problems in parallel, each from its column of `start` if there is one."""
    size = len(kernel.slots)
    scores, figures = np.empty((0 if scored is None else len(scored), len(problems))), np.empty((4, len(problems)))

    def run(number: int) -> tuple[np.ndarray, np.ndarray, bool]:
        problem = problems[number]()
        guess = None if start is None else feasible_start(problem, start[:, [number]].toarray()[problem.rows, 0])
        solution = solve(kernel, problem, start=guess, tolerance=tolerance)
        figures[:, number] = solution.bias, solution.objective, solution.violation, solution.steps
        if scored is not None:
            scores[:, number] = solution.scores[scored]
        coefficients = np.bincount(problem.rows, solution.values, size)
        return np.flatnonzero(coefficients), coefficients[coefficients != 0], solution.converged

    results = {}
    for number, result in run_tasks(run, [(number,) for number in range(len(problems))], n_jobs, "shared memory"):
        results[number] = result
        report(len(results) / len(problems))
    places, values, converged = zip(*(results[number] for number in range(len(problems))), strict=True)
    bias, objective, violation, steps = figures
    if not all(converged):
        message = f"the solver stopped {violation.max():.2g} from optimal, above the tolerance of {tolerance:g}"
        warnings.warn(f"{message}: normalise the kernel, or lower C", ConvergenceWarning, stacklevel=2)
    ends = np.cumsum([0, *map(len, places)])
    coefficients = csc_array((np.concatenate(values), np.concatenate(places), ends), shape=(size, len(problems)))
    return Machines(coefficients, scores, bias, objective, violation, steps.astype(int))
