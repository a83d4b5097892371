"""The weighted-degree kernel with shifts, for sites that are aligned to one another.

A run of r matching letters ends a shared k-mer for every k up to r, so one pass along two sequences sums all
degrees. Each lane holds one column's sequence. It costs O(length × shifts / lanes).
"""

from typing import Any, Self

import numpy as np

from strkernels.kernels.base import SequenceKernel
from strkernels.sequences.packed import Packed
from strkernels.sequences.records import as_items, describe
from svm_core.compiled.jit import compiled
from svm_core.compiled.lanes import add, lane_count, load, maximum, splat, store, subtract, where_equal, width
from svm_core.errors import InputError, check_whole
from svm_core.gram.batch import Batch
from svm_core.gram.tiles import Tiling

_SAME_LENGTH = "WeightedDegree compares positions, so cut every sequence to one length around its site, or use Spectrum"


class WeightedDegree(SequenceKernel):
    """k-mers shared at the same place, for every k up to `degree` (Rätsch, Sonnenburg and Schölkopf 2005).

    A k-mer weighs 2(degree − k + 1) / (degree (degree + 1)). One found s places off, to either side, weighs
    1 / (2(s + 1)) of that.

    Parameters
    ----------
    degree : int
    shift : int
        The most places that a k-mer may be off.
    normalize, alphabet
        As in `Spectrum`.

    Examples
    --------
    >>> WeightedDegree(degree=2, normalize=False, alphabet="dna")(["ACGT"], ["ACGT", "ACTT"]).round(3)
    array([[3.667, 2.333]])
    """

    # With the bound on the degree, a sum fits 32 bits.
    longest = 100_000

    def __init__(self, degree: int = 8, shift: int = 0, *, normalize: bool = True, alphabet: str | None = None) -> None:
        self.degree = degree
        self.shift = shift
        self.normalize = normalize
        self.alphabet = alphabet

    def check(self) -> None:
        super().check()
        check_whole("degree", self.degree, least=1, most=200)
        check_whole("shift", self.shift, least=0, most=1000)

    @property
    def learns(self) -> bool:
        return False

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        """Note the length, so that a model can pass over queries of any other."""
        self.length_ = max(map(len, self.spelled(X)), default=0)
        return self

    def misfits(self, strings: list[str]) -> list[str]:
        length = getattr(self, "length_", None)
        return [
            "" if length in (None, len(text)) else f"does not have the model's {length} letters" for text in strings
        ]

    def _batch(self, X: Any) -> Batch:
        batch = super()._batch(items := as_items(X))
        lengths = batch.sizes[batch.inverse]
        # An empty record has no positions to disagree about, and scores 0.
        if len(odd := np.flatnonzero((lengths != lengths.max(initial=0)) & (lengths > 0))):
            place = int(odd[0])
            raise InputError(
                f"{describe(items[place], place)} has {lengths[place]} letters "
                f"and another has {lengths.max()}: {_SAME_LENGTH}"
            )
        return Batch(batch.items, np.sqrt(batch.sizes), batch.inverse)

    def _tiling(self) -> Tiling:
        return Tiling(work=1e9 / (2 * self.shift + 1), width=256, columns="more")

    def _tile(self, rows: Packed, columns: Packed, triangular: bool) -> np.ndarray:
        first, second = self._table(rows, -1), self._table(columns, -2)
        if first.size and second.size and first.shape[1] != second.shape[1]:
            raise InputError(
                f"some sequences have {first.shape[1]} letters and others {second.shape[1]}: {_SAME_LENGTH}"
            )
        return self._values(first, second, triangular, own=False)

    def _selves(self, items: Packed) -> np.ndarray:
        return self._values(self._table(items, -1), self._table(items, -2), False, own=True)[:, 0]

    def _table(self, items: Packed, unknown: int) -> np.ndarray:
        table = np.full((len(items), items.lengths.max()), unknown, np.int32)
        table[items.lengths > 0] = self._matchable(items, np.int32, unknown).reshape(-1, max(table.shape[1], 1))[
            :, : table.shape[1]
        ]
        return table

    def _values(self, rows: np.ndarray, columns: np.ndarray, triangular: bool, own: bool) -> np.ndarray:
        lanes = lane_count(np.int32)
        blocks = np.pad(columns, ((0, -len(columns) % lanes), (0, 0))).reshape(
            -(-len(columns) // lanes), lanes, columns.shape[1]
        )
        out = np.zeros((len(rows), 1 if own else len(columns)))
        _sweep(
            rows,
            np.ascontiguousarray(blocks.transpose(0, 2, 1)),
            int(self.degree),
            int(self.shift),
            triangular,
            own,
            out,
        )
        return out


@compiled
def _sweep(
    rows: np.ndarray, blocks: np.ndarray, degree: int, shift: int, triangular: bool, own: bool, out: np.ndarray
) -> None:
    """`blocks` is (block, position, lane). With `own`, each row meets only the column of its own number."""
    lanes, length = width(blocks), min(rows.shape[1], blocks.shape[1])
    zero, one, full, sums = splat(np.int32(0)), splat(np.int32(1)), splat(np.int32(degree)), np.empty(lanes, np.int32)
    for block in range(len(blocks)):
        left = block * lanes
        for row in range(left if triangular or own else 0, min(left + lanes, len(rows)) if own else len(rows)):
            for offset in range(-shift, shift + 1):
                # `run` is the weight of the k-mers that end here, and `gain` what one more match adds to it.
                total, run, gain = zero, zero, full
                for i in range(max(-offset, 0), min(length, length - offset)):
                    letter, others = splat(rows[row, np.uintp(i)]), load(blocks, (block * length + i + offset) * lanes)
                    run = where_equal(letter, others, add(run, gain), zero)
                    total, gain = add(total, run), where_equal(letter, others, maximum(subtract(gain, one), zero), full)
                store(sums, 0, total)
                weight = 2 / (degree * (degree + 1)) / (2 * (abs(offset) + 1) if offset else 1)
                if own:
                    out[row, 0] += weight * sums[row - left]
                else:
                    for lane in range(min(lanes, out.shape[1] - left)):
                        out[row, left + lane] += weight * sums[lane]
