"""What all k-mer kernels share: their options, the choice of engine, and scoring from summed weights."""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse

from strkernels.kernels.base import SequenceKernel
from strkernels.kernels.kmers.counting import count_selves, count_tile, seconds_to_count
from strkernels.kernels.kmers.features import Features, Mask
from strkernels.kernels.kmers.seeding import places_to_hide, seed_tile
from strkernels.kernels.kmers.sliding import can_slide, seconds_to_slide, slide_selves, slide_tile
from strkernels.kernels.kmers.tables import WeightTables, tables_fit
from strkernels.kernels.kmers.weights import mask_count, masks_for, weights_by_distance
from strkernels.kernels.kmers.windows import window_reader
from strkernels.sequences.alphabets import DNA
from strkernels.sequences.packed import Packed
from strkernels.sequences.records import as_items
from strkernels.sequences.reduced import letter_groups
from svm_core.errors import InputError, check_choice
from svm_core.gram.batch import Batch
from svm_core.gram.tiles import Tiling, plan_runs
from svm_core.kernels.expansions import Expansion
from svm_core.parallel import run_tasks, serial_blas

MOST_MASKS = 20_000
LONGEST_KMER = 200
_RUN_LETTERS = 1 << 17
# Sliding a sequence past itself is quadratic, and beats counting up to this many letters for each mask.
_SLIDE_SELVES = 30


class KmerKernel(SequenceKernel):
    """A weighted sum of spectrum kernels, each reading some places of a window."""

    both_strands: bool = False
    presence: bool = False
    groups: str | None = None

    @abstractmethod
    def _check_shape(self) -> None:
        """Check the parameters that `features` reads."""

    @abstractmethod
    def features(self) -> Features: ...

    def _from_masks(self, masks: list[Mask], by_distance: list[float] | None = None) -> Features:
        letters = len(letter_groups(self._alphabet, self.groups))
        return Features(masks, letters, self.both_strands, self.presence, None if self.presence else by_distance)

    def _from_hidden(self, span: int, by_hidden: list[float]) -> Features:
        """Every mask of a window, weighted by how many places it hides."""
        if (count := mask_count(span, by_hidden)) > MOST_MASKS:
            raise InputError(
                f"{self!r} has {count:,} masks to count, over the limit of {MOST_MASKS:,}: "
                "shorten its windows, or allow fewer mismatches"
            )
        return self._from_masks(masks_for(span, by_hidden), weights_by_distance(span, by_hidden))

    def check(self) -> None:
        super().check()
        check_choice("both_strands", self.both_strands, (True, False))
        check_choice("presence", self.presence, (True, False))
        self._check_shape()
        self.features()

    def _batch(self, X: Any) -> Batch:
        # An alphabet that is left out may yet be filled in from the training set, so `check` is too early.
        if self.both_strands and (self._alphabet != DNA or self.groups is not None):
            raise InputError("both_strands is for DNA, with all four bases: set alphabet='dna', or leave it out")
        return super()._batch(X)

    @property
    def _sorts_by_length(self) -> bool:
        return can_slide(self.features())

    def pack(self, strings: list[str]) -> Packed:
        groups = letter_groups(self._alphabet, self.groups)
        codes = {letter: code for code, group in enumerate(groups) for letter in group}
        return Packed.from_strings(strings, codes or None, other=len(groups))

    def _tiling(self) -> Tiling:
        features = self.features()
        work = 3e12 / len(features.masks)
        return Tiling(max(work, 3e10 * can_slide(features)), width=512, columns="fewer", square=True)

    def _tile(self, rows: Packed, columns: Packed, triangular: bool) -> np.ndarray:
        features = self.features()
        if not can_slide(features):
            return count_tile(features, rows, columns, triangular)
        counting = seconds_to_count(features, rows, columns)
        sliding = seconds_to_slide(features, rows, columns, triangular)
        # Few columns would leave lanes empty, where the rows may fill them.
        turned = np.inf if triangular else seconds_to_slide(features, columns, rows, False)
        least = min(counting, sliding, turned)
        if hidden := places_to_hide(features, rows, columns, triangular, least):
            return seed_tile(features, rows, columns, triangular, hidden)
        if least == counting:
            return count_tile(features, rows, columns, triangular)
        if least == sliding:
            return slide_tile(features, rows, columns, triangular)
        return slide_tile(features, columns, rows, False).T

    def _selves(self, items: Packed) -> np.ndarray:
        features, lengths = self.features(), items.lengths.astype(float)
        if can_slide(features) and lengths @ lengths < _SLIDE_SELVES * len(features.masks) * lengths.sum():
            return slide_selves(features, items)
        return count_selves(features, items)

    def _self_work(self, batch: Batch) -> tuple[np.ndarray, float]:
        return batch.sizes, _RUN_LETTERS

    def scorable(self, X: Any) -> np.ndarray:
        items, features = self.pack(self._alphabet.spell(as_items(X))), self.features()
        runs = np.append(window_reader(items, features.letters)(items).runs, np.uint8(0))
        longest = np.maximum.reduceat(runs, items.starts[:-1]) * (items.lengths > 0)
        return longest >= min(mask.span for mask in features.masks)

    def expansion(self, items: Any, coefficients: Any) -> Expansion:
        distinct, weights = self.weighted(items, coefficients)
        if not tables_fit(self.features(), len(distinct.codes), weights.shape[1]):
            return super().expansion(items, coefficients)
        with serial_blas():
            return partial(self._score, WeightTables(self.features(), distinct, weights))

    def weighted(self, items: Any, coefficients: Any) -> tuple[Packed, np.ndarray]:
        """The distinct items, and coefficients that apply to their unnormalised features."""
        batch = self._batch(items)
        weights = np.zeros((len(batch.sizes), coefficients.shape[1]))
        np.add.at(weights, batch.inverse, coefficients.toarray() if issparse(coefficients) else coefficients)
        return batch.items, weights * self.scales(batch.items)[:, None]

    def scales(self, items: Packed) -> np.ndarray:
        """What normalising multiplies each sequence's features by."""
        if not self.normalize:
            return np.ones(len(items))
        norms = np.sqrt(self._selves(items))
        return np.divide(1, norms, out=norms, where=norms > 0)

    def _score(self, tables: WeightTables, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        def score(items: Packed) -> np.ndarray:
            return tables(items) * self.scales(items)[:, None]

        batch = self._batch(X)
        scores, runs = np.empty((len(batch.sizes), tables.outputs)), plan_runs(batch.sizes, _RUN_LETTERS)
        for number, values in run_tasks(score, [(batch.items[run],) for run in runs], n_jobs, "shared memory"):
            scores[runs[number]] = values
        return scores[batch.inverse]
