"""A sum of kernels whose weights are learned from the training labels.

Centred alignment (Cortes, Mohri and Rostamizadeh 2012): with each matrix centred, find the weights w ≥ 0 that
bring Σ wₖ Kₖ closest to the ideal kernel, which is 1 within a class and 0 between classes. That is a non-negative
least-squares problem with one unknown for each kernel. An item's value with itself says nothing about other items,
so diagonals are left out. The cost is one pass over the matrices of a bounded sample.
"""

from functools import reduce
from typing import Any, Self

import numpy as np
from scipy.optimize import nnls

from svm_core.errors import InputError
from svm_core.items import collect, take
from svm_core.kernels.base import Kernel
from svm_core.parallel import Progress
from svm_core.targets import encode_classes

_MOST_ITEMS = 1500


class LearnedSum(Kernel):
    """The terms of a sum, each with a weight learned from the training labels.

    The result spreads the training items as widely as the sum that was written, so `C` keeps its meaning.

    Parameters
    ----------
    kernel : Kernel
        A sum of kernels.

    Attributes
    ----------
    weights_ : ndarray
        The weight of each term, in place of any factor that it was written with.

    Examples
    --------
    >>> from svm_core import Similarity
    >>> sign, parity = Similarity(lambda a, b: np.sign(a * b)), Similarity(lambda a, b: (-1.0) ** (a + b))
    >>> LearnedSum(sign + parity).fit([-2, -1, 1, 2], ["low", "low", "high", "high"]).weights_.round(2)
    array([2., 0.])
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def check(self) -> None:
        if not isinstance(self.kernel, Kernel):
            raise InputError(f"LearnedSum takes a sum of kernels, as in LearnedSum(a + b), not {self.kernel!r}")
        super().check()

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        self.check()
        if y is None:
            raise InputError("LearnedSum learns from class labels, and was given none: write the weights yourself")
        X = collect(X)
        classes = encode_classes(X, y)[1]
        super().fit(X, y, n_jobs=n_jobs)
        places, terms = _sample(classes), self.kernel.terms()
        grams = [term(take(X, places), n_jobs=n_jobs) for _, term in terms]
        self.weights_ = _aligned_weights(grams, classes[places], np.array([factor for factor, _ in terms]))
        return self

    def terms(self) -> list[tuple[float, Kernel]]:
        """Before `fit`, the terms as they were written."""
        written = self.kernel.terms()
        if not hasattr(self, "weights_"):
            return written
        return [(weight, term) for weight, (_, term) in zip(self.weights_.tolist(), written, strict=True)]

    def _used_terms(self) -> list[tuple[float, Kernel]]:
        if not hasattr(self, "weights_"):
            raise InputError("LearnedSum has no weights yet: call fit(X, y) first, or give it to an estimator")
        return [(weight, term) for weight, term in self.terms() if weight]

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        grams = (weight * term(X, Y, n_jobs=n_jobs, progress=progress) for weight, term in self._used_terms())
        return reduce(np.ndarray.__iadd__, grams)

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        return reduce(np.add, (weight * term.diag(X, n_jobs=n_jobs) for weight, term in self._used_terms()))


def _sample(classes: np.ndarray) -> np.ndarray:
    """Places of a bounded sample, in which small classes stay whole."""
    order = np.random.default_rng(0).permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    rank_in_class = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    # Classes take turns to give a few items each, so that even a sample of very many classes holds pairs.
    return np.sort(order[np.argsort(rank_in_class // 4, kind="stable")[:_MOST_ITEMS]])


def _centred(gram: np.ndarray) -> np.ndarray:
    return gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()


def _aligned_weights(grams: list[np.ndarray], classes: np.ndarray, written: np.ndarray) -> np.ndarray:
    """Where no kernel agrees with the labels at all, the `written` weights stay."""
    pairs, columns, spreads = np.triu_indices(len(classes), 1), [], np.empty(len(grams))
    for number, gram in enumerate(map(_centred, grams)):
        columns.append(gram[pairs])
        spreads[number] = gram.trace()
    design, ideal = np.array(columns), _centred((classes[:, None] == classes).astype(float))[pairs]
    sizes = np.linalg.norm(design, axis=1)
    sizes[sizes == 0] = 1
    weights = nnls(design.T / sizes, ideal)[0] / sizes
    if min(weights @ spreads, written @ spreads) <= 0:
        return written
    return weights * (written @ spreads) / (weights @ spreads)
