"""What a machine's geometry says of its error on new data (Vapnik 1998; Vapnik and Chapelle 2000).

R is the radius of the smallest sphere around the training items in feature space, Δ = 1/‖w‖ is the margin, and
m is the number of training items. All of these results need a positive semi-definite kernel.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from svm_core.errors import InputError, check_number, check_whole
from svm_core.estimators.svc import SVC
from svm_core.items import count
from svm_core.kernels.base import Kernel
from svm_core.kernels.vectors import Linear
from svm_core.solver.dual import Problem, Solution, feasible_start, solve
from svm_core.solver.machines import Machines, Problems, column
from svm_core.solver.rows import PrecomputedRows, Rows, resolution, submatrix
from svm_core.targets import best_classes

# A Cholesky factorisation of this many rows costs less than training on them.
_CHECKED_ROWS = 1000


@dataclass(frozen=True)
class Sphere:
    """A sphere about Σ weights[i] φ(i), with each item's squared distance from that centre."""

    weights: np.ndarray
    squared_distances: np.ndarray

    @property
    def radius(self) -> float:
        """The distance of the furthest item, so the sphere encloses them all even if its centre is inexact."""
        return math.sqrt(max(self.squared_distances.max(), 0))


def enclosing_sphere(gram: Any, places: np.ndarray | None = None, *, tolerance: float = 1e-7) -> Sphere:
    """The smallest sphere around the items of a Gram matrix or the solver's rows, or around those at `places`.

    It minimises bᵀKb − Σ b[i] K[i, i] over b ≥ 0 with Σb = 1. `tolerance` is a share of the squared diameter.

    Examples
    --------
    >>> points = np.array([[0.0, 0], [6, 8], [3, 3]])
    >>> round(enclosing_sphere(points @ points.T).radius, 6)
    5.0
    """
    kernel = _as_rows(gram)
    places = np.arange(len(kernel.slots)) if places is None else np.asarray(places)
    if len(places) == 0:
        raise InputError("a sphere needs one or more items to enclose")
    selves, (extent, rounding) = kernel.diagonal()[places], resolution(kernel, places)
    problem = Problem(places, selves / 2, np.zeros(len(places)), np.ones(len(places)), total=1.0)
    solution = solve(kernel, problem, tolerance=max(tolerance * extent, 4 * rounding, np.finfo(float).tiny))
    return Sphere(solution.values, selves - 2 * (solution.scores[places] - solution.bias) + solution.squared_norm)


def is_indefinite(gram: Any, places: np.ndarray | None = None) -> bool:
    """Whether the items, or 1,000 spread among them, fit in no feature space. Adding a constant changes nothing.

    Examples
    --------
    >>> is_indefinite(np.eye(2)), is_indefinite(1 - np.eye(2))
    (False, True)
    """
    kernel = _as_rows(gram)
    places = np.arange(len(kernel.slots)) if places is None else np.asarray(places)
    sample = places[np.linspace(0, len(places) - 1, min(len(places), _CHECKED_ROWS)).astype(int)]
    block, (extent, rounding) = submatrix(kernel, sample, sample), resolution(kernel, sample)
    block -= block.mean(axis=0)
    block -= block.mean(axis=1, keepdims=True)
    block[np.diag_indices_from(block)] += 1e-6 * extent + 4 * len(block) * rounding + np.finfo(float).tiny
    try:
        np.linalg.cholesky(block)
    except np.linalg.LinAlgError:
        return True
    return False


def vc_dimension(radius: float, margin: float, dimension: float = math.inf) -> float:
    """The capacity bound h ≤ min(R²/Δ², dimension) + 1.

    Examples
    --------
    >>> vc_dimension(3, 0.5), vc_dimension(3, 0.5, dimension=2)
    (37.0, 3.0)
    """
    check_number("radius", radius, zero=True)
    if not margin > 0:
        raise InputError(f"margin must be above 0, not {margin!r}")
    return float(min((radius / margin) ** 2, dimension) + 1)


def risk_bound(training_error: float, capacity: float, samples: int, eta: float = 0.05) -> float:
    """Training error + √((h(ln(2m/h) + 1) − ln(η/4)) / m), at confidence 1 − η.

    The formula would fall again past h = 2m, so h is held there.

    Examples
    --------
    >>> round(risk_bound(0.01, 50, 10_000), 3)
    0.198
    """
    check_number("training_error", training_error, zero=True, most=1)
    check_number("capacity", capacity)
    check_whole("samples", samples, least=1)
    check_number("eta", eta, most=1)
    h = min(capacity, 2 * samples)
    return training_error + math.sqrt((h * (math.log(2 * samples / h) + 1) - math.log(eta / 4)) / samples)


