"""Alphabets: what a sequence's characters mean, and which alphabet some sequences appear to use."""

import os
import re
import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from strkernels.sequences.records import as_strings, describe
from svm_core.errors import InputError

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_GAPS = "-.~"
_SPACES = string.whitespace + "\xa0"
_NO_FILLER = str.maketrans("", "", _GAPS + _SPACES)
_SAMPLE = 1000


@dataclass(frozen=True)
class Alphabet:
    """A name, and the letters that k-mers are made of. Text has no list: every character is a letter."""

    name: str
    letters: str

    @classmethod
    def named(cls, name: object) -> "Alphabet":
        """The alphabet for a kernel's `alphabet` parameter."""
        if name is None:
            return PROTEIN
        if not isinstance(name, str):
            raise InputError(f"alphabet must be 'protein', 'dna', 'text' or a string of letters, not {name!r}")
        if name.lower() in _NAMED:
            return _NAMED[name.lower()]
        letters = name.upper()
        if not 2 <= len(set(letters)) == len(letters) <= 250 or (name.islower() and name.startswith(_NEAR_NAMES)):
            raise InputError(f"alphabet must be 'protein', 'dna', 'text' or 2 to 250 different letters, not {name!r}")
        return cls(letters, letters)

    def spell(self, items: list[Any]) -> list[str]:
        """Each sequence in the one spelling that kernels see."""
        strings = as_strings(items)
        if self == TEXT:
            return [" ".join(unicodedata.normalize("NFC", text.casefold()).split()) for text in strings]
        if self not in (PROTEIN, DNA):
            filler = str.maketrans("", "", "".join(set(_GAPS + _SPACES) - set(self.letters)))
            return [text.upper().translate(filler) for text in strings]
        if not _is_plain(joined := "".join(strings)):
            _refuse_paths(strings)
            strings = [_checked(residues(text), items[place], place) for place, text in enumerate(strings)]
        has_uracil = self == DNA and ("U" in joined or "u" in joined)
        return [text.replace("U", "T") for text in strings] if has_uracil else strings


PROTEIN = Alphabet("protein", AMINO_ACIDS)
DNA = Alphabet("dna", "ACGT")
TEXT = Alphabet("text", "")
_NAMED = {"protein": PROTEIN, "dna": DNA, "rna": DNA, "text": TEXT}
# A mistyped name must not pass for a list of letters.
_NEAR_NAMES = ("prot", "amino", "pep", "nuc", "dna", "rna", "tex", "auto")


def is_text(alphabet: str | None) -> bool | None:
    """Whether an `alphabet` parameter names text, or None if it is left out."""
    return None if alphabet is None else alphabet.lower() == "text"


def residues(text: str) -> str:
    """A biological sequence in upper case, without spaces, alignment gaps or a final stop."""
    return text.upper() if text.isalpha() else text.upper().translate(_NO_FILLER).rstrip("*")


def _is_plain(text: str) -> bool:
    return text.isascii() and not text.encode().translate(None, string.ascii_uppercase.encode())


def _refuse_paths(strings: list[str]) -> None:
    """A name such as new.fa would pass for a peptide with a gap."""
    for text in (text for text in strings if "." in text[-6:] and os.path.isfile(text)):  # noqa: PTH113
        raise InputError(f"{text!r} is the name of a file, not a sequence: read it with read_fasta")


def _checked(text: str, item: Any, place: int) -> str:
    if stray := re.search(r"[^A-Z*]", text):
        raise InputError(
            f"{describe(item, place)} has {stray.group()!r} at position {stray.start() + 1}, which is no residue. "
            "Remove it, or set the alphabet to 'text' or to your own letters"
        )
    return text


def _spread(strings: Sequence[str]) -> Sequence[str]:
    return strings[:: len(strings) // _SAMPLE + 1]


def is_nucleotides(strings: Sequence[str], *, least: int = 101) -> bool:
    """Whether there are at least `least` letters, nearly all ACGTUN, with all four bases among them."""
    letters = "".join(strings).encode("ascii", "replace").upper()
    # Proteins are told at once from a sample, which spares them the full count.
    for sample, share in ((letters[:: len(letters) // _SAMPLE + 1], 0.7), (letters, 0.95)):
        if len(sample.translate(None, b"ACGTUN")) > (1 - share) * len(sample):
            return False
    return len(letters) >= least and all(base in letters for base in b"ACG") and (b"T" in letters or b"U" in letters)


def is_prose(strings: Sequence[str]) -> bool:
    """Whether most of `strings` hold words or another script. Residues in blocks of one length are not words."""
    sample = [text for text in _spread(strings) if text]
    return 2 * sum(map(_has_words, sample)) > len(sample)


def _has_words(text: str) -> bool:
    text = text[:2000]
    if 4 * sum(letter.isalpha() for letter in text if letter > "\x7f") > len(text):
        return True
    lengths = [len(word) for word in text.split() if not word.isdigit()]
    return len(set(lengths[:-1])) > 1 and sum(lengths) < 9 * len(lengths)


def detect_alphabet(items: list[Any]) -> Alphabet:
    """The alphabet that a training set appears to use."""
    strings = as_strings(items)
    if is_prose(strings):
        return TEXT
    return DNA if is_nucleotides([residues(text) for text in _spread(strings)], least=20) else PROTEIN


def wrong_alphabet(strings: list[str], alphabet: Alphabet) -> list[str]:
    """Why each sequence, spelled by `alphabet`, plainly belongs to another; empty where it does not."""
    if alphabet == PROTEIN:
        note = "looks like nucleotides, and the model is for proteins"
        return [
            note if _strangers(text) < len(text) / 4 and is_nucleotides([text], least=20) else "" for text in strings
        ]
    if alphabet == DNA and _strangers("".join(strings)):
        note = "looks like a protein, and the model is for nucleotides"
        return [note if 4 * _strangers(text) > len(text) >= 8 else "" for text in strings]
    return [""] * len(strings)


def _strangers(text: str) -> int:
    return len(text.encode().translate(None, b"ACGTUN"))
