"""Which files hold sequences, and the class that a file's name stands for."""

import os
import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from strkernels.files.text import Source, opening, uncompressed
from strkernels.messages import examples
from svm_core.errors import InputError

Inputs = Source | Sequence[Source]
_SEQUENCE_SUFFIXES = (
    *(".fasta", ".fa", ".faa", ".fna", ".fas", ".fsa", ".fst", ".ffn", ".frn", ".afa", ".mfa", ".a2m", ".a3m"),
    *(".pep", ".seq", ".sto", ".stk", ".sth", ".stockholm"),
)
# Files with these may hold anything, so their content decides.
_VAGUE_SUFFIXES = (".txt", ".aln", ".aa", ".seed")
_BACKUP = re.compile(rf"~$|({'|'.join(map(re.escape, _SEQUENCE_SUFFIXES))})\.(?!txt$)", re.IGNORECASE)
_SEQUENCE_START = re.compile(r"\A\W*# STOCKHOLM|^\ufeff?>.*\n\s*[A-Z*.-]{8}|\A\W*?>", re.IGNORECASE | re.MULTILINE)


def sequence_files(inputs: Inputs, *, known: Iterable[Source] = ()) -> list[Path]:
    """The files named, with each folder replaced by the sequence files in it.

    A warning names whatever else a folder holds, except hidden files and those `known` to have another use.
    """
    files = []
    for path in map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs):
        files += _in_folder(path, {Path(file).resolve() for file in known}) if path.is_dir() else [path]
    if not files:
        raise InputError("name at least one sequence file, or - for standard input")
    return files


def class_name(path: Path) -> str:
    """The name without known suffixes only, so that ``1.10.fasta`` and ``1.10`` are both class 1.10."""
    path = uncompressed(path)
    while path.suffix.lower() in _SEQUENCE_SUFFIXES + _VAGUE_SUFFIXES:
        path = path.with_suffix("")
    return "stdin" if path == Path("-") else path.name


def _in_folder(folder: Path, known: set[Path]) -> list[Path]:
    try:
        entries = sorted(path for path in folder.iterdir() if path.name[0] != "." and path.resolve() not in known)
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from error
    found = list(filter(_is_sequence_file, entries))
    others = [path.name + "/" * path.is_dir() for path in sorted(set(entries) - set(found))]
    if not found:
        content = f", only {examples(others)}" if others else ""
        raise InputError(f"the folder {folder} has no sequence files (FASTA or Stockholm){content}")
    if others:
        warnings.warn(
            f"skipped in {folder}, as folders, backups or not FASTA or Stockholm: {examples(others, 10)}", stacklevel=2
        )
    return found


def _is_sequence_file(path: Path) -> bool:
    """By its suffix, so that a damaged file is an error, and otherwise by its first lines."""
    if path.is_dir():
        return False
    plain = uncompressed(path)
    if plain.suffix.lower() in _SEQUENCE_SUFFIXES:
        return True
    if _BACKUP.search(plain.name) or plain.suffix.lower() == ".md":
        return False
    return "\x00" not in (start := opening(path)) and bool(_SEQUENCE_START.search(start))
