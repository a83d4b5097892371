"""K(x, y) / √(K(x, x) K(y, y))."""

import numpy as np

from svm_core.compiled.jit import compiled, inlined


@compiled
def normalize_in_place(gram: np.ndarray, row_selves: np.ndarray, column_selves: np.ndarray) -> None:
    """Entries become 0 where either item's own value is 0, and exactly 1 where they are 1 but for rounding."""
    # A root and a division for each entry would take longer than most k-mer kernels do.
    factors = np.empty(len(column_selves))
    for j in range(len(factors)):
        factors[j] = _inverse_root(column_selves[j])
    for i in range(len(row_selves)):
        row, factor = gram[i], _inverse_root(row_selves[i])
        for j in range(len(factors)):
            value = row[j] * (factor * factors[j])
            row[j] = 1.0 if abs(value - 1) < 1e-15 else value


@inlined
def _inverse_root(value: float) -> float:
    return 1 / np.sqrt(value) if value > 0 else 0.0
