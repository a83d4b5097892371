"""Which sequences a model can say anything about."""

from collections.abc import Callable
from typing import Any

import numpy as np

from strkernels.kernels.base import SequenceKernel
from strkernels.sequences.alphabets import Alphabet, wrong_alphabet
from strkernels.sequences.records import as_ids, with_ids
from svm_core.kernels.base import Kernel
from svm_core.kernels.similarity import Similarity


def takes_ids(kernel: Kernel) -> bool:
    return any(leaf.takes_ids for leaf in kernel.leaves())


def named_for(kernel: Kernel, strings: list[str], ids: Callable[[], list[str]]) -> list[str]:
    """`strings`, carrying their ids if the kernel looks them up or must name a pair that it fails on."""
    wanted = takes_ids(kernel) or any(isinstance(leaf, Similarity) for leaf in kernel.leaves())
    return with_ids(strings, ids()) if wanted else strings


def screen(kernel: Kernel, alphabet: Alphabet, items: list[Any]) -> tuple[list[str], list[str]]:
    """Each sequence as the alphabet spells it, and why it is unscorable, or an empty note if it is not."""
    strings, scorable = named_for(kernel, alphabet.spell(items), lambda: as_ids(items)), np.zeros(len(items), bool)
    notes = [
        note if text else "is empty" for text, note in zip(strings, wrong_alphabet(strings, alphabet), strict=True)
    ]
    for leaf in kernel.leaves():
        if isinstance(leaf, SequenceKernel):
            leaf.check_lengths(items, strings)
            notes = [note or misfit for note, misfit in zip(notes, leaf.misfits(strings), strict=True)]
        scorable |= leaf.scorable(strings) if hasattr(leaf, "scorable") else True
    reason = "has no hit in the table" if takes_ids(kernel) else "has too few known letters for the kernel"
    return strings, [note or ("" if usable else reason) for note, usable in zip(notes, scorable.tolist(), strict=True)]
