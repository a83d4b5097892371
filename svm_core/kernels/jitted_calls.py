"""Calling a numba function on a tile of pairs from compiled code, free of the GIL."""

from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted
from numba.typed import List

from svm_core.kernels.calls import Caller, Operands


def jitted(function: Any) -> Any:
    """`function` if numba compiles it, or the one that a wrapper offers as `jitted`; otherwise None."""
    function = getattr(function, "jitted", function)
    return function if is_jitted(function) else None


def has_one_type(objects: Any) -> bool:
    """Whether compiled code can hold `objects`. A typed list would cast a mixture to the type of its first item."""
    if isinstance(objects, np.ndarray) and objects.dtype.kind in "biufc":
        return True
    if all(isinstance(item, str) for item in objects):
        return True
    try:
        types = set(map(numba.typeof, objects))
    except (ValueError, TypeError):
        return False
    return len(types) == 1 and not any(getattr(kind, "reflected", False) for kind in types)


class JittedCaller(Caller):
    def _values(self, rows: Operands, columns: Operands, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        values = np.zeros((len(rows), len(columns)))
        if values.size > 1:
            try:
                _fill(jitted(self.function), _typed(rows.objects), _typed(columns.objects), starts, stops, values)
            except Exception:  # Compiled code cannot say where it failed, so the calls below do.
                pass
            else:
                return values
        return super()._values(rows, columns, starts, stops)


def _typed(objects: Any) -> Any:
    if isinstance(objects, np.ndarray):
        return np.ascontiguousarray(objects) if objects.dtype.kind in "biufc" else List(objects.tolist())
    return List(objects)


# Compiled anew for each function, whose code no cache key covers.
@numba.njit(nogil=True)
def _fill(function: Any, rows: Any, columns: Any, starts: np.ndarray, stops: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(starts)):
        item = rows[i]
        for j in range(starts[i], stops[i]):
            values[i, j] = function(item, columns[j])