def radius_margin_bound(radius: float, margin: float, samples: int) -> float:
    """4R²/(Δ²m), which bounds the leave-one-out error of a hard margin with a bias.

    Examples
    --------
    >>> radius_margin_bound(1, 0.5, 100)
    0.16
    """
    return 4 * (radius / margin) ** 2 / samples


@dataclass(frozen=True)
class Bounds:
    """One machine's geometry and bounds. Errors are shares of its samples, and a bound that does not hold is None.

    Attributes
    ----------
    samples, support_vectors : int
    training_error, duality_gap : float
    indefinite : bool
        The kernel was found to have no feature space, so all that follows is None.
    radius, margin, capacity : float
    risk : float
        Bounds the error on new data, at confidence 1 − `eta`.
    support_vector_bound, radius_margin_bound : float
        Bound the leave-one-out error. The second needs a hard margin or the squared hinge.
    """

    samples: int
    support_vectors: int
    training_error: float
    duality_gap: float
    eta: float
    indefinite: bool = False
    radius: float | None = None
    margin: float | None = None
    capacity: float | None = None
    risk: float | None = None
    support_vector_bound: float | None = None
    radius_margin_bound: float | None = None

    def statements(self) -> dict[str, str]:
        """Each figure in words, by its name. A bound of 100% or more is called vacuous."""
        said = {
            "support vectors": f"{self.support_vectors} of {self.samples}",
            "training error": f"{self.training_error:.1%}",
            "duality gap": f"{self.duality_gap:.2g}",
        }
        if self.indefinite:
            return {**said, "bounds": "none holds, since the kernel is indefinite"}
        return {
            **said,
            "radius": f"{self.radius:.3g}",
            "margin": f"{self.margin:.3g}",
            "VC dimension": f"at most {self.capacity:.4g}",
            f"risk at {100 * (1 - self.eta):g}% confidence": _in_words(self.risk),
            "leave-one-out error, by support vectors": _in_words(self.support_vector_bound),
            "leave-one-out error, by radius and margin": _in_words(self.radius_margin_bound),
        }

    def __str__(self) -> str:
        return "\n".join(f"{name}: {words}" for name, words in self.statements().items())


def _in_words(bound: float | None) -> str:
    if bound is None:
        return "holds only for a hard margin or the squared hinge"
    return f"at most {bound:.1%}" if bound < 1 else f"vacuous ({bound:.0%})"


class Geometry:
    """The bounds of machines on one kernel. Machines that use the same rows share a sphere.

    Parameters
    ----------
    kernel : Rows
    dimension : float
        That of the feature space, where it is known.
    """

    def __init__(self, kernel: Rows, dimension: float = math.inf) -> None:
        self._kernel, self._dimension = kernel, dimension
        self._spheres: dict[bytes, Sphere | None] = {}

    def bounds(self, problems: Problems, machines: Machines, eta: float = 0.05) -> list[Bounds]:
        """A summary of each of the `machines` that solved these classification `problems`."""
        check_number("eta", eta, most=1)
        return [self._summary(problem(), machines, number, eta) for number, problem in enumerate(problems)]

    def _sphere(self, rows: np.ndarray) -> Sphere | None:
        if (key := rows.tobytes()) not in self._spheres:
            # Any centre gives valid bounds, and this tolerance loosens them by under 1%.
            definite = not is_indefinite(self._kernel, rows)
            self._spheres[key] = enclosing_sphere(self._kernel, rows, tolerance=5e-4) if definite else None
        return self._spheres[key]

    def _summary(self, problem: Problem, machines: Machines, number: int, eta: float) -> Bounds:
        values, slacks = (column(matrix, number)[problem.rows] for matrix in (machines.coefficients, machines.slacks))
        size, support, error = len(values), int(np.count_nonzero(values)), float(np.mean(slacks >= 1))
        plain, sphere = Bounds(size, support, error, float(machines.gap[number]), eta), self._sphere(problem.rows)
        # Where the optimum is w = 0, rounding gives ‖w‖² either sign.
        squared_norm = float(machines.squared_norm[number])
        if sphere is None or squared_norm < -1e-6 * np.abs(values).sum():
            return replace(plain, indefinite=True)
        margin = 1 / math.sqrt(squared_norm) if squared_norm > 0 else math.inf
        capacity = vc_dimension(sphere.radius, margin, self._dimension)
        return replace(
            plain,
            radius=sphere.radius,
            margin=margin,
            capacity=capacity,
            risk=risk_bound(error, capacity, size, eta),
            support_vector_bound=support / size,
            radius_margin_bound=_radius_margin(problem, values, sphere, squared_norm),
        )


