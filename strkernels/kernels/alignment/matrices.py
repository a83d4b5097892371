"""Substitution matrices, by Biopython's names or from NCBI-format files."""

import os
import string
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from strkernels.files.text import is_path, read_text
from strkernels.sequences.alphabets import DNA, PROTEIN, Alphabet
from svm_core.errors import InputError

BLAST_LAMBDA, BLAST_K = 0.267, 0.041
"""Karlin and Altschul's statistics of BLOSUM62 with gaps of 11 + L, as BLAST tabulates them."""

_STAND_INS = {PROTEIN: {"U": "C", "O": "K", "J": "X"}, DNA: {"T": "U"}}
_WILDCARDS = {PROTEIN: "X", DNA: "N"}


@dataclass(frozen=True, eq=False)
class SubstitutionMatrix:
    letters: str
    scores: np.ndarray

    def to_text(self) -> str:
        """The NCBI format, which `load_matrix` takes in place of a name."""
        rows = (
            " ".join([letter, *map(repr, row)]) for letter, row in zip(self.letters, self.scores.tolist(), strict=True)
        )
        return "\n".join([" ".join(self.letters), *rows])

    @lru_cache(maxsize=32)  # noqa: B019 - matrices are themselves cached, and small.
    def for_alphabet(self, alphabet: Alphabet) -> tuple[dict[str, int], np.ndarray]:
        """The code of each letter, and scores by code. The last code is for letters that the matrix lacks.

        Those score as the matrix's X (N in DNA), or failing that as its worst pair.
        """
        codes = {letter: code for code, letter in enumerate(self.letters)}
        other, wildcard = len(codes), codes.get(_WILDCARDS.get(alphabet, ""))
        for letter, stand_in in _STAND_INS.get(alphabet, {}).items():
            if alphabet == PROTEIN or letter not in codes:
                codes[letter] = codes.get(stand_in, other)
        if missing := [letter for letter in alphabet.letters if codes.get(letter, other) == other]:
            raise InputError(f"the matrix has no scores for {', '.join(missing)} of the alphabet {alphabet.name!r}")
        if wildcard is None:
            return codes, np.pad(self.scores, (0, 1), constant_values=min(self.scores.min(), 0))
        order = [*range(other), wildcard]
        return codes, self.scores[np.ix_(order, order)]


def builtin_names() -> list[str]:
    from Bio.Align import substitution_matrices

    return substitution_matrices.load()


def load_matrix(source: object) -> SubstitutionMatrix:
    """Load a matrix from one of Biopython's names, the path of an NCBI-format file, or that file's text."""
    if not is_path(source):
        raise InputError(f"matrix must be a name such as 'BLOSUM62' or the path of a file, not {source!r:.60}")
    name = os.fspath(source)
    if "\n" in name:
        return _parse(name, "the matrix")
    if matrix := _builtin(name.upper()):
        return matrix
    if not Path(name).is_file():
        raise InputError(f"matrix {name!r} is neither a file nor one of {', '.join(builtin_names())}")
    return _parse(read_text(name), name)


@lru_cache(maxsize=64)
def _builtin(name: str) -> SubstitutionMatrix | None:
    from Bio.Align import substitution_matrices

    if name not in builtin_names():
        return None
    matrix = substitution_matrices.load(name)
    return _checked(list(matrix.alphabet), np.array(matrix, float), name)


@lru_cache(maxsize=16)
def _parse(text: str, name: str) -> SubstitutionMatrix:
    """Biopython's reader would do, but its errors name no line."""
    cells = (line.split("#")[0].upper().replace(",", " ").replace(";", " ").split() for line in text.splitlines())
    lines = [(number, row) for number, row in enumerate(cells, 1) if row]
    while lines and any(len(cell) > 1 for cell in lines[0][1]):  # A title.
        del lines[0]
    if not lines:
        raise InputError(f"{name} is not a substitution matrix: no line lists the letters of its columns")
    letters, rows = lines[0][1], {}
    for number, (letter, *values) in lines[1:]:
        if letter not in letters or letter in rows or len(values) != len(letters):
            raise InputError(f"{name}, line {number}: expected a new letter of the header, then {len(letters)} scores")
        try:
            rows[letter] = [float(value) for value in values]
        except ValueError as error:
            raise InputError(f"{name}, line {number}: {error}") from None
    if len(rows) != len(letters):
        raise InputError(f"{name} has {len(letters)} columns but {len(rows)} rows")
    return _checked(letters, np.array([rows[letter] for letter in letters]), name)


def _checked(letters: list[str], scores: np.ndarray, name: str) -> SubstitutionMatrix:
    if any(len(letter) != 1 or letter in string.whitespace for letter in letters) or len(letters) > 250:
        raise InputError(f"{name} must score at most 250 single letters")
    if not np.isfinite(scores).all():
        raise InputError(f"{name} has a score that is not a finite number")
    if (scores != scores.T).any():
        a, b = np.argwhere(scores != scores.T)[0]
        raise InputError(
            f"{name} is not symmetric: {letters[a]} with {letters[b]} scores {scores[a, b]:g}, "
            f"but the reverse scores {scores[b, a]:g}"
        )
    return SubstitutionMatrix("".join(letters), scores)
