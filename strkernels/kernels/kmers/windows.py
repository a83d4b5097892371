"""Numbering the masked windows of sequences, so that equal ones get equal numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled

# Up to here a table with a slot for every possible k-mer stays in cache, and beats hashing.
_DIRECT = 1 << 18


@dataclass(frozen=True)
class Windows:
    """The window that starts at each letter. It is `valid` if it fits its sequence and all its letters count."""

    codes: np.ndarray
    starts: np.ndarray
    valid: np.ndarray
    letters: int

    @classmethod
    def of(cls, sides: Sequence[Packed], span: int, letters: int) -> "Windows":
        """The sequences of all `sides`, end to end. `letters` is 0 where the codes are those of an open alphabet."""
        codes = np.concatenate([side.codes for side in sides])
        starts = np.concatenate([[0], np.cumsum(np.concatenate([side.lengths for side in sides]))])
        if not letters:
            present, codes = np.unique(codes, return_inverse=True)
            letters = len(present)
            codes = codes.astype(np.uint8 if letters < 256 else np.uint32)
        valid = _valid_windows(codes, starts, span, letters)
        return cls(np.concatenate([codes, np.zeros(span, codes.dtype)]), starts, valid, max(letters, 1))

    def keys(self, kept: Sequence[int]) -> np.ndarray:
        """Each window's kept letters as the digits of a uint64, which must be able to hold them."""
        return _digits(self.codes, self.valid, np.array(kept, np.intp), np.uint64(self.letters), np.uint64(0))

    def numbered(self, kept: Sequence[int], known: int) -> tuple[np.ndarray, int]:
        """A number below `size` for each window, and `size`.

        Invalid windows get `size` itself. So may k-mers that the first `known` sequences lack.
        """
        size = self.letters ** len(kept)
        if size <= _DIRECT:
            return _digits(self.codes, self.valid, np.array(kept, np.intp), np.uint32(self.letters), np.uint32(size)), size
        numbers, size, known_windows = None, 1, int(self.starts[known])
        while kept:  # Long k-mers are numbered in parts, each joined to the number of the parts before it.
            count = max(n for n in range(1, min(len(kept), 64) + 1) if (size + 1) * self.letters**n < 2**64)
            keys = self.keys(kept[:count])
            if numbers is not None:
                keys += numbers * np.uint64(self.letters**count)
            numbers, size = _rank(keys, self.valid, known_windows)
            kept = kept[count:]
        assert numbers is not None
        return numbers, size


@compiled
def _valid_windows(codes: np.ndarray, starts: np.ndarray, span: int, letters: int) -> np.ndarray:
    valid = np.empty(len(codes), np.bool_)
    for sequence in range(len(starts) - 1):
        run = 0
        for at in range(starts[sequence + 1] - 1, starts[sequence] - 1, -1):
            run = run + 1 if codes[at] < letters else 0
            valid[at] = run >= span
    return valid


@compiled
def _digits(codes: np.ndarray, valid: np.ndarray, kept: np.ndarray, base: np.unsignedinteger, none: np.unsignedinteger) -> np.ndarray:
    keys = np.full(len(valid), base)
    for start in range(0, len(keys), 2048):  # A stretch stays in cache while its digits are gathered.
        part, usable = keys[start : start + 2048], valid[start : start + 2048]
        for i in range(len(part)):
            part[i] = 0
        for place in kept:
            letters = codes[start + place :]
            for i in range(len(part)):
                part[i] = part[i] * base + letters[i]
        for i in range(len(part)):
            part[i] = part[i] if usable[i] else none
    return keys


@compiled
def _rank(keys: np.ndarray, valid: np.ndarray, known: int) -> tuple[np.ndarray, int]:
    """Number keys by the first place that holds them among the first `known`, through open addressing."""
    bits = 4
    while 1 << bits < 4 * known:
        bits += 1
    slots, last = np.full(1 << bits, known, np.uint32), np.uint64((1 << bits) - 1)
    numbers = np.full(len(keys), known, np.uint32)
    for at in range(len(keys)):
        if valid[at]:
            slot = (keys[at] * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits)
            while slots[slot] != known and keys[slots[slot]] != keys[at]:
                slot = (slot + np.uint64(1)) & last
            if at < known and slots[slot] == known:
                slots[slot] = at
            numbers[at] = slots[slot]
    return numbers, known