def _radius_margin(problem: Problem, values: np.ndarray, sphere: Sphere, squared_norm: float) -> float | None:
    """The squared hinge is a hard margin on K + diag(ridge), where each item has an axis of its own."""
    if np.isfinite(problem.high - problem.low).any():
        return None
    ridge = np.zeros(len(values)) if problem.ridge is None else problem.ridge
    if not (norm := math.sqrt(max(squared_norm + ridge @ values**2, 0))):
        return math.inf
    return radius_margin_bound(math.sqrt((sphere.squared_distances + ridge).max()), 1 / norm, len(values))


def feature_dimension(kernel: Kernel | str, X: Any) -> float:
    """The number of features for a linear kernel. Others are taken to have no limit."""
    return np.shape(X)[1] if isinstance(kernel, Linear) else math.inf


def summarize(model: SVC, X: Any, eta: float = 0.05) -> list[Bounds]:
    """The bounds of each machine of an `SVC` that was fitted on `X`.

    Examples
    --------
    >>> X = [[-2], [-1], [1], [2]]
    >>> (found,) = summarize(SVC(Linear(), C=math.inf).fit(X, [0, 0, 1, 1]), X)
    >>> found.radius, found.margin, found.support_vector_bound
    (2.0, 1.0, 0.5)
    >>> found.statements()["risk at 95% confidence"]
    'vacuous (151%)'
    """
    geometry = Geometry(_training_rows(model, X), feature_dimension(model.kernel, X))
    return geometry.bounds(model._problems, model._machines, eta)


def leave_one_out_scores(kernel: Rows, problem: Problem, solution: Solution, tolerance: float = 1e-3) -> np.ndarray:
    """The decision function at each variable's row when training leaves it out. The other costs stay as they are.

    Only a support vector changes the machine, and each is retrained from `solution`. The only member of a side
    scores as infinitely wrong.
    """
    scores = solution.scores[problem.rows]
    for variable in np.flatnonzero(solution.values):
        others = np.delete(np.arange(len(scores)), variable)
        rest = problem.select(others)
        if problem.target[variable] not in rest.target:
            scores[variable] = -problem.target[variable] * np.inf
            continue
        start = feasible_start(rest, solution.values[others])
        scores[variable] = solve(kernel, rest, start=start, tolerance=tolerance).scores[problem.rows[variable]]
    return scores


def leave_one_out_error(model: SVC, X: Any) -> float:
    """The exact leave-one-out error of an `SVC` that was fitted on `X`, with its kernel and class weights held.

    Examples
    --------
    >>> X = [[-3], [-2], [0.5], [1], [2], [3]]
    >>> leave_one_out_error(SVC(Linear(), C=100).fit(X, [0, 0, 0, 1, 1, 1]), X)
    0.3333333333333333
    """
    kernel, columns = _training_rows(model, X), []
    for number, make in enumerate(model._problems):
        problem = make()
        start = column(model._machines.coefficients, number)[problem.rows]
        solution = solve(kernel, problem, start=start, tolerance=model.tol)
        columns.append(solution.scores.copy())
        columns[-1][problem.rows] = leave_one_out_scores(kernel, problem, solution, model.tol)
    wrong = best_classes(model._decide(np.column_stack(columns).clip(-1e100, 1e100))) != model._training.classes
    return float(wrong[model._training.weights > 0].mean())


def _training_rows(model: SVC, X: Any) -> Rows:
    if not isinstance(model, SVC):
        raise InputError(f"these bounds are those of a fitted SVC, not of a {type(model).__name__}")
    check_is_fitted(model)
    X = model._query_input(X)
    if count(X) != len(model._training.rows):
        raise InputError(f"X must be the {len(model._training.rows)} training samples, but has {count(X)}")
    return model._rows(X)


def _as_rows(gram: Any) -> Rows:
    return gram if hasattr(gram, "fetch") else PrecomputedRows(gram)
