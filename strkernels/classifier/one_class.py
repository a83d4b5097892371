"""Telling the members of one family from everything else, with no examples of anything else."""

from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from strkernels.classifier.defaults import KernelChoice
from strkernels.classifier.scorer import SequenceScorer, rescaled, solve_one
from svm_core.errors import InputError, check_number
from svm_core.memory import Memory
from svm_core.parallel import Progress
from svm_core.solver.dual import Problem
from svm_core.solver.machines import Machines
from svm_core.solver.rows import Rows

NU = 0.1


class SequenceOneClass(OutlierMixin, SequenceScorer):
    """A one-class SVM on a sequence kernel, with its boundary set on held-out members.

    A training sequence is far more like itself than like any other, so the SVM's own boundary would shut out
    most new members. It is moved to where a share `nu` of them fall outside it in grouped cross-validation.

    Parameters
    ----------
    kernel, alphabet, random_state, memory, n_jobs
        As in `SequenceClassifier`.
    nu : float
        The share of new members that may be called outliers, and the SVM's ν.

    Examples
    --------
    >>> family = ["MKVLAAGIVGLNDW", "MKVLSAGIVALNEW", "MRVLAAGLVGLNDF", "MKILAAGIVGMNDW"]
    >>> SequenceOneClass().fit(family).predict(["MKVLAAGIVGLNEW", "HHPYCERTQFWDDS"])
    array([ 1, -1])
    """

    description, value_name = "one-class", "score"

    def __init__(
        self,
        kernel: KernelChoice = "auto",
        nu: float = NU,
        *,
        alphabet: str | None = None,
        random_state: int = 0,
        memory: Memory = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel, self.nu = kernel, nu
        self.alphabet, self.random_state, self.memory, self.n_jobs = alphabet, random_state, memory, n_jobs

    def fit(self, X: Any, y: Any = None, *, progress: Progress | None = None) -> Self:
        """Train on members of the family."""
        check_number("nu", self.nu, most=1)
        if not (folds := self._train(X, self._machine, True, progress)):
            raise InputError("a one-class model needs two different sequences or more, to set its boundary")
        likeness = np.concatenate([machine.scores[:, 0] - machine.bias for _, machine in folds])
        self.intercept_ = -np.quantile(likeness, [self.nu], method="lower")
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """A weighted mean of kernel values with the family, less that at the boundary. Members are above 0."""
        return self._scores(X)

    def predict(self, X: Any) -> np.ndarray:
        """1 for a member and −1 for an outlier."""
        return np.where(self._scores(X) > 0, 1, -1)

    def _machine(self, rows: Rows, training: np.ndarray, scored: np.ndarray) -> Machines:
        """Its coefficients sum to 1, so that machines on sets of different sizes score alike."""
        problem = Problem.one_class(training, np.ones(len(training)), self.nu)
        return rescaled(solve_one(rows, problem, scored), 1 / problem.total)

    def _status(self, value: float) -> str:
        return "member" if value > 0 else "outlier"
