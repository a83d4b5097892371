"""Support vector classification."""

from typing import Any, Self

from svm_core.estimators.classifier import MarginClassifier
from svm_core.kernels.base import Kernel
from svm_core.memory import Memory


class SVC(MarginClassifier):
    """A support vector classifier (Cortes and Vapnik 1995).

    Parameters
    ----------
    kernel : "precomputed" or Kernel
        A precomputed matrix is read in place.
    C : float
        The cost of a unit of slack. Infinity asks for the hard margin, and is an error if the classes overlap.
    class_weight : None, "balanced" or dict
        Multiplies C by class. "balanced" gives the two sides of each binary problem equal total weight.
    multiclass : {"ovr", "ovo"}
        One machine for each class against the rest, or for each pair of classes.
    loss : {"hinge", "squared_hinge"}
        Whether C multiplies each slack or its square.
    tol : float
        Stop when no optimality condition is breached by more than this.
    warm_start : bool
        Start from the last fit's solution, if it had as many samples and machines.
    memory : int or str, optional
        For kernel values, such as "2GB". Rows are computed on demand where the matrix does not fit.
    n_jobs : int, optional
        Workers for the kernel and for the machines.

    Attributes
    ----------
    classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, n_iter_
        As in scikit-learn. With "ovr" and more than two classes, `dual_coef_` has a row for each class.
    margin_, objective_, duality_gap_, violation_ : ndarray of shape (machines,)
        1 / ‖w‖, the dual objective (as a minimum), the primal less the dual, and the largest breach of optimality.
    slacks_ : ndarray of shape (samples, machines)

    Examples
    --------
    >>> import numpy as np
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
        loss: str = "hinge",
        tol: float = 1e-3,
        *,
        warm_start: bool = False,
        memory: Memory = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.multiclass = multiclass
        self.loss = loss
        self.tol = tol
        self.warm_start = warm_start
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = self._training_input(X)
        classes, labelled = self._labelled(X, y, sample_weight)
        problems = self._problems_of(labelled, len(classes))
        self._keep_classes(X, self._solve(X, classes[labelled.classes], problems), classes, labelled.classes)
        self._training, self._problems = labelled, problems
        return self
