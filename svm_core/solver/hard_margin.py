"""Telling quickly that a problem with no upper bounds has no optimum.

With Σb = 0, w = Σ b[v] φ(v) joins a point of each class's convex hull, so no margin exceeds ‖w‖ / Σ|b|. If the
hulls meet, SMO lets Σ|b| grow only by a constant each step. Moving b to the best point on its own ray between
spells makes the growth geometric, and is also a descent step where an optimum exists.
"""

import numpy as np

from svm_core.errors import InputError
from svm_core.solver.rows import Rows, resolution
from svm_core.solver.smo import Variables

# A margin below this share of the data's extent counts as none.
_NARROWEST = 1e-6


class InseparableError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "the classes cannot be separated with a hard margin: they overlap, or all but touch, or the kernel is "
            "indefinite. Use a finite C"
        )


def is_hard(variables: Variables) -> bool:
    """Whether each variable has one sign, and neither a limit nor a ridge."""
    low, high = variables.low, variables.high
    if np.isfinite(high[0] - low[0]) or variables.ridge.any():
        return False
    return bool((((low == 0) & (high == np.inf)) | ((low == -np.inf) & (high == 0))).all())


def least_squared_margin(kernel: Rows, variables: Variables) -> float:
    extent, rounding = resolution(kernel, variables.rows)
    return max(_NARROWEST**2 * extent, rounding)


def rescale(variables: Variables, scores: np.ndarray, least: float) -> None:
    """Scale the values and scores to the best multiple, or raise if the squared margin is surely below `least`."""
    values = variables.values
    with np.errstate(all="ignore"):
        gain, squared_norm = variables.target @ values, values @ scores[variables.rows]
        if gain != 0 and not least * gain**2 < squared_norm < np.inf:
            raise InseparableError
    if gain > 0:
        values *= gain / squared_norm
        scores *= gain / squared_norm
