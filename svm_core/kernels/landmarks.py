"""The Nyström approximation of any kernel."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from svm_core.errors import InputError, check_whole
from svm_core.items import collect, count, take
from svm_core.kernels.base import Kernel, check_inner
from svm_core.kernels.expansions import Expansion, row_blocks
from svm_core.kernels.identity import item_keys
from svm_core.parallel import Progress

# Features are kept in single precision, so weaker directions than this would be noise.
_WEAKEST = 1e-6


class Landmarks(Kernel):
    """K(x, L) K(L, L)⁺ K(L, y), for some training items L (Williams and Seeger 2001).

    n items cost n × `count` values of `kernel` in place of n²/2, and a prediction costs `count`. Directions of
    K(L, L) with negative eigenvalues are dropped, so the result is positive semi-definite.

    Parameters
    ----------
    kernel : Kernel
    count : int
        The number of landmarks. They are drawn at random, small classes first where `fit` gets labels.
    seed : int

    Examples
    --------
    >>> from svm_core import Linear
    >>> points = np.random.default_rng(0).normal(size=(50, 3))
    >>> bool(np.allclose(Landmarks(Linear(), 5).fit(points)(points), points @ points.T, atol=1e-4))
    True
    """

    samples_parts = True

    def __init__(self, kernel: Kernel, count: int = 1000, *, seed: int = 0) -> None:
        self.kernel = kernel
        self.count = count
        self.seed = seed

    def check(self) -> None:
        check_inner(self, self.kernel)
        check_whole("count", self.count, least=1, most=20_000)
        check_whole("seed", self.seed, least=0)

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None) -> Self:
        self.check()
        if count(X := collect(X)) == 0:
            raise InputError("Landmarks cannot be fitted on no items")
        self.places_ = np.sort(_drawn(count(X), y, np.random.default_rng(self.seed))[: self.count])
        self.items_ = take(X, self.places_)
        values, vectors = np.linalg.eigh(self.kernel.fit(X, y, n_jobs=n_jobs)(self.items_, n_jobs=n_jobs))
        kept = values > _WEAKEST * max(values[-1], 0)
        self.projection_ = vectors[:, kept] / np.sqrt(values[kept])
        # Training asks for the same items again and again, so theirs are the features that are remembered.
        self._remembered: dict[Any, np.ndarray | None] = dict.fromkeys(item_keys(X))
        self._training = X  # Keeps alive the items that are known by their address.
        self.features(X, n_jobs=n_jobs, progress=progress)
        return self

    def features(self, X: Any, *, n_jobs: int | None = None, progress: Progress | None = None) -> np.ndarray:
        """Rows whose dot products are this kernel's values."""
        check_is_fitted(self)
        X, remembered = collect(X), getattr(self, "_remembered", {})
        keys, features = item_keys(X), np.empty((count(X), self.projection_.shape[1]), np.float32)
        known = [remembered.get(key) for key in keys]
        new = np.flatnonzero([row is None for row in known])
        for place, row in enumerate(known):
            if row is not None:
                features[place] = row
        for part in row_blocks(len(new), 4 * len(self.places_)) if len(new) else ():
            block = self.kernel(take(X, new[part]), self.items_, n_jobs=n_jobs, progress=progress)
            features[new[part]] = block = (block @ self.projection_).astype(np.float32)
            remembered.update(
                (keys[place], row) for place, row in zip(new[part], block, strict=True) if keys[place] in remembered
            )
        return features

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        rows = self.features(X, n_jobs=n_jobs, progress=progress).astype(float)
        return rows @ (rows if Y is None else self.features(Y, n_jobs=n_jobs, progress=progress).astype(float)).T

    def against(self, Y: Any, *, n_jobs: int | None = None) -> Any:
        columns = self.features(Y, n_jobs=n_jobs).astype(float).T
        return lambda X: self.features(X, n_jobs=n_jobs) @ columns

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        features = self.features(X, n_jobs=n_jobs)
        return np.einsum("ij,ij->i", features, features, dtype=float)

    def on_landmarks(self, items: Any, coefficients: Any) -> np.ndarray:
        """Coefficients of the landmarks under `kernel` that give the same function as these do under this one."""
        return self.projection_ @ (coefficients.T @ self.features(items)).T

    def expansion(self, items: Any, coefficients: Any) -> Expansion:
        return self.kernel.expansion(self.items_, self.on_landmarks(items, coefficients))


def _drawn(size: int, y: Any, rng: np.random.Generator) -> np.ndarray:
    """Places in random order, but with one of each class first, so that small classes are not missed."""
    order = rng.permutation(size)
    first = np.zeros(size, bool)
    if y is not None:
        first[np.unique(np.asarray(y)[order], return_index=True)[1]] = True
    return np.concatenate([order[first], order[~first]])
