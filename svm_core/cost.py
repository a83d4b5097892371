"""How long a Gram matrix will take, and how much room, from a short sample."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import parallel_config

from svm_core.gram.disk import disk_needed
from svm_core.gram.resuming import work_dir
from svm_core.gram_cache import fits_memory, matrix_room
from svm_core.items import collect, count, take
from svm_core.kernels.base import Kernel
from svm_core.kernels.tiled import TiledKernel
from svm_core.memory import Memory, in_use
from svm_core.parallel import worker_count

_SAMPLE_SECONDS = 0.15


@dataclass(frozen=True)
class Estimate:
    """Seconds for the kernel's matrices on all workers, and the peak bytes of memory and of disk."""

    seconds: float
    memory: float
    disk: float


def estimate(kernel: Kernel, X: Any, *, n_jobs: int | None = None, memory: Memory = None) -> Estimate:
    """The cost of training on `X`. Parts of the kernel that learn, such as a language model, are not timed."""
    items, room = collect(X), matrix_room(memory)
    size, held, disk = count(items), 0, 0.0
    for leaf in kernel.leaves():
        if fits_memory(size, room, held):
            held += 8 * size**2
        elif isinstance(leaf, TiledKernel):
            disk += disk_needed(size, leaf.disk_dtype)
    seconds = _seconds(kernel, items) / worker_count(n_jobs)
    return Estimate(seconds, in_use() + min(held + 8 * size**2, room), 0 if kernel.samples_parts else disk)


def _seconds(kernel: Kernel, items: Any) -> float:
    size = count(items)
    if kernel.parts():
        share = min(2 * getattr(kernel, "count", size) / size, 2) if kernel.samples_parts else 1
        return share * sum(_seconds(part, items) for part in kernel.parts().values())
    if kernel.learns or not isinstance(kernel, TiledKernel) or size < 4:
        return 0
    order, raw, side = np.random.default_rng(0).permutation(size), kernel.unnormalized(), 2
    with parallel_config(backend="sequential"), work_dir(None):
        while True:
            side = min(2 * side, size // 2)
            rows, columns = take(items, order[:side]), take(items, order[-side:])
            if (seconds := _timed(raw, rows, columns)) > _SAMPLE_SECONDS or side == size // 2:
                # The first call with enough work for each path may have compiled it.
                seconds = min(seconds, _timed(raw, rows, columns))
                if seconds > _SAMPLE_SECONDS / 2 or side == size // 2:
                    return seconds * raw.work(items) ** 2 / 2 / (raw.work(rows) * raw.work(columns))


def _timed(kernel: Kernel, rows: Any, columns: Any) -> float:
    start = time.perf_counter()
    kernel(rows, columns, n_jobs=1)
    return time.perf_counter() - start
