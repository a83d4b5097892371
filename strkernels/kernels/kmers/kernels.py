"""The spectrum and mismatch kernels."""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse

from strkernels.kernels.base import SequenceKernel
from strkernels.kernels.kmers.counting import count_selves, count_tile
from strkernels.kernels.kmers.tables import MOST_TABLE_BYTES, WeightTables, table_bytes
from strkernels.kernels.kmers.weights import Mask, mask_count, masks_for, shared_neighbours
from strkernels.kernels.kmers.windows import window_reader
from strkernels.sequences.alphabets import TEXT
from strkernels.sequences.packed import Packed
from strkernels.sequences.records import as_items
from svm_core.errors import InputError, check_whole
from svm_core.gram.batch import Batch
from svm_core.gram.tiles import Tiling, plan_runs
from svm_core.kernels.expansions import Expansion
from svm_core.parallel import run_tasks

MOST_MASKS = 20_000
LONGEST_KMER = 200
_RUN_LETTERS = 1 << 17


class KmerKernel(SequenceKernel):
    """Σ over all pairs of windows of a weight that depends on their Hamming distance."""

    @property
    @abstractmethod
    def _span(self) -> int:
        """The length of a window."""

    @abstractmethod
    def _by_distance(self) -> list[int]:
        """The weight of a pair of windows at distance 0, 1, 2, ...; farther pairs weigh nothing."""

    def _masks(self) -> list[Mask]:
        return masks_for(self._span, self._by_distance())

    def _check_mask_count(self) -> None:
        if (count := mask_count(self._span, self._by_distance())) > MOST_MASKS:
            raise InputError(f"{self!r} needs {count:,} passes, over the limit of {MOST_MASKS:,}: lower k or m")

    def _pack(self, strings: list[str]) -> Packed:
        letters = self._alphabet.letters
        codes = {letter: code for code, letter in enumerate(letters)}
        return Packed.from_strings(strings, codes or None, other=len(letters))

    def _tiling(self) -> Tiling:
        return Tiling(work=3e12 / len(self._masks()), width=512, columns="fewer")

    def _tile(self, rows: Packed, columns: Packed, triangular: bool) -> np.ndarray:
        return count_tile(self._masks(), self._span, len(self._alphabet.letters), rows, columns, triangular)

    def _selves(self, items: Packed) -> np.ndarray:
        return count_selves(self._masks(), self._span, len(self._alphabet.letters), items)

    def scorable(self, X: Any) -> np.ndarray:
        items = self._pack(self._alphabet.spell(as_items(X)))
        valid = window_reader(items, self._span, len(self._alphabet.letters))(items).valid
        return np.diff(np.append(0, np.cumsum(valid))[items.starts]) > 0

    def _self_work(self, batch: Batch) -> tuple[np.ndarray, float]:
        return batch.sizes, _RUN_LETTERS

    def expansion(self, items: Any, coefficients: Any) -> Expansion:
        batch, masks, letters = self._batch(items), self._masks(), len(self._alphabet.letters)
        if table_bytes(masks, letters, len(batch.items.codes), coefficients.shape[1]) > MOST_TABLE_BYTES:
            return super().expansion(items, coefficients)
        weights = np.zeros((len(batch.sizes), coefficients.shape[1]))
        np.add.at(weights, batch.inverse, coefficients.toarray() if issparse(coefficients) else coefficients)
        table = WeightTables(masks, self._span, letters, batch.items, weights * self._scales(batch.items)[:, None])
        return partial(self._score, table)

    def _scales(self, items: Packed) -> np.ndarray:
        """What normalising multiplies each sequence's features by."""
        if not self.normalize:
            return np.ones(len(items))
        norms = np.sqrt(self._selves(items))
        return np.divide(1, norms, out=norms, where=norms > 0)

    def _score(self, tables: WeightTables, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        def score(items: Packed) -> np.ndarray:
            return tables.by_sequence(items) * self._scales(items)[:, None]

        batch = self._batch(X)
        scores, runs = np.empty((len(batch.sizes), tables.outputs)), plan_runs(batch.sizes, _RUN_LETTERS)
        for number, values in run_tasks(score, [(batch.items[run],) for run in runs], n_jobs, "shared memory"):
            scores[runs[number]] = values
        return scores[batch.inverse]


class Spectrum(KmerKernel):
    """Σ over k-mers of the product of their counts (Leslie, Eskin and Noble 2002).

    Parameters
    ----------
    k : int
        The length of a k-mer. One that holds a letter outside the alphabet counts for nothing.
    normalize : bool
        Divide K(x, y) by √(K(x, x) K(y, y)).
    alphabet : {"protein", "dna", "text"} or str, optional
        Or the letters themselves. Left out, it is protein, and plain nucleotides are refused.

    Examples
    --------
    >>> Spectrum(k=2, normalize=False)(["MKMK", "KMW"])
    array([[5., 1.],
           [1., 2.]])
    """

    def __init__(self, k: int = 3, *, normalize: bool = True, alphabet: str | None = None) -> None:
        self.k = k
        self.normalize = normalize
        self.alphabet = alphabet

    def check(self) -> None:
        super().check()
        check_whole("k", self.k, least=1, most=LONGEST_KMER)

    @property
    def _span(self) -> int:
        return int(self.k)

    def _by_distance(self) -> list[int]:
        return [1]


class Mismatch(KmerKernel):
    """The spectrum kernel, each k-mer counting for all within m substitutions of it (Leslie et al. 2004).

    Parameters
    ----------
    k, m : int
        The length of a k-mer, and the substitutions allowed.
    normalize, alphabet
        As in `Spectrum`. Text needs its letters listed, since the value depends on their number.

    Examples
    --------
    >>> Mismatch(k=3, m=1, normalize=False)(["MKV"], ["MKV", "MKW", "MWW"])
    array([[58., 20.,  2.]])
    """

    def __init__(self, k: int = 5, m: int = 1, *, normalize: bool = True, alphabet: str | None = None) -> None:
        self.k = k
        self.m = m
        self.normalize = normalize
        self.alphabet = alphabet

    def check(self) -> None:
        super().check()
        check_whole("k", self.k, least=1, most=LONGEST_KMER)
        check_whole("m", self.m, least=0, most=16)
        if self.m >= self.k:
            raise InputError(f"m ({self.m}) must be less than k ({self.k}), or every k-mer matches every other")
        if self._alphabet == TEXT:
            raise InputError("Mismatch depends on the number of letters: give them as alphabet, in place of 'text'")
        self._check_mask_count()

    @property
    def _span(self) -> int:
        return int(self.k)

    def _by_distance(self) -> list[int]:
        k, m, letters = int(self.k), int(self.m), len(self._alphabet.letters)
        return [shared_neighbours(k, m, letters, distance) for distance in range(min(2 * m, k) + 1)]
