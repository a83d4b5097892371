"""The training sequences as a model keeps them, and comparing new sequences with them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from strkernels.classifier.evidence import Hits
from strkernels.classifier.hits import Chance, alignment_leaf
from strkernels.classifier.screening import named_for
from svm_core.gram.normalization import normalize_in_place
from svm_core.items import take
from svm_core.kernels.base import Kernel

_ORDINARY, _NEAR_COPY = 3, 0.9


@dataclass(frozen=True)
class Comparison:
    """Queries against all training sequences: kernel values, and raw alignment scores if the kernel aligns."""

    queries: list[str]
    gram: np.ndarray
    raw: np.ndarray | None = None
    selves: np.ndarray | None = None

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array(list(map(len, self.queries)), np.intp)


@dataclass(frozen=True)
class TrainingSet:
    """`classes` are numbers from 0. `selves` and `chance` are there if the kernel aligns.

    The last `added` sequences are unlabelled ones and transformed copies. They serve as support vectors, but
    their classes are not known to be true, so they are never hits or nearest neighbours.
    """

    ids: list[str]
    sequences: list[str]
    lengths: np.ndarray
    classes: np.ndarray
    selves: np.ndarray | None
    chance: Chance | None
    added: int = 0

    @classmethod
    def plain(cls, ids: list[str], sequences: list[str], classes: np.ndarray) -> "TrainingSet":
        return cls(ids, sequences, np.array(list(map(len, sequences))), classes, None, None)

    @property
    def given(self) -> int:
        """How many sequences came with a label."""
        return len(self.ids) - self.added

    def only(self, places: np.ndarray) -> "TrainingSet":
        """Those at the sorted `places`."""
        ids, sequences, lengths, classes = (
            take(column, places) for column in (self.ids, self.sequences, self.lengths, self.classes)
        )
        selves = None if self.selves is None else self.selves[places]
        return TrainingSet(ids, sequences, lengths, classes, selves, self.chance, int((places >= self.given).sum()))

    @property
    def class_count(self) -> int:
        return int(self.classes.max()) + 1

    def items(self, kernel: Kernel) -> list[str]:
        return named_for(kernel, self.sequences, lambda: self.ids)

    def compare(self, kernel: Kernel, queries: list[Any], n_jobs: int | None) -> Comparison:
        """Each pair is aligned once, for both the kernel and the hits."""
        leaf = alignment_leaf(kernel)
        sequences = self.items(kernel)
        if leaf is None or self.selves is None:
            return Comparison(queries, kernel(queries, sequences, n_jobs=n_jobs))
        aligner = leaf.unnormalized()
        raw, selves = aligner(queries, sequences, n_jobs=n_jobs), aligner.diag(queries, n_jobs=n_jobs)
        gram = np.zeros(raw.shape)
        for factor, term in kernel.terms():
            values = raw.copy() if term is leaf else term(queries, sequences, n_jobs=n_jobs)
            if term is leaf and leaf.normalize:
                normalize_in_place(values, selves, self.selves)
            values *= factor
            gram += values
        return Comparison(queries, gram, raw, selves)

    def hits(self, kernel: Kernel, comparison: Comparison, used: np.ndarray | None = None) -> Hits | None:
        """The best hits among the training sequences, or among those marked `used`."""
        leaf, raw, selves = alignment_leaf(kernel), comparison.raw, comparison.selves
        if leaf is None or self.chance is None or raw is None or selves is None:
            return None
        classes = self.classes[: self.given] if used is None else np.where(used, self.classes, -1)
        significance, places = self.chance.best_hits(raw, comparison.lengths, self.lengths, classes, self.class_count)
        share = np.minimum(np.take_along_axis(raw, places, axis=1) / np.maximum(selves, 1e-9)[:, None], 1)
        # What a query scores backwards, beyond the ordinary, it owes to its composition and repeats. A near copy
        # of a training sequence keeps it, since some families are repeats.
        rows = np.flatnonzero(significance.max(axis=1, initial=0) > _ORDINARY)
        top = rows, significance[rows].argmax(axis=1)
        reverses = [query[::-1] for query in take(comparison.queries, rows)]
        owed = self.chance.of_pairs(leaf, reverses, take(self.sequences, places[top])) - _ORDINARY
        significance[rows] -= (np.maximum(owed, 0) * np.clip(2 * (1 - share[top] / _NEAR_COPY), 0, 1))[:, None]
        return Hits(significance, share * self.chance.beyond(significance), places)
