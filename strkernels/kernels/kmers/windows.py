"""Numbering the masked windows of sequences, so that equal ones get equal numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from strkernels.kernels.kmers.features import Mask
from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled
from svm_core.compiled.lanes import prefetch

# Up to here a table with a slot for every possible k-mer stays in cache, and beats hashing.
DIRECT = 1 << 18
_EMPTY, _SPREAD = np.uint32(0xFFFFFFFF), np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Windows:
    """The window that starts at each letter. `runs` says how many letters that count follow there, up to 255."""

    codes: np.ndarray
    starts: np.ndarray
    runs: np.ndarray
    letters: int

    @classmethod
    def of(cls, sequences: Packed, letters: int) -> "Windows":
        """Codes from `letters` up count for nothing."""
        codes = np.concatenate([sequences.codes, np.zeros(255, sequences.codes.dtype)])
        return cls(codes, sequences.starts, _runs(sequences.codes, sequences.starts, letters), letters)

    def digits(self, span: int, kept: Sequence[int], dtype: type[np.unsignedinteger], invalid: int = 0) -> np.ndarray:
        """Each window's kept letters as the digits of one number, which `dtype` must be able to hold."""
        return _digits(self.codes, self.runs, span, np.array(kept, np.intp), dtype(self.letters), dtype(invalid))


class Vocabulary:
    """Numbers the masked k-mers from 0 to `size` − 1.

    Invalid windows get `size`, as may k-mers never learned. So, with `presence`, do repeats within a sequence.
    """

    def __init__(self, mask: Mask, letters: int, presence: bool = False, direct: int = DIRECT) -> None:
        self.span, self.kept, self.presence, self.size = mask.span, mask.kept, presence, letters ** len(mask.kept)
        self._tables: list[tuple[np.ndarray, np.ndarray, int]] | None = None if self.size <= direct else []

    def learn(self, windows: Windows) -> np.ndarray:
        """Take in these windows' k-mers, and number them. Call it once, first."""
        return self._once(self.every(windows, learning=True), windows)

    def number(self, windows: Windows) -> np.ndarray:
        return self._once(self.every(windows), windows)

    def _once(self, numbers: np.ndarray, windows: Windows) -> np.ndarray:
        return _without_repeats(numbers, self.size, windows.starts) if self.presence else numbers

    def every(self, windows: Windows, learning: bool = False) -> np.ndarray:
        """The number of every window, repeats included."""
        if self._tables is None:
            return windows.digits(self.span, self.kept, np.uint32, self.size)
        # A k-mer too long for 64 bits is numbered in parts, each joined to the number of those before it.
        kept, numbers, size, part = self.kept, np.empty(0, np.uint32), 0, 0
        while kept:
            count = max(n for n in range(1, min(len(kept), 64) + 1) if (size + 1) * windows.letters**n < 2**64)
            keys = windows.digits(
                self.span, kept[:count], np.uint32 if windows.letters ** len(self.kept) < 2**32 else np.uint64
            )
            if part:
                keys += numbers * np.uint64(windows.letters**count)
            if learning:
                self._tables.append((*_empty_table(keys), 0))
            slots, known, size = self._tables[part]
            numbers, size = _look_up(slots, known, size, keys, windows.runs >= self.span, learning)
            self._tables[part] = slots, known, size
            kept, part = kept[count:], part + 1
        self.size = size
        return numbers


@compiled
def _runs(codes: np.ndarray, starts: np.ndarray, letters: int) -> np.ndarray:
    runs = np.empty(len(codes), np.uint8)
    for sequence in range(len(starts) - 1):
        run = 0
        for at in range(starts[sequence + 1] - 1, starts[sequence] - 1, -1):
            run = run + 1 if codes[np.uintp(at)] < letters else 0
            runs[np.uintp(at)] = min(run, 255)
    return runs


@compiled
def _without_repeats(numbers: np.ndarray, size: int, starts: np.ndarray) -> np.ndarray:
    last_seen = np.full(size + 1, -1, np.int32)
    for sequence in range(len(starts) - 1):
        for at in range(starts[sequence], starts[sequence + 1]):
            number = numbers[at]
            numbers[at], last_seen[number] = size if last_seen[number] == sequence else number, sequence
    return numbers


@compiled
def _digits(
    codes: np.ndarray, runs: np.ndarray, span: int, kept: np.ndarray, base: np.unsignedinteger, none: np.unsignedinteger
) -> np.ndarray:
    keys = np.full(len(runs), base)
    for start in range(0, len(keys), 2048):  # A stretch stays in cache while its digits are gathered.
        part, usable = keys[start : start + 2048], runs[start : start + 2048]
        for i in range(len(part)):
            part[i] = 0
        for place in kept:
            letters = codes[start + place :]
            for i in range(len(part)):
                part[i] = part[i] * base + letters[i]
        for i in range(len(part)):
            part[i] = part[i] if usable[i] >= np.uint8(span) else none
    return keys


def _empty_table(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slots, and room for the keys, of a hash table that could hold all of `keys` and stay under half full."""
    return np.full(1 << (2 * len(keys) + 1).bit_length(), _EMPTY), np.empty_like(keys)


@compiled
def _look_up(
    slots: np.ndarray, known: np.ndarray, size: int, keys: np.ndarray, valid: np.ndarray, learning: bool
) -> tuple[np.ndarray, int]:
    """Each key's place among the `size` known ones, by open addressing, and their number afterwards."""
    numbers, last = np.full(len(keys), _EMPTY, np.uint32), np.uint64(len(slots) - 1)
    shift = np.uint64(64 - round(np.log2(len(slots))))
    for at in range(len(keys)):
        prefetch(slots, (keys[np.uintp(min(at + 12, len(keys) - 1))] * _SPREAD) >> shift)
        if valid[at]:
            slot = (keys[at] * _SPREAD) >> shift
            while slots[slot] != _EMPTY and known[slots[slot]] != keys[at]:
                slot = (slot + np.uint64(1)) & last
            if learning and slots[slot] == _EMPTY:
                slots[slot], known[size] = size, keys[at]
                size += 1
            numbers[at] = slots[slot]
    for at in range(len(keys)):
        numbers[at] = min(numbers[at], size)
    return numbers, size


class OpenAlphabet:
    """Small codes for an alphabet without a list, such as text's: the letters that `known` happens to hold.

    All others share one more code. It matches nothing in `known`, but may lie where a mask hides it.
    """

    def __init__(self, known: Packed) -> None:
        self._table = _empty_table(known.codes)
        self._size = _look_up(*self._table, 0, known.codes, np.ones(len(known.codes), bool), True)[1]
        self.letters = self._size + 1

    def windows(self, sequences: Packed) -> Windows:
        codes = _look_up(*self._table, self._size, sequences.codes, np.ones(len(sequences.codes), bool), False)[0]
        return Windows.of(
            Packed(codes.astype(np.uint8) if self.letters < 256 else codes, sequences.starts), self.letters
        )


def window_reader(known: Packed, letters: int) -> Callable[[Packed], Windows]:
    """A function from sequences to their windows. `letters` is 0 for an open alphabet, which `known` then fixes."""
    return partial(Windows.of, letters=letters) if letters else OpenAlphabet(known).windows
