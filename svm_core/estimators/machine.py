"""What support vector machines share: solving their problems, keeping the support, and scoring with it."""

from typing import Any

import numpy as np

from svm_core.errors import check_number
from svm_core.estimators.base import KernelEstimator
from svm_core.items import count, take
from svm_core.memory import Memory, budget
from svm_core.solver.machines import Machines, Problems, solve_all
from svm_core.solver.rows import PrecomputedRows, Rows
from svm_core.solver.sources import rows_for

_FEW_MACHINES = 64


class KernelMachine(KernelEstimator):
    """Every machine has these once fitted.

    Attributes
    ----------
    support_, support_vectors_, dual_coef_, intercept_, n_iter_
        As in scikit-learn.
    margin_ : ndarray of shape (machines,)
        1 / ‖w‖, the distance in feature space from the boundary to the margin.
    slacks_ : ndarray of shape (samples, machines)
    objective_, duality_gap_, violation_ : ndarray of shape (machines,)
        The dual objective (as a minimum), the primal less the dual, and the largest breach of optimality.
    """

    tol: float
    memory: Memory
    warm_start: bool = False

    def _training_input(self, X: Any) -> Any:
        check_number("tol", self.tol)
        if self.memory is not None:
            budget(self.memory)
        return super()._training_input(X)

    def _rows(self, X: Any) -> Rows:
        if self._precomputed:
            return PrecomputedRows(X, known_finite=True)
        return rows_for(self.kernel_, X, self.memory, n_jobs=self.n_jobs)

    def _solve(self, X: Any, y: Any, problems: Problems) -> Machines:
        """Fit the kernel, then the machines."""
        last = self._machines.coefficients if self.warm_start and hasattr(self, "_machines") else None
        start = last if last is not None and last.shape == (count(X), len(problems)) else None
        self._fit_kernel(X, y)
        return solve_all(self._rows(X), problems, start=start, tolerance=self.tol, n_jobs=self.n_jobs)

    def _keep(self, X: Any, machines: Machines, order: np.ndarray | None = None) -> None:
        """Support vectors are kept in `order`, or in that of `X`."""
        order = np.arange(count(X)) if order is None else order
        self._machines: Machines = machines
        self.support_ = order[np.bincount(machines.coefficients.indices, minlength=count(X))[order] > 0]
        self.intercept_, self.n_iter_ = machines.bias, machines.steps
        self.objective_, self.violation_ = machines.objective, machines.violation
        self.margin_, self.duality_gap_ = machines.margin, machines.gap
        # A row for each support vector and a column for each machine. A product with a sparse matrix first transposes
        # the kernel values, which few machines do not repay.
        few = len(machines.bias) <= _FEW_MACHINES
        self._coefficients = (machines.coefficients.toarray() if few else machines.coefficients.tocsr())[self.support_]
        if self._precomputed:
            self.support_vectors_ = np.empty((0, 0))
        else:
            self.support_vectors_ = take(X, self.support_)
            self._expansion = self.kernel_.expansion(self.support_vectors_, self._coefficients)

    @property
    def slacks_(self) -> np.ndarray:
        return self._machines.slacks.toarray()

    @property
    def dual_coef_(self) -> np.ndarray:
        return self._machines.coefficients.tocsr()[self.support_].T.toarray()

    def _scores(self, X: Any) -> np.ndarray:
        return self._scores_of_checked(self._query_input(X))

    def _scores_of_checked(self, X: Any) -> np.ndarray:
        if self._precomputed:
            return X[:, self.support_] @ self._coefficients + self.intercept_
        return self._expansion(X, n_jobs=self.n_jobs) + self.intercept_
