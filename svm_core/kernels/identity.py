"""Telling which items are the same, whatever their type."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.sparse import issparse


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
