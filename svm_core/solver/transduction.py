"""Choosing labels for unlabelled rows so as to widen the margin over all rows (Vapnik 1998; Joachims 1999).

The unlabelled rows' cost starts near 0 and is raised in stages. Each stage alternates two steps that both lower
the primal objective: solve from the last solution, then make every exchange of labels that lowers the loss
(Sindhwani and Keerthi 2006). Exchanges keep the size of each class. The result is a local optimum.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array, diags_array

from svm_core.errors import InputError, check_number
from svm_core.solver.machines import Labelled, Machines, solve_all
from svm_core.solver.rows import Rows

_GROWTH, _FEWEST_STEPS, _MOST_ROUNDS = 2.0, 4, 30
# At first all unlabelled rows together cost this share of what the labelled ones do.
_FIRST_SHARE = 0.1
_LEAST_GAIN = 1e-3


@dataclass(frozen=True)
class Transduction:
    """A class number for each unlabelled row, with the machines trained on all rows and scored on those."""

    classes: np.ndarray
    machines: Machines
    labelled: Labelled


def transduce(
    kernel: Rows,
    labelled: Labelled,
    unlabelled: np.ndarray,
    class_count: int,
    *,
    shares: np.ndarray | None = None,
    unlabelled_weight: float = 1.0,
    tolerance: float = 1e-3,
    n_jobs: int | None = None,
    report: Callable[[float], None] = lambda share: None,
) -> Transduction:
    """Label the rows `unlabelled`, with one machine for each class against the rest.

    Parameters
    ----------
    shares : ndarray, optional
        The share of the unlabelled rows that each class gets. Left out, it is its share of the labelled ones.
    unlabelled_weight : float
        The final weight of an unlabelled row, as a multiple of the mean weight in the class that it is given.
    """
    check_number("unlabelled_weight", unlabelled_weight)
    if np.inf == labelled.C:
        raise InputError("transduction raises the unlabelled samples' cost in steps, so it needs a finite C")

    def train(rows: Labelled, start: csc_array | None) -> Machines:
        problems = rows.one_against_rest(class_count)
        return solve_all(kernel, problems, scored=unlabelled, start=start, tolerance=tolerance, n_jobs=n_jobs)

    machines, everything = train(labelled, None), labelled
    if len(unlabelled) == 0:
        return Transduction(np.empty(0, np.intp), machines, labelled)
    sizes = np.bincount(labelled.classes, labelled.weights > 0, class_count)
    class_weights = np.bincount(labelled.classes, labelled.weights, class_count) / np.maximum(sizes, 1)
    classes = apportion(_by_class(machines.scores), sizes if shares is None else np.asarray(shares, float))
    stages = _stages(_FIRST_SHARE * sizes.sum() / len(unlabelled), unlabelled_weight)
    for number, weight in enumerate(stages):
        report(number / len(stages))
        start = _raised(machines.coefficients, unlabelled, weight / stages[max(number - 1, 0)])
        for remaining in reversed(range(_MOST_ROUNDS)):
            everything = _joined(labelled, unlabelled, classes, weight * class_weights[classes])
            machines = train(everything, start)
            start = machines.coefficients
            if not remaining or not exchange(_losses(machines.scores, everything, class_weights), classes):
                break
    report(1.0)
    return Transduction(classes, machines, everything)


def apportion(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Classes of high total score, in given proportions. With two classes that is a threshold.

    Examples
    --------
    >>> apportion(np.array([[0, 3.0], [0, 1], [0, 2]]), np.array([2, 1]))
    array([1, 0, 0])
    """
    exact = shares / shares.sum() * len(scores)
    sizes = exact.astype(int)
    sizes[np.argsort(sizes - exact, kind="stable")[: len(scores) - sizes.sum()]] += 1
    classes = np.full(len(scores), -1)
    for number in np.argsort(sizes, kind="stable"):
        free = np.flatnonzero(classes < 0)
        lead = scores[free, number] - np.delete(scores[free], number, axis=1).max(axis=1)
        classes[free[np.argsort(-lead, kind="stable")[: sizes[number]]]] = number
    exchange(-scores, classes)
    return classes


def exchange(losses: np.ndarray, classes: np.ndarray) -> int:
    """Exchange `classes` in place between pairs of rows while that lowers the loss. Returns how many pairs."""
    rows, class_count, exchanged = np.arange(len(classes)), losses.shape[1], 0
    while True:
        best = np.full((class_count, class_count), -np.inf)
        np.maximum.at(best, classes, losses[rows, classes, None] - losses)
        before = exchanged
        for a, b in np.argwhere(np.triu(best + best.T > _LEAST_GAIN)):
            gains = losses[:, a] - losses[:, b]
            leaving, coming = np.flatnonzero(classes == a), np.flatnonzero(classes == b)
            most = min(len(leaving), len(coming))
            leaving, coming = leaving[np.argsort(-gains[leaving])[:most]], coming[np.argsort(gains[coming])[:most]]
            worth = gains[leaving] - gains[coming] > _LEAST_GAIN
            classes[leaving[worth]], classes[coming[worth]] = b, a
            exchanged += int(worth.sum())
        if exchanged == before:
            return exchanged


def _stages(first: float, last: float) -> np.ndarray:
    steps = max(int(np.ceil(np.log(last / first) / np.log(_GROWTH))), _FEWEST_STEPS)
    return last / _GROWTH ** np.arange(steps, -1, -1)


def _joined(labelled: Labelled, rows: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> Labelled:
    return replace(
        labelled,
        rows=np.r_[labelled.rows, rows],
        classes=np.r_[labelled.classes, classes],
        weights=np.r_[labelled.weights, weights],
    )


def _raised(coefficients: csc_array, rows: np.ndarray, factor: float) -> csc_array:
    """Most unlabelled rows sit at their bound, so a good start moves them with it."""
    factors = np.ones(coefficients.shape[0])
    factors[rows] = factor
    return csc_array(diags_array(factors) @ coefficients)


def _by_class(scores: np.ndarray) -> np.ndarray:
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def _losses(scores: np.ndarray, labelled: Labelled, class_weights: np.ndarray) -> np.ndarray:
    """For each row and class, the loss over all machines if the row were of that class."""
    scores, power = _by_class(scores), 1 if labelled.loss == "hinge" else 2
    inside, outside = np.maximum(1 - scores, 0) ** power, np.maximum(1 + scores, 0) ** power
    if labelled.balanced:
        shares = np.bincount(labelled.classes, labelled.weights, scores.shape[1]) / labelled.weights.sum()
        inside, outside = inside / np.where(shares > 0, shares, 1), outside / (1 - shares)
    return (inside + outside.sum(axis=1, keepdims=True) - outside) * class_weights / class_weights.mean()
