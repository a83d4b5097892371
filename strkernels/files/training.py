"""Training input: files and folders of sequences, and the label of each record."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from strkernels.files.fasta import read_fasta
from strkernels.files.text import Source
from strkernels.sequences.records import Record, describe
from svm_core.errors import InputError

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_SEQUENCE_SUFFIXES = (".fasta", ".fa", ".faa", ".fna", ".fas", ".fsa", ".ffn", ".afa", ".mfa", ".pep", ".seq", ".txt")


@dataclass(frozen=True)
class LabelledRecords:
    """Records in input order, the label of each as text, and the files that they came from."""

    records: list[Record]
    labels: list[str]
    files: list[Path]

    def require_classes(self) -> None:
        if len(set(self.labels)) < 2:
            raise InputError(
                f"every sequence has the label {self.labels[0]!r}, and two classes or more are needed: give one "
                "file for each class, or take labels from headers (--label-pattern) or a table (--labels)"
            )


def sequence_files(inputs: Source | Sequence[Source]) -> list[Path]:
    """The files named, with each folder replaced by the sequence files in it."""
    files = []
    for path in map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs):
        if not path.is_dir():
            files.append(path)
        elif found := sorted(file for file in path.iterdir() if _is_sequence_file(file)):
            files += found
        else:
            raise InputError(f"the folder {path} has no sequence files ({', '.join(_SEQUENCE_SUFFIXES)})")
    if not files:
        raise InputError("name at least one sequence file, or - for standard input")
    return files


def read_labelled(
    inputs: Source | Sequence[Source], *, pattern: str | None = None, text: bool | None = None
) -> LabelledRecords:
    """Read training sequences.

    Parameters
    ----------
    inputs : path or list of paths
        Sequence files, or folders of them.
    pattern : str, optional
        A regular expression, whose first group in a header is the label. Otherwise a file's name is its label.
    text : bool, optional
        As in `read_fasta`.
    """
    files = sequence_files(inputs)
    by_file = [read_fasta(file, text=text) for file in files]
    records = [record for part in by_file for record in part]
    if pattern is not None:
        return LabelledRecords(records, _matched(records, pattern), files)
    return LabelledRecords(
        records, [_stem(file) for file, part in zip(files, by_file, strict=True) for _ in part], files
    )


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def _is_sequence_file(path: Path) -> bool:
    return path.is_file() and path.name[0] != "." and _uncompressed(path).suffix.lower() in _SEQUENCE_SUFFIXES


def _stem(path: Path) -> str:
    """The name without known suffixes only, so that ``1.10.fasta`` and ``1.10`` are both class 1.10."""
    path = _uncompressed(path)
    while path.suffix.lower() in _SEQUENCE_SUFFIXES:
        path = path.with_suffix("")
    return path.name


def _matched(records: list[Record], pattern: str) -> list[str]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(f"the label pattern {pattern!r} is not a regular expression: {error}") from None
    matches = (expression.search(record.description) for record in records)
    labels = [(match.group(min(expression.groups, 1)) or "").strip() if match else "" for match in matches]
    if missing := [place for place, label in enumerate(labels) if not label]:
        first = records[missing[0]]
        raise InputError(
            f"the label pattern {pattern!r} finds no label in {len(missing)} of {len(records)} headers, "
            f"such as {describe(first, missing[0])} ({first.description!r:.80})"
        )
    return labels
