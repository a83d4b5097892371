"""How an evaluation holds sequences out: a test set, given folds, or folds of whole groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from strkernels.evaluation.runner import Preview, Runner
from strkernels.evaluation.splits import Split, fold_splits
from strkernels.files.labels import FOLD, GROUP, Subject, look_up
from strkernels.files.tables import TableSource, is_table
from strkernels.files.text import is_path, source_name
from strkernels.messages import examples
from strkernels.sequences.folds import assign_folds, variety
from strkernels.sequences.records import as_ids, in_order_of
from svm_core.errors import InputError, check_number, check_whole
from svm_core.gram.batch import distinct

FOLDS = 5
PerSequence = TableSource | Sequence[Any] | np.ndarray


@dataclass
class Design:
    """How sequences are held out, in a sentence and as splits."""

    text: str
    splits: list[Split]
    folds: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_design(test: Any, folds: Any, threshold: float, seed: int) -> None:
    check_number("threshold", threshold, most=1)
    check_whole("seed", seed, least=0)
    if isinstance(folds, str) and folds != "-" and not Path(folds).exists():
        raise InputError(f"folds must be a number, or a table of ids and folds, and there is no file {folds}")
    if test is not None and folds is not None:
        raise InputError("give a test set or folds, not both")


def choose_design(
    runner: Runner,
    classes: np.ndarray,
    names: list[str],
    tested_from: int | None,
    folds: int | PerSequence | None,
    groups: PerSequence | None,
    threshold: float,
    preview: Preview | None,
) -> tuple[Design, np.ndarray]:
    """The design, and each sequence's group. A test set, if there is one, starts at the place `tested_from`."""
    items = runner.items
    fixed = None if folds is None or isinstance(folds, int | np.integer) else _per_sequence(folds, items, FOLD)
    if fixed is None and folds is not None:
        check_whole("folds", folds, least=2, most=len(items))
    if not (tested_from is None and fixed is None and groups is None):
        runner.spare_alignments()
    runner.preview(preview, likeness=True)
    units = runner.groups(threshold) if groups is None else distinct(_per_sequence(groups, items, GROUP))[1]
    if tested_from is not None:
        return _test_design(tested_from, classes), units
    if fixed is not None:
        return _fixed_design(fixed, classes), units
    kept = f"sequences more alike than {threshold:g}" if groups is None else "the given groups"
    count = folds if isinstance(folds, int | np.integer) else FOLDS
    return _grouped_design(runner, classes, units, names, count, kept), units


def _per_sequence(given: Any, items: list[Any], subject: Subject) -> list[str]:
    if not (is_path(given) or is_table(given)):
        given = in_order_of(as_ids(items), given)
        if np.ndim(given) != 1 or len(given) != len(items):
            raise InputError(f"{subject.noun}s must give one value for each of the {len(items)} sequences")
        return list(map(str, given))
    values = look_up(given, items, subject)
    if missing := [name for name, value in zip(as_ids(items), values, strict=True) if not value]:
        raise InputError(
            f"{source_name(given)} gives no {subject.noun} to {len(missing):,} of {len(items):,} sequences: "
            f"{examples(missing)}. Add a row for each"
        )
    return values


def _test_design(training_count: int, classes: np.ndarray) -> Design:
    training, test = np.split(np.arange(len(classes)), [training_count])
    text = f"Each method was trained on {len(training):,} sequences, and tested on {len(test):,} others."
    return Design(text, [Split("the training set", training, test, classes, int(classes.max()) + 1)])


def _fixed_design(folds: list[str], classes: np.ndarray) -> Design:
    splits = fold_splits(folds, np.arange(len(classes)), classes)
    return Design(f"Cross-validation in the {len(splits)} given folds.", splits, folds)


def _grouped_design(
    runner: Runner, classes: np.ndarray, groups: np.ndarray, names: list[str], count: int | np.integer, kept: str
) -> Design:
    folds = assign_folds(classes, groups, runner.strings, int(count), runner.seed)
    splits, notes = fold_splits(folds.numbers + 1, np.arange(len(classes)), classes), []
    if len(splits) < count:
        notes.append(f"The sequences form too few groups for {count} folds, so there are {len(splits)}.")
    spread = variety(classes, folds.numbers)
    if few := [names[number] for number in np.flatnonzero((spread > 1) & (spread < len(splits)))]:
        notes.append(f"These classes have too few members or groups to be tested in every fold: {examples(few, 20)}.")
    if len(folds.split_within):
        notes.append(
            "These classes are each one group of close relatives, and were split within it, so their figures hold "
            f"only for relatives as close: {examples([names[number] for number in folds.split_within], 20)}."
        )
    text = f"Cross-validation in {len(splits)} folds, with {kept} kept in one fold ({groups.max() + 1:,} groups)."
    return Design(text, splits, list(map(str, folds.numbers + 1)), notes)
