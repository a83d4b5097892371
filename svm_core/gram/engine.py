"""The one loop that fills a Gram matrix, for every kernel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svm_core.gram.batch import Batch
from svm_core.gram.stores import Store
from svm_core.gram.tiles import Tiling, plan_tiles
from svm_core.parallel import run_tasks, worker_count

TileFunction = Callable[[Any, Any, bool], np.ndarray]


def fill(
    store: Store,
    compute: TileFunction,
    tiling: Tiling,
    first: Batch,
    second: Batch | None,
    *,
    n_jobs: int | None,
    report: Callable[[float], None],
) -> None:
    """Write `compute(rows, columns, triangular)` to `store` for each tile, and `report` the share done.

    Workers return their tiles and share nothing, so they may be threads, processes or other machines.
    """
    transposed = second is not None and tiling.transposes(len(first.sizes), len(second.sizes))
    rows, columns = (second, first) if second and transposed else (first, second)
    tiles = plan_tiles(rows.sizes, None if columns is None else columns.sizes, tiling, worker_count(n_jobs))
    tasks = [(rows.items[tile.rows], (columns or rows).items[tile.columns], tile.triangular) for tile in tiles]
    done, total = 0.0, sum(tile.work for tile in tiles)
    report(0.0)
    for number, values in run_tasks(compute, tasks, n_jobs, tiling.prefer):
        store.write(tiles[number], values, transposed)
        done += tiles[number].work
        report(done / total)
        del values  # Or it would live on beside the next tile.
