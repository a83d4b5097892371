"""A k-mer model as summed feature weights, which score a sequence in time linear in its own length."""

from collections.abc import Iterator
from functools import reduce
from math import comb

import numpy as np

from strkernels.kernels.kmers.features import Features, Mask
from strkernels.kernels.kmers.weights import weights_by_hidden
from strkernels.kernels.kmers.windows import DIRECT, Vocabulary, window_reader
from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled

_MOST_BYTES = 1 << 29


def _merges(features: Features, outputs: int) -> bool:
    """Whether one table over all DNA windows can stand for the many masks."""
    many = features.letters == 4 and features.by_distance is not None and len(features.masks) > 8
    return many and 4**features.longest_span * 8 * (outputs + 3) <= _MOST_BYTES


def tables_fit(features: Features, letters: int, outputs: int) -> bool:
    """Whether the tables for sequences of so many `letters` in all would take a modest amount of memory."""
    letters *= 1 + features.both_strands
    rows = sum(min(features.letters ** len(mask.kept) or letters, max(letters, DIRECT)) for mask in features.masks)
    return _merges(features, outputs) or rows * (8 * outputs + 24) <= _MOST_BYTES


def mask_tables(features: Features, items: Packed, weights: np.ndarray) -> Iterator[tuple[Vocabulary, np.ndarray]]:
    """For each mask and masked k-mer, Σ over `items` (given whole) of its count × the item's row of `weights`."""
    windows = window_reader(items, features.letters)(items)
    for mask in features.masks:
        vocabulary = Vocabulary(mask, windows.letters, features.presence)
        yield vocabulary, _table(vocabulary, vocabulary.learn(windows), items.starts, float(mask.weight) * weights)


class WeightTables:
    """The function X ↦ unnormalised K(X, items) @ weights."""

    def __init__(self, features: Features, items: Packed, weights: np.ndarray) -> None:
        self.outputs, self._features, items = weights.shape[1], features, features.whole(items)
        self._read = window_reader(items, features.letters)
        if not _merges(features, self.outputs):
            self._tables = list(mask_tables(features, items, weights))
            return
        span = features.longest_span
        vocabulary = Vocabulary(Mask(span, tuple(range(span)), 1), 4, direct=4**span)
        table = _table(vocabulary, vocabulary.learn(self._read(items)), items.starts, weights)
        _blur(table[:-1], span, weights_by_hidden(span, features.by_distance or []))
        self._tables = [(vocabulary, table)]

    def __call__(self, items: Packed) -> np.ndarray:
        items, share = self._features.facing(items)
        windows, sums = self._read(items), np.zeros((len(items), self.outputs))
        for vocabulary, table in self._tables:
            _collect(sums, vocabulary.number(windows), items.starts, table)
        return sums * share


def _table(vocabulary: Vocabulary, numbers: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    table = np.zeros((vocabulary.size + 1, weights.shape[1]))
    _spread(table, numbers, starts, weights)
    table[-1] = 0
    return table


def _blur(table: np.ndarray, span: int, by_hidden: list[float]) -> None:
    """Give each DNA window the weights of all others, by Hamming distance, in O(span × 4^span).

    Weights by distance are a convolution under XOR, so the Walsh-Hadamard transform makes them a product. A
    mask that hides h places keeps the frequencies that are 0 there, and multiplies them by 4^h.
    """
    zero_places = reduce(np.add.outer, [np.array([1, 0, 0, 0], np.uint8)] * span).ravel()
    gains = [sum(weight * 4**h * comb(zeros, h) for h, weight in enumerate(by_hidden)) for zeros in range(span + 1)]
    gain = (np.array(gains, float) / 4**span)[zero_places]
    for output in range(table.shape[1]):
        values = np.ascontiguousarray(table[:, output])
        _hadamard(values)
        values *= gain
        _hadamard(values)
        table[:, output] = values


@compiled
def _hadamard(values: np.ndarray) -> None:
    """In place, for a power of four. The short strides are finished in runs that stay in cache."""
    run = min(len(values), 4**7)
    for start in range(0, len(values), run):
        _butterflies(values[start : start + run], 1)
    _butterflies(values, run)


@compiled
def _butterflies(values: np.ndarray, stride: int) -> None:
    while stride < len(values):
        step = np.uintp(stride)
        for start in range(0, len(values), 4 * stride):
            for i in range(np.uintp(start), np.uintp(start + stride)):
                j, k, m = i + step, i + step + step, i + step + step + step
                a, b, c, d = values[i] + values[j], values[i] - values[j], values[k] + values[m], values[k] - values[m]
                values[i], values[j], values[k], values[m] = a + c, b + d, a - c, b - d
        stride *= 4


@compiled
def _spread(table: np.ndarray, numbers: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> None:
    for item in range(len(weights)):
        for number in numbers[starts[item] : starts[item + 1]]:
            for output in range(table.shape[1]):
                table[number, output] += weights[item, output]


@compiled
def _collect(sums: np.ndarray, numbers: np.ndarray, starts: np.ndarray, table: np.ndarray) -> None:
    for item in range(len(sums)):
        own = numbers[starts[item] : starts[item + 1]]
        if table.shape[1] == 1:  # Two classes, the usual case for DNA, keep their sum in a register.
            total = 0.0
            for number in own:
                total += table[number, 0]
            sums[item, 0] += total
        else:
            for number in own:
                for output in range(table.shape[1]):
                    sums[item, output] += table[number, output]
