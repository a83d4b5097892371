"""Training input: records, and the label of each."""

import re
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from strkernels.files.fasta import read_fasta
from strkernels.files.folders import Inputs, class_name, sequence_files
from strkernels.files.labels import look_up
from strkernels.files.stockholm import is_stockholm, read_stockholm
from strkernels.files.tables import TableSource
from strkernels.files.text import is_path, read_bytes, source_name
from strkernels.messages import examples
from strkernels.sequences.records import Record, describe
from svm_core.errors import InputError


@dataclass(frozen=True)
class LabelledRecords:
    """Records in input order, the label of each as text, and the files that they came from."""

    records: list[Record]
    labels: list[str]
    files: list[Path]

    def __iter__(self) -> Iterator[list[Any]]:
        """So that ``X, y = read_labelled(...)`` works."""
        return iter((self.records, self.labels))

    def require_classes(self) -> None:
        if len(set(self.labels)) < 2:
            raise InputError(
                f"every sequence has the label {self.labels[0]!r}, and two classes or more are needed: give one "
                "file for each class, or take labels from headers (--label-pattern) or a table (--labels)"
            )


def read_labelled(
    inputs: Inputs,
    *,
    label_pattern: str | None = None,
    labels: TableSource | None = None,
    id_column: str | int | None = None,
    label_column: str | int | None = None,
    skip_unlabelled: bool = False,
    text: bool | None = None,
) -> LabelledRecords:
    """Read training sequences. Without `label_pattern` or `labels`, a file's name is its label.

    Parameters
    ----------
    inputs : path or list of paths
        FASTA or Stockholm files, or folders of them; ``-`` is standard input. In a Stockholm file of several
        alignments, each is labelled by its own name.
    label_pattern : str, optional
        A regular expression, whose first group in a header is the label, such as ``r"family=(\\S+)"``.
    labels : path or data frame, optional
        A CSV, TSV or xlsx table of ids and labels, with or without a header.
    id_column, label_column : str or int, optional
        Columns of `labels`, by heading or by number from 1.
    skip_unlabelled : bool
        Leave out sequences that get no label, with a warning. Otherwise they are an error.
    text : bool, optional
        As in `read_fasta`.

    Examples
    --------
    >>> from strkernels.demo import demo_folder
    >>> read_labelled(demo_folder() / "fn3.fasta").labels[0]
    'fn3'
    """
    return read_sets([inputs], Labelling(label_pattern, labels, id_column, label_column, skip_unlabelled), text)[0]


@dataclass(frozen=True)
class Labelling:
    """Where labels come from, as in `read_labelled`."""

    pattern: str | None = None
    table: TableSource | None = None
    id_column: str | int | None = None
    label_column: str | int | None = None
    skip_unlabelled: bool = False

    def __post_init__(self) -> None:
        if self.pattern is not None and self.table is not None:
            raise InputError("labels come from a table (--labels) or from headers (--label-pattern), not both")
        if self.table is None and (self.id_column, self.label_column) != (None, None):
            raise InputError("--id-column and --label-column name columns of a table: give it with --labels")

    def apply(self, records: list[Record], by_name: list[str]) -> list[str]:
        """A label for each record, which is empty only if it may be skipped."""
        if self.table is not None:
            labels = look_up(self.table, records, id_column=self.id_column, value_column=self.label_column)
            self._report_missing(records, labels, f"{source_name(self.table)} gives no label to", "sequences")
        elif self.pattern is not None:
            labels = _matched(records, self.pattern)
            self._report_missing(records, labels, f"the label pattern {self.pattern!r} finds no label in", "headers")
        else:
            labels = by_name
        spellings = defaultdict(list)
        for label in dict.fromkeys(labels):
            spellings[label.casefold()].append(label)
        if alike := next((names for names in spellings.values() if len(names) > 1), None):
            warnings.warn(f"the labels {examples(alike)} differ only in case, and are separate classes", stacklevel=2)
        return labels

    def _report_missing(self, records: list[Record], labels: list[str], cause: str, noun: str) -> None:
        if missing := [place for place, label in enumerate(labels) if not label]:
            message = (
                f"{cause} {len(missing):,} of {len(records):,} {noun}: "
                f"{examples([records[place].description for place in missing])}. "
                f"The first is {describe(records[missing[0]], missing[0])}"
            )
            if len(missing) == len(records):
                raise InputError(message + (r". For '>id family=x', write 'family=(\S+)'" if self.pattern else ""))
            if not self.skip_unlabelled:
                raise InputError(f"{message}. --skip-unlabelled leaves them out")
            warnings.warn(f"{message}. They are left out", stacklevel=2)


