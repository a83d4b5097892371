"""Whether a similarity is a kernel on some items: symmetric, with no negative eigenvalue (Mercer's condition)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svm_core.errors import InputError, check_number
from svm_core.items import collect, count, take
from svm_core.kernels.base import Kernel
from svm_core.kernels.identity import differ
from svm_core.kernels.similarity import Similarity
from svm_core.parallel import Progress


@dataclass(frozen=True)
class MercerCheck:
    """What `check_mercer` found. It is true if both conditions hold, and prints as a short report.

    Attributes
    ----------
    size : int
        The number of items.
    symmetric, positive_semidefinite : bool
    asymmetry : float
        The largest |K(x, y) − K(y, x)|.
    least_symmetric : tuple of int
        The places of that pair.
    smallest_eigenvalue, largest_eigenvalue : float
        Of the mean of the matrix and its transpose.
    negative_eigenvalues : int
        How many are negative by more than rounding.
    negative_share : float
        Their share of the sum of all eigenvalues' sizes.
    """

    size: int
    symmetric: bool
    positive_semidefinite: bool
    asymmetry: float
    least_symmetric: tuple[int, int]
    smallest_eigenvalue: float
    largest_eigenvalue: float
    negative_eigenvalues: int
    negative_share: float

    def __bool__(self) -> bool:
        return self.symmetric and self.positive_semidefinite

    def __str__(self) -> str:
        return self.report(range(self.size))

    def report(self, names: Sequence[Any]) -> str:
        """The findings in words, with the items known by `names`."""
        first, second = (repr(names[place]) for place in self.least_symmetric)
        symmetry = f"Not symmetric: the two orders of items {first} and {second} differ by {self.asymmetry:.3g}."
        spectrum = f"eigenvalues run from {self.smallest_eigenvalue:.3g} to {self.largest_eigenvalue:.3g}"
        condition = (
            f"Positive semi-definite on these {self.size:,} items: {spectrum}."
            if self.positive_semidefinite
            else f"Not positive semi-definite: {spectrum}, with {self.negative_eigenvalues:,} of {self.size:,} "
            f"negative ({self.negative_share:.2%} of their mass). Clipped, Shifted or EmpiricalMap repairs that."
        )
        return f"{'Symmetric.' if self.symmetric else symmetry} {condition}"


def check_mercer(
    kernel: Any,
    X: Any = None,
    *,
    tolerance: float = 1e-7,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> MercerCheck:
    """Check every pair in both orders, and the eigenvalues. It costs n² values and O(n³) steps.

    Parameters
    ----------
    kernel : Kernel, function or square matrix
    X : items
        What to try a kernel or function on. Passing on these proves nothing about others.
    tolerance : float
        Eigenvalues within this share of the largest count as 0.

    Examples
    --------
    >>> result = check_mercer(lambda a, b: -abs(a - b), [0, 1, 2])
    >>> result.symmetric, result.positive_semidefinite, round(result.smallest_eigenvalue, 2)
    (True, False, -2.73)
    """
    check_number("tolerance", tolerance, zero=True)
    gram = _both_orders(kernel, X, n_jobs, progress) if callable(kernel) else np.asarray(kernel, float)
    if gram.ndim != 2 or gram.shape[0] != gram.shape[1] or not gram.size:
        raise InputError(f"Mercer's condition needs a square matrix of one item or more, not shape {gram.shape}")
    if not np.isfinite(gram).all():
        raise InputError(f"the matrix has no finite value at {tuple(np.argwhere(~np.isfinite(gram))[0].tolist())}")
    first, second = divmod(int(np.abs(gram - gram.T).argmax()), len(gram))
    eigenvalues = np.linalg.eigvalsh((gram + gram.T) / 2)
    negative = eigenvalues[eigenvalues < -tolerance * np.abs(eigenvalues).max()]
    return MercerCheck(
        size=len(gram),
        symmetric=not differ(gram, gram.T, np.abs(gram).max()).any(),
        positive_semidefinite=not len(negative),
        asymmetry=float(abs(gram[first, second] - gram[second, first])),
        least_symmetric=(first, second),
        smallest_eigenvalue=float(eigenvalues[0]),
        largest_eigenvalue=float(eigenvalues[-1]),
        negative_eigenvalues=len(negative),
        negative_share=float(-negative.sum() / np.abs(eigenvalues).sum()) if len(negative) else 0.0,
    )


def _both_orders(kernel: Any, X: Any, n_jobs: int | None, progress: Progress | None) -> np.ndarray:
    if X is None:
        raise InputError("give the items to check the kernel on: check_mercer(kernel, X)")
    kernel, items = kernel if isinstance(kernel, Kernel) else Similarity(kernel), collect(X)
    # Given a copy, a kernel cannot mirror one triangle.
    return kernel(items, take(items, np.arange(count(items))), n_jobs=n_jobs, progress=progress)
