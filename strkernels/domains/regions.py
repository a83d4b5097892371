"""Candidate regions: where training sequences would lie in a protein, going by their best local alignments."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from strkernels.classifier.hits import Chance, alignment_leaf
from strkernels.classifier.training_set import TrainingSet
from strkernels.kernels.alignment.kernels import SmithWaterman
from strkernels.kernels.alignment.traceback import Aligner
from svm_core.kernels.base import Kernel
from svm_core.kernels.expansions import row_blocks

# Limits on the work for one stretch of protein: hits traced, and letters handed on for each letter of it.
_WEAKEST_HIT, _MOST_HITS, _LETTERS_A_HIT, _LETTER_BUDGET = 2.0, 24, 100, 0.8
_SAME_REGION = 0.7


@dataclass(frozen=True, slots=True)
class Region:
    """Letters `start` to `stop` (from 0, exclusive) of protein number `protein`, within the stretch `bounds`."""

    protein: int
    start: int
    stop: int
    bounds: tuple[int, int] | None = None

    def __len__(self) -> int:
        return self.stop - self.start

    def shared(self, other: "Region") -> int:
        return max(min(self.stop, other.stop) - max(self.start, other.start), 0)

    def is_much_like(self, other: "Region") -> bool:
        return self.shared(other) >= _SAME_REGION * max(len(self), len(other))

    def moved(self, start: int, stop: int) -> "Region":
        """The region between two offsets from this one's start, as far as its stretch allows."""
        low, high = bounds = self.bounds or (self.start, self.stop)
        return Region(self.protein, max(self.start + start, low), min(self.start + stop, high), bounds)

    def text(self, proteins: list[str]) -> str:
        return proteins[self.protein][self.start : self.stop]


class Locator:
    """Smith-Waterman proposes regions, since it takes a quarter of the time of the kernel that judges them."""

    def __init__(self, kernel: Kernel, training: TrainingSet, n_jobs: int | None) -> None:
        leaf, aligner = alignment_leaf(kernel), SmithWaterman(alphabet="protein", normalize=False)
        if leaf:
            aligner.set_params(
                matrix=leaf.substitution_matrix.to_text(), gap_open=leaf.gap_open, gap_extend=leaf.gap_extend
            )
        self._training, self._align = training, Aligner(aligner)
        self._scores = aligner.against(training.sequences, n_jobs=n_jobs)
        self._chance = Chance.measure(aligner, training.sequences, np.random.default_rng(0))

    def propose(self, proteins: list[str], stretches: list[Region], known: Mapping[int, set[int]]) -> list[Region]:
        """Regions within each stretch, from the best hit of each of its best classes.

        Domains come in repeats, so the classes `known` to be in a protein offer several hits each, and go first.
        """
        training, regions = self._training, []
        for rows in row_blocks(len(stretches), 4 * len(training.ids)):
            texts, lengths = [s.text(proteins) for s in stretches[rows]], np.array(list(map(len, stretches[rows])))
            scores = self._scores(texts)
            hits = self._chance.best_hits(scores, lengths, training.lengths, training.classes, training.class_count)
            for stretch, text, own, significance, places in zip(stretches[rows], texts, scores, *hits, strict=True):
                count = min(2 + len(text) // _LETTERS_A_HIT, _MOST_HITS)
                order = np.argsort(-significance, kind="stable")[:count]
                kin = np.flatnonzero(np.isin(training.classes, list(known.get(stretch.protein, ()))))
                repeats = kin[np.argsort(-own[kin], kind="stable")[:count]]
                regions += self._place(
                    proteins, stretch, np.append(repeats, places[order[significance[order] >= _WEAKEST_HIT]])
                )
        return regions

    def refit(self, proteins: list[str], region: Region, hit: int) -> Region:
        """Where one training sequence lies, going by its alignment with a region. It may reach past the region."""
        span = self._align.place(region.text(proteins), self._training.sequences[hit])
        return region if span is None else region.moved(*span)

    def are_pieces(self, proteins: list[str], left: Region, right: Region, hit: int) -> bool:
        """Whether one training sequence runs on from `left` into `right`, and does not start again there."""
        domain = self._training.sequences[hit]
        first, second = (self._align(region.text(proteins), domain).pairs[:, 1] for region in (left, right))
        if not (len(first) and len(second)):
            return False
        slack = (1 - _SAME_REGION) * len(domain)
        return bool(first[-1] < min(second[0] + slack, len(domain) - slack / 2) and second[0] > slack / 2)

    def _place(self, proteins: list[str], stretch: Region, hits: np.ndarray) -> list[Region]:
        regions: list[Region] = []
        for hit in hits.tolist():
            if sum(map(len, regions)) > _LETTER_BUDGET * len(stretch):
                break
            region = self.refit(proteins, stretch, hit)
            if not any(map(region.is_much_like, regions)):
                regions.append(region)
        return regions
