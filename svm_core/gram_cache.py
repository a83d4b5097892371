"""Gram matrices of one set of items, each base matrix computed once however many methods and folds use it."""

from collections.abc import Callable
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from svm_core.gram.disk import DiskMatrix
from svm_core.gram.normalization import normalize_in_place
from svm_core.items import count, take
from svm_core.kernels.base import Kernel
from svm_core.kernels.tiled import TiledKernel
from svm_core.memory import Memory, budget, in_use
from svm_core.parallel import Progress
from svm_core.solver.rows import PrecomputedRows, Rows
from svm_core.solver.sources import rows_for

Matrix = np.ndarray | DiskMatrix
"""Read it by ``[rows]``, ``[np.ix_(rows, columns)]`` or ``diagonal()``, a block at a time."""

# Base matrices get this much of the room, and the solver's rows the rest.
_BASE_SHARE = 0.45
# What blocks of rows, tiles in flight and compiled code take beside the matrices.
_SCRATCH = 500_000_000


class GramCache:
    """Matrices over `items`. Those that `memory` cannot hold go to disk. Callers must not change any.

    `memory` is for the whole process. Where little of it is left, the matrices still get a quarter.
    """

    def __init__(
        self, items: Any, *, memory: Memory = None, n_jobs: int | None = None, progress: Progress | None = None
    ) -> None:
        self.items, self.n_jobs, self.progress = items, n_jobs, progress
        self._room = matrix_room(memory)
        self._bases: dict[str, tuple[Kernel, Matrix]] = {}

    def __deepcopy__(self, memo: Any) -> "GramCache":
        return self  # Clones of a kernel share the cache.

    def matrix(self, kernel: Kernel, training: np.ndarray | None = None, y: Any = None) -> np.ndarray:
        """`kernel` on all items, whatever the budget. One that learns is fitted on the places `training` alone."""
        return self._fit(kernel, training, y)(np.arange(count(self.items)), n_jobs=self.n_jobs)

    def rows(self, kernel: Kernel, training: np.ndarray | None = None, y: Any = None) -> Rows:
        """The same for the solver, within the budget. `y` has the labels of `training`."""
        return self._rows(self._fit(kernel, training, y))

    def train(self, kernel: Kernel, training: np.ndarray | None = None, y: Any = None) -> tuple[Kernel, Rows]:
        """`rows`, and the fitted copy of `kernel` that gives them, ready for new items."""
        fitted = self._fit(kernel, training, y)
        return self._on_items(fitted), self._rows(fitted)

    def keep_only(self, kernels: list[Kernel]) -> None:
        """Free the base matrices that none of `kernels` needs."""
        needed = {_key(_raw(leaf)) for kernel in kernels for leaf in kernel.leaves()}
        self._bases = {key: entry for key, entry in self._bases.items() if key in needed}

    def raw(self, leaf: Kernel) -> Matrix:
        """A base kernel's unnormalised matrix."""
        raw = _raw(leaf)
        if (key := _key(raw)) not in self._bases:
            spills = not fits_memory(count(self.items), self._room, self._held())
            compute = raw.on_disk if spills and isinstance(raw, TiledKernel) else raw
            # The kernel is kept too, so that no other function takes the address that its key may show.
            self._bases[key] = raw, compute(self.items, n_jobs=self.n_jobs, progress=self.progress)
        return self._bases[key][1]

    def _held(self) -> int:
        return sum(matrix.nbytes for _, matrix in self._bases.values() if isinstance(matrix, np.ndarray))

    def _fit(self, kernel: Kernel, training: np.ndarray | None, y: Any) -> Kernel:
        places = np.arange(count(self.items)) if training is None else training
        return self._on_places(kernel).fit(places, y, n_jobs=self.n_jobs)

    def _rows(self, fitted: Kernel) -> Rows:
        bases = [self.raw(part.leaf[0]) for part in fitted.leaves() if isinstance(part, _Lookup) and not part.learns]
        if isinstance(fitted, _Lookup) and bases and isinstance(bases[0], np.ndarray) and not fitted.normalizes:
            return PrecomputedRows(bases[0])
        room = max(self._room - self._held(), self._room * (1 - _BASE_SHARE))
        return rows_for(fitted, np.arange(count(self.items)), room, n_jobs=self.n_jobs)

    def _on_places(self, kernel: Kernel) -> Kernel:
        if not kernel.parts() or kernel.samples_parts:
            return _Lookup(self, [clone(kernel)])
        return clone(kernel).set_params(**{name: self._on_places(part) for name, part in kernel.parts().items()})

    def _on_items(self, kernel: Kernel) -> Kernel:
        if isinstance(kernel, _Lookup):
            return kernel.leaf[0] if kernel.learns else clone(kernel.leaf[0]).fit(self.items, n_jobs=self.n_jobs)
        kernel = copy(kernel).set_params(**{name: self._on_items(part) for name, part in kernel.parts().items()})
        kernel.replace_items(lambda places: take(self.items, places))
        return kernel


