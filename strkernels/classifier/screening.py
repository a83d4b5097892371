"""Which sequences a model can say anything about."""

from typing import Any

import numpy as np

from strkernels.kernels.base import SequenceKernel
from strkernels.sequences.alphabets import Alphabet, wrong_alphabet
from strkernels.sequences.records import as_ids, with_ids
from svm_core.kernels.base import Kernel


def takes_ids(kernel: Kernel) -> bool:
    return any(leaf.takes_ids for leaf in kernel.leaves())


def screen(kernel: Kernel, alphabet: Alphabet, items: list[Any]) -> tuple[list[str], list[str]]:
    """Each sequence as the alphabet spells it, and why it is unscorable, or an empty note if it is not."""
    strings, scorable = alphabet.spell(items), np.zeros(len(items), bool)
    for leaf in kernel.leaves():
        if isinstance(leaf, SequenceKernel):
            leaf.check_lengths(items, strings)
        scorable |= leaf.scorable(strings) if isinstance(leaf, SequenceKernel) else True
    return with_ids(strings, as_ids(items)) if takes_ids(kernel) else strings, [
        "is empty"
        if not text
        else wrong_alphabet(text, alphabet) or ("" if usable else "has too few known letters for the kernel")
        for text, usable in zip(strings, scorable.tolist(), strict=True)
    ]
