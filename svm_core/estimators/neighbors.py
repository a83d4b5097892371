"""Nearest neighbours under any kernel."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from svm_core.compiled.jit import compiled
from svm_core.errors import check_choice, check_whole
from svm_core.estimators.base import KernelEstimator
from svm_core.items import count
from svm_core.kernels.base import Kernel
from svm_core.kernels.expansions import row_blocks
from svm_core.targets import best_classes, encode_classes


def best_by_class(closeness: np.ndarray, classes: np.ndarray, class_count: int) -> np.ndarray:
    """Each row's greatest entry among the columns of each class, and −∞ for a class with none."""
    order = np.argsort(classes, kind="stable")
    present, starts = np.unique(classes[order], return_index=True)
    best = np.full((len(closeness), class_count), -np.inf)
    best[:, present] = np.maximum.reduceat(closeness[:, order], starts, axis=1)
    return best


@compiled
def _nearest(block: np.ndarray, offsets: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's greatest entries, less `offsets`. Of equal ones the earlier comes first."""
    places, values = np.zeros((len(block), count), np.intp), np.empty(count)
    for i in range(len(block)):
        values[:], bar = -np.inf, -np.inf
        for j in range(len(offsets)):
            value = block[i, j] - offsets[j]
            if value > bar:
                at = count - 1
                while at > 0 and values[at - 1] < value:
                    values[at], places[i, at] = values[at - 1], places[i, at - 1]
                    at -= 1
                values[at], places[i, at] = value, j
                bar = values[-1]
    return places


class KNeighborsClassifier(ClassifierMixin, KernelEstimator):
    """A vote among the closest training samples. A tie goes to the class with the closest one.

    Parameters
    ----------
    kernel : "precomputed" or Kernel
    n_neighbors : int
    by : {"similarity", "distance"}
        Rank by K(x, y), or by the distance that the kernel induces, √(K(x, x) − 2K(x, y) + K(y, y)).
    n_jobs : int, optional

    Examples
    --------
    >>> model = KNeighborsClassifier().fit(np.eye(3), ["a", "b", "b"])
    >>> model.closeness([[0.2, 0.1, 0.7]])
    array([[0.2, 0.7]])
    """

    def __init__(
        self,
        kernel: Kernel | str = "precomputed",
        n_neighbors: int = 1,
        by: str = "similarity",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.n_neighbors = n_neighbors
        self.by = by
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        check_choice("by", self.by, ("similarity", "distance"))
        X = self._training_input(X)
        self.classes_, self._numbers = encode_classes(X, y)
        check_whole("n_neighbors", self.n_neighbors, least=1, most=count(X))
        self._fit_kernel(X, y)
        self._training = None if self._precomputed else X
        self._offsets = np.zeros(count(X))
        if self.by == "distance":
            self._offsets += (X.diagonal() if self._precomputed else self.kernel_.diag(X, n_jobs=self.n_jobs)) / 2
        return self

    def _blocks(self, X: Any) -> Iterator[np.ndarray]:
        X = self._query_input(X)
        compare = np.asarray if self._precomputed else self.kernel_.against(self._training, n_jobs=self.n_jobs)
        # Blocks far below the usual size stay in cache between being filled and being read.
        return (compare(X[rows]) for rows in row_blocks(count(X), 8 * min(len(self._numbers), 1 << 14)))

    def closeness(self, X: Any) -> np.ndarray:
        """For each class, the value of its nearest member: K(x, y), less K(y, y) / 2 when ranking by distance.

        The positive class's column, on unnormalised alignment scores, is nearest-neighbour Smith-Waterman.
        """
        return np.concatenate(
            [best_by_class(block - self._offsets, self._numbers, len(self.classes_)) for block in self._blocks(X)]
        )

    def neighbors(self, X: Any) -> np.ndarray:
        """The places of each item's nearest training samples, the closest first."""
        return np.concatenate([_nearest(block, self._offsets, self.n_neighbors) for block in self._blocks(X)])

    def decision_function(self, X: Any) -> np.ndarray:
        """For one neighbour, `closeness`; for more, the votes. With two classes, the second's less the first's."""
        if self.n_neighbors == 1:
            scores = self.closeness(X)
        else:
            places = self.neighbors(X)
            voters, rows = self._numbers[places], np.arange(len(places))
            scores, lead = np.zeros((2, len(places), len(self.classes_)))
            for rank in reversed(range(self.n_neighbors)):
                scores[rows, voters[:, rank]] += 1
                lead[rows, voters[:, rank]] = 1 / (rank + 2)
            scores += lead
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        best = best_classes(self.decision_function(X))
        return self.classes_[best]
