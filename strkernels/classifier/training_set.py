"""The training sequences as a model keeps them, and comparing new sequences with them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from strkernels.classifier.evidence import Hits
from strkernels.classifier.hits import Chance, alignment_leaf
from strkernels.classifier.screening import takes_ids
from strkernels.sequences.records import with_ids
from svm_core.gram.normalization import normalize_in_place
from svm_core.items import take
from svm_core.kernels.base import Kernel


@dataclass(frozen=True)
class Comparison:
    """Queries against all training sequences: kernel values, and raw alignment scores if the kernel aligns."""

    gram: np.ndarray
    lengths: np.ndarray
    raw: np.ndarray | None = None
    selves: np.ndarray | None = None

    def rows(self, chosen: np.ndarray | slice) -> "Comparison":
        raw, selves = (None if part is None else part[chosen] for part in (self.raw, self.selves))
        return Comparison(self.gram[chosen], self.lengths[chosen], raw, selves)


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
        return with_ids(self.sequences, self.ids) if takes_ids(kernel) else self.sequences

    def compare(self, kernel: Kernel, queries: list[Any], lengths: np.ndarray, n_jobs: int | None) -> Comparison:
        """Each pair is aligned once, for both the kernel and the hits."""
        leaf = alignment_leaf(kernel)
        sequences = self.items(kernel)
        if leaf is None or self.selves is None:
            return Comparison(kernel(queries, sequences, n_jobs=n_jobs), lengths)
        aligner = leaf.unnormalized()
        raw, selves = aligner(queries, sequences, n_jobs=n_jobs), aligner.diag(queries, n_jobs=n_jobs)
        gram = np.zeros(raw.shape)
        for factor, term in kernel.terms():
            values = raw.copy() if term is leaf else term(queries, sequences, n_jobs=n_jobs)
            if term is leaf and leaf.normalize:
                normalize_in_place(values, selves, self.selves)
            values *= factor
            gram += values
        return Comparison(gram, lengths, raw, selves)

    def hits(self, comparison: Comparison, used: np.ndarray | None = None) -> Hits | None:
        """The best hits among the training sequences, or among those marked `used`."""
        if self.chance is None or comparison.raw is None or comparison.selves is None:
            return None
        classes = self.classes[: self.given] if used is None else np.where(used, self.classes, -1)
        significance, places = self.chance.best_hits(
            comparison.raw, comparison.lengths, self.lengths, classes, self.class_count
        )
        share = np.take_along_axis(comparison.raw, places, axis=1) / np.maximum(comparison.selves, 1e-9)[:, None]
        return Hits(significance, np.minimum(share, 1) * self.chance.beyond(significance), places)
