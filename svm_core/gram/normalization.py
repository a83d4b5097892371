"""K(x, y) / √(K(x, x) K(y, y))."""

import numpy as np

from svm_core.compiled.jit import compiled


@compiled
def normalize_in_place(gram: np.ndarray, row_selves: np.ndarray, column_selves: np.ndarray) -> None:
    """Entries become 0 where either item's own value is 0."""
    for i in range(len(row_selves)):
        row, own = gram[i], row_selves[i]
        for j in range(len(column_selves)):
            product = own * column_selves[j]
            row[j] = row[j] / np.sqrt(product) if product > 0 else 0.0
