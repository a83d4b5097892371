"""A classifier that is taught its invariances."""

from collections.abc import Sequence
from typing import Any, Self

from svm_core.errors import InputError
from svm_core.estimators.classifier import MarginClassifier
from svm_core.kernels.base import Kernel
from svm_core.memory import Memory
from svm_core.solver.invariance import Transformation, as_transformations, retrain


class VirtualSVC(MarginClassifier):
    """An `SVC` trained again on its support vectors and transformed copies of them.

    Parameters
    ----------
    kernel : Kernel
        It cannot be "precomputed", since the copies are new items.
    transformations : callable or list of callables
        Each takes one item and returns one of the same class, such as an image moved by a pixel.
    C, class_weight, multiclass, loss, tol, memory, n_jobs
        As in `SVC`.

    Attributes
    ----------
    origins_ : ndarray
        The training sample behind each item. Items are the training samples followed by the copies, and
        `support_` and `slacks_` refer to them. The other attributes are as in `SVC`.

    Examples
    --------
    >>> from svm_core import Linear
    >>> mirror = lambda point: point * [1, -1]
    >>> model = VirtualSVC(Linear(), mirror, C=10).fit([[-1, -3], [1, 3]], ["left", "right"])
    >>> model.predict([[1, -3]]).tolist()
    ['right']
    """

    def __init__(
        self,
        kernel: Kernel,
        transformations: Transformation | Sequence[Transformation],
        C: float = 1,
        *,
        class_weight: Any = None,
        multiclass: str = "ovr",
        loss: str = "hinge",
        tol: float = 1e-3,
        memory: Memory = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.transformations = transformations
        self.C = C
        self.class_weight = class_weight
        self.multiclass = multiclass
        self.loss = loss
        self.tol = tol
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if not (changes := as_transformations("transformations", self.transformations)):
            raise InputError("transformations must hold one function or more; without any, use SVC")
        if self._precomputed:
            raise InputError(f"transformed items need a Kernel to compare them, not {self.kernel!r}")
        X = self._training_input(X)
        classes, labelled = self._labelled(X, y, sample_weight)
        problems = self._problems_of(labelled, len(classes))
        first = self._solve(X, classes[labelled.classes], problems)
        virtual = retrain(
            self.kernel_, X, problems, first, changes, memory=self.memory, tolerance=self.tol, n_jobs=self.n_jobs
        )
        self._keep_classes(virtual.items, virtual.machines, classes, labelled.classes[virtual.origins])
        self.origins_ = virtual.origins
        return self
