"""Checking labels, numeric targets and weights, and reading a class from scores."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from svm_core.errors import InputError, check_number
from svm_core.items import count


def check_target_count(X: Any, y: Any) -> np.ndarray:
    if y is None:
        raise InputError("fitting requires y to be passed, but the target y is None")
    y = y if _is_plain(y) else column_or_1d(y, warn=True)
    if len(y) != count(X):
        raise InputError(f"there are {count(X)} samples but {len(y)} labels")
    return y


def check_targets(X: Any, y: Any) -> np.ndarray:
    y = check_target_count(X, y)
    return y if _is_plain(y) else check_array(y, ensure_2d=False, dtype=None, input_name="y")


def _is_plain(y: Any) -> bool:
    """As `is_plain_matrix`, for a flat array of labels or finite numbers."""
    flat = type(y) is np.ndarray and y.ndim == 1 and y.size > 0
    return flat and (y.dtype.kind in "biuU" or (y.dtype.kind == "f" and bool(np.isfinite(y).all())))


def numeric_targets(X: Any, y: Any) -> np.ndarray:
    """One finite number for each sample."""
    y = check_targets(X, y)
    try:
        targets = y.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"regression needs a number for each sample: {error}") from None
    for place in np.flatnonzero(~np.isfinite(targets)):
        raise InputError(f"regression needs finite targets, but that of sample {place} is {y[place]}")
    return targets


def encode_classes(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each sample's place among them."""
    y = check_targets(X, y)
    if y.dtype.kind not in "biuU":
        with warnings.catch_warnings():
            # Many small classes are usual for protein families, and no sign of a regression target.
            warnings.filterwarnings("ignore", "The number of unique classes")
            check_classification_targets(y)
    classes, numbers = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"all samples are of one class, {classes.tolist()[0]!r}; a classifier needs two or more")
    return classes, numbers


def check_weights(sample_weight: Any, size: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(size)
    weights = np.array(sample_weight, float)
    weights = np.full(size, weights) if weights.ndim == 0 else weights
    if weights.shape != (size,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight must hold {size} finite numbers, none of them negative")
    if not weights.any():
        raise InputError("every sample_weight is zero")
    return weights


def weights_by_class(class_weight: Any, classes: np.ndarray) -> np.ndarray:
    """A factor for each class. "balanced" gives ones, since it is applied within each binary problem."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return np.ones(len(classes))
    if not isinstance(class_weight, Mapping):
        raise InputError(f"class_weight must be None, 'balanced' or a dict from class to weight, not {class_weight!r}")
    names = classes.tolist()
    # A fold may lack a class, so stray keys are a fault only while some class has no weight.
    if (strays := [key for key in class_weight if key not in names]) and any(n not in class_weight for n in names):
        raise InputError(f"class_weight names {strays[0]!r}, which is not among the classes {names!r:.200}")
    for name, weight in class_weight.items():
        check_number(f"the weight of class {name!r}", weight)
    return np.array([class_weight.get(name, 1.0) for name in names], float)


def best_classes(decision: np.ndarray) -> np.ndarray:
    """The winning class's place in each row of a decision function, which is flat for two classes."""
    return (decision > 0).astype(int) if decision.ndim == 1 else decision.argmax(axis=1)
