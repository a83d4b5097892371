"""From screened sequences to the matrices that machines are trained on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from strkernels.classifier.hits import Chance, alignment_leaf
from strkernels.classifier.screening import screen
from strkernels.classifier.training_set import Comparison, TrainingSet
from strkernels.sequences.alphabets import Alphabet
from strkernels.sequences.likeness import quick_likeness_kernel, similar_groups
from strkernels.sequences.records import as_items
from svm_core.errors import InputError
from svm_core.kernels.base import Kernel
from svm_core.kernels.cache import GramCache, Matrix
from svm_core.solver.rows import Rows, submatrix


@dataclass(frozen=True)
class Prepared:
    """A fitted kernel with its training set, the solver's rows, and raw alignment scores if it aligns."""

    kernel: Kernel
    training: TrainingSet
    rows: Rows
    raw: Matrix | None

    @classmethod
    def of(
        cls, cache: GramCache, kernel: Kernel, ids: list[str], classes: np.ndarray, rng: np.random.Generator
    ) -> "Prepared":
        """`classes` are those of the first items. Any others have none yet, and the kernel learns nothing from them."""
        fitted, rows = cache.train(kernel, np.arange(len(classes)), classes)
        leaf, strings, added = alignment_leaf(kernel), cache.items, len(ids) - len(classes)
        raw, chance = (cache.raw(leaf), Chance.measure(leaf, strings, rng)) if leaf else (None, None)
        training = TrainingSet.plain(ids, strings, np.pad(classes, (0, added)))
        selves = None if raw is None else raw.diagonal().copy()
        return cls(fitted, replace(training, selves=selves, chance=chance, added=added), rows, raw)

    def own(self, places: np.ndarray) -> Comparison:
        """Some training sequences against all of them."""
        gram, training = submatrix(self.rows, places, np.arange(len(self.rows.slots))), self.training
        if self.raw is None or training.selves is None:
            return Comparison(gram, training.lengths[places])
        return Comparison(gram, training.lengths[places], self.raw[places], training.selves[places])


def close_relatives(cache: GramCache, kernel: Kernel, alphabet: Alphabet) -> np.ndarray:
    """Groups for cross-validation, from the kernel's own alignments, or else from k-mers that are then let go."""
    leaf = alignment_leaf(kernel)
    groups = similar_groups(
        cache.items, alphabet, cache.raw(leaf or quick_likeness_kernel(alphabet)), aligned=bool(leaf)
    )
    cache.keep_only([kernel])
    return groups


def training_items(X: Any) -> list[Any]:
    if not (items := as_items(X)):
        raise InputError("there are no training sequences")
    return items


def screened_training(kernel: Kernel, alphabet: Alphabet, items: list[Any]) -> tuple[list[str], list[str]]:
    """As `screen`, but some sequence must be usable."""
    strings, notes = screen(kernel, alphabet, items)
    if all(notes):
        raise InputError(f"no training sequence can be used: the first {notes[0]}")
    return strings, notes
