"""Choosing the solver's rows by what fits in memory: a whole matrix in double or single precision, or a cache."""

from collections.abc import Callable
from math import isqrt
from typing import Any

import numpy as np

from svm_core.errors import InputError
from svm_core.items import collect, count, take
from svm_core.kernels.base import Kernel
from svm_core.kernels.vectors import VectorKernel
from svm_core.memory import Memory, budget, readable
from svm_core.parallel import Progress, reporter, run_tasks, serial_blas, worker_count
from svm_core.solver.rows import CachedRows, PrecomputedRows, Rows

# Rows of a kernel on vectors are so quick to compute again that more than this buys little.
_ENOUGH_FOR_VECTORS = 3 * 10**9
_FEW_ITEMS, _SURELY_FREE = 1000, 20 * 10**6
# A matrix product repacks all its columns for each batch, which costs as much as some tens of rows. Larger
# batches hold more rows that never become support vectors.
_VECTOR_BATCH, _BATCH = 256, 64
_FEWEST_ROWS, _SAMPLE, _STRIP, _BLOCK_ENTRIES = 16, 64, 4096, 1 << 22
# Single precision is used if its errors are below this share of a typical squared distance in feature space.
_SINGLE_ERROR = 1e-4


def rows_for(
    kernel: Kernel,
    items: Any,
    memory: Memory = None,
    *,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Rows:
    """The best rows of a fitted `kernel` on `items` that `memory` allows.

    That is the whole matrix in double precision if it fits, then in single, then a cache of rows on demand.
    Single precision is passed over where a sample shows that it would blur the items, as a large constant does.

    Parameters
    ----------
    kernel : Kernel
    items : whatever the kernel takes
    memory : int or str, optional
        For kernel values and their scratch. Left out, half of what is free, and at most 3 GB for vectors.
    n_jobs : int, optional
    progress : callable, optional

    Examples
    --------
    >>> from svm_core import RBF
    >>> points = np.random.default_rng(0).normal(size=(1000, 3))
    >>> [rows_for(RBF(), points, memory).matrix.dtype.name for memory in ("10MB", "6MB")]
    ['float64', 'float32']
    >>> type(rows_for(RBF(), points, "1MB")).__name__
    'CachedRows'
    """
    size, vectors = count(items := collect(items)), all(leaf.takes_vectors for leaf in kernel.leaves())
    # Asking the system what is free takes longer than a small fit.
    room = _SURELY_FREE if memory is None and size <= _FEW_ITEMS else budget(memory)
    if vectors and memory is None:
        room = min(room, _ENOUGH_FOR_VECTORS)
    # A sum or product holds two matrices at once, and tiles in flight add a seventh.
    working = 8 * (min(len(kernel.leaves()), 2) + 1 / 7)
    if working * size**2 <= room:
        return PrecomputedRows(kernel(items, n_jobs=n_jobs, progress=progress))
    source = _Source(kernel, items, room, n_jobs)
    room -= source.held
    if source.dtype == np.float32 and (spare := room - 4 * size**2) >= size**2 / 8:
        side = max(isqrt(int(min(spare / working, _BLOCK_ENTRIES))), 1)
        return PrecomputedRows(_single_matrix(source, size, side, reporter(progress, type(kernel).__name__)))
    scratch, row = (4 if source.held else working) * size, np.dtype(source.dtype).itemsize * size
    batch = int(np.clip(room / 8 / scratch, _FEWEST_ROWS // 2, _VECTOR_BATCH if vectors else _BATCH))
    if (capacity := int((room - batch * scratch) / row)) < _FEWEST_ROWS:
        needed = source.held + batch * scratch + _FEWEST_ROWS * row
        raise InputError(f"training on {size} items needs at least {readable(1.1 * needed)}: raise memory")
    return CachedRows(source.rows(batch), kernel.diag(items, n_jobs=n_jobs), min(capacity, size), batch, source.dtype)


class _Source:
    """Kernel values by the places of their items, in the quickest way that is precise enough."""

    def __init__(self, kernel: Kernel, items: Any, room: int, n_jobs: int | None) -> None:
        self._kernel, self._items, self._n_jobs = kernel, items, n_jobs
        self.held = 0
        """Bytes of single-precision factors, where those are used."""
        sample = np.unique(np.linspace(0, count(items) - 1, _SAMPLE).astype(int))
        exact = kernel(take(items, sample), n_jobs=n_jobs)
        with np.errstate(all="ignore"):
            self.dtype: type = np.float32 if _agrees(exact.astype(np.float32), exact) else np.float64
            dense = isinstance(items, np.ndarray) and 4 * items.size < room / 2
            if self.dtype == np.float32 and dense and isinstance(kernel, VectorKernel) and kernel.has_factors:
                factors, compare = kernel.single_factors(items)
                if _agrees(compare(factors[sample], factors[sample]), exact):
                    self._factors, self._compare, self.held = factors, compare, factors.nbytes

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.held:
            block = np.empty((len(rows), len(columns)), np.float32)
            return self._products(self._factors[rows], self._factors[columns], block)
        others = None if columns is rows else take(self._items, columns)
        return self._kernel(take(self._items, rows), others, n_jobs=self._n_jobs)

    def rows(self, batch: int) -> Callable[[np.ndarray], np.ndarray]:
        if self.held:
            # One block serves every batch, since a new one would have to be paged in each time.
            block = np.empty((batch, len(self._factors)), np.float32)
            return lambda places: self._products(self._factors[places], self._factors, block[: len(places)])
        compare = self._kernel.against(self._items, n_jobs=self._n_jobs)
        return lambda places: compare(take(self._items, places))

    def _products(self, rows: np.ndarray, columns: np.ndarray, block: np.ndarray) -> np.ndarray:
        """Fill `block` in strips of columns, so that the curve finds each product still in cache."""
        width = min(_STRIP, len(columns) // (2 * worker_count(self._n_jobs)) + 1)

        def fill(start: int) -> None:
            block[:, start : start + width] = self._compare(rows, columns[start : start + width])

        with serial_blas():
            list(run_tasks(fill, [(start,) for start in range(0, len(columns), width)], self._n_jobs, "shared memory"))
        return block


def _agrees(single: np.ndarray, exact: np.ndarray) -> bool:
    """Compare with the distance from a typical item to its nearest other, so that far clusters hide nothing."""
    squares = np.abs(exact.diagonal()[:, None] + exact.diagonal() - 2 * exact)
    nearest = np.where(squares > 0, squares, squares.max()).min(axis=1)
    return bool(np.abs(single - exact).max() <= _SINGLE_ERROR * np.median(nearest))


def _single_matrix(source: _Source, size: int, side: int, report: Callable[[float], None]) -> np.ndarray:
    gram = np.empty((size, size), np.float32)
    runs = [slice(start, min(start + side, size)) for start in range(0, size, side)]
    places = [np.arange(run.start, run.stop) for run in runs]
    for i, rows in enumerate(runs):
        for j, columns in enumerate(runs[: i + 1]):
            gram[rows, columns] = block = source.block(places[i], places[j])
            gram[columns, rows] = block.T
        report((rows.stop / size) ** 2)
    return gram
