"""Classifying files of any size: read, scored and written in batches, in order."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.long_queries import much_longer
from strkernels.classifier.machine import SequenceMachine
from strkernels.classifier.scorer import SequenceScorer
from strkernels.classifier.verdicts import COLUMNS, OUTSIDER_RATE, Classification, Tally
from strkernels.files.batches import in_batches, spooled
from strkernels.files.folders import sequence_files
from strkernels.files.output import new_folder, new_table, refuse_overwriting
from strkernels.files.text import Source
from strkernels.sequences.records import Record
from svm_core.errors import InputError, check_number
from svm_core.parallel import Progress

Batch = tuple[list[Record], list[Classification]]


def classify_files(
    model: SequenceClassifier | SequenceScorer,
    inputs: Source | Sequence[Source],
    output: Source | None = None,
    *,
    outsider_rate: float = OUTSIDER_RATE,
    fdr: float | None = None,
    top: int = 0,
    nearest: bool = False,
    by_class: Source | None = None,
    progress: Progress | None = None,
) -> Tally:
    """Write the table of the `classify` command to `output`, or to standard output.

    `by_class` names a folder for one FASTA file a class. Other options are those of
    `SequenceClassifier.classify`. With `fdr`, rows wait in a temporary file until all are scored.
    A regression or one-class model takes none of these options, and gives an id, a status and a number.
    """
    if isinstance(model, SequenceScorer):
        if (outsider_rate, fdr, max(top, 1), nearest, by_class) != (OUTSIDER_RATE, None, 1, False, None):
            raise InputError(
                f"this is a {model.description} model: outsider rate, fdr, top, nearest and by-class need a classifier"
            )
        return _score_files(model, inputs, output, progress)
    if fdr is not None:
        check_number("fdr", fdr, most=1)
    files, tally, top = sequence_files(inputs), Tally(), min(top, len(model.classes_))
    batches: Iterable[Batch] = (
        (batch, model.classify(batch, outsider_rate=outsider_rate, top=top if top > 1 else 0, nearest=nearest))
        for batch in _read(model, files, output, nearest, progress)
    )
    limits = _usual_lengths(model)
    with ExitStack() as stack:
        runners_up = (f"{column}_{rank}" for rank in range(2, top + 1) for column in ("best", "score"))
        write = stack.enter_context(new_table(output, [*COLUMNS, *runners_up]))
        sorter = _Sorter(model, by_class, files, stack) if by_class is not None else None
        if fdr is not None:
            whole = Tally()
            batches = stack.enter_context(spooled(batches, lambda batch: whole.add(batch[1])))
            hold = whole.bound(fdr)
            batches = ((batch, list(map(hold, rows))) for batch, rows in batches)
        for batch, rows in batches:
            write(_cells(row, top) for row in rows)
            tally.add(rows)
            tally.overlong += sum(
                len(r.sequence) > limits.get(row.best, inf) for r, row in zip(batch, rows, strict=True)
            )
            if sorter:
                sorter.add(batch, rows)
    return tally


def _read(
    model: SequenceMachine, files: list[Path], output: Source | None, nearest: bool, progress: Progress | None
) -> Iterable[list[Record]]:
    refuse_overwriting(output, files)
    against = int(model.training_.lengths.sum()) if nearest or model.visits_training else 0
    return in_batches(files, text=model.alphabet_ == "text", against=against, stage="Classifying", progress=progress)


def _score_files(
    model: SequenceScorer, inputs: Source | Sequence[Source], output: Source | None, progress: Progress | None
) -> Tally:
    batches, tally = _read(model, sequence_files(inputs), output, False, progress), Tally()
    with new_table(output, ("id", "status", model.value_name)) as write:
        for rows in map(model.classify, batches):
            write((row.id, row.status, row.value) for row in rows)
            tally.statuses.update(row.status for row in rows)
            tally.notes.update(row.note for row in rows if row.note)
    return tally


def _usual_lengths(model: SequenceClassifier) -> dict[Any, float]:
    """For each family of proteins, the length past which a query probably holds more than one such domain."""
    if model.calibration_ is None or not model.calibration_.outsiders:
        return {}
    training = model.training_.only(np.arange(model.training_.given))
    means = np.bincount(training.classes, training.lengths) / np.bincount(training.classes)
    return dict(zip(model.classes_.tolist(), np.asarray(much_longer(means)).tolist(), strict=True))


def _cells(row: Classification, top: int) -> list[Any]:
    runners_up = [cell for pair in row.ranking[1:] for cell in pair] or [None] * (2 * top - 2)
    return [row.id, row.label, row.status, row.best, row.score, row.probability, row.nearest, *runners_up]


class _Sorter:
    """Writes each record to the FASTA file of its label or status."""

    def __init__(self, model: SequenceClassifier, folder: Source, inputs: list[Path], stack: ExitStack) -> None:
        self._names: dict[Any, str] = {}
        taken = {"unassigned", "unscorable"}
        for label in model.classes_.tolist():
            # A label may hold a path, or differ from another only in a way that a file system ignores.
            name = stem = re.sub(r"[^\w.+-]|^[.-]", "_", str(label))[:60] or "_"
            while name.casefold() in taken:
                name = f"{stem}_{len(taken)}" if name == stem else f"{name}_"
            taken.add(name.casefold())
            self._names[label] = name
        names = [f"{name}.fasta" for name in (*self._names.values(), "unassigned", "unscorable")]
        # Files named after classes are just what a training folder holds.
        if clashes := [name for name in names if Path(folder, name).exists() and not Path(folder, names[-1]).exists()]:
            raise InputError(f"{Path(folder, clashes[0])} exists and is not from an earlier run: choose another folder")
        self._folder = stack.enter_context(new_folder(folder))
        for name in names:
            refuse_overwriting(Path(folder, name), inputs)
            (self._folder / name).touch()

    def add(self, records: list[Record], rows: list[Classification]) -> None:
        entries: dict[str, list[str]] = {}
        for record, row in zip(records, rows, strict=True):
            name = self._names[row.label] if row.status == "assigned" else row.status
            entries.setdefault(name, []).append(f">{record.description}\n{record.sequence}\n")
        for name, texts in entries.items():
            with (self._folder / f"{name}.fasta").open("a", encoding="utf-8", newline="") as file:
                file.writelines(texts)
