"""Where the solver's kernel rows come from."""

from typing import Any, Protocol

import numpy as np

from svm_core.errors import InputError


class Rows(Protocol):
    """Row r of a symmetric kernel matrix is ``matrix[slots[r]]``, or is absent where its slot is −1."""

    matrix: np.ndarray
    slots: np.ndarray

    def fetch(self, wanted: np.ndarray) -> None:
        """Make all of `wanted` present at once. Other rows may be dropped to make room."""


class PrecomputedRows:
    """A whole Gram matrix, read in place in single or double precision."""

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


def check_finite(gram: np.ndarray) -> None:
    # BLAS sums at the speed of memory, and any NaN or infinity shows in the sum.
    with np.errstate(all="ignore"):
        suspects = np.flatnonzero(~np.isfinite(gram @ np.ones(gram.shape[1], gram.dtype)))
    for row in suspects:
        for column in np.flatnonzero(~np.isfinite(gram[row])):
            kind = "NaN" if np.isnan(gram[row, column]) else "infinity"
            raise InputError(f"the Gram matrix contains {kind} at row {row}, column {column}")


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
