"""Sums, products and multiples of kernels."""

from typing import Any, ClassVar

import numpy as np

from svm_core.errors import check_number
from svm_core.items import collect
from svm_core.kernels.base import Kernel, check_inner
from svm_core.parallel import Progress


class _Pair(Kernel):
    _combine: ClassVar[np.ufunc]

    def __init__(self, left: Kernel, right: Kernel) -> None:
        self.left = left
        self.right = right

    def check(self) -> None:
        check_inner(self, self.left)
        check_inner(self, self.right)

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        self.check()
        X, Y = collect(X), collect(Y)
        gram = self.left(X, Y, n_jobs=n_jobs, progress=progress)
        return self._combine(gram, self.right(X, Y, n_jobs=n_jobs, progress=progress), out=gram)

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        X = collect(X)
        return self._combine(self.left.diag(X, n_jobs=n_jobs), self.right.diag(X, n_jobs=n_jobs))


class Sum(_Pair):
    """``left + right``."""

    _combine = np.add

    def terms(self) -> list[tuple[float, Kernel]]:
        return self.left.terms() + self.right.terms()

    def __repr__(self) -> str:
        return f"{self.left!r} + {_bracketed(self.right, Sum)}"


class Product(_Pair):
    """``left * right``."""

    _combine = np.multiply

    def __repr__(self) -> str:
        return f"{_bracketed(self.left, Sum)} * {_bracketed(self.right, Sum, Product, Scaled)}"


class Scaled(Kernel):
    """``factor * kernel``."""

    def __init__(self, kernel: Kernel, factor: float) -> None:
        self.kernel = kernel
        self.factor = factor

    def check(self) -> None:
        check_number("a kernel's factor", self.factor)
        check_inner(self, self.kernel)

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        self.check()
        gram = self.kernel(X, Y, n_jobs=n_jobs, progress=progress)
        gram *= self.factor
        return gram

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        return self.factor * self.kernel.diag(X, n_jobs=n_jobs)

    def terms(self) -> list[tuple[float, Kernel]]:
        return [(self.factor * factor, kernel) for factor, kernel in self.kernel.terms()]

    def __repr__(self) -> str:
        return f"{float(self.factor)!r} * {_bracketed(self.kernel, Sum, Product, Scaled)}"


def _bracketed(kernel: Kernel, *looser: type) -> str:
    return f"({kernel!r})" if isinstance(kernel, looser) else repr(kernel)
