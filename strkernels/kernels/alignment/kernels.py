"""The Smith-Waterman and local-alignment kernels."""

import os
from abc import abstractmethod
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np

from strkernels.kernels.alignment.ladder import score_pairs, score_tile
from strkernels.kernels.alignment.matrices import SubstitutionMatrix, builtin_names, load_matrix
from strkernels.kernels.alignment.tiers import LONGEST, MOST_LOG_WEIGHT, Tier, best_score_tiers, summed_weight_tiers
from strkernels.kernels.base import SequenceKernel
from strkernels.sequences.alphabets import DNA, TEXT, Alphabet
from strkernels.sequences.packed import Packed
from svm_core.errors import InputError, check_number
from svm_core.gram.batch import Batch
from svm_core.gram.tiles import Tiling


@lru_cache(maxsize=32)
def _tiers(
    matrix: SubstitutionMatrix, alphabet: Alphabet, first: float, extend: float, beta: float | None
) -> list[Tier]:
    scores = matrix.for_alphabet(alphabet)[1]
    return best_score_tiers(scores, first, extend) if beta is None else summed_weight_tiers(scores, first, extend, beta)


class AlignmentKernel(SequenceKernel):
    """Local alignment with affine gaps: one of length L costs ``gap_open + L * gap_extend``, as in BLAST."""

    matrix: str | os.PathLike[str]
    gap_open: float
    gap_extend: float
    longest = LONGEST
    _sorts_by_length = True
    _tile_cells: ClassVar[float]

    @property
    @abstractmethod
    def _beta(self) -> float | None:
        """None for the best alignment alone."""

    @property
    def substitution_matrix(self) -> SubstitutionMatrix:
        path, text = getattr(self, "matrix_file_", (None, ""))
        if path == str(self.matrix):
            return load_matrix(text)
        # BLOSUM62 would read bases as amino acids, so the default follows the alphabet.
        return load_matrix("NUC.4.4" if self._alphabet == DNA and self.matrix == "BLOSUM62" else self.matrix)

    @property
    def learns(self) -> bool:
        return False

    def fit(self, X: Any, y: Any = None, *, n_jobs: int | None = None) -> Self:
        """Keep a copy of a matrix that comes from a file, so that a model does not depend on that file."""
        if str(self.matrix).upper() not in builtin_names():
            self.matrix_file_ = str(self.matrix), load_matrix(self.matrix).to_text()
        return self

    def check(self) -> None:
        super().check()
        check_number("gap_open", self.gap_open, zero=True)
        check_number("gap_extend", self.gap_extend, zero=True)
        if self._alphabet == TEXT:
            raise InputError(f"{type(self).__name__} cannot score text: give the letters as alphabet, and a matrix")
        self.substitution_matrix.for_alphabet(self._alphabet)

    def pack(self, strings: list[str]) -> Packed:
        codes, scores = self.substitution_matrix.for_alphabet(self._alphabet)
        return Packed.from_strings(strings, codes, other=len(scores) - 1)

    def _identity(self, batch: Batch) -> Any:
        return super()._identity(batch), self.substitution_matrix.to_text()

    def _tiling(self) -> Tiling:
        return Tiling(work=self._tile_cells, width=64, columns="more")

    def _tiers(self) -> list[Tier]:
        first, extend = float(self.gap_open + self.gap_extend), float(self.gap_extend)
        return _tiers(self.substitution_matrix, self._alphabet, first, extend, self._beta)

    def _tile(self, rows: Packed, columns: Packed, triangular: bool) -> np.ndarray:
        return score_tile(self._tiers(), rows, columns, triangular)

    def paired(self, first: list[str], second: list[str]) -> np.ndarray:
        """The unnormalised score of each spelled sequence with the one at its place in `second`."""
        return score_pairs(self._tiers(), self.pack(first), self.pack(second), np.tile(np.arange(len(first)), (2, 1)))

    def _selves(self, items: Packed) -> np.ndarray:
        return score_pairs(self._tiers(), items, items, np.tile(np.arange(len(items)), (2, 1)))


class SmithWaterman(AlignmentKernel):
    """The score of the best local alignment (Smith and Waterman 1981; Gotoh 1982).

    Its matrices need not be positive semi-definite; the solver copes with that.

    Parameters
    ----------
    matrix : str or path
        One of Biopython's names, or an NCBI-format file. With ``alphabet="dna"`` the default becomes NUC.4.4.
    gap_open, gap_extend : float
        A gap of length L costs ``gap_open + L * gap_extend``.
    normalize : bool
        Divide K(x, y) by √(K(x, x) K(y, y)).
    alphabet : {"protein", "dna"} or str, optional
        Or the letters themselves. Left out, it is protein, and plain nucleotides are refused.

    Examples
    --------
    >>> SmithWaterman(normalize=False)(["WWWWAWWWW"], ["WWWWWWWW"])
    array([[76.]])
    """

    _tile_cells = 3e9

    def __init__(
        self,
        matrix: str | os.PathLike[str] = "BLOSUM62",
        gap_open: float = 11,
        gap_extend: float = 1,
        *,
        normalize: bool = True,
        alphabet: str | None = None,
    ) -> None:
        self.matrix = matrix
        self.gap_open = gap_open
        self.gap_extend = gap_extend
        self.normalize = normalize
        self.alphabet = alphabet

    @property
    def _beta(self) -> None:
        return None


class LocalAlignment(AlignmentKernel):
    """ln(1 + Σ e^(β·score)) / β, summed over all local alignments (Saigo, Vert, Ueda and Akutsu 2004).

    Sums are in single precision until they overflow, so values are right to about six digits.

    Parameters
    ----------
    beta : float
        The larger it is, the more the best alignment dominates.
    matrix, gap_open, gap_extend, normalize, alphabet
        As in `SmithWaterman`.

    Examples
    --------
    >>> LocalAlignment()(["HEAGAWGHEE", "PAWHEAE"]).round(3)
    array([[1.   , 0.422],
           [0.422, 1.   ]])
    """

    _tile_cells = 6e8

    def __init__(
        self,
        beta: float = 0.4,
        matrix: str | os.PathLike[str] = "BLOSUM62",
        gap_open: float = 11,
        gap_extend: float = 1,
        *,
        normalize: bool = True,
        alphabet: str | None = None,
    ) -> None:
        self.beta = beta
        self.matrix = matrix
        self.gap_open = gap_open
        self.gap_extend = gap_extend
        self.normalize = normalize
        self.alphabet = alphabet

    @property
    def _beta(self) -> float:
        return self.beta

    def check(self) -> None:
        super().check()
        check_number("beta", self.beta)
        largest = max(np.abs(self.substitution_matrix.scores).max(), self.gap_open + self.gap_extend)
        if self.beta * largest > MOST_LOG_WEIGHT:
            raise InputError(
                f"beta ({self.beta:g}) times the largest score or gap cost ({largest:g}) is above "
                f"{MOST_LOG_WEIGHT}: lower them, or use SmithWaterman, which is the limit for a large beta"
            )
