"""Where the solver's kernel rows come from."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from svm_core.errors import InputError


class Rows(Protocol):
    """Row r of a symmetric kernel matrix is ``matrix[slots[r]]``, or is absent where its slot is −1."""

    matrix: np.ndarray
    slots: np.ndarray
    batch: int
    """How many rows are best fetched together, or 0 if all are always present, so that threads can share them."""

    def fetch(self, wanted: np.ndarray) -> None:
        """Make all of `wanted` present at once. Other rows may be dropped to make room."""

    def diagonal(self) -> np.ndarray:
        """Each row's value with itself, in double precision."""


class PrecomputedRows:
    """A whole Gram matrix, read in place in single or double precision."""

    batch = 0

    def __init__(self, gram: Any, *, known_finite: bool = False) -> None:
        gram = np.asarray(gram)
        if gram.ndim != 2 or gram.shape[0] != gram.shape[1]:
            raise InputError(f"a training Gram matrix must be square, not of shape {gram.shape}")
        if gram.flags.f_contiguous:
            gram = gram.T
        self.matrix = np.ascontiguousarray(gram, gram.dtype if gram.dtype == np.float32 else np.float64)
        self.slots = np.arange(len(gram))
        if not known_finite:
            check_finite(self.matrix)
        _check_symmetric(self.matrix)

    def fetch(self, wanted: np.ndarray) -> None:
        """Every row is present already."""

    def diagonal(self) -> np.ndarray:
        return self.matrix.diagonal().astype(float)


class CachedRows:
    """Rows computed on demand. When room runs out, those that have gone unwanted longest are dropped.

    Parameters
    ----------
    compute : callable
        Gives the rows at an array of up to `batch` places.
    diagonal : ndarray
    capacity, batch : int
        How many rows are kept, and how many computed at a time.
    dtype : float32 or float64

    Attributes
    ----------
    computed : int
        Rows computed so far, repeats included.
    """

    def __init__(
        self, compute: Callable[[np.ndarray], np.ndarray], diagonal: np.ndarray, capacity: int, batch: int, dtype: type
    ) -> None:
        self.matrix: np.ndarray = np.empty((capacity, len(diagonal)), dtype)
        self.slots, self.batch, self.computed = np.full(len(diagonal), -1), batch, 0
        self._compute, self._diagonal = compute, diagonal
        self._owners, self._last_wanted = np.full(capacity, -1), np.zeros(capacity, int)

    def fetch(self, wanted: np.ndarray) -> None:
        wanted, now = np.unique(wanted), self._last_wanted.max() + 1
        if len(wanted) > len(self.matrix):
            raise InputError(f"{len(wanted)} rows cannot be held at once in a cache of {len(self.matrix)}")
        slots = self.slots[wanted]
        self._last_wanted[slots[slots >= 0]] = now
        absent, spare = wanted[slots < 0], np.argsort(self._last_wanted, kind="stable")
        for start in range(0, len(absent), self.batch):
            rows = absent[start : start + self.batch]
            self._store(rows, spare[start : start + len(rows)], now)

    def _store(self, rows: np.ndarray, slots: np.ndarray, now: int) -> None:
        block, dropped = self._compute(rows), self._owners[slots]
        check_finite(block, rows)
        self.slots[dropped[dropped >= 0]] = -1
        self.matrix[slots], self.slots[rows], self._owners[slots], self._last_wanted[slots] = block, slots, rows, now
        self.computed += len(rows)

    def diagonal(self) -> np.ndarray:
        return self._diagonal


def in_turn(kernel: Rows, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Make `rows` present, as many at a time as fit. Yields their places within `rows`, and their slots."""
    order = np.argsort(kernel.slots[rows] < 0, kind="stable")
    for start in range(0, len(rows), len(kernel.matrix)):
        places = order[start : start + len(kernel.matrix)]
        kernel.fetch(rows[places])
        yield places, kernel.slots[rows[places]]


def submatrix(kernel: Rows, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A copy of some entries, in double precision."""
    block = np.empty((len(rows), len(columns)))
    for places, slots in in_turn(kernel, rows):
        block[places] = kernel.matrix[np.ix_(slots, columns)]
    return block


def resolution(kernel: Rows, rows: np.ndarray) -> tuple[float, float]:
    """The largest squared distance from the first of `rows` to another, and the rounding error of an entry."""
    selves, first = kernel.diagonal()[rows], submatrix(kernel, rows[:1], rows)[0]
    rounding = float(np.finfo(kernel.matrix.dtype).eps) * max(np.abs(selves).max(), np.abs(first).max())
    return float(np.abs(selves[0] + selves - 2 * first).max()), float(rounding)


def check_finite(gram: np.ndarray, row_numbers: np.ndarray | None = None) -> None:
    # BLAS sums at the speed of memory, and any NaN or infinity shows in the sum.
    with np.errstate(all="ignore"):
        suspects = np.flatnonzero(~np.isfinite(gram @ np.ones(gram.shape[1], gram.dtype)))
    for row in suspects:
        for column in np.flatnonzero(~np.isfinite(gram[row])):
            kind = "NaN" if np.isnan(gram[row, column]) else "infinity"
            number = row if row_numbers is None else row_numbers[row]
            raise InputError(f"the Gram matrix contains {kind} at row {number}, column {column}")


def _check_symmetric(gram: np.ndarray) -> None:
    """Look at a sample: reading every column would take longer than the fit."""
    every = len(gram) // 100 + 1
    sample = gram[::every, ::every]
    difference = np.abs(sample - sample.T)
    if sample.size and difference.max() > 1e-3 * np.ptp(sample) + 1e-5 * np.abs(sample).max():
        row, column = every * np.array(np.unravel_index(difference.argmax(), sample.shape))
        raise InputError(
            f"the Gram matrix is not symmetric: [{row}, {column}] is {gram[row, column]:g} but [{column}, {row}] is "
            f"{gram[column, row]:g}. If that is meant, average it with its transpose"
        )
