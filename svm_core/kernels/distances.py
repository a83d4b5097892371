"""Inner products and squared distances between dense or sparse rows, each by one matrix product."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from svm_core.compiled.jit import compiled
from svm_core.items import count

# |x|² + |y|² − 2x·y has lost four digits when it is below this share of |x|² + |y|².
_CANCELLED = 1e-4
SCRATCH_ENTRIES = 1 << 20


def inner_products(rows: Any, columns: Any) -> np.ndarray:
    if isinstance(rows, np.ndarray) and isinstance(columns, np.ndarray):
        return rows @ columns.T
    return np.ascontiguousarray(safe_sparse_dot(rows, columns.T, dense_output=True))


def squared_lengths(rows: Any) -> np.ndarray:
    rows = rows.astype(float, copy=False)
    return np.einsum("ij,ij->i", rows, rows) if isinstance(rows, np.ndarray) else row_norms(rows, squared=True)


def squared_distances(rows: Any, columns: Any) -> np.ndarray:
    """By one product, with pairs that it cannot tell apart measured again from their differences."""
    squares = inner_products(rows, columns)
    doubtful = _expand(squares, squared_lengths(rows), squared_lengths(columns))
    # Items that meet themselves are always doubtful. Many more than those mean data far from the origin.
    if doubtful > squares.size / 64 + min(squares.shape) and not (issparse(rows) or issparse(columns)):
        near_rows, near_columns = rows - columns[0], columns - columns[0]
        squares = inner_products(near_rows, near_columns)
        doubtful = _expand(squares, squared_lengths(near_rows), squared_lengths(near_columns))
    if doubtful:
        if issparse(rows) or issparse(columns):
            rows, columns = csr_array(rows), csr_array(columns)
        first, second = np.divmod(np.flatnonzero(squares < 0), squares.shape[1])
        step = SCRATCH_ENTRIES // (rows.size // count(rows) + columns.size // count(columns) + 1) + 1
        for start in range(0, doubtful, step):
            i, j = first[start : start + step], second[start : start + step]
            squares[i, j] = squared_lengths(rows[i] - columns[j])
    return squares


@compiled
def _expand(products: np.ndarray, row_squares: np.ndarray, column_squares: np.ndarray) -> int:
    """Turn products into squared distances, with −1 for those lost to cancellation. Returns how many were."""
    lost = 0
    for i in range(len(row_squares)):
        row = products[i]
        for j in range(len(column_squares)):
            total = row_squares[i] + column_squares[j]
            square = total - 2 * row[j]
            sound = square >= _CANCELLED * total
            row[j] = square if sound else -1.0
            lost += not sound
    return lost