def read_sets(sets: Sequence[Inputs], labelling: Labelling, text: bool | None = None) -> list[LabelledRecords]:
    """Several sets, such as training and test, labelled together so that one table can serve them all."""
    tables = [Path(labelling.table)] if is_path(labelling.table) else []
    files = [sequence_files(inputs, known=tables) for inputs in sets]
    if [*tables, *(file for own in files for file in own)].count(Path("-")) > 1:
        raise InputError("standard input (-) can be read only once")
    for own in files:
        _check_distinct(own, by_name=labelling.pattern is None and labelling.table is None)
    entries = [(number, *entry) for number, own in enumerate(files) for file in own for entry in _named(file, text)]
    labels = labelling.apply([record for _, record, _ in entries], [name for _, _, name in entries])
    results = [LabelledRecords([], [], own + tables) for own in files]
    for (number, record, _), label in zip(entries, labels, strict=True):
        if label:
            results[number].records.append(record)
            results[number].labels.append(label)
    if empty := next((result for result in results if not result.records), None):
        raise InputError(f"no sequence of {empty.files[0]} has a label")
    return results


def _named(file: Path, text: bool | None) -> list[tuple[Record, str]]:
    """Each record with the label that it has without a label option."""
    stem, is_stream = class_name(file), file == Path("-") or file.is_fifo()
    parts = _stream_parts(file, text) if is_stream else _parts(file, text)
    return [
        (record, stem if len(parts) == 1 else name or f"{stem} {number}")
        for number, (name, records) in enumerate(parts, 1)
        for record in records
    ]


def _parts(file: Path, text: bool | None) -> Sequence[tuple[str, list[Record]]]:
    return read_stockholm(file) if is_stockholm(file) else [("", read_fasta(file, text=text))]


def _stream_parts(stream: Path, text: bool | None) -> Sequence[tuple[str, list[Record]]]:
    """Telling the format takes a second reading, so a copy is read, and messages get the stream's name."""
    with tempfile.TemporaryDirectory() as folder:
        copy, shown = Path(folder, "stream"), source_name(stream)
        copy.write_bytes(read_bytes(str(stream)))
        try:
            parts = _parts(copy, text)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), shown)) from None
    return [
        (name, [replace(record, origin=record.origin.replace(str(copy), shown)) for record in records])
        for name, records in parts
    ]


def _check_distinct(files: list[Path], *, by_name: bool) -> None:
    seen: dict[Path | str, Path] = {}
    for file in files:
        if file.resolve() in seen:
            raise InputError(f"{file} is given twice; name each file once")
        if by_name and (stem := class_name(file)) in seen:
            warnings.warn(f"{seen[stem]} and {file} both get the label {stem!r}, and form one class", stacklevel=2)
        seen[file.resolve()] = seen[class_name(file)] = file


def _matched(records: list[Record], pattern: str) -> list[str]:
    try:
        expression = re.compile(re.sub(r"\A\^?>", "^", pattern))  # Headers are kept without their '>'.
    except re.error as error:
        raise InputError(f"the label pattern {pattern!r} is not a regular expression: {error}") from None
    matches = (expression.search(record.description) for record in records)
    return [(match.group(min(expression.groups, 1)) or "").strip() if match else "" for match in matches]
