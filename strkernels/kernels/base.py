"""What all sequence kernels share: the alphabet, and the step from a user's sequences to distinct strings."""

import re
from typing import Any, ClassVar

import numpy as np

from strkernels.sequences.alphabets import Alphabet, is_nucleotides
from strkernels.sequences.packed import Packed
from strkernels.sequences.records import as_items, describe
from svm_core.errors import InputError
from svm_core.gram.batch import Batch, distinct
from svm_core.kernels.tiled import TiledKernel


class SequenceKernel(TiledKernel):
    """A kernel on strings, records, and Biopython's `Seq` and `SeqRecord`."""

    alphabet: str | None
    longest: ClassVar[int] = 50_000_000
    """Longer sequences are refused."""
    disk_dtype = np.float32

    @property
    def _sorts_by_length(self) -> bool:
        return False

    @property
    def _fewest_letters(self) -> int:
        return 1

    def pack(self, strings: list[str]) -> Packed:
        """Encode strings that the alphabet has spelled."""
        letters = self._alphabet.letters
        return Packed.from_strings(strings, {letter: code for code, letter in enumerate(letters)} or None, len(letters))

    def _matchable(self, items: Packed, dtype: type, unknown: float) -> np.ndarray:
        """The codes of `pack` as `dtype`, with `unknown` for letters outside the alphabet."""
        codes: np.ndarray = items.codes.astype(dtype)
        codes[codes == (len(self._alphabet.letters) or -1)] = unknown
        return codes

    @property
    def _alphabet(self) -> Alphabet:
        return Alphabet.named(self.alphabet)

    def check(self) -> None:
        super().check()
        Alphabet.named(self.alphabet)

    def scorable(self, X: Any) -> np.ndarray:
        """Whether each sequence has anything that this kernel can compare."""
        letters = f"[{re.escape(self._alphabet.letters)}]" if self._alphabet.letters else "."
        enough = re.compile(f"(?>.*?{letters}){{{self._fewest_letters}}}")
        return np.array([bool(enough.match(text)) for text in self._alphabet.spell(as_items(X))], bool)

    def _identity(self, batch: Batch) -> Any:
        return repr(self.unnormalized())

    def spelled(self, X: Any) -> Any:
        return X if self.takes_ids else self._alphabet.spell(as_items(X))

    def misfits(self, strings: list[str]) -> list[str]:
        """Why a fitted kernel could not compare each string with its training set at all; empty where it can."""
        return [""] * len(strings)

    def check_lengths(self, items: list[Any], strings: list[str]) -> None:
        if (length := max(map(len, strings), default=0)) > self.longest:
            place = list(map(len, strings)).index(length)
            raise InputError(
                f"{describe(items[place], place)} has {length:,} letters, and {type(self).__name__} takes "
                f"at most {self.longest:,}: split it into genes or windows"
            )

    def _batch(self, X: Any) -> Batch:
        items = as_items(X)
        spelled = self._alphabet.spell(items)
        if self.alphabet is None and is_nucleotides(spelled):
            raise InputError(
                f"these sequences look like nucleotides, and {type(self).__name__} assumes proteins: "
                "set alphabet='dna', or alphabet='protein' if that is what they are"
            )
        self.check_lengths(items, spelled)
        strings, inverse = distinct(spelled)
        lengths = np.fromiter(map(len, strings), np.intp, len(strings))
        if self._sorts_by_length:
            order = np.argsort(lengths, kind="stable")
            strings, lengths, inverse = [strings[i] for i in order.tolist()], lengths[order], np.argsort(order)[inverse]
        return Batch(self.pack(strings), lengths, inverse)
