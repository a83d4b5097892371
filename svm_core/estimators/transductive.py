"""Classification that also learns from unlabelled samples."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import column_or_1d

from svm_core.errors import InputError, check_number
from svm_core.estimators.classifier import MarginClassifier
from svm_core.items import take
from svm_core.kernels.base import Kernel
from svm_core.memory import Memory
from svm_core.solver.transduction import transduce
from svm_core.targets import best_classes, check_target_count, check_weights


class TransductiveSVC(MarginClassifier):
    """An `SVC` that chooses labels for the unlabelled samples so as to widen the margin over all samples.

    Parameters
    ----------
    kernel : "precomputed" or Kernel
        One that learns is fitted on the labelled samples.
    C : float
    positive_share : float or list of float, optional
        The share of the unlabelled samples that goes to the second of two classes, or a share for each class.
        Left out, the shares are those of the labelled samples.
    unlabelled : label
        What marks an unlabelled sample in `y`. It may be None or NaN.
    unlabelled_weight : float
        The final cost of an unlabelled sample, as a multiple of a labelled one's.
    class_weight, loss, tol, memory, n_jobs
        As in `SVC`.

    Attributes
    ----------
    transduction_ : ndarray
        Each training sample's label, given or chosen. The other attributes are as in `SVC`.

    Examples
    --------
    >>> from svm_core import Linear
    >>> points = [[-1, 2], [1, -2], [-1, 0], [-1, -2], [1, 0], [1, 2], [-1, 1], [1, -1]]
    >>> TransductiveSVC(Linear()).fit(points, [0, 1, -1, -1, -1, -1, 0, 1]).transduction_[[2, 4]]
    array([0, 1])
    """

    def __init__(
        self,
        kernel: Kernel | str = "precomputed",
        C: float = 1,
        positive_share: Any = None,
        unlabelled: Any = -1,
        *,
        unlabelled_weight: float = 1,
        class_weight: Any = None,
        loss: str = "hinge",
        tol: float = 1e-3,
        memory: Memory = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.positive_share = positive_share
        self.unlabelled = unlabelled
        self.unlabelled_weight = unlabelled_weight
        self.class_weight = class_weight
        self.loss = loss
        self.tol = tol
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """An unlabelled sample of weight 0 takes no part; other weights of unlabelled samples are not read."""
        X = self._training_input(X)
        y = check_target_count(X, y)
        hidden, weights = self._hidden(y), check_weights(sample_weight, len(y))
        known, unknown = np.flatnonzero(~hidden), np.flatnonzero(hidden & (weights > 0))
        # Marks of another type make an array of objects, whose labels need their own type back.
        labels = column_or_1d(y[known].tolist()) if y.dtype == object else y[known]
        if len(found := set(labels.tolist())) < 2:
            raise InputError(
                f"the labelled samples are of {'one class' if found else 'no class'}, since unlabelled="
                f"{self.unlabelled!r} marks {hidden.sum()} as having no label; two classes are needed. "
                "If that value is a class, set unlabelled to another"
            )
        classes, labelled = self._labelled(known, labels, weights[known])
        shares = self._shares(len(classes))
        self._fit_kernel(None if self._precomputed else take(X, known), labels)
        result = transduce(
            self._rows(X),
            replace(labelled, rows=known),
            unknown,
            len(classes),
            shares=shares,
            unlabelled_weight=self.unlabelled_weight,
            tolerance=self.tol,
            n_jobs=self.n_jobs,
        )
        numbers = np.zeros(len(y), np.intp)
        numbers[known], numbers[unknown] = labelled.classes, result.classes
        self._keep_classes(X, result.machines, classes, numbers)
        self.transduction_ = classes[numbers]
        if len(idle := np.flatnonzero(hidden & (weights == 0))):
            self.transduction_[idle] = classes[best_classes(self._decide(self._scores_of_checked(take(X, idle))))]
        return self

    def _hidden(self, y: np.ndarray) -> np.ndarray:
        mark = self.unlabelled
        if mark != mark:
            return y != y
        # NumPy turns ["a", -1] into strings.
        return np.array([label == mark or label == str(mark) for label in y.tolist()], bool)

    def _shares(self, class_count: int) -> np.ndarray | None:
        if (given := self.positive_share) is None:
            return None
        for share in given if np.ndim(given) else [given]:
            check_number("positive_share", share, zero=True, most=1)
        shares = np.array(given if np.ndim(given) else [1 - given, given], float)
        if len(shares) != class_count or not np.isclose(shares.sum(), 1):
            raise InputError(f"positive_share must list {class_count} shares that sum to 1, one a class, not {given!r}")
        return shares
