"""What estimators on a kernel share: taking either a Gram matrix or items, and checking labels."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from svm_core.errors import InputError, check_number
from svm_core.items import collect, count
from svm_core.kernels.base import Kernel
from svm_core.solver.rows import check_finite


class KernelEstimator(BaseEstimator):
    """`X` is a matrix of kernel values if `kernel` is "precomputed", and otherwise whatever the kernel takes."""

    kernel: Kernel | str
    n_jobs: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._precomputed
        tags.input_tags.sparse = not self._precomputed
        return tags

    @property
    def _precomputed(self) -> bool:
        return not isinstance(self.kernel, Kernel)

    def _training_input(self, X: Any) -> Any:
        if not self._precomputed:
            return self._items(X, reset=True)
        if not (isinstance(self.kernel, str) and self.kernel == "precomputed"):
            raise InputError(
                f"kernel must be 'precomputed' or a Kernel, not {self.kernel!r}: wrap a function in Similarity"
            )
        gram = self._matrix(X, reset=True)
        if gram.shape[0] != gram.shape[1]:
            raise InputError(
                f"a training Gram matrix must be square, not of shape {gram.shape}; "
                f"for {gram.shape[0]} sample(s) with {gram.shape[1]} feature(s), give a kernel"
            )
        return gram

    def _fit_kernel(self, X: Any, y: Any) -> None:
        if not self._precomputed:
            self.kernel_ = clone(self.kernel).fit(X, y, n_jobs=self.n_jobs)

    def _query_input(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._matrix(X, reset=False) if self._precomputed else self._items(X, reset=False)

    def _matrix(self, X: Any, reset: bool) -> np.ndarray:
        gram = check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False, estimator=self, input_name="X")
        check_finite(gram)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return gram

    def _items(self, X: Any, reset: bool) -> Any:
        assert isinstance(self.kernel, Kernel)
        if all(leaf.takes_vectors for leaf in self.kernel.leaves()):
            return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32])
        return collect(X)


def check_target_count(X: Any, y: Any) -> np.ndarray:
    if y is None:
        raise InputError("fitting requires y to be passed, but the target y is None")
    y = column_or_1d(y, warn=True)
    if len(y) != count(X):
        raise InputError(f"there are {count(X)} samples but {len(y)} labels")
    return y


def check_targets(X: Any, y: Any) -> np.ndarray:
    return check_array(check_target_count(X, y), ensure_2d=False, dtype=None, input_name="y")


def encode_classes(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each sample's place among them."""
    y = check_targets(X, y)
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
