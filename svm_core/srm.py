"""Structural risk minimisation: choosing a kernel and C by a bound, with no data held out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from svm_core.bounds import Bounds, Geometry, feature_dimension
from svm_core.errors import InputError, check_choice
from svm_core.estimators.svc import SVC
from svm_core.kernels.base import Kernel
from svm_core.solver.hard_margin import UnboundedError
from svm_core.solver.machines import Labelled, check_cost, solve_all
from svm_core.solver.rows import Rows

_FIELDS = {"radius_margin": "radius_margin_bound", "support_vectors": "support_vector_bound", "risk": "risk"}
COSTS = 0.01, 0.1, 1, 10, 100


@dataclass(frozen=True)
class Candidate:
    """One kernel and C. Figures are means over its machines; the bound is infinite where none holds.

    Attributes
    ----------
    kernel, C
    training_error, capacity, bound : float
    machines : list of Bounds
        Empty where the problem has no optimum.
    """

    kernel: Kernel | str
    C: float
    training_error: float
    capacity: float
    bound: float
    machines: list[Bounds]


@dataclass(frozen=True)
class Selection:
    """The candidates in the order tried, the one of least bound, and an `SVC` fitted with it."""

    candidates: list[Candidate]
    best: Candidate
    model: SVC

    def plot(self) -> Any:
        """A matplotlib figure of training error, bound and capacity along the sequence."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(max(6.4, 0.3 * len(self.candidates)), 6.4), layout="constrained")
        errors, capacities = figure.subplots(2, sharex=True)
        for axes, name in (errors, "bound"), (errors, "training_error"), (capacities, "capacity"):
            axes.plot([getattr(candidate, name) for candidate in self.candidates], "o-", label=name.replace("_", " "))
        errors.axvline(self.candidates.index(self.best), color="grey", linestyle=":", label="chosen")
        errors.axhline(1, color="grey", linewidth=0.5)
        errors.set_yscale("symlog", linthresh=0.1)
        errors.set(ylabel="error (vacuous above 1)", ylim=(0, None))
        errors.legend()
        names = [f"{candidate.kernel!s:.40}, C={candidate.C:g}" for candidate in self.candidates]
        capacities.set(ylabel="bound on VC dimension", yscale="log")
        capacities.set_xticks(range(len(names)), names, rotation=90, fontsize="x-small", parse_math=False)
        return figure


def select(
    kernels: Kernel | str | Sequence[Kernel],
    X: Any,
    y: Any,
    C: float | Sequence[float] = COSTS,
    *,
    bound: str = "radius_margin",
    eta: float = 0.05,
    **options: Any,
) -> Selection:
    """Try each kernel with each C, and keep the pair whose bound is least. A tie goes to the earlier.

    Each kernel's matrix and sphere are computed once, and each C starts from the one before.

    Parameters
    ----------
    kernels : Kernel, list of them, or "precomputed"
    X, y
        As for `SVC.fit`.
    C : float or list of float
    bound : {"radius_margin", "support_vectors", "risk"}
    eta : float
        The risk bound has confidence 1 − eta.
    **options
        For `SVC`. With "radius_margin" the loss is the squared hinge, for which that bound holds.

    Examples
    --------
    >>> from svm_core import RBF
    >>> X = np.linspace(-3, 3, 200)[:, None]
    >>> select([RBF(0.001), RBF(1), RBF(1000)], X, abs(X[:, 0]) < 1.5).best.kernel
    RBF(gamma=1)
    """
    template = SVC(**{"loss": "squared_hinge" if bound == "radius_margin" else "hinge", **options})
    costs = np.atleast_1d(np.array(C, object)).tolist()
    candidates: list[Candidate] = []
    for kernel in [kernels] if isinstance(kernels, Kernel | str) else kernels:
        model = clone(template).set_params(kernel=kernel)
        items = model._training_input(X)
        classes, labelled = model._labelled(items, y, None)
        model._fit_kernel(items, classes[labelled.classes])
        dimension = feature_dimension(kernel, items)
        candidates += along_costs(kernel, model._rows(items), labelled, costs, model, bound, eta, dimension)
    best = least(candidates)
    return Selection(candidates, best, clone(template).set_params(kernel=best.kernel, C=best.C).fit(X, y))


def along_costs(
    kernel: Kernel | str,
    rows: Rows,
    labelled: Labelled,
    costs: Sequence[float],
    settings: SVC | None = None,
    bound: str = "radius_margin",
    eta: float = 0.05,
    dimension: float = math.inf,
) -> Iterator[Candidate]:
    """The candidates of one kernel, given its `rows`. `settings` supplies `multiclass`, `tol` and `n_jobs`."""
    check_choice("bound", bound, _FIELDS)
    for cost in costs:
        check_cost(cost)
        if bound == "radius_margin" and labelled.loss == "hinge" and cost < math.inf:
            raise InputError("the radius-margin bound needs loss='squared_hinge' or an infinite C")
    geometry, start, settings = Geometry(rows, dimension), None, settings or SVC()
    for cost in costs:
        problems = settings._problems_of(replace(labelled, C=cost), int(labelled.classes.max()) + 1)
        try:
            machines = solve_all(rows, problems, start=start, tolerance=settings.tol, n_jobs=settings.n_jobs)
        except UnboundedError:
            yield Candidate(kernel, cost, math.nan, math.inf, math.inf, [])
            continue
        start, found = machines.coefficients, geometry.bounds(problems, machines, eta)
        error, capacity, value = (_mean(found, name) for name in ("training_error", "capacity", _FIELDS[bound]))
        yield Candidate(kernel, cost, error, capacity, value, found)


def least(candidates: Sequence[Candidate]) -> Candidate:
    """The first candidate of least bound."""
    if not candidates:
        raise InputError("there is nothing to choose from: give one or more kernels and values of C")
    if (best := min(candidates, key=lambda candidate: candidate.bound)).bound == math.inf:
        raise InputError(
            "no bound holds for any candidate, since each kernel is indefinite or has no hard margin: "
            "repair the kernel with Clipped, give a finite C, or choose by cross-validation"
        )
    return best


def _mean(machines: list[Bounds], name: str) -> float:
    return float(np.mean([math.inf if (value := getattr(found, name)) is None else value for found in machines]))
