"""The base of kernels that compute their own values, a tile at a time."""

from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np

from svm_core.errors import InputError, check_choice
from svm_core.gram.batch import Batch
from svm_core.gram.disk import DiskMatrix
from svm_core.gram.engine import Store, fill
from svm_core.gram.normalization import normalize_in_place
from svm_core.gram.resuming import SavedTiles, current_folder
from svm_core.gram.stores import MatrixStore
from svm_core.gram.tiles import Tiling, plan_runs
from svm_core.kernels.base import Kernel
from svm_core.parallel import Progress, reporter, run_tasks, serial_blas


class TiledKernel(Kernel):
    """Supply `_batch`, `_tiling`, `_tile` and `_selves`; tiles, workers and normalising come with the class."""

    normalize: bool = False
    disk_dtype: ClassVar[type] = np.float64

    @abstractmethod
    def _batch(self, X: Any) -> Batch:
        """Check and encode the inputs."""

    @abstractmethod
    def _tiling(self) -> Tiling:
        """The tiles that suit `_tile`."""

    @abstractmethod
    def _tile(self, rows: Any, columns: Any, triangular: bool) -> np.ndarray:
        """Unnormalised values of two slices of items. If `triangular`, entries above the diagonal are not read."""

    @abstractmethod
    def _selves(self, items: Any) -> np.ndarray:
        """Each item's unnormalised value with itself."""

    def _self_work(self, batch: Batch) -> tuple[np.ndarray, float]:
        """The work of `_selves` for each item, and for one task. Lone pairs are slower than a tile's."""
        return np.square(batch.sizes, dtype=float), self._tiling().work / 64

    def check(self) -> None:
        check_choice("normalize", self.normalize, (True, False))

    def unnormalized(self) -> Self:
        """This kernel, with its fitted state, giving raw values."""
        raw = copy(self)
        raw.normalize = False
        return raw

    def __call__(
        self, X: Any, Y: Any = None, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> np.ndarray:
        self.check()
        first, second = self._batch(X), None if Y is None or Y is X else self._batch(Y)
        selves = None if second is None or not self.normalize else self._all_selves(second, n_jobs)
        return self._gram(first, second, selves, n_jobs, progress)

    def against(self, Y: Any, *, n_jobs: int | None = None) -> Callable[[Any], np.ndarray]:
        self.check()
        second = self._batch(Y)
        selves = self._all_selves(second, n_jobs) if self.normalize else None
        return lambda X: self._gram(self._batch(X), second, selves, n_jobs, None)

    def _gram(
        self,
        first: Batch,
        second: Batch | None,
        column_selves: np.ndarray | None,
        n_jobs: int | None,
        progress: Progress | None,
    ) -> np.ndarray:
        self._fill(store := MatrixStore(first, second), first, second, n_jobs, progress)
        gram = store.finish()
        if column_selves is not None:
            normalize_in_place(gram, self._all_selves(first, n_jobs), column_selves)
        elif self.normalize:
            selves = self.checked_selves(gram.diagonal().copy())
            normalize_in_place(gram, selves, selves)
        return gram

    def on_disk(self, X: Any, *, n_jobs: int | None = None, progress: Progress | None = None) -> DiskMatrix:
        """The unnormalised square matrix, in a temporary file in the work folder or the system's."""
        self.check()
        batch = self._batch(X)
        self._fill(store := DiskMatrix(batch, self.disk_dtype, current_folder()), batch, None, n_jobs, progress)
        return store.finish()

    def work(self, X: Any) -> float:
        """The summed size of the distinct items. The time for a matrix goes by the product of its sides' work."""
        return float(np.maximum(self._batch(X).sizes, 1).sum())

    def _identity(self, batch: Batch) -> Any:
        """All that the values depend on besides the items and the code, or None if tiles must not be kept."""
        return None

    def _fill(
        self, store: Store, first: Batch, second: Batch | None, n_jobs: int | None, progress: Progress | None
    ) -> None:
        folder, saved = current_folder(), None
        if folder and (identity := self._identity(first)) is not None:
            saved = SavedTiles(folder, type(self), identity, first.items, second and second.items)
        with serial_blas():
            report = reporter(progress, type(self).__name__)
            fill(store, self._tile, self._tiling(), first, second, n_jobs=n_jobs, report=report, saved=saved)

    def diag(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        self.check()
        selves = self._all_selves(self._batch(X), n_jobs)
        return (selves > 0).astype(float) if self.normalize else selves

    def _all_selves(self, batch: Batch, n_jobs: int | None) -> np.ndarray:
        tiling, selves = self._tiling(), np.empty(len(batch.sizes))
        runs = plan_runs(*self._self_work(batch))
        for number, values in run_tasks(self._selves, [(batch.items[run],) for run in runs], n_jobs, tiling.prefer):
            selves[runs[number]] = values
        return self.checked_selves(selves[batch.inverse])

    def checked_selves(self, selves: np.ndarray) -> np.ndarray:
        if self.normalize and (selves < 0).any():
            place = int(np.argmin(selves))
            raise InputError(f"item {place} scores {selves[place]:g} with itself, so set normalize=False")
        return selves
