"""Support vector classification."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from svm_core.errors import InputError, check_choice, check_number
from svm_core.estimators.base import best_classes, check_weights, encode_classes, weights_by_class
from svm_core.estimators.machine import KernelMachine
from svm_core.kernels.base import Kernel
from svm_core.solver.machines import Labelled


class SVC(ClassifierMixin, KernelMachine):
    """A soft-margin support vector classifier (Cortes and Vapnik 1995).

    Parameters
    ----------
    kernel : "precomputed" or Kernel
        A precomputed matrix is read in place.
    C : float
        The cost of a unit of slack.
    class_weight : None, "balanced" or dict
        Multiplies C by class. "balanced" gives the two sides of each binary problem equal total weight.
    multiclass : {"ovr", "ovo"}
        One machine for each class against the rest, or for each pair of classes.
    tol : float
        Stop when no optimality condition is breached by more than this.
    warm_start : bool
        Start from the last fit's solution, if it had as many samples and machines.
    n_jobs : int, optional
        Workers for the kernel and for the machines.

    Attributes
    ----------
    classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, n_iter_
        As in scikit-learn. With "ovr" and more than two classes, `dual_coef_` has a row for each class.
    objective_, violation_ : ndarray
        For each machine, the dual objective (as a minimum) and how far from optimal it stopped.

    Examples
    --------
    >>> points = np.array([[-2.0], [-1.0], [1.0], [2.0]])
    >>> model = SVC().fit(points @ points.T, ["a", "a", "b", "b"])
    >>> model.decision_function(np.array([[3.0]]) @ points.T)
    array([3.])
    """

    def __init__(
        self,
        kernel: Kernel | str = "precomputed",
        C: float = 1,
        class_weight: Any = None,
        multiclass: str = "ovr",
        *,
        tol: float = 1e-3,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.multiclass = multiclass
        self.tol = tol
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_number("C", self.C)
        check_choice("multiclass", self.multiclass, ("ovr", "ovo"))
        X = self._training_input(X)
        classes, numbers = encode_classes(X, y)
        weights = check_weights(sample_weight, len(numbers)) * weights_by_class(self.class_weight, classes)[numbers]
        if len(np.unique(numbers[weights > 0])) < 2:
            raise InputError("only one class has samples of positive weight; a classifier needs two or more")
        labelled = Labelled(np.arange(len(numbers)), numbers, weights, self.C, self.class_weight == "balanced")
        pairs = self.multiclass == "ovo" and len(classes) > 2
        problems = labelled.one_against_one(len(classes)) if pairs else labelled.one_against_rest(len(classes))
        self._solve(X, classes[numbers], problems, order=np.argsort(numbers, kind="stable"))
        self.classes_, self._pairs = classes, pairs
        self.n_support_ = np.bincount(numbers[self.support_], minlength=len(classes))
        return self

    @property
    def dual_coef_(self) -> np.ndarray:
        by_machine = self._coefficients.T.toarray()
        if not self._pairs:
            return by_machine
        # LIBSVM's layout: a support vector's column lists its machine with each other class, in order.
        packed = np.zeros((len(self.classes_) - 1, len(self.support_)))
        owner = np.repeat(np.arange(len(self.classes_)), self.n_support_)
        for row, (first, second) in zip(by_machine, combinations(range(len(self.classes_)), 2), strict=True):
            packed[second - 1, owner == first], packed[first, owner == second] = (
                row[owner == first],
                row[owner == second],
            )
        return packed

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each class, or for the second of two. With "ovo" it is the votes, with ties broken by margin."""
        scores = self._scores(X)
        if not self._pairs:
            return scores[:, 0] if len(self.classes_) == 2 else scores
        votes, margins = np.zeros((2, len(scores), len(self.classes_)))
        for column, (first, second) in zip(scores.T, combinations(range(len(self.classes_)), 2), strict=True):
            votes[:, first] += column >= 0
            votes[:, second] += column < 0
            margins[:, first] += column
            margins[:, second] -= column
        return votes + margins / (3 * (np.abs(margins) + 1))

    def predict(self, X: Any) -> np.ndarray:
        best = best_classes(self.decision_function(X))
        return self.classes_[best]
