"""Counting and picking items, whether they are a list of any objects or the rows of a matrix."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack


def collect(X: Any) -> Any:
    """`X` in a form that can be counted and picked from by position, more than once."""
    if issparse(X):
        return X.tocsr()
    if isinstance(X, Mapping):
        return list(X.values())
    if isinstance(X, np.ndarray | list | str) or not (hasattr(X, "__iter__") or hasattr(X, "__array__")):
        return X
    return np.asarray(X) if hasattr(X, "__array__") else list(X)


def is_plain_matrix(X: Any) -> bool:
    """Whether `X` is a filled array of finite floats. scikit-learn takes longer to see that than a small fit takes."""
    plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in (np.float64, np.float32)
    return plain and X.size < 1 << 16 and bool(np.isfinite(X).all())


def count(items: Any) -> int:
    return items.shape[0] if hasattr(items, "shape") else len(items)


def take(items: Any, places: np.ndarray) -> Any:
    return items[places] if hasattr(items, "shape") else [items[place] for place in places.tolist()]


def extend(items: Any, more: list[Any]) -> Any:
    """`items` followed by single items of the same kind."""
    if not more:
        return items
    if issparse(items):
        return vstack([items, *(csr_array(row.reshape(1, -1)) for row in more)], format="csr")
    return np.concatenate([items, more]) if isinstance(items, np.ndarray) else [*items, *more]
