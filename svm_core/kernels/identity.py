"""Telling which items are the same, whatever their type."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.sparse import issparse


def item_keys(items: Any) -> list[Hashable]:
    """A key for each item. Equal keys mean equal items; items that cannot be hashed equal only themselves."""
    if issparse(items):
        rows = items.tocsr().sorted_indices()
        cuts = rows.indptr[1:-1]
        parts = zip(np.split(rows.indices.astype(np.intp), cuts), np.split(rows.data, cuts), strict=True)
        return [(columns.tobytes(), _key(values)) for columns, values in parts][: rows.shape[0]]
    return list(map(_key, items))


def _key(item: Any) -> Hashable:
    if isinstance(item, np.ndarray) and not item.dtype.hasobject:
        return item.dtype.str, item.shape, item.tobytes()
    # 1, 1.0 and True are equal, but a function may tell them apart.
    key = str if isinstance(item, str) else type(item), getattr(item, "id", None), item
    try:
        hash(key)
    except TypeError:
        return id(item)
    return key