def matrix_room(memory: Memory) -> float:
    """The bytes that matrices may take, when the whole process may take `memory`."""
    return budget(None) if memory is None else max(budget(memory) - in_use() - _SCRATCH, budget(memory) / 4)


def fits_memory(items: int, room: float, held: int = 0) -> bool:
    """Whether one more base matrix stays in memory, beside `held` bytes of others."""
    return held + 8 * items**2 <= _BASE_SHARE * room


def _raw(leaf: Kernel) -> Kernel:
    return leaf.unnormalized() if isinstance(leaf, TiledKernel) else leaf


def _key(leaf: Kernel) -> str:
    """Two lambdas print alike, so anything but a plain value counts by its identity too."""
    parameters = leaf.get_params(deep=False).values()
    return repr(leaf) + "".join(_key(v) if isinstance(v, Kernel) else str(id(v)) for v in parameters if callable(v))


class _Lookup(Kernel):
    """A base kernel whose items are places in a cache. It sits in a list, so as not to count as a part."""

    def __init__(self, cache: GramCache, leaf: list[Kernel]) -> None:
        self.cache = cache
        self.leaf = leaf

    @property
    def learns(self) -> bool:
        return self.leaf[0].learns

    @property
    def takes_ids(self) -> bool:  # type: ignore[override]
        return self.leaf[0].takes_ids

    def spelled(self, X: Any) -> Any:
        return self.leaf[0].spelled(take(self.cache.items, X))

    @property
    def normalizes(self) -> bool:
        return isinstance(self.leaf[0], TiledKernel) and self.leaf[0].normalize

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        if self.learns:
            # Only a kernel whose fit is long work takes a callback.
            shown = {"progress": self.cache.progress} if has_fit_parameter(self.leaf[0], "progress") else {}
            self.leaf[0].fit(take(self.cache.items, X), y, n_jobs=n_jobs, **shown)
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
        gram = raw[X] if np.array_equal(Y, np.arange(len(raw))) else raw[np.ix_(X, Y)]
        if isinstance(leaf, TiledKernel) and leaf.normalize:
            selves = leaf.checked_selves(raw.diagonal())
            normalize_in_place(gram, selves[X], selves[Y])
        return gram

    def against(self, Y: Any, *, n_jobs: int | None = None) -> Callable[[Any], np.ndarray]:
        if not self.learns:
            return super().against(Y, n_jobs=n_jobs)
        compare = self.leaf[0].against(take(self.cache.items, Y), n_jobs=n_jobs)
        return lambda X: compare(take(self.cache.items, X))

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        if self.learns:
            return self.leaf[0].diag(take(self.cache.items, X), n_jobs=n_jobs)
        selves = self.cache.raw(self.leaf[0]).diagonal()[X]
        return (selves > 0).astype(float) if self.normalizes else selves
