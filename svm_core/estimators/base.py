"""What estimators on a kernel share: taking either a Gram matrix or items."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from svm_core.errors import InputError
from svm_core.items import collect, is_plain_matrix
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

    def _accepts_at_once(self, X: Any, reset: bool) -> bool:
        """Do for a plain matrix all that `validate_data` would."""
        if not is_plain_matrix(X) or hasattr(self, "feature_names_in_"):
            return False
        if reset:
            self.n_features_in_ = X.shape[1]
        return X.shape[1] == getattr(self, "n_features_in_", None)

    def _matrix(self, X: Any, reset: bool) -> np.ndarray:
        if self._accepts_at_once(X, reset):
            return X
        gram = check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False, estimator=self, input_name="X")
        check_finite(gram)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return gram

    def _items(self, X: Any, reset: bool) -> Any:
        assert isinstance(self.kernel, Kernel)
        if not all(leaf.takes_vectors for leaf in self.kernel.leaves()) or self._accepts_at_once(X, reset):
            return collect(X)
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32])
