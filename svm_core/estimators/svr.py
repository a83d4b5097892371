"""Support vector regression."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from svm_core.errors import check_number
from svm_core.estimators.machine import KernelMachine
from svm_core.kernels.base import Kernel
from svm_core.memory import Memory
from svm_core.solver.dual import Problem
from svm_core.targets import check_weights, numeric_targets


class SVR(RegressorMixin, KernelMachine):
    """Regression that ignores errors up to `epsilon` and charges `C` for each unit beyond (Vapnik 1995).

    The other parameters, and the fitted attributes, are as in `SVC`.

    Examples
    --------
    >>> from svm_core import Linear
    >>> SVR(Linear(), C=100, epsilon=0).fit([[0], [1], [2]], [1, 3, 5]).predict([[4]]).round(2)
    array([9.])
    """

    def __init__(
        self,
        kernel: Kernel | str = "precomputed",
        C: float = 1,
        epsilon: float = 0.1,
        *,
        tol: float = 1e-3,
        warm_start: bool = False,
        memory: Memory = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.tol = tol
        self.warm_start = warm_start
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_number("C", self.C)
        check_number("epsilon", self.epsilon, zero=True)
        X = self._training_input(X)
        targets = numeric_targets(X, y)
        weights = check_weights(sample_weight, len(targets))
        used = np.flatnonzero(weights)
        problem = partial(Problem.regression, used, targets[used], self.C * weights[used], self.epsilon)
        self._keep(X, self._solve(X, targets, [problem]))
        self.n_support_ = np.array([len(self.support_)])
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)[:, 0]
