"""What support vector machines share: solving their problems, keeping the support, and scoring with it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from svm_core.errors import check_number
from svm_core.estimators.base import KernelEstimator
from svm_core.items import count, take
from svm_core.solver.dual import Problem
from svm_core.solver.machines import Machines, solve_all
from svm_core.solver.rows import PrecomputedRows, Rows


class KernelMachine(KernelEstimator):
    tol: float
    warm_start: bool = False

    def _rows(self, X: Any, y: Any) -> Rows:
        check_number("tol", self.tol)
        self._fit_kernel(X, y)
        if self._precomputed:
            return PrecomputedRows(X, known_finite=True)
        return PrecomputedRows(self.kernel_(X, n_jobs=self.n_jobs))

    def _solve(self, X: Any, y: Any, problems: Sequence[Callable[[], Problem]], order: np.ndarray) -> None:
        """Fit the kernel and the machines. Support vectors are kept in `order`."""
        last = getattr(self, "_solved", None) if self.warm_start else None
        start = last if last is not None and last.shape == (count(X), len(problems)) else None
        self._keep(X, solve_all(self._rows(X, y), problems, start=start, tolerance=self.tol, n_jobs=self.n_jobs), order)

    def _keep(self, X: Any, machines: Machines, order: np.ndarray) -> None:
        self._solved = machines.coefficients
        self.support_ = order[np.isin(order, machines.coefficients.indices)]
        self.intercept_, self.n_iter_ = machines.bias, machines.steps
        self.objective_, self.violation_ = machines.objective, machines.violation
        if self._precomputed:
            self.support_vectors_ = np.empty((0, 0))
        else:
            self.support_vectors_ = take(X, self.support_)
            self._expansion = self.kernel_.expansion(self.support_vectors_, self._coefficients)

    @property
    def _coefficients(self) -> Any:
        """Sparse, with a row for each support vector and a column for each machine."""
        return self._solved.tocsr()[self.support_]

    def _scores(self, X: Any) -> np.ndarray:
        X = self._query_input(X)
        if self._precomputed:
            return X[:, self.support_] @ self._coefficients + self.intercept_
        return self._expansion(X, n_jobs=self.n_jobs) + self.intercept_
