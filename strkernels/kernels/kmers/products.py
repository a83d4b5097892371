"""Three ways to add weight × (row counts · column counts) to a tile, each the fastest at some density."""

import numpy as np

from svm_core.compiled.jit import compiled, inlined
from svm_core.compiled.lanes import add_saturating, largest, load, maximum, splat, store, width

Numbered = tuple[np.ndarray, np.ndarray]
"""The number of every window, which is `size` where it counts for nothing, and where each sequence's start."""

_DENSE_ENTRIES = 1 << 19
BYTE_VECTORS = 4
"""Vectors of columns that `add_by_bytes` sums at once."""
# Windows taken at a time: few enough that even a sequence with itself seldom sums to 255 in a byte.
_RUN = 128


@inlined
def _own(side: Numbered, sequence: int) -> np.ndarray:
    return side[0][side[1][sequence] : side[1][sequence + 1]]


@compiled
def empty_lists(numbers: np.ndarray, size: int) -> np.ndarray:
    """Room for a posting for each window. For each k-mer: where its list begins, where it ends so far, and a tally."""
    lists, filled = np.zeros((size + 1, 3), np.uint32), 0
    for number in numbers:
        lists[number, 1] += 1
    for number in range(size + 1):
        count = lists[number, 1]
        lists[number, 0] = lists[number, 1] = filled
        filled += count
    return lists


@compiled
def add_by_postings(
    tile: np.ndarray,
    rows: Numbered,
    columns: Numbered,
    size: int,
    weight: np.number,
    triangular: bool,
    listed: int,
) -> None:
    """For each k-mer of a row, walk the list of the columns that hold it. The first `listed` columns are left out."""
    lists = empty_lists(columns[0], size)
    # A posting is a count and a column, in 16 bits each; a larger count takes several.
    postings, lanes = np.empty(len(columns[0]) + width(lists), np.uint32), width(lists)
    queue = np.empty((_RUN + 1) * lanes, np.uint32)
    for i in range(len(tile)):
        # A triangular tile lists each column just in time, so that no row visits a later one.
        while listed < tile.shape[1] and (listed <= i or not triangular):
            own = _own(columns, listed)
            for number in own:
                lists[number, 2] += 1
            lists[size, 2] = 0
            for number in own:
                count = min(lists[number, 2], 0xFFFF)
                if count:
                    postings[lists[number, 1]] = count << 16 | listed
                    lists[number, 1] += 1
                    lists[number, 2] -= count
            listed += 1
        row, own = tile[i], _own(rows, i)
        for number in own:
            lists[number, 2] += 1
        for start in range(0, len(own), _RUN):
            # The end of a short list is a branch that no CPU predicts, so those are joined into one queue.
            queued = 0
            for number in own[start : start + _RUN]:
                begin, end, count = np.intp(lists[number, 0]), np.intp(lists[number, 1]), lists[number, 2]
                lists[number, 2] = 0
                if (count == 1) & (end - begin <= lanes):
                    store(queue, queued, load(postings, begin))
                    queued += int(end - begin)
                elif count:
                    _add_listed(row, postings, begin, end, weight * count)
            _add_listed(row, queue, 0, queued, weight)


@inlined
def _add_listed(row: np.ndarray, postings: np.ndarray, begin: int, end: int, factor: np.number) -> None:
    for at in range(np.uintp(begin), np.uintp(end)):
        row[np.uintp(postings[at] & 0xFFFF)] += factor * (postings[at] >> 16)


@compiled
def add_by_bytes(
    tile: np.ndarray,
    rows: Numbered,
    columns: Numbered,
    table: np.ndarray,
    weight: np.number,
    triangular: bool,
) -> int:
    """For each window of a row, add its k-mer's counts in a whole block of columns, held as bytes in lanes.

    `table` is zeroed scratch of shape (size + 2, BYTE_VECTORS × lanes), and is left so. Returns the number of
    columns done: it stops at a block where a count does not fit a byte.
    """
    lanes, size, zero = width(table), len(table) - 2, splat(np.uint8(0))
    breadth, sums = BYTE_VECTORS * lanes, table[size + 1]
    for left in range(0, tile.shape[1], breadth):
        count, fits = min(breadth, tile.shape[1] - left), True
        for lane in range(count):
            for number in _own(columns, left + lane):
                table[number, lane] += number != size
                fits &= table[number, lane] != 255
        for i in range(left if triangular else 0, len(tile) if fits else 0):
            row, own = tile[i, left : left + count], _own(rows, i)
            for start in range(0, len(own), _RUN):
                run = own[start : start + _RUN]
                a = b = c = d = zero
                for number in run:
                    at = number * breadth
                    a, b = add_saturating(a, load(table, at)), add_saturating(b, load(table, at + lanes))
                    c, d = (
                        add_saturating(c, load(table, at + 2 * lanes)),
                        add_saturating(d, load(table, at + 3 * lanes)),
                    )
                if largest(maximum(maximum(a, b), maximum(c, d))) < 255:
                    for place, vector in enumerate((a, b, c, d)):
                        store(sums, place * lanes, vector)
                    _add_scaled(row, sums, weight)
                else:
                    for number in run:
                        _add_scaled(row, table[number], weight)
        table[:] = 0
        if not fits:
            return left
    return tile.shape[1]


def add_by_blas(
    tile: np.ndarray,
    rows: Numbered,
    columns: Numbered,
    size: int,
    weight: np.number,
    single: bool,
) -> None:
    """`single` says that every sum is a whole number below 2^24, and so exact in float32."""

    def counts(numbers: np.ndarray, starts: np.ndarray) -> np.ndarray:
        table = np.zeros((len(starts) - 1, size + 1), np.float32 if single else np.float64)
        _count(table, numbers, starts)
        return table[:, :size]

    column_counts, step = counts(*columns).T, max(_DENSE_ENTRIES // max(size, tile.shape[1]), 64)
    for top in range(0, len(tile), step):
        products = counts(rows[0], rows[1][top : top + step + 1]) @ column_counts
        _add_all_scaled(tile[top : top + step].ravel(), products.ravel(), weight)


@compiled
def _count(table: np.ndarray, numbers: np.ndarray, starts: np.ndarray) -> None:
    for row in range(len(table)):
        for number in numbers[starts[row] : starts[row + 1]]:
            table[row, number] += 1


@inlined
def _add_scaled(total: np.ndarray, values: np.ndarray, weight: np.number) -> None:
    for i in range(len(total)):
        total[i] += weight * total.dtype.type(values[i])


@compiled
def _add_all_scaled(total: np.ndarray, values: np.ndarray, weight: np.number) -> None:
    _add_scaled(total, values, weight)
