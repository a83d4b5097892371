"""The gap-weighted subsequence kernel, with its dynamic programme in vector lanes.

With K′₀ = 1, and m = K′ₚ₋₁(i − 1, j − 1) where letters i and j match and otherwise 0:

    K″ₚ(i, j) = λ K″ₚ(i, j − 1) + m        K′ₚ(i, j) = λ K′ₚ(i − 1, j) + K″ₚ(i, j)        Kₚ = λ^2p Σ m

It costs O(k n m / lanes) for lengths n and m.
"""

from typing import Any

import numpy as np

from strkernels.kernels.base import SequenceKernel
from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled, inlined
from svm_core.compiled.lanes import add, aligned, lane_count, load, multiply, splat, store, where_equal
from svm_core.errors import check_choice, check_number, check_whole
from svm_core.gram.tiles import Tiling

# Two vectors of sequences are swept together, to hide the latency of K″.
_HALF = lane_count(np.float64)
_WIDTH = 2 * _HALF


class Subsequence(SequenceKernel):
    """Shared subsequences of k letters, each occurrence weighing decay^(letters spanned) (Lodhi et al. 2002).

    Parameters
    ----------
    k : int
    decay : float
        From above 0 to 1.
    blend : bool
        Sum the kernels of every length from 1 to k.
    normalize, alphabet
        As in `Spectrum`. A letter outside the alphabet matches nothing, but may lie in a gap.

    Examples
    --------
    >>> Subsequence(k=2, decay=0.5, normalize=False, alphabet="text")(["cat"], ["car", "cat"])
    array([[0.0625  , 0.140625]])
    """

    longest = 20_000
    _sorts_by_length = True

    def __init__(
        self,
        k: int = 3,
        decay: float = 0.5,
        *,
        blend: bool = False,
        normalize: bool = True,
        alphabet: str | None = None,
    ) -> None:
        self.k = k
        self.decay = decay
        self.blend = blend
        self.normalize = normalize
        self.alphabet = alphabet

    def check(self) -> None:
        super().check()
        check_whole("k", self.k, least=1, most=20)
        check_number("decay", self.decay, most=1)
        check_choice("blend", self.blend, (True, False))

    @property
    def _fewest_letters(self) -> int:
        return 1 if self.blend else self.k

    def _tiling(self) -> Tiling:
        return Tiling(work=6e8 / self.k, width=32, columns="more")

    def _tile(self, rows: Packed, columns: Packed, triangular: bool) -> np.ndarray:
        return self._run(rows, columns, triangular, np.zeros((len(rows), len(columns))))

    def _selves(self, items: Packed) -> np.ndarray:
        return self._run(None, items, False, np.zeros((1, len(items))))[0]

    def _run(self, rows: Packed | None, columns: Packed, triangular: bool, out: np.ndarray) -> np.ndarray:
        lengths = np.arange(1, self.k + 1)
        weights = float(self.decay) ** (2 * lengths) * (self.blend | (lengths == self.k))
        first, second = ((self._matchable(side, float, np.nan), side.starts) for side in (rows or columns, columns))
        longest = int(max(columns.lengths.max(), (rows or columns).lengths.max())) + 1
        scratch = aligned((self.k + 2) * longest * _WIDTH, float).reshape(self.k + 2, -1)
        _sweep(first, second, rows is None, triangular, float(self.decay), weights, scratch, out)
        return out


@inlined
def _to_lanes(side: tuple[np.ndarray, np.ndarray], first: int, last: int, out: np.ndarray) -> int:
    """Put sequences `first` to `last` in lanes, padded on the left by NaN, which equals nothing."""
    codes, starts = side
    length = starts[last + 1] - starts[last]
    for lane in range(_WIDTH):
        item = min(first + lane, last)
        for j in range(length):
            at = starts[item + 1] - length + j
            out[j * _WIDTH + lane] = codes[at] if at >= starts[item] else np.nan
    return length


@inlined
def _matches(letter: Any, letters: np.ndarray, shorter: np.ndarray, at: int) -> Any:
    return where_equal(letter, load(letters, at), load(shorter, at), splat(0.0))


@compiled
def _sweep(
    rows: tuple[np.ndarray, np.ndarray],
    columns: tuple[np.ndarray, np.ndarray],
    own: bool,
    triangular: bool,
    decay: float,
    weights: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """scratch[p] holds K′ₚ of the row above, a column to the right. With `own`, each column meets itself."""
    k, letters, row_letters = len(weights), scratch[-1], scratch[-2]
    zero, factor = splat(0.0), splat(decay)
    scratch[0] = 1
    for left in range(0, out.shape[1], _WIDTH):
        last = min(left + _WIDTH, out.shape[1]) - 1
        stop = _to_lanes(columns, left, last, letters) * _WIDTH
        for row in range(left if triangular else 0, len(out)):
            length = _to_lanes(rows, left if own else row, last if own else row, row_letters)
            scratch[1:k, : stop + _WIDTH] = 0
            low_total = high_total = zero
            for i in range(length):
                low, high = load(row_letters, i * _WIDTH), load(row_letters, i * _WIDTH + _HALF)
                for p in range(k, 0, -1):
                    shorter, longer, a, b, low_sum, high_sum = (
                        scratch[p - 1],
                        scratch[min(p, k - 1)],
                        zero,
                        zero,
                        zero,
                        zero,
                    )
                    for at in range(0, stop, _WIDTH):
                        m, n = _matches(low, letters, shorter, at), _matches(high, letters, shorter, at + _HALF)
                        low_sum, high_sum = add(low_sum, m), add(high_sum, n)
                        if p < k:
                            a, b, to = add(multiply(a, factor), m), add(multiply(b, factor), n), at + _WIDTH
                            store(longer, to, add(multiply(load(longer, to), factor), a))
                            store(longer, to + _HALF, add(multiply(load(longer, to + _HALF), factor), b))
                    low_total = add(multiply(low_sum, splat(weights[p - 1])), low_total)
                    high_total = add(multiply(high_sum, splat(weights[p - 1])), high_total)
            store(row_letters, 0, low_total)
            store(row_letters, _HALF, high_total)
            for lane in range(last + 1 - left):
                out[row, left + lane] = row_letters[lane]
