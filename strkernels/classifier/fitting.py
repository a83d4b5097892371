"""From screened sequences to the matrices that machines are trained on."""

from dataclasses import dataclass

import numpy as np

from strkernels.classifier.hits import Chance, alignment_leaf
from strkernels.classifier.training_set import Comparison, TrainingSet
from strkernels.sequences.alphabets import Alphabet
from strkernels.sequences.likeness import quick_likeness_kernel, similar_groups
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
        fitted, rows = cache.train(kernel, y=classes)
        leaf, strings = alignment_leaf(kernel), cache.items
        raw, chance = (cache.raw(leaf), Chance.measure(leaf, strings, rng)) if leaf else (None, None)
        selves, lengths = None if raw is None else raw.diagonal().copy(), np.array(list(map(len, strings)))
        return cls(fitted, TrainingSet(ids, strings, lengths, classes, selves, chance), rows, raw)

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
