"""The one loop that fills a Gram matrix, for every kernel. Worker processes import it, so it must not import numba."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from svm_core.gram.batch import Batch
from svm_core.gram.resuming import SavedTiles
from svm_core.gram.tiles import Tile, Tiling, plan_runs, plan_tiles
from svm_core.parallel import on_cluster, run_tasks, worker_count

TileFunction = Callable[[Any, Any, bool], np.ndarray]
_ROUND_ENTRIES = 1 << 25


class Store(Protocol):
    def write(self, tile: Tile, values: np.ndarray, transposed: bool) -> None:
        """Keep a tile. If `transposed`, its rows are items of the second batch and its columns of the first."""


def fill(
    store: Store,
    compute: TileFunction,
    tiling: Tiling,
    first: Batch,
    second: Batch | None,
    *,
    n_jobs: int | None,
    report: Callable[[float], None],
    saved: SavedTiles | None = None,
) -> None:
    """Write `compute(rows, columns, triangular)` to `store` for each tile, and `report` the share done.

    Workers return their tiles and share nothing, so they may be threads, processes or other machines.
    """
    transposed = second is not None and tiling.transposes(len(first.sizes), len(second.sizes))
    rows, columns = (second, first) if second and transposed else (first, second)
    workers = worker_count(n_jobs)
    tiles = plan_tiles(rows.sizes, None if columns is None else columns.sizes, tiling, workers)
    tiles = saved.plan(tiles) if saved else tiles

    def finished() -> Iterator[tuple[Tile, np.ndarray]]:
        missing = []
        for tile in tiles:
            if saved and (values := saved.load(tile)) is not None:
                yield tile, values
            else:
                missing.append(tile)
        tasks = _tasks(compute, missing, rows.items, (columns or rows).items)
        # joblib runs ahead of whoever takes its results, so rounds keep a slow store from letting them fill memory.
        entries = np.array([(t.rows.stop - t.rows.start) * (t.columns.stop - t.columns.start) for t in missing])
        for run in plan_runs(entries, max(_ROUND_ENTRIES, 2 * workers * entries.max(initial=0))):
            for number, values in run_tasks(_compute_part, tasks[run], n_jobs, tiling.prefer):
                if saved:
                    saved.save(missing[run.start + number], values)
                yield missing[run.start + number], values
                del values  # Or it would live on beside the next tile.

    done, total = 0.0, sum(tile.work for tile in tiles)
    report(0.0)
    for tile, values in finished():
        store.write(tile, values, transposed)
        done += tile.work
        report(done / total)
        del values


def _tasks(compute: TileFunction, tiles: list[Tile], rows: Any, columns: Any) -> list[tuple[Any, ...]]:
    """A cluster's workers each fetch all the items once. Other workers get just those of their tile."""
    if len(tiles) > 1 and (remote := on_cluster(rows)) is not None:
        sides = remote, remote if columns is rows else on_cluster(columns)
        return [(compute, sides[0], tile.rows, sides[1], tile.columns, tile.triangular) for tile in tiles]
    return [(compute, rows[tile.rows], None, columns[tile.columns], None, tile.triangular) for tile in tiles]


def _compute_part(
    compute: TileFunction, rows: Any, down: slice | None, columns: Any, across: slice | None, triangular: bool
) -> np.ndarray:
    return compute(rows if down is None else rows[down], columns if across is None else columns[across], triangular)
