"""The best local alignment of one pair, letter by letter, for showing it and for locating it."""

from dataclasses import dataclass

import numpy as np

from strkernels.kernels.alignment.kernels import AlignmentKernel
from strkernels.sequences.alphabets import Alphabet
from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled
from svm_core.errors import InputError

_MOST_CELLS = 2 * 10**9
# A cell records where its value came from, and whether each gap that leaves it was already open.
_START, _MATCH, _DOWN, _ACROSS, _DOWN_GOES_ON, _ACROSS_GOES_ON = 0, 1, 2, 3, 4, 8


@dataclass(frozen=True)
class Alignment:
    """Letter `pairs[k, 0]` of the first sequence faces letter `pairs[k, 1]` of the second, and scores `gains[k]`."""

    score: float
    pairs: np.ndarray
    gains: np.ndarray

    def rows(self, first: str, second: str) -> tuple[str, str]:
        """The aligned parts, with dashes for gaps."""
        upper = lower = ""
        last_i, last_j = self.pairs[0] - 1 if len(self.pairs) else (0, 0)
        for i, j in self.pairs.tolist():
            upper += first[last_i + 1 : i] + "-" * (j - last_j - 1) + first[i]
            lower += "-" * (i - last_i - 1) + second[last_j + 1 : j] + second[j]
            last_i, last_j = i, j
        return upper, lower


class Aligner:
    """Aligns spelled sequences under a kernel's matrix and gap costs, in a byte for each pair of letters."""

    def __init__(self, kernel: AlignmentKernel) -> None:
        self._codes, self._scores = kernel.substitution_matrix.for_alphabet(Alphabet.named(kernel.alphabet))
        self._costs = float(kernel.gap_open + kernel.gap_extend), float(kernel.gap_extend)

    def __call__(self, first: str, second: str) -> Alignment:
        if len(first) * len(second) > _MOST_CELLS:
            raise InputError(f"sequences of {len(first):,} and {len(second):,} letters are too long to trace")
        codes = Packed.from_strings([first, second], self._codes, len(self._scores) - 1).codes
        x, y = codes[: len(first)], codes[len(first) :]
        score, pairs = _trace(x, y, self._scores, *self._costs)
        return Alignment(score, pairs, self._scores[x[pairs[:, 0]], y[pairs[:, 1]]])

    def place(self, protein: str, domain: str) -> tuple[int, int] | None:
        """The start and stop of all of `domain` if it lay where it aligns best. They may be past `protein`'s ends."""
        if len(pairs := self(protein, domain).pairs) == 0:
            return None
        # A remote relative aligns only in part.
        (first, before), (last, end) = pairs[[0, -1]].tolist()
        return first - before, last + len(domain) - end


@compiled
def _trace(x: np.ndarray, y: np.ndarray, scores: np.ndarray, first: float, extend: float) -> tuple[float, np.ndarray]:
    moves, profile = np.empty((len(x), len(y)), np.uint8), np.empty((len(scores), len(y)))
    for letter in range(len(scores)):
        for j in range(len(y)):
            profile[letter, j] = scores[letter, y[j]]
    values, downs, matches, entering = np.zeros(len(y) + 1), np.zeros(len(y)), np.empty(len(y)), np.empty(len(y))
    best, end_i, end_j = 0.0, -1, -1
    for i in range(len(x)):
        # Only the gap across depends on the cell before, so the other two loops run in vectors.
        row, weights, across, top = moves[i], profile[x[i]], 0.0, best
        for j in range(len(y)):
            matches[j] = values[j] + weights[j]
        for j in range(len(y)):
            upright = max(matches[j], downs[j], 0.0)
            entering[j], across = across, max(across - extend, upright - first)
            if upright > top:
                top, end_i, end_j = upright, i, j
        best = top
        for j in range(len(y)):
            upright = max(matches[j], downs[j], 0.0)
            value = max(upright, entering[j])
            source = _MATCH if value == matches[j] else _DOWN if value == downs[j] else _ACROSS
            goes_on = _DOWN_GOES_ON * (downs[j] - extend > value - first)
            goes_on += _ACROSS_GOES_ON * (entering[j] - extend > upright - first)
            row[j], values[j + 1], downs[j] = (
                source * (value > 0) + goes_on,
                value,
                max(downs[j] - extend, value - first),
            )
    pairs, count = np.empty((min(len(x), len(y)), 2), np.intp), 0
    i, j, state = end_i, end_j, _MATCH
    while i >= 0 and j >= 0:
        move = moves[i, j]
        in_gap = (state == _DOWN and move & _DOWN_GOES_ON) or (state == _ACROSS and move & _ACROSS_GOES_ON)
        state = state if in_gap else move & 3
        if state == _START:
            break
        if state == _MATCH:
            pairs[count, 0], pairs[count, 1] = i, j
            count += 1
        i, j = i - (state != _ACROSS), j - (state != _DOWN)
    return best, pairs[:count][::-1]
