"""The kernel on the words of a text."""

import re
import unicodedata
from functools import cache

import numpy as np

from strkernels.kernels.kmers.base import KmerKernel
from strkernels.kernels.kmers.features import Features, Mask
from strkernels.sequences.alphabets import TEXT
from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled
from svm_core.errors import InputError, check_choice, check_whole

# Chinese and Japanese put no spaces between words, so each of their characters is taken as one.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_BLANK, _LETTER, _WHOLE_WORD = range(3)


@cache
def _kind(point: int) -> int:
    """Words are made of letters, digits and marks. `\\w` would cut them at Indic vowel signs."""
    if unicodedata.category(chr(point))[0] not in "LMN":
        return _BLANK
    return _WHOLE_WORD if _UNSPACED.match(chr(point)) else _LETTER


def _words(strings: list[str]) -> tuple[Packed, np.ndarray]:
    """A code for each word of each text, and each word's start and stop among the letters of all the texts."""
    letters = Packed.from_strings(strings, None)
    kinds = np.zeros(int(letters.codes.max(initial=0)) + 1, np.uint8)
    kinds[letters.codes] = _LETTER
    present = np.flatnonzero(kinds)
    kinds[present] = list(map(_kind, present.tolist()))
    codes, starts, spans = _cut(letters.codes, letters.starts, kinds)
    return Packed(codes, starts), spans


@compiled
def _cut(points: np.ndarray, starts: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A word's code is a 64-bit hash, so no vocabulary is shared. Of a million words, two collide 3 times in 10^8."""
    codes, spans = np.empty(len(points), np.uint64), np.empty((len(points), 2), np.intp)
    word_starts, count = np.zeros(len(starts), np.intp), np.intp(0)
    for text in range(len(starts) - 1):
        before, code = _BLANK, np.uint64(0)
        for at in range(starts[text], starts[text + 1]):
            point = points[np.uintp(at)]
            kind = kinds[point]
            if kind != _BLANK:
                if kind == _WHOLE_WORD or before != _LETTER:
                    code, spans[count, 0] = np.uint64(0x243F6A8885A308D3), at
                    count += 1
                code = (code ^ point) * np.uint64(0x9E3779B97F4A7C15)
                code ^= code >> np.uint64(32)
                codes[count - 1], spans[count - 1, 1] = code, at + 1
            before = kind
        word_starts[text + 1] = count
    return codes[:count].copy(), word_starts, spans[:count]


def word_spans(text: str) -> list[list[int]]:
    return _words([text])[1].tolist()


class Words(KmerKernel):
    """Σ over words, or runs of n words, of the product of their counts. Case and punctuation are ignored.

    Parameters
    ----------
    n : int
        The number of words in a run.
    blend, presence, normalize
        As in `Spectrum`.
    alphabet : "text"

    Examples
    --------
    >>> Words(normalize=False)(["To be, or not to be"], ["Let it be.", "not to"])
    array([[2., 3.]])
    """

    def __init__(
        self, n: int = 1, *, blend: bool = False, presence: bool = False, normalize: bool = True, alphabet: str = "text"
    ) -> None:
        self.n = n
        self.blend = blend
        self.presence = presence
        self.normalize = normalize
        self.alphabet = alphabet

    def _check_shape(self) -> None:
        check_whole("n", self.n, least=1, most=20)
        check_choice("blend", self.blend, (True, False))
        if self._alphabet != TEXT:
            raise InputError(f"Words is for text, not for the alphabet {self.alphabet!r}: use Spectrum")

    def features(self) -> Features:
        return self._from_masks([Mask(n, tuple(range(n)), 1) for n in range(1 if self.blend else self.n, self.n + 1)])

    def pack(self, strings: list[str]) -> Packed:
        return _words(strings)[0]
