"""Sums of masked spectrum kernels, the engine of every k-mer kernel."""

from collections import Counter

import numpy as np

from strkernels.kernels.kmers.features import Features
from strkernels.kernels.kmers.products import BYTE_VECTORS, add_by_blas, add_by_bytes, add_by_postings
from strkernels.kernels.kmers.windows import Vocabulary, window_reader
from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled
from svm_core.compiled.lanes import aligned, lane_count

# Each way pays between two densities, a density being a column's mean count of a possible k-mer.
_BYTES_FROM, _BLAS_FROM = 0.005, 0.25
_MOST_BYTE_FEATURES, _MOST_BLAS_FEATURES = 1 << 16, 1 << 12
_FEWEST_DENSE_COLUMNS = 16


def count_tile(features: Features, rows: Packed, columns: Packed, triangular: bool) -> np.ndarray:
    """Σ over masks of weight × Σ over masked k-mers of the product of their counts."""
    masks, columns, (rows, share) = features.masks, features.whole(columns), features.facing(rows)
    read = window_reader(columns, features.letters)
    row_windows, column_windows = read(rows), read(columns)
    products = float(rows.lengths.max()) * float(columns.lengths.max())
    whole = all(isinstance(mask.weight, int) for mask in masks)
    # int32 may wrap on the way, since only the final sum has to fit.
    heaviest = max(features.by_distance) if features.by_distance else sum(mask.weight for mask in masks)
    narrow = whole and max(max(products, 1) * heaviest, *(abs(mask.weight) for mask in masks)) < 2**31
    tile = np.zeros((len(rows), len(columns)), np.int32 if narrow else np.float64)
    length, table = columns.lengths.mean(), np.empty((0, 0))
    for mask in masks:
        vocabulary = Vocabulary(mask, column_windows.letters, features.presence)
        across = vocabulary.learn(column_windows), columns.starts
        down, size = (vocabulary.number(row_windows), rows.starts), vocabulary.size
        density = length / size if len(columns) >= _FEWEST_DENSE_COLUMNS and size else 0
        factor, done = tile.dtype.type(mask.weight), 0
        if density >= _BLAS_FROM and size <= _MOST_BLAS_FEATURES:
            add_by_blas(tile, down, across, size, factor, products < 2**24)
            continue
        if _BYTES_FROM <= density < _BLAS_FROM and size <= _MOST_BYTE_FEATURES:
            if len(table) != size + 2:
                table = aligned((size + 2) * BYTE_VECTORS * lane_count(np.uint8), np.uint8).reshape(size + 2, -1)
                table[:] = 0
            done = add_by_bytes(tile, down, across, table, factor, triangular)
        if done < len(columns):
            add_by_postings(tile, down, across, size, factor, triangular, done)
    return tile if share == 1 else tile * share


def count_selves(features: Features, items: Packed) -> np.ndarray:
    items = features.whole(items)
    windows, selves = window_reader(items, features.letters)(items), np.zeros(len(items))
    for mask in features.masks:
        vocabulary = Vocabulary(mask, windows.letters, features.presence)
        selves += float(mask.weight) * _squared_counts(vocabulary.learn(windows), vocabulary.size, windows.starts)
    return selves / (1 + features.both_strands)


def seconds_to_count(features: Features, rows: Packed, columns: Packed) -> float:
    """A rough estimate for `count_tile`, to set beside other ways of filling the tile."""
    row_letters, column_letters = len(rows.codes), len(columns.codes) * (1 + features.both_strands)
    seconds = 0.0
    for kept, masks in Counter(len(mask.kept) for mask in features.masks).items():
        size = float(features.letters) ** kept
        postings = row_letters * (6e-9 + 1.2e-9 * column_letters / size) + 9e-9 * column_letters
        by_bytes = row_letters * len(columns) * 2e-11 + 4e-9 * column_letters if size <= _MOST_BYTE_FEATURES else np.inf
        by_blas = len(rows) * len(columns) * size * 3e-11 + 3e-9 * (row_letters + column_letters)
        density = column_letters / len(columns) / size
        seconds += masks * (5e-5 + (by_blas if density >= _BLAS_FROM else min(postings, by_bytes)))
    return seconds


@compiled
def _squared_counts(numbers: np.ndarray, size: int, starts: np.ndarray) -> np.ndarray:
    counts, squares = np.zeros(size + 1, np.int32), np.empty(len(starts) - 1)
    for row in range(len(squares)):
        own, total = numbers[starts[row] : starts[row + 1]], 0
        for number in own:
            counts[number] += 1
        counts[size] = 0
        for number in own:
            total += int(counts[number]) ** 2
            counts[number] = 0
        squares[row] = total
    return squares
