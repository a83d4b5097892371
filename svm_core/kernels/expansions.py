"""Kernel expansions, X ↦ Σᵢ K(X, itemᵢ) cᵢ: what a trained machine evaluates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from svm_core.items import count

_BLOCK_ENTRIES = 1 << 24


class Expansion(Protocol):
    def __call__(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        """A row for each item of `X`, and a column for each column of the coefficients."""


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Runs of rows whose part of a matrix takes little memory. No rows give one empty run."""
    step = max(_BLOCK_ENTRIES // max(columns, 1), 1)
    return (slice(start, start + step) for start in range(0, max(rows, 1), step))


@dataclass(frozen=True)
class GramExpansion:
    kernel: Any
    items: Any
    coefficients: Any

    def __call__(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        blocks = row_blocks(count(X), count(self.items))
        compare = self.kernel.against(self.items, n_jobs=n_jobs)
        return np.concatenate([compare(X[rows]) @ self.coefficients for rows in blocks])


@dataclass(frozen=True)
class SumExpansion:
    terms: list[Expansion]

    def __call__(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        return np.sum([term(X, n_jobs=n_jobs) for term in self.terms], axis=0)
