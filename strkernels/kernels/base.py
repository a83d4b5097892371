"""What all sequence kernels share: the alphabet, and the step from a user's sequences to distinct strings."""

import re
from abc import abstractmethod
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
    _sorts_by_length: ClassVar[bool] = False

    @abstractmethod
    def _pack(self, strings: list[str]) -> Packed:
        """Encode strings that the alphabet has spelled."""

    @property
    def _alphabet(self) -> Alphabet:
        return Alphabet.named(self.alphabet)

    def check(self) -> None:
        super().check()
        Alphabet.named(self.alphabet)

    def scorable(self, X: Any) -> np.ndarray:
        """Whether each sequence has anything that this kernel can compare."""
        letters = re.compile(f"[{re.escape(self._alphabet.letters)}]" if self._alphabet.letters else ".")
        return np.array([bool(letters.search(text)) for text in self._alphabet.spell(as_items(X))], bool)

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
        return Batch(self._pack(strings), lengths, inverse)
