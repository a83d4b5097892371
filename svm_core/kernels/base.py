"""What every kernel offers, how kernels combine, and what a new kernel must supply."""

import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache, partial, reduce
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from svm_core.errors import InputError
from svm_core.kernels.expansions import Expansion, GramExpansion, SumExpansion
from svm_core.parallel import Progress


class Kernel(BaseEstimator, ABC):
    """A similarity between pairs of items. Parameters nest as in scikit-learn.

    Kernels combine by ``+``, ``*`` and scaling with a positive number. To write one, subclass `TiledKernel`,
    or hand a function to `Similarity`.
    """

    takes_vectors: ClassVar[bool] = False
    """Whether the items are the rows of a numeric matrix."""
    takes_ids: ClassVar[bool] = False
    """Whether items are looked up by their `id`, so that made-up ones have no value."""
    samples_parts: ClassVar[bool] = False
    """Whether it asks its parts for few of their values, so that their whole matrices must not be computed."""
    # Lets `numpy.float64(0.3) * kernel` reach __rmul__.
    __array_ufunc__ = None

    @abstractmethod
    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        """The float64 matrix of each item of `X` against each of `Y`, or of `X` where `Y` is left out.

        `n_jobs` is joblib's. `progress` is called with a name for the work and the share of it that is done.
        """

    @abstractmethod
    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        """Each item's value with itself."""

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        """Learn from training data. Most kernels have nothing to learn of their own."""
        for part in self.parts().values():
            part.fit(X, y, n_jobs=n_jobs)
        return self

    @property
    def learns(self) -> bool:
        """Whether values depend on the training data, so that each fold needs a fit of its own.

        That is assumed of any kernel that defines its own `fit`.
        """
        return type(self).fit is not Kernel.fit or any(part.learns for part in self.parts().values())

    def replace_items(self, translate: Callable[[Any], Any]) -> None:
        """Pass any training items that `fit` kept, as `items_`, through `translate`."""
        if hasattr(self, "items_"):
            self.items_: Any = translate(self.items_)

    def against(self, Y: Any, *, n_jobs: int | None = None) -> Callable[[Any], np.ndarray]:
        """The function X ↦ K(X, Y), with the work that depends on `Y` alone done once."""
        if (terms := self.terms())[0][1] is self:
            return partial(self, Y=Y, n_jobs=n_jobs)
        parts = [(factor, term.against(Y, n_jobs=n_jobs)) for factor, term in terms]
        return lambda X: reduce(np.add, (factor * part(X) for factor, part in parts))

    def expansion(self, items: Any, coefficients: Any) -> Expansion:
        """The function X ↦ K(X, items) @ coefficients, in the quickest form that this kernel has."""
        if (terms := self.terms())[0][1] is self:
            return GramExpansion(self, items, coefficients)
        return SumExpansion([term.expansion(items, factor * coefficients) for factor, term in terms])

    def spelled(self, X: Any) -> Any:
        """The items as this kernel reads them, so that those it cannot tell apart are equal."""
        return X

    def check(self) -> None:
        """Raise `InputError` if a parameter is unusable."""
        for part in self.parts().values():
            part.check()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As in scikit-learn, which reads the signature anew each time: longer than a small matrix takes."""
        return super().get_params() if deep else {name: getattr(self, name) for name in sorted(_parameters(type(self)))}

    def parts(self) -> dict[str, "Kernel"]:
        """The kernels that this one is built from, by the name of their parameter."""
        return {name: value for name, value in self.get_params(deep=False).items() if isinstance(value, Kernel)}

    def leaves(self) -> list["Kernel"]:
        """The kernels at the bottom of this one, which read the items themselves."""
        return [leaf for part in self.parts().values() for leaf in part.leaves()] or [self]

    def terms(self) -> list[tuple[float, "Kernel"]]:
        """Factors and kernels whose weighted sum is this kernel."""
        return [(1.0, self)]

    def __add__(self, other: "Kernel") -> "Kernel":
        from svm_core.kernels.algebra import Sum

        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        from svm_core.kernels.algebra import Product, Scaled

        if isinstance(other, Kernel):
            return Product(self, other)
        if not isinstance(other, Real):
            return NotImplemented
        scaled = Scaled(self, float(other))
        scaled.check()
        return scaled

    __rmul__ = __mul__

    def __repr__(self) -> str:
        """Valid Python: the positional parameters, and the keyword-only ones that differ from their defaults."""
        shown = []
        for name, parameter in _parameters(type(self)).items():
            value = getattr(self, name)
            value = os.fspath(value) if isinstance(value, os.PathLike) else value
            if parameter.kind != parameter.KEYWORD_ONLY or repr(value) != repr(parameter.default):
                shown.append(f"{name}={value.item() if isinstance(value, np.generic) else value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"


@cache
def _parameters(kind: type) -> Mapping[str, inspect.Parameter]:
    return {name: own for name, own in inspect.signature(kind).parameters.items() if own.kind != own.VAR_KEYWORD}


def check_inner(outer: Kernel, inner: object) -> None:
    """Require that what `outer` is built on is a kernel, with usable parameters."""
    if not isinstance(inner, Kernel):
        raise InputError(
            f"{type(outer).__name__} needs a kernel, not {inner!r:.60}: give a Kernel, or wrap a function in Similarity"
        )
    inner.check()
