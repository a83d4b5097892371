"""What all sequence kernels share: the alphabet, and the step from a user's sequences to distinct strings."""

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

    def _batch(self, X: Any) -> Batch:
        items = as_items(X)
        spelled = self._alphabet.spell(items)
        if self.alphabet is None and is_nucleotides(spelled):
            raise InputError(
                f"these sequences look like nucleotides, and {type(self).__name__} assumes proteins: "
                "set alphabet='dna', or alphabet='protein' if that is what they are"
            )
        strings, inverse = distinct(spelled)
        lengths = np.fromiter(map(len, strings), np.intp, len(strings))
        if lengths.max(initial=0) > self.longest:
            place = int(np.argmax(lengths[inverse]))
            raise InputError(
                f"{describe(items[place], place)} has {lengths.max():,} letters, and {type(self).__name__} takes "
                f"at most {self.longest:,}: split it into genes or windows"
            )
        if self._sorts_by_length:
            order = np.argsort(lengths, kind="stable")
            strings, lengths, inverse = [strings[i] for i in order.tolist()], lengths[order], np.argsort(order)[inverse]
        return Batch(self._pack(strings), lengths, inverse)
