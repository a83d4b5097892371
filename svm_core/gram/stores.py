"""Where finished tiles go."""

import numpy as np

from svm_core.compiled.jit import compiled
from svm_core.errors import InputError
from svm_core.gram.batch import Batch
from svm_core.gram.tiles import Tile
from svm_core.memory import available, readable


class MatrixStore:
    """A matrix in input order. `second` is None for a symmetric one."""

    def __init__(self, first: Batch, second: Batch | None) -> None:
        self._symmetric = second is None
        second = second or first
        _require_room(len(first.inverse), len(second.inverse))
        self._matrix = np.empty((len(first.inverse), len(second.inverse)))
        self._rows, self._columns = first.first_inputs(), second.first_inputs()
        self._row_sources, self._column_sources = self._rows[first.inverse], self._columns[second.inverse]

    def write(self, tile: Tile, values: np.ndarray, transposed: bool) -> None:
        values = np.ascontiguousarray(values)
        # Entry (i, j) lies on or below the diagonal when j ≤ i + slack.
        slack = tile.rows.start - tile.columns.start if self._symmetric else values.shape[1]
        if not transposed:
            _scatter(self._matrix, self._rows[tile.rows], self._columns[tile.columns], values, slack)
        if transposed or self._symmetric:
            _scatter_transposed(self._matrix, self._rows[tile.columns], self._columns[tile.rows], values, slack)

    def finish(self) -> np.ndarray:
        """The matrix, with each duplicate's row and column copied from its first occurrence."""
        repeats = np.flatnonzero(self._column_sources != np.arange(len(self._column_sources)))
        _copy_duplicates(self._matrix, self._row_sources, repeats, self._column_sources[repeats])
        return self._matrix


def _require_room(rows: int, columns: int) -> None:
    """The system would grant the memory, and kill the process hours later when it came to be used."""
    if (needed := 8 * rows * columns) > 1 << 27 and needed > (free := available()):
        raise InputError(
            f"a matrix of {rows:,} by {columns:,} needs {readable(needed)}, and {readable(free)} of memory is free: "
            "compute it in parts, or give the kernel to an estimator, which never needs it whole"
        )


@compiled
def _scatter(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, slack: int) -> None:
    adjacent = True
    for j in range(len(columns)):
        adjacent &= columns[j] == columns[0] + j
    for i in range(len(rows)):
        count, source = min(len(columns), i + slack + 1), values[i]
        if adjacent:
            run = matrix[rows[i], columns[0] :]
            for j in range(count):
                run[j] = source[j]
        else:
            row = matrix[rows[i]]
            for j in range(count):
                row[np.uintp(columns[j])] = source[j]


@compiled
def _scatter_transposed(
    matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, slack: int
) -> None:
    # Four columns of `values` are read together, since its rows are often a power of two apart and so share few
    # places in the cache. The last four may repeat some.
    for left in range(0, len(rows), 4):
        a, b, c, d = left, min(left + 1, len(rows) - 1), min(left + 2, len(rows) - 1), min(left + 3, len(rows) - 1)
        whole = min(max(d - slack, 0), len(columns))
        for j in range(a, d):
            for i in range(max(j - slack, 0), whole):
                matrix[rows[j], columns[i]] = values[i, j]
        first, second, third, fourth = matrix[rows[a]], matrix[rows[b]], matrix[rows[c]], matrix[rows[d]]
        for i in range(np.uintp(whole), np.uintp(len(columns))):
            at = np.uintp(columns[i])
            first[at], second[at], third[at], fourth[at] = values[i, a], values[i, b], values[i, c], values[i, d]


@compiled
def _copy_duplicates(matrix: np.ndarray, row_sources: np.ndarray, repeats: np.ndarray, sources: np.ndarray) -> None:
    for i in range(len(matrix)):
        row, source = matrix[i], matrix[row_sources[i]]
        if row_sources[i] == i:
            for j in range(len(repeats)):
                row[np.uintp(repeats[j])] = row[np.uintp(sources[j])]
        else:
            for j in range(len(row)):
                row[j] = source[j]
