"""A kernel from any function of two items."""

import time
import warnings
from collections.abc import Callable
from copy import copy
from pickle import PicklingError
from typing import Any, Self

import numpy as np

from svm_core.errors import InputError, check_choice
from svm_core.gram.batch import Batch, distinct
from svm_core.gram.engine import Store
from svm_core.gram.spot_checks import SpotChecks
from svm_core.gram.tiles import Tiling, plan_runs
from svm_core.items import collect, count, take
from svm_core.kernels.calls import BatchCaller, Caller, Operands, function_name
from svm_core.kernels.identity import differ, item_keys
from svm_core.kernels.jitted_calls import JittedCaller, has_one_type, jitted
from svm_core.kernels.tiled import TiledKernel
from svm_core.parallel import Progress, run_tasks

_TILE_SECONDS, _TRIAL_SECONDS = 0.1, 0.005
# Less work than this is done before a process has started.
_WORTH_PROCESSES = 0.25
_TRIAL_SHARE = 0.01
# A function of batches may cost much for each call, however small.
_FEWEST_BATCHED_PAIRS = 4096


class Similarity(TiledKernel):
    """Any function of two objects as a kernel.

    A few trial calls measure the function, to size the tiles and to see whether workers are worth starting.
    Python functions run in processes, and numba functions in threads with no Python call for each pair.
    Equal items are computed once, and a square matrix is computed on one side of its diagonal.

    Parameters
    ----------
    function : callable
        ``function(a, b) -> float``.
    normalize : bool
        Divide by √(function(a, a) function(b, b)).
    batched : bool
        The function takes two batches, and gives their matrix.
    symmetrize : bool
        Use the mean of both orders. Otherwise each item of a square matrix is also tried in the other order,
        with its most similar earlier item and a random one, and a difference is an error. `check_mercer` tries all.

    Examples
    --------
    >>> Similarity(lambda a, b: len(a & b))([{1, 2}, {2, 3, 4}])
    array([[2., 1.],
           [1., 3.]])
    """

    # Set on the copy that runs one job.
    _caller: Caller
    _measured: Tiling

    def __init__(
        self, function: Callable[..., Any], normalize: bool = False, *, batched: bool = False, symmetrize: bool = False
    ) -> None:
        self.function = function
        self.normalize = normalize
        self.batched = batched
        self.symmetrize = symmetrize

    def check(self) -> None:
        super().check()
        check_choice("batched", self.batched, (True, False))
        check_choice("symmetrize", self.symmetrize, (True, False))
        if not callable(self.function):
            raise InputError(f"Similarity needs a function of two items, not {self.function!r:.60}")

    def __sklearn_clone__(self) -> Self:
        """Clones share the function, which may be large or impossible to copy, and by which caches know them."""
        return copy(self)

    def __repr__(self) -> str:
        options = (
            f", {name}={value!r}" for name, value in self.get_params(deep=False).items() if name != "function" and value
        )
        return f"{type(self).__name__}({function_name(self.function)}{''.join(options)})"

    def _objects(self, items: Any) -> Any:
        """What the function gets for `items`."""
        return items

    def _batch(self, X: Any) -> Batch:
        items = collect(X)
        if isinstance(items, str) or not (isinstance(items, list) or getattr(items, "ndim", 0) > 0):
            raise InputError(f"expected a list of items, not one {type(X).__name__}")
        objects = self._objects(items)
        keys, inverse = distinct(item_keys(objects))
        firsts = Batch(None, np.ones(len(keys)), inverse).first_inputs()
        objects, originals = take(objects, firsts), take(items, firsts)
        if not isinstance(objects, list):
            names = [f"item {place}" for place in firsts.tolist()]
            return Batch(Operands(objects, np.array(names, object)), np.ones(count(objects)), inverse)
        names = list(map(_name, originals, firsts.tolist()))
        sizes = [max(len(item), 1) if isinstance(item, str) else 1 for item in objects]
        return Batch(Operands(objects, np.array(names, object)), np.array(sizes, float), inverse)

    def _identity(self, batch: Batch) -> None:
        """Nothing shows whether a function or the data that it reads has changed, so its tiles are never kept."""

    def _tiling(self) -> Tiling:
        return self._measured

    @property
    def _tile(self) -> Any:
        """Not a method, which would send the kernel to each worker and have it import scikit-learn."""
        return self._caller.tile

    def _selves(self, items: Operands) -> np.ndarray:
        return self._caller.paired(items, items)

    def _fill(
        self, store: Store, first: Batch, second: Batch | None, n_jobs: int | None, progress: Progress | None
    ) -> None:
        job, square = copy(self), second is None
        pairs = len(first.sizes) * len((second or first).sizes) / (1 + square)
        n_jobs = job._measure(first, second or first, pairs, n_jobs, square=square)
        checks = SpotChecks(store, len(first.sizes)) if square and not self.symmetrize else None
        _with_fallback(lambda jobs: TiledKernel._fill(job, checks or store, first, second, jobs, progress), n_jobs)
        if checks:
            i, j, values = checks.entries()
            turned = job._paired(first, j, i, n_jobs)
            self._require_equal(first.items, i, j, values, turned, np.abs(values).max(initial=0))

    def _all_selves(self, batch: Batch, n_jobs: int | None) -> np.ndarray:
        job, places = copy(self), np.arange(len(batch.sizes))
        n_jobs = job._measure(batch, batch, len(places), n_jobs, square=False)
        return self.checked_selves(job._paired(batch, places, places, n_jobs)[batch.inverse])

    def _measure(self, first: Batch, second: Batch, pairs: float, n_jobs: int | None, *, square: bool) -> int | None:
        """Choose how to call the function and how to cut the job, and return the `n_jobs` that it is worth."""
        compiles = jitted(self.function) and has_one_type(first.items.objects) and has_one_type(second.items.objects)
        kind = BatchCaller if self.batched else JittedCaller if compiles else Caller
        self._caller, self._measured = kind(self.function, self.symmetrize), Tiling(np.inf, 1)
        if pairs <= 1:
            return 1
        pair_work, rate = first.sizes.mean() * second.sizes.mean(), self._work_a_second(first, second, pairs, square)
        tile_pairs = max(rate * _TILE_SECONDS / pair_work, _FEWEST_BATCHED_PAIRS if self.batched else 1)
        # Squarish tiles send the fewest items. Those shared among workers may be a 32nd of this size.
        width = int(np.clip(np.sqrt(tile_pairs) / 8, 1, 256))
        self._measured = Tiling(
            tile_pairs * pair_work, width, prefer="threads" if kind is JittedCaller else "processes"
        )
        return n_jobs if kind is JittedCaller or pairs * pair_work / rate > _WORTH_PROCESSES else 1

    def _work_a_second(self, first: Batch, second: Batch, pairs: float, square: bool) -> float:
        """Time ever larger tiles of random items, until one is long enough to trust or would waste too much."""
        rng, before = np.random.default_rng(0), 0.0
        side = 2 if isinstance(self._caller, JittedCaller) else 1
        self._trial(first, second, side, rng, square)  # A first call may compile or load something.
        while True:
            work, seconds = self._trial(first, second, side, rng, False)
            # Time that does not grow with the tile is the cost of a call, not of its pairs.
            trusted = seconds > max(_TRIAL_SECONDS, 2 * before) and (side > 1 or not self.batched)
            if trusted or 4 * side * side > _TRIAL_SHARE * pairs:
                return work / seconds
            side, before = 2 * side, seconds

    def _trial(
        self, first: Batch, second: Batch, side: int, rng: np.random.Generator, both_orders: bool
    ) -> tuple[float, float]:
        """The work and seconds of one tile. Trying `both_orders` finds most asymmetry before the long work."""
        # Places from opposite ends of one shuffle: an item against itself may be unusually quick.
        i = rng.permutation(len(first.sizes))
        i, j = i[:side], (i if second is first else rng.permutation(len(second.sizes)))[-side:]
        rows, columns, start = first.items[i], second.items[j], time.perf_counter()
        values = self._caller.tile(rows, columns, False)
        seconds = max(time.perf_counter() - start, 1e-6)
        if both_orders:
            turned = self._caller.tile(columns, rows, False).diagonal()
            self._require_equal(first.items, i, j, values.diagonal(), turned, max(np.abs(values).max(), 1))
        return first.sizes[i].sum() * second.sizes[j].sum(), seconds

    def _paired(self, batch: Batch, i: np.ndarray, j: np.ndarray, n_jobs: int | None) -> np.ndarray:
        runs, values = plan_runs(batch.sizes[i] * batch.sizes[j], self._measured.work), np.empty(len(i))
        tasks = [(batch.items[i[run]], batch.items[j[run]]) for run in runs]
        prefer = self._measured.prefer
        for number, found in _with_fallback(lambda n: list(run_tasks(self._caller.paired, tasks, n, prefer)), n_jobs):
            values[runs[number]] = found
        return values

    def _require_equal(
        self, items: Operands, i: np.ndarray, j: np.ndarray, one: np.ndarray, other: np.ndarray, scale: float
    ) -> None:
        for place in np.flatnonzero(differ(one, other, scale))[:1]:
            raise InputError(
                f"the function {function_name(self.function)} is not symmetric: it gives {one[place]:.8g} for "
                f"{items.describe(i[place])} and {items.describe(j[place])}, but {other[place]:.8g} in the other "
                "order. Use Similarity(..., symmetrize=True) for the mean of the two"
            )


def _name(item: Any, place: int) -> str:
    return repr(item.id) if isinstance(getattr(item, "id", None), str | int) else f"item {place}"


def _with_fallback(run: Callable[[int | None], Any], n_jobs: int | None) -> Any:
    try:
        return run(n_jobs)
    except PicklingError:
        warnings.warn("the function or its items cannot be sent to other processes, so one core is used", stacklevel=2)
        return run(1)
