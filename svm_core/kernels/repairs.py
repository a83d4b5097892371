"""Kernels made from a symmetric similarity that has negative eigenvalues (Chen et al. 2009).

Each is fitted on training items, whose matrix is K = U Λ Uᵀ. Below, k(x) is x's similarity to each of them.
"""

from abc import abstractmethod
from collections.abc import Hashable
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from scipy.linalg import eigh

from svm_core.errors import InputError, check_choice
from svm_core.gram.batch import distinct
from svm_core.items import collect, count, take
from svm_core.kernels.base import Kernel, check_inner
from svm_core.kernels.identity import item_keys
from svm_core.parallel import Progress

# Dividing by smaller eigenvalues than this share of the largest would magnify rounding errors.
_SMALLEST_EIGENVALUE = 1e-10


class _Repair(Kernel):
    _fitted: ClassVar[str]

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def check(self) -> None:
        check_inner(self, self.kernel)

    def _training_matrix(self, items: Any, y: Any, n_jobs: int | None) -> np.ndarray:
        self.check()
        gram = self.kernel.fit(items, y, n_jobs=n_jobs)(items, n_jobs=n_jobs)
        if not gram.size:
            raise InputError(f"{type(self).__name__} cannot be fitted on no items")
        return gram

    def _require_fit(self) -> None:
        self.check()
        if not hasattr(self, self._fitted):
            raise InputError(f"{type(self).__name__} learns from training items: call its fit first")

    def _keys(self, items: Any) -> list[Hashable]:
        leaves = self.leaves()
        return item_keys(leaves[0].spelled(items), ids=any(leaf.takes_ids for leaf in leaves))


class Shifted(_Repair):
    """`kernel`, plus the size of the most negative training eigenvalue wherever an item meets an equal one.

    Other values are unchanged, so a new item scores as it would without the repair. Only the training matrix is
    sure to be positive semi-definite. Fitting costs O(n³).

    Attributes
    ----------
    shift_ : float

    Examples
    --------
    >>> from svm_core import Similarity
    >>> Shifted(Similarity(lambda a, b: abs(a - b))).fit([0, 2])([0, 2, 5], [0, 2]).round(6)
    array([[2., 2.],
           [2., 2.],
           [5., 3.]])
    """

    _fitted = "shift_"

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        items = collect(X)
        gram = self._training_matrix(items, y, n_jobs)
        kept = np.unique(distinct(self._keys(items))[1], return_index=True)[1]
        smallest = eigh(gram[np.ix_(kept, kept)], eigvals_only=True, subset_by_index=(0, 0), overwrite_a=True)[0]
        self.shift_ = max(-float(smallest), 0.0)
        return self

    def check(self) -> None:
        super().check()
        if not isinstance(getattr(self, "shift_", 0.0), float):
            raise InputError("the shift of Shifted is not a number")

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        self._require_fit()
        X, Y = collect(X), collect(Y)
        gram = self.kernel(X, Y, n_jobs=n_jobs, progress=progress)
        numbers = distinct(self._keys(X) + self._keys(X if Y is None else Y))[1]
        return np.add(gram, self.shift_, out=gram, where=numbers[: len(gram), None] == numbers[len(gram) :])

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        self._require_fit()
        return self.kernel.diag(X, n_jobs=n_jobs) + self.shift_


class _FeatureMap(_Repair):
    """The dot product of features made from k(x). Those of the training items are kept, not computed again."""

    _fitted = "features_"
    features_: np.ndarray

    @abstractmethod
    def _project(self, similarities: np.ndarray) -> np.ndarray:
        """A row of features for each row k(x)."""

    def check(self) -> None:
        super().check()
        if hasattr(self, "features_") and (np.ndim(self.features_) != 2 or len(self.features_) != count(self.items_)):
            raise InputError(f"the features of {type(self).__name__} do not fit its training items")

    def transform(self, X: Any, *, n_jobs: int | None = None, progress: Progress | None = None) -> np.ndarray:
        """A row of features for each item."""
        self._require_fit()
        items, known = collect(X), {key: place for place, key in enumerate(self._keys(self.items_))}
        places = np.array([known.get(key, -1) for key in self._keys(items)], np.intp)
        features = self.features_[places]
        if len(new := np.flatnonzero(places < 0)):
            features[new] = self._project(self.kernel(take(items, new), self.items_, n_jobs=n_jobs, progress=progress))
        return features

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        rows = self.transform(X, n_jobs=n_jobs, progress=progress)
        return rows @ (rows if Y is None or Y is X else self.transform(Y, n_jobs=n_jobs, progress=progress)).T

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        return np.square(self.transform(X, n_jobs=n_jobs)).sum(axis=1)


class Clipped(_FeatureMap):
    """k(x)ᵀ U₊ Λ₊⁻¹ U₊ᵀ k(y), over the positive eigenvalues.

    On the training items this is the nearest positive semi-definite matrix to K, and new items pass through the
    same linear map. Fitting costs O(n³), and keeps up to n² numbers.

    Examples
    --------
    >>> from svm_core import Similarity
    >>> Clipped(Similarity(lambda a, b: abs(a - b))).fit([0, 2])([0, 2]).round(6)
    array([[1., 1.],
           [1., 1.]])
    """

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        items = copy(collect(X))  # The caller may go on to reuse its array.
        eigenvalues, vectors = eigh(self._training_matrix(items, y, n_jobs), driver="evd")
        kept = eigenvalues > _SMALLEST_EIGENVALUE * np.abs(eigenvalues).max()
        self.items_, self.features_ = items, np.ascontiguousarray(vectors[:, kept] * np.sqrt(eigenvalues[kept]))
        return self

    def _project(self, similarities: np.ndarray) -> np.ndarray:
        # The features are U₊ √Λ₊, so each column's squared length is its eigenvalue.
        return similarities @ self.features_ / np.einsum("ij,ij->j", self.features_, self.features_)


class EmpiricalMap(_FeatureMap):
    """k(x) · k(y): an item's features are its similarities to the training items (SVM-pairwise; Liao and Noble 2003).

    Parameters
    ----------
    kernel : Kernel
    normalize : bool
        Scale each item's features to length 1.

    Examples
    --------
    >>> from svm_core import Similarity
    >>> EmpiricalMap(Similarity(lambda a, b: abs(a - b))).fit([0, 2]).transform([5])
    array([[5., 3.]])
    """

    def __init__(self, kernel: Kernel, *, normalize: bool = False) -> None:
        self.kernel = kernel
        self.normalize = normalize

    def check(self) -> None:
        check_choice("normalize", self.normalize, (True, False))
        super().check()

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        items = copy(collect(X))  # The caller may go on to reuse its array.
        self.items_, self.features_ = items, self._project(self._training_matrix(items, y, n_jobs))
        return self

    def _project(self, similarities: np.ndarray) -> np.ndarray:
        if not self.normalize:
            return similarities
        lengths = np.linalg.norm(similarities, axis=1, keepdims=True)
        return similarities / np.where(lengths > 0, lengths, 1)
