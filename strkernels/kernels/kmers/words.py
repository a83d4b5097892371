"""The kernel on the words of a text."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from itertools import chain

import numpy as np

from strkernels.kernels.kmers.base import KmerKernel
from strkernels.kernels.kmers.features import Features, Mask
from strkernels.sequences.alphabets import TEXT
from strkernels.sequences.packed import Packed
from svm_core.errors import InputError, check_choice, check_whole

# Chinese and Japanese put no spaces between words, so each of their characters is taken as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_WORD = re.compile(f"[{_UNSPACED}]|[^ {_UNSPACED}]+")


class _Blanks(dict[int, int]):
    """Turns all but letters, digits and marks into spaces. `\\w` would cut words at Indic vowel signs."""

    def __missing__(self, point: int) -> int:
        return self.setdefault(point, point if unicodedata.category(chr(point))[0] in "LMN" else ord(" "))


_BLANKS = _Blanks()


def word_spans(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _WORD.finditer(text.translate(_BLANKS))]


@lru_cache(maxsize=1 << 17)
def _code(word: str) -> int:
    """A code that needs no shared vocabulary. Among a million words, two collide with a chance of 3 in 10^8."""
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest())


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
        blanked = (text.translate(_BLANKS) for text in strings)
        words = [text.split() if text.isascii() else _WORD.findall(text) for text in blanked]
        starts = np.cumsum([0, *map(len, words)])
        return Packed(np.fromiter(map(_code, chain.from_iterable(words)), np.uint64, starts[-1]), starts)
