"""Gram matrices of one set of items, each base matrix computed once however many methods and folds use it."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone

from svm_core.gram.normalization import normalize_in_place
from svm_core.items import count, take
from svm_core.kernels.base import Kernel
from svm_core.kernels.tiled import TiledKernel
from svm_core.parallel import Progress


class GramCache:
    """Matrices over `items`. Callers must not change what it returns."""

    def __init__(self, items: Any, *, n_jobs: int | None = None, progress: Progress | None = None) -> None:
        self.items, self.n_jobs, self.progress = items, n_jobs, progress
        self._bases: dict[str, tuple[Kernel, np.ndarray]] = {}

    def __deepcopy__(self, memo: Any) -> "GramCache":
        return self  # Clones of a kernel share the cache.

    def matrix(self, kernel: Kernel, training: np.ndarray | None = None, y: Any = None) -> np.ndarray:
        """`kernel` on all items. One that learns is fitted on the places `training` alone, with labels `y`."""
        if not kernel.parts() and not kernel.learns:
            return self._leaf_matrix(kernel)
        places = np.arange(count(self.items))
        fitted = self._on_places(kernel).fit(places if training is None else training, y, n_jobs=self.n_jobs)
        return fitted(places, n_jobs=self.n_jobs)

    def fitted(self, kernel: Kernel, y: Any = None) -> Kernel:
        """A copy of `kernel` fitted on all items, with no base matrix computed again."""
        on_places = self._on_places(kernel).fit(np.arange(count(self.items)), y, n_jobs=self.n_jobs)
        return self._on_items(on_places)

    def keep_only(self, kernels: list[Kernel]) -> None:
        """Free the base matrices that none of `kernels` needs."""
        needed = {_key(_raw(leaf)) for kernel in kernels for leaf in kernel.leaves()}
        self._bases = {key: entry for key, entry in self._bases.items() if key in needed}

    def raw(self, leaf: Kernel) -> np.ndarray:
        """A base kernel's unnormalised matrix."""
        raw = _raw(leaf)
        if (key := _key(raw)) not in self._bases:
            # The kernel is kept too, so that no other function takes the address that its key may show.
            self._bases[key] = raw, raw(self.items, n_jobs=self.n_jobs, progress=self.progress)
        return self._bases[key][1]

    def _leaf_matrix(self, leaf: Kernel) -> np.ndarray:
        gram = self.raw(leaf)
        if isinstance(leaf, TiledKernel) and leaf.normalize:
            gram, selves = gram.copy(), leaf.checked_selves(gram.diagonal().copy())
            normalize_in_place(gram, selves, selves)
        return gram

    def _on_places(self, kernel: Kernel) -> Kernel:
        if not kernel.parts():
            return _Lookup(self, [clone(kernel)])
        return clone(kernel).set_params(**{name: self._on_places(part) for name, part in kernel.parts().items()})

    def _on_items(self, kernel: Kernel) -> Kernel:
        if isinstance(kernel, _Lookup):
            return kernel.leaf[0] if kernel.learns else kernel.leaf[0].fit(self.items, n_jobs=self.n_jobs)
        kernel.set_params(**{name: self._on_items(part) for name, part in kernel.parts().items()})
        kernel.replace_items(lambda places: take(self.items, places))
        return kernel


def _raw(leaf: Kernel) -> Kernel:
    return leaf.unnormalized() if isinstance(leaf, TiledKernel) else leaf


def _key(leaf: Kernel) -> str:
    """Two lambdas print alike, so anything but a plain value counts by its identity too."""
    parameters = leaf.get_params(deep=False).values()
    return repr(leaf) + "".join(str(id(value)) for value in parameters if callable(value))


class _Lookup(Kernel):
    """A base kernel whose items are places in a cache. It sits in a list, so as not to count as a part."""

    def __init__(self, cache: GramCache, leaf: list[Kernel]) -> None:
        self.cache = cache
        self.leaf = leaf

    @property
    def learns(self) -> bool:
        return self.leaf[0].learns

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        if self.learns:
            self.leaf[0].fit(take(self.cache.items, X), y, n_jobs=n_jobs)
        return self

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        leaf, items = self.leaf[0], self.cache.items
        if self.learns:
            return leaf(
                take(items, X), None if Y is None else take(items, Y), n_jobs=n_jobs, progress=self.cache.progress
            )
        raw, Y = self.cache.raw(leaf), X if Y is None else Y
        gram = raw[np.ix_(X, Y)]
        if isinstance(leaf, TiledKernel) and leaf.normalize:
            selves = leaf.checked_selves(raw.diagonal())
            normalize_in_place(gram, selves[X], selves[Y])
        return gram

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        leaf = self.leaf[0]
        if self.learns:
            return leaf.diag(take(self.cache.items, X), n_jobs=n_jobs)
        selves = self.cache.raw(leaf).diagonal()[X]
        return (selves > 0).astype(float) if isinstance(leaf, TiledKernel) and leaf.normalize else selves
