"""Picking entries of a symmetric matrix, as it is filled, that are worth computing in the other order too."""

import numpy as np

from svm_core.gram.engine import Store
from svm_core.gram.tiles import Tile


class SpotChecks:
    """A store that passes tiles on, and notes two entries left of the diagonal in each row.

    One is random. The other is the row's largest, since a sparse similarity shows asymmetry only in close pairs.
    """

    def __init__(self, store: Store, size: int) -> None:
        self._store = store
        random = np.random.default_rng(0).integers(np.maximum(np.arange(size), 1))
        self._columns, self._values = np.stack([random, np.zeros_like(random)]), np.full((2, size), -np.inf)

    def write(self, tile: Tile, values: np.ndarray, transposed: bool) -> None:
        self._store.write(tile, values, transposed)
        places, left, width = np.arange(len(values)), tile.columns.start, values.shape[1]
        columns, noted = self._columns[:, tile.rows], self._values[:, tile.rows]
        if tile.rows.start < tile.columns.stop:
            values = np.where(np.tri(len(values), width, tile.rows.start - left - 1, bool), values, -np.inf)
        here = (left <= columns[0]) & (columns[0] < left + width)
        noted[0, here] = values[places[here], columns[0, here] - left]
        best = values.argmax(axis=1)
        better = values[places, best] > noted[1]
        columns[1, better], noted[1, better] = left + best[better], values[places, best][better]

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their rows, columns and values."""
        kept = np.isfinite(self._values)
        kept[0] &= self._columns[0] != self._columns[1]
        return np.nonzero(kept)[1], self._columns[kept], self._values[kept]
