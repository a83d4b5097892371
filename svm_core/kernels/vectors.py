"""Kernels on the rows of a dense or sparse matrix, or on another kernel's feature space.

Each is a curve applied to inner products or to squared distances, and both of those come from one matrix product.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils.validation import check_array

from svm_core.errors import InputError, check_number, check_whole
from svm_core.gram.batch import Batch
from svm_core.gram.tiles import Tiling
from svm_core.items import count, is_plain_matrix
from svm_core.kernels.base import Kernel
from svm_core.kernels.curves import decay, raise_to_power
from svm_core.kernels.distances import SCRATCH_ENTRIES, inner_products, squared_distances, squared_lengths
from svm_core.kernels.similarity import Similarity
from svm_core.kernels.tiled import TiledKernel
from svm_core.parallel import Progress


class VectorKernel(TiledKernel):
    """A curve of inner products or, if `_radial`, of squared distances: of rows, or in the space of `kernel`."""

    takes_vectors = True
    kernel: Kernel | None = None
    _radial: ClassVar[bool] = False

    @abstractmethod
    def _curve(self, values: np.ndarray) -> np.ndarray:
        """Kernel values from products or squared distances, which may be overwritten."""

    def check(self) -> None:
        if self.kernel is not None and not isinstance(self.kernel, Kernel):
            raise InputError(f"kernel must be a Kernel, or left out for vectors, not {self.kernel!r}")
        Kernel.check(self)

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        if self.kernel is None:
            return super().__call__(X, Y, n_jobs=n_jobs, progress=progress)
        self.check()
        if Y is not None:
            products = self.kernel(X, Y, n_jobs=n_jobs, progress=progress)
            return self._on_top(products, self._inner_selves(X, n_jobs), self._inner_selves(Y, n_jobs))
        products = self.kernel(X, n_jobs=n_jobs, progress=progress)
        selves = products.diagonal().copy()
        return self._on_top(products, selves, selves)

    def against(self, Y: Any, *, n_jobs: int | None = None) -> Callable[[Any], np.ndarray]:
        if self.kernel is None:
            return super().against(Y, n_jobs=n_jobs)
        self.check()
        compare, selves = self.kernel.against(Y, n_jobs=n_jobs), self._inner_selves(Y, n_jobs)
        return lambda X: self._on_top(compare(X), self._inner_selves(X, n_jobs), selves)

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        if self.kernel is None:
            return super().diag(X, n_jobs=n_jobs)
        self.check()
        return self._curve(np.zeros(count(X)) if self._radial else self.kernel.diag(X, n_jobs=n_jobs))

    def _inner_selves(self, X: Any, n_jobs: int | None) -> Any:
        return self.kernel.diag(X, n_jobs=n_jobs) if self.kernel is not None and self._radial else None

    def _on_top(self, products: np.ndarray, row_selves: Any, column_selves: Any) -> np.ndarray:
        if self._radial:
            products *= -2
            products += row_selves[:, None]
            products += column_selves
            # An indefinite kernel can give a negative square.
            np.maximum(products, 0, out=products)
        return self._curve(products)

    def _batch(self, X: Any) -> Batch:
        rows = X if is_plain_matrix(X) else self._checked(X)
        # Dense rows count triple, for tiles that stay in cache. Sparse products repay larger ones.
        return Batch(rows, np.full(count(rows), 1 if issparse(rows) else 3), np.arange(count(rows)))

    def _checked(self, X: Any) -> Any:
        try:
            rows = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_min_samples=0)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{type(self).__name__} takes rows of finite numbers, or a kernel= for other items: {error!s:.200}"
            ) from None
        if issparse(rows):
            rows = csr_array(rows, dtype=float, copy=not rows.has_canonical_format)
            rows.sum_duplicates()
        return rows

    def _tiling(self) -> Tiling:
        return Tiling(work=2e6, width=480)

    def _self_work(self, batch: Batch) -> tuple[np.ndarray, float]:
        return batch.sizes, 8192

    def _tile(self, rows: Any, columns: Any, triangular: bool) -> np.ndarray:
        if rows.shape[1] != columns.shape[1]:
            raise InputError(f"rows of {rows.shape[1]} features cannot be compared with rows of {columns.shape[1]}")
        measure = squared_distances if self._radial else inner_products
        return self._curve(measure(rows.astype(float, copy=False), columns.astype(float, copy=False)))

    def _selves(self, items: Any) -> np.ndarray:
        return self._curve(np.zeros(count(items)) if self._radial else squared_lengths(items))

    @property
    def has_factors(self) -> bool:
        """Whether `single_factors` applies."""
        return self.kernel is None

    def single_factors(self, X: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray, np.ndarray], np.ndarray]]:
        """Dense `X` as single-precision factors, and the kernel between two sets of them, for a solver's rows.

        That is twice as fast, but nothing repairs cancellation: compare a sample before relying on it.
        """
        if not self._radial:
            return np.asarray(X[:, X.any(axis=0)], np.float32, order="C"), lambda a, b: self._curve(a @ b.T)
        varying, centre = np.flatnonzero(np.ptp(X, axis=0)), X.mean(axis=0, dtype=float)
        factors = np.ones((len(X), len(varying) + 2), np.float32)
        for start in range(0, len(X), step := SCRATCH_ENTRIES // X.shape[1] + 1):
            centred = (X[start : start + step] - centre).take(varying, axis=1)
            factors[start : start + step, :-2], factors[start : start + step, -2] = centred, squared_lengths(centred)
        # [−2x, 1, |x|²] · [y, |y|², 1] is the squared distance.
        return factors, lambda a, b: self._curve(np.hstack([-2 * a[:, :-2], a[:, :-3:-1]]) @ b.T)


class Linear(VectorKernel):
    """x · y.

    Examples
    --------
    >>> Linear()([[1, 2]], [[3, 4], [0, 1]])
    array([[11.,  2.]])
    """

    def _curve(self, values: np.ndarray) -> np.ndarray:
        return values


class Polynomial(VectorKernel):
    """(gamma · x·y + coef0) ^ degree.

    Parameters
    ----------
    degree : int
    gamma, coef0 : float
    kernel : Kernel, optional
        Its value takes the place of x·y, and the items are whatever it takes.

    Examples
    --------
    >>> Polynomial(degree=2)([[1, 2]], [[3, 4]])
    array([[144.]])
    """

    def __init__(self, degree: int = 3, gamma: float = 1, coef0: float = 1, *, kernel: Kernel | None = None) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.kernel = kernel

    def check(self) -> None:
        check_whole("degree", self.degree, least=1)
        check_number("gamma", self.gamma)
        check_number("coef0", self.coef0, zero=True)
        super().check()

    def _curve(self, values: np.ndarray) -> np.ndarray:
        values = np.ascontiguousarray(values)
        finite = raise_to_power(values.reshape(-1), float(self.gamma), float(self.coef0), int(self.degree))
        if not finite and values.dtype == np.float64:
            raise InputError(f"{self!r} overflows on this data: lower gamma or the degree")
        return values


class RBF(VectorKernel):
    """exp(−gamma · |x − y|²).

    Parameters
    ----------
    gamma : float
    kernel : Kernel, optional
        Distances are those in its feature space, and the items are whatever it takes.

    Examples
    --------
    >>> RBF(gamma=0.5)([[1e9, 0]], [[1e9 + 1, 1]]).round(4)
    array([[0.3679]])
    """

    _radial = True

    def __init__(self, gamma: float = 1, *, kernel: Kernel | None = None) -> None:
        self.gamma = gamma
        self.kernel = kernel

    def check(self) -> None:
        check_number("gamma", self.gamma)
        super().check()

    def _curve(self, values: np.ndarray) -> np.ndarray:
        return decay(values, float(self.gamma))


class Exponential(VectorKernel):
    """exp(−(distance / sigma) ^ q), which for Euclidean distance is positive definite when 0 < q ≤ 2.

    Parameters
    ----------
    sigma, q : float
    distance : callable, optional
        A symmetric ``distance(a, b)`` on any objects, run as `Similarity` runs a function.
    kernel : Kernel, optional
        Distances are those in its feature space.

    Examples
    --------
    >>> Exponential(sigma=5)([[0, 0]], [[3, 4]]).round(4)
    array([[0.3679]])
    """

    _radial = True

    def __init__(
        self,
        sigma: float = 1,
        q: float = 1,
        *,
        distance: Callable[[Any, Any], float] | None = None,
        kernel: Kernel | None = None,
    ) -> None:
        self.sigma = sigma
        self.q = q
        self.distance = distance
        self.kernel = kernel

    @property
    def takes_vectors(self) -> bool:  # type: ignore[override]
        return self.distance is None

    @property
    def has_factors(self) -> bool:
        """Never: a root would magnify the rounding of small squares."""
        return False

    def check(self) -> None:
        check_number("sigma", self.sigma)
        check_number("q", self.q, most=2)
        if not 1e-150 < self.sigma < 1e150:
            raise InputError(f"sigma must lie between 1e-150 and 1e150, not {self.sigma!r}")
        if self.distance is not None and (self.kernel is not None or not callable(self.distance)):
            raise InputError("distance must be a function of two items, and cannot be given with kernel")
        super().check()

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        if self.distance is None:
            return super().__call__(X, Y, n_jobs=n_jobs, progress=progress)
        return self._of_distances(self._distances()(X, Y, n_jobs=n_jobs, progress=progress))

    def against(self, Y: Any, *, n_jobs: int | None = None) -> Callable[[Any], np.ndarray]:
        if self.distance is None:
            return super().against(Y, n_jobs=n_jobs)
        measure = self._distances().against(Y, n_jobs=n_jobs)
        return lambda X: self._of_distances(measure(X))

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        if self.distance is None:
            return super().diag(X, n_jobs=n_jobs)
        return self._of_distances(self._distances().diag(X, n_jobs=n_jobs))

    def _distances(self) -> Kernel:
        self.check()
        assert self.distance is not None
        return Similarity(self.distance)

    def _of_distances(self, distances: np.ndarray) -> np.ndarray:
        if distances.min(initial=0) < 0:
            place = tuple(map(int, np.unravel_index(distances.argmin(), distances.shape)))
            raise InputError(f"a distance cannot be negative, but that of items {place} is {distances[place]:g}")
        return self._curve(np.square(distances, out=distances))

    def _curve(self, values: np.ndarray) -> np.ndarray:
        values **= float(self.q) / 2
        return decay(values, float(self.sigma) ** -float(self.q))
