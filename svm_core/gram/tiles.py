"""Cutting a Gram matrix into tiles of about equal work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

# Tiles in flight hold at most a seventh of the matrix, within these bounds on the entries of each.
_FEWEST_ENTRIES, _MOST_ENTRIES = 1 << 17, 1 << 22
_TILES_PER_WORKER = 8
# Kernels may rely on this to hold a column's number in 16 bits.
_MOST_COLUMNS = 1 << 15


@dataclass(frozen=True)
class Tiling:
    """The tiles that a kernel fills best.

    Attributes
    ----------
    work : float
        Work for about a tenth of a second, so that progress and Ctrl-C are seen promptly.
    width : int
        Columns come in groups of this many, unless one row of them would be too much work.
    columns : {"second", "more", "fewer"}
        Which input of a rectangular matrix goes to the columns. Only symmetric kernels may choose by count.
    prefer : {"threads", "processes"}
        Threads suit code that frees the GIL.
    square : bool
        Whether a tile costs so much for each of its columns that few rows would not repay it.
    """

    work: float
    width: int
    columns: Literal["second", "more", "fewer"] = "second"
    prefer: Literal["threads", "processes"] = "threads"
    square: bool = False

    def transposes(self, rows: int, columns: int) -> bool:
        return {"second": False, "more": rows > columns, "fewer": rows < columns}[self.columns]


class Tile(NamedTuple):
    """Row i and column j of a `triangular` tile are one item when i = j, and only entries with i ≥ j count."""

    rows: slice
    columns: slice
    triangular: bool
    work: float


def plan_tiles(row_sizes: np.ndarray, column_sizes: np.ndarray | None, tiling: Tiling, workers: int) -> list[Tile]:
    """Cover the matrix, or its lower triangle where `column_sizes` is None. The heaviest tiles come first."""
    symmetric = column_sizes is None
    row_ends = _running_total(row_sizes)
    column_ends = row_ends if column_sizes is None else _running_total(column_sizes)
    rows, columns = len(row_ends) - 1, len(column_ends) - 1
    if rows == 0 or columns == 0:
        return []
    work = tiling.work
    if workers > 1:
        share = row_ends[-1] * column_ends[-1] / (1 + symmetric) / (workers * _TILES_PER_WORKER)
        work = min(max(share, work / 32), work)
    entries = min(max(rows * columns // (7 * workers), _FEWEST_ENTRIES), _MOST_ENTRIES)
    widest = 8 * tiling.work / max(row_sizes.max(), 1)
    if tiling.square:
        widest = min(widest, max(tiling.work**0.5, tiling.work / row_ends[-1]))
    tiles, left = [], 0
    while left < columns:
        top = left if symmetric else 0
        whole_columns = _reach(column_ends, left, work / (row_ends[-1] - row_ends[top]), entries // (rows - top))
        count = min(max(whole_columns // tiling.width, 1) * tiling.width, _MOST_COLUMNS)
        right = left + _reach(column_ends, left, widest, count)
        breadth = column_ends[right] - column_ends[left]
        for start, stop in _cut(row_ends, top, work / breadth, entries // (right - left)):
            # A later piece of a square on the diagonal is filled whole, and the store keeps its lower part.
            tile_work = (row_ends[stop] - row_ends[start]) * breadth
            end = min(right, stop) if symmetric else right
            tiles.append(Tile(slice(start, stop), slice(left, end), symmetric and start == left, tile_work))
        left = right
    return sorted(tiles, key=lambda tile: -tile.work)


def plan_runs(works: np.ndarray, most: float) -> list[slice]:
    """Cut a list of items into runs of at most `most` work, or of one item."""
    return [slice(*run) for run in _cut(_running_total(works), 0, most, len(works))]


def _running_total(sizes: np.ndarray) -> np.ndarray:
    ends = np.zeros(len(sizes) + 1)
    np.maximum(sizes, 1).cumsum(dtype=float, out=ends[1:])
    return ends


def _reach(ends: np.ndarray, start: int, size: float, count: int) -> int:
    """How many items from `start` fit both limits; at least one."""
    fitting = int(ends.searchsorted(ends[start] + size, side="right")) - 1 - start
    return max(min(fitting, count), 1)


def _cut(ends: np.ndarray, start: int, size: float, count: int) -> Iterator[tuple[int, int]]:
    while start < len(ends) - 1:
        stop = start + _reach(ends, start, size, count)
        yield start, stop
        start = stop
