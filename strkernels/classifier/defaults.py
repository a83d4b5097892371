"""The kernel and alphabet that a training set gets when the user names none."""

import re
from collections.abc import Callable, Hashable
from typing import Any

from sklearn.base import clone

from strkernels.kernels.alignment.kernels import LocalAlignment
from strkernels.kernels.base import SequenceKernel
from strkernels.kernels.expressions import parse_kernel
from strkernels.kernels.kmers.kernels import GappedKmer, Spectrum
from strkernels.kernels.kmers.words import Words
from strkernels.kernels.similarity import Similarity
from strkernels.sequences.alphabets import DNA, PROTEIN, TEXT, Alphabet, detect_alphabet
from svm_core.errors import InputError
from svm_core.kernels.base import Kernel

KernelChoice = Kernel | str | Callable[[str, str], float]
"""A kernel, an expression, "auto", or a function to wrap in `Similarity`."""

_NEGATIVE = re.compile(r"(0|-1)(\.0)?|-|no|false|rest|(other|neg|negative|decoy|control|background)s?", re.IGNORECASE)


def choose_kernel(kernel: KernelChoice, items: list[Any], alphabet: str | None = None) -> tuple[Kernel, Alphabet]:
    """A copy of `kernel` with every alphabet filled in, and that alphabet.

    `kernel` may be an expression, or "auto". The alphabet is the one given here or in the kernel, or failing
    those the one that `items` appear to use.
    """
    chosen = _own_copy(kernel)
    named = alphabet or named_alphabet(chosen or "auto")
    letters = Alphabet.named(named) if named else detect_alphabet(items)
    chosen = chosen or _default_kernel(letters)
    for leaf in chosen.leaves():
        if isinstance(leaf, SequenceKernel) and leaf.alphabet is None:
            leaf.alphabet = letters.name
    chosen.check()
    return chosen, letters


def named_alphabet(kernel: KernelChoice) -> str | None:
    """The alphabet that a kernel or expression names, if any."""
    chosen = _own_copy(kernel)
    leaves = [leaf for leaf in chosen.leaves() if isinstance(leaf, SequenceKernel)] if chosen else []
    return next((leaf.alphabet for leaf in leaves if leaf.alphabet is not None), None)


def _own_copy(kernel: KernelChoice) -> Kernel | None:
    if isinstance(kernel, Kernel):
        return clone(kernel)
    if callable(kernel) and not isinstance(kernel, type):
        return Similarity(kernel)
    if not isinstance(kernel, str):
        raise InputError(
            f"kernel must be a Kernel, a function of two sequences, an expression or 'auto', not {kernel!r}"
        )
    return None if kernel.strip().lower() == "auto" else parse_kernel(kernel)


def _default_kernel(alphabet: Alphabet) -> Kernel:
    if alphabet == PROTEIN:
        return LocalAlignment()
    if alphabet == DNA:
        return GappedKmer(length=11, k=7, max_mismatches=3, both_strands=True)
    return Words(n=2, blend=True, presence=True) if alphabet == TEXT else Spectrum(k=4, blend=True)


def check_background(background: Any, classes: list[Any]) -> None:
    if background is not None and not (isinstance(background, Hashable) and background in classes):
        raise InputError(f"the background {background!r:.60} is not among the classes {classes!r:.200}")


def rejects_outsiders(alphabet: Alphabet, classes: list[Any], background: Any) -> bool:
    """Whether a sequence may belong to none of the classes, as a protein may unless one class is "the rest"."""
    check_background(background, classes)
    return alphabet == PROTEIN and background is None and positive_class(classes, background) is None


def positive_class(classes: list[Any], background: Any) -> Any:
    """The other one of two classes, where one is the background or is named like a negative; else None."""
    if len(classes) != 2:
        return None
    if background is not None:
        return classes[classes[0] == background]
    return next((one for one, other in (classes, classes[::-1]) if _negates(str(other), str(one))), None)


def _negates(name: str, other: str) -> bool:
    """As "neg" does anything, "non-AMP" does "AMP", and "train_neg" does "train_pos". A family's name must not."""
    name, other = name.casefold(), other.casefold()
    paired = name != other == name.replace("negative", "positive").replace("neg", "pos")
    return paired or bool(_NEGATIVE.fullmatch(name) or re.fullmatch(rf"(non|not)[-_ ]?{re.escape(other)}", name))
