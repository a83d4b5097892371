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


class UnboundedError(InputError):
    """The objective falls without end."""


class InseparableError(UnboundedError):
    def __init__(self) -> None:
        super().__init__(
            "the classes cannot be separated with a hard margin: they overlap, or all but touch, or the kernel is "
            "indefinite. Use a finite C"
        )


def is_unlimited(variables: Variables) -> bool:
    """Whether each variable has one sign and no limit. With no ridge either, that is a hard margin."""
    low, high = variables.low, variables.high
    if np.isfinite(high[0] - low[0]):
        return False
    return bool((((low == 0) & (high == np.inf)) | ((low == -np.inf) & (high == 0))).all())


def check_bounded(variables: Variables, scores: np.ndarray) -> None:
    """With a ridge and no limits, raise if the objective curves downward along the ray through the values."""
    values = variables.values
    with np.errstate(all="ignore"):
        if values.any() and not 0 < values @ (scores[variables.rows] + variables.ridge * values) < np.inf:
            raise UnboundedError(
                "the squared hinge has no optimum, since the kernel is indefinite: use loss='hinge', lower C, "
                "or repair the kernel with Clipped"
            )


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
