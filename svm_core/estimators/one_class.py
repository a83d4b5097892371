"""Novelty detection from examples of one class."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from svm_core.errors import check_number
from svm_core.estimators.machine import KernelMachine
from svm_core.items import count
from svm_core.kernels.base import Kernel
from svm_core.memory import Memory
from svm_core.solver.dual import Problem
from svm_core.solver.machines import column
from svm_core.targets import check_weights


class OneClassSVM(OutlierMixin, KernelMachine):
    """Separates the samples from the origin of feature space (Schölkopf et al. 2001).

    At most a share `nu` of the samples lie beyond the boundary, and at least that share are support vectors.
    The other parameters, and the fitted attributes, are as in `SVC`; `offset_` is as in scikit-learn.

    Examples
    --------
    >>> from svm_core import RBF
    >>> OneClassSVM(RBF(0.1), nu=0.1).fit([[-1], [0], [1]]).predict([[0.5], [9]])
    array([ 1, -1])
    """

    def __init__(
        self,
        kernel: Kernel | str = "precomputed",
        nu: float = 0.5,
        *,
        tol: float = 1e-3,
        warm_start: bool = False,
        memory: Memory = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.nu = nu
        self.tol = tol
        self.warm_start = warm_start
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        check_number("nu", self.nu, most=1)
        X = self._training_input(X)
        weights = check_weights(sample_weight, count(X))
        used = np.flatnonzero(weights)
        machines = self._solve(X, None, [partial(Problem.one_class, used, weights[used], self.nu)])
        # Free support vectors lie on the boundary to within the tolerance. It is moved just past them, so that
        # rounding does not decide which are outliers, and `nu` really bounds their share.
        inside = column(machines.coefficients, 0) < weights
        lift = column(machines.slacks, 0)[inside].max(initial=0) + 1e-12 * abs(machines.bias)
        self._keep(X, replace(machines, bias=machines.bias + lift))
        self.offset_, self.n_support_ = -self.intercept_, np.array([len(self.support_)])
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Negative for an outlier."""
        return self._scores(X)[:, 0]

    def score_samples(self, X: Any) -> np.ndarray:
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """1 for a member and −1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
