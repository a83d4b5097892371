"""A kernel from any function of two sequences."""

from collections.abc import Callable
from typing import Any

import numpy as np

from strkernels.kernels.base import SequenceKernel
from strkernels.sequences.records import as_items, as_strings
from svm_core.errors import InputError
from svm_core.gram.batch import Batch
from svm_core.kernels import similarity


class Similarity(similarity.Similarity, SequenceKernel):
    """`svm_core.Similarity` for sequences: the function gets each as a `str`, in upper case unless it is text.

    Parameters
    ----------
    function, normalize, batched, symmetrize
        As for `svm_core.Similarity`. Items that are not sequences are handed over as they are.
    alphabet : str, optional
        Spell sequences as the built-in kernels do: residues without gaps, or "text" in lower case with single
        spaces. A classifier fills it in. Left out, nothing but the case is changed.

    Examples
    --------
    >>> Similarity(lambda a, b: len(set(a) & set(b)))(["mkv", "MKL"])
    array([[3., 2.],
           [2., 3.]])
    """

    def __init__(
        self,
        function: Callable[..., Any],
        normalize: bool = False,
        *,
        batched: bool = False,
        symmetrize: bool = False,
        alphabet: str | None = None,
    ) -> None:
        super().__init__(function, normalize, batched=batched, symmetrize=symmetrize)
        self.alphabet = alphabet

    def scorable(self, X: Any) -> np.ndarray:
        """Only the function knows which letters it can use."""
        return np.array([bool(text) for text in as_strings(as_items(X))], bool)

    def _batch(self, X: Any) -> Batch:
        return super()._batch(X if getattr(X, "ndim", 1) > 1 else as_items(X))

    def spelled(self, X: Any) -> Any:
        return self._objects(X)

    def _objects(self, items: Any) -> Any:
        if not isinstance(items, list):
            return items
        if self.alphabet is not None:
            return self._alphabet.spell(items)
        return list(map(_upper, items))


def _upper(item: Any) -> Any:
    try:
        return as_strings([item])[0].upper()
    except InputError:
        return item
