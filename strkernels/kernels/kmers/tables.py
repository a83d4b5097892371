"""A k-mer model as summed feature weights, which score a sequence in time linear in its own length."""

from collections.abc import Sequence

import numpy as np

from strkernels.kernels.kmers.weights import Mask
from strkernels.kernels.kmers.windows import Vocabulary, window_reader
from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled

MOST_TABLE_BYTES = 1 << 29


def table_bytes(masks: Sequence[Mask], letters: int, windows: int, outputs: int) -> int:
    """About how much memory `WeightTables` would take."""
    return sum(min(letters ** len(mask.kept) or windows, max(windows, 1 << 18)) for mask in masks) * (8 * outputs + 32)


class WeightTables:
    """For each mask and masked k-mer, Σ over `items` of its count × the item's row of `weights`."""

    def __init__(self, masks: Sequence[Mask], span: int, letters: int, items: Packed, weights: np.ndarray) -> None:
        self.outputs = weights.shape[1]
        self._read = window_reader(items, span, letters)
        windows, self._tables = self._read(items), []
        for kept, weight in masks:
            vocabulary = Vocabulary(kept, windows.letters)
            numbers = vocabulary.learn(windows)
            table = np.zeros((vocabulary.size + 1, self.outputs))
            _spread(table, numbers, items.starts, float(weight) * weights)
            table[-1] = 0
            self._tables.append((vocabulary, table))

    def by_sequence(self, items: Packed) -> np.ndarray:
        return self._summed(items, items.starts)

    def _summed(self, items: Packed, starts: np.ndarray) -> np.ndarray:
        windows, sums = self._read(items), np.zeros((len(starts) - 1, self.outputs))
        for vocabulary, table in self._tables:
            _collect(sums, vocabulary.number(windows), starts, table)
        return sums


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
