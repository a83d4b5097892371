"""Telling which items are the same, whatever their type, and which values are, to within rounding."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.sparse import issparse

# Wide enough for values that were computed in single precision.
_TOLERANCE = 1e-6


def differ(one: np.ndarray, other: np.ndarray, scale: float) -> np.ndarray:
    """Where two ways to the same values, which are about as large as `scale`, differ by more than rounding."""
    return np.abs(one - other) > _TOLERANCE * (scale + 10 * np.abs(one))


def item_keys(items: Any, *, ids: bool = True) -> list[Hashable]:
    """A key for each item. Equal keys mean equal items; items that cannot be hashed equal only themselves.

    With `ids`, equal items that have different `id` attributes count as different.
    """
    if issparse(items):
        rows = items.tocsr().sorted_indices()
        cuts = rows.indptr[1:-1]
        parts = zip(np.split(rows.indices.astype(np.intp), cuts), np.split(rows.data, cuts), strict=True)
        return [(columns.tobytes(), _key(values, False)) for columns, values in parts] if rows.shape[0] else []
    return [_key(item, ids) for item in items]


def _key(item: Any, ids: bool) -> Hashable:
    if isinstance(item, np.ndarray) and not item.dtype.hasobject:
        return item.dtype.str, item.shape, item.tobytes()
    # 1, 1.0 and True are equal, but a function may tell them apart.
    key: Any = str if isinstance(item, str) else type(item), ids and getattr(item, "id", None), item
    try:
        hash(key)
    except TypeError:
        return id(item)
    return key
