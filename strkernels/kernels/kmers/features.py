"""The feature space of a k-mer kernel, as the engines see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled


class Mask(NamedTuple):
    """One spectrum kernel: it reads the `kept` places of each window of `span` letters, and counts `weight` times."""

    span: int
    kept: tuple[int, ...]
    weight: float


@dataclass(frozen=True)
class Features:
    """A weighted sum of masked spectra.

    Attributes
    ----------
    masks : list of Mask
    letters : int
        Codes from here up count for nothing. It is 0 for an open alphabet, where every code counts.
    both_strands : bool
        The value is K(x, y) + K(x, reverse complement of y).
    presence : bool
        A masked k-mer counts once in a sequence. On both strands, it and its reverse complement count as one.
    by_distance : list, optional
        The weight of a pair of windows at each Hamming distance, where the masks amount to just that.
    """

    masks: list[Mask]
    letters: int
    both_strands: bool = False
    presence: bool = False
    by_distance: list[float] | None = None

    @cached_property
    def longest_span(self) -> int:
        return max(mask.span for mask in self.masks)

    def whole(self, sequences: Packed) -> Packed:
        """Sequences with every strand that counts: each followed by a break and its reverse complement."""
        return Packed(*_with_reverse(sequences.codes, sequences.starts)) if self.both_strands else sequences

    def facing(self, sequences: Packed) -> tuple[Packed, float]:
        """Sequences as they are compared with `whole` ones, and the factor for the result."""
        return (self.whole(sequences), 0.5) if self.both_strands and self.presence else (sequences, 1)


@compiled
def _with_reverse(codes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    doubled_starts = 2 * starts + np.arange(len(starts))
    doubled = np.full(doubled_starts[-1], 4, np.uint8)
    for sequence in range(len(starts) - 1):
        own, target = codes[starts[sequence] : starts[sequence + 1]], doubled[doubled_starts[sequence] :]
        for i in range(len(own)):
            target[i], target[np.uintp(2 * len(own) - i)] = own[i], 3 - own[i] if own[i] < 4 else 4
    return doubled, doubled_starts
