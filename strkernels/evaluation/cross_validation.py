"""Comparing methods on labelled sequences, by grouped cross-validation or on a given test set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from strkernels.classifier.defaults import check_background, positive_class
from strkernels.evaluation.designs import PerSequence, check_design, choose_design
from strkernels.evaluation.methods import Method, Methods, as_methods, baseline
from strkernels.evaluation.overlap import checksum, closest_likeness, conflicting_duplicates, repeat_notes
from strkernels.evaluation.results import Evaluation, Likeness, MethodResult, Predictions, Ranking
from strkernels.evaluation.runner import Preview, Run, Runner, choose_alphabet
from strkernels.evaluation.score_tables import OutsideScores, finite, read_outside
from strkernels.evaluation.splits import Split, families, require_two_classes, testable
from strkernels.evaluation.statistics import add_statistics
from strkernels.files.tables import TableSource
from strkernels.files.text import is_path
from strkernels.kernels.likeness import GROUPING_THRESHOLD
from strkernels.messages import examples
from strkernels.sequences.folds import variety
from strkernels.sequences.records import as_ids, as_items, as_strings, in_order_of
from svm_core.errors import InputError
from svm_core.gram.batch import distinct
from svm_core.memory import Memory
from svm_core.parallel import Progress


def evaluate(
    sequences: Any,
    labels: Any,
    methods: Methods | None = None,
    *,
    test: tuple[Any, Any] | None = None,
    folds: int | PerSequence | None = None,
    groups: PerSequence | None = None,
    threshold: float = GROUPING_THRESHOLD,
    background: Any = None,
    scores: TableSource | Sequence[TableSource] = (),
    alphabet: str | None = None,
    seed: int = 0,
    memory: Memory = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    preview: Preview | None = None,
    **defaults: Any,
) -> Evaluation:
    """Compare methods by cross-validation that keeps similar sequences together, or on a test set.

    Parameters
    ----------
    sequences, labels : lists
        Labels are compared as text.
    methods : list of Method, Kernel, str or callable, optional
        Or a dict of them by name. Left out: a nearest-neighbour baseline, and an SVM on the default kernel.
    test : (sequences, labels), optional
        Train once on `sequences`, and test on these.
    folds : int, list or path, optional
        The number of folds (5), or each sequence's fold, or a table of ids and folds.
    groups : list or path, optional
        Each sequence's group, or a table of them such as MMseqs2's clusters. No group is split between folds.
    threshold : float
        Without `groups`, sequences more alike than this, from 0 to 1, form a group. 1 joins equal ones only.
    background : label, optional
        A class that stands for everything else, and so gets no figures of its own. Left out, it is one of two classes
        that is named like a negative, such as "neg", "0" or "non-AMP".
    scores : path or data frame, or a list of them
        Tables headed id, family and score, from other programs, which join the comparison.
    alphabet, seed, memory, n_jobs, progress
        As elsewhere.
    preview : callable, optional
        Called before any long work with the kernels to be computed, the sequences and the alphabet's name.
    **defaults
        `C`, `class_weight`, `loss` or `tune`, to be set in every method.

    Examples
    --------
    >>> from strkernels import demo_families
    >>> data = demo_families()
    >>> result = evaluate(data.records[::8], data.labels[::8], ["Spectrum(k=2)"])
    >>> result["SVM Spectrum(k=2)"].metrics["roc"] > 0.8
    True
    """
    check_design(test, folds, threshold, seed)
    items, labels = with_labels(sequences, labels)
    training_count, chosen = len(items), as_methods(methods or [])
    letters = choose_alphabet(alphabet, chosen, items)
    if len(set(labels)) < 2:
        raise InputError(f"every sequence has the label {labels[0]!r}, and two classes or more are needed")
    if test is not None:
        test_items, test_labels = with_labels(*test)
        items, labels = items + test_items, labels + test_labels
    chosen = [replace(method, **defaults) for method in chosen or [baseline(letters), Method()]]
    runner = Runner(items, chosen, letters, seed=seed, memory=memory, n_jobs=n_jobs, progress=progress)
    names = sorted(set(labels))
    classes = distinct(names + labels)[1][len(names) :]
    rest = _background(names, background)
    outside = read_outside(scores, items, names, [method.title for method in runner.methods])
    tested_from = None if test is None else training_count
    design, units = choose_design(runner, classes, names, tested_from, folds, groups, threshold, preview)
    splits = [replace(split, background=rest) for split in design.splits]
    require_two_classes(splits, names)
    templates, notes = _templates(splits, names), design.notes + _split_notes(runner.strings, splits, names)
    likeness = Likeness(repr(runner.likeness), closest_likeness(runner.cache.raw(runner.likeness), splits))
    results = [_result(run, splits, names, templates) for run in runner.run(splits, units, labels)]
    results += [_outside_result(table, splits, names, templates, notes) for table in outside]
    settings = {"alphabet": letters.name, "seed": seed, "splits": len(splits)}
    evaluation = Evaluation(
        f"{len(items):,} sequences in {len(names):,} classes",
        design.text,
        runner.ids,
        results,
        settings | {"threshold": threshold, "data_sha256": checksum(runner.ids, runner.strings, labels)},
        notes + runner.notes,
        files=list(filter(is_path, (groups, folds, *(own.source for own in outside)))),
        folds=design.folds,
        conflicts=conflicting_duplicates(runner.strings, runner.ids, labels),
        likeness=likeness,
        heat_map=runner.heat_map,
    )
    if conflicts := evaluation.conflicts:
        evaluation.notes.append(
            f"Sequences that occur under conflicting labels ({len(conflicts):,}): {examples(conflicts)}."
        )
    return add_statistics(evaluation, _resampling_units(units, classes, runner.strings), seed)


def with_labels(sequences: Any, labels: Any) -> tuple[list[Any], list[str]]:
    """The sequences as a list, and a label for each as text."""
    items = as_items(sequences)
    as_strings(items)
    labels = in_order_of(as_ids(items), labels)
    if isinstance(labels, str) or np.ndim(labels) != 1 or len(labels) != len(items) or not items:
        raise InputError(f"{len(items)} sequences need a flat list of as many labels, and there must be some")
    if missing := [place for place, label in enumerate(labels) if label is None or label != label or label == ""]:
        raise InputError(f"label {missing[0]} is missing: give every sequence a label")
    return items, list(map(str, labels))


def _background(names: list[str], given: Any) -> int | None:
    given = None if given is None else str(given)
    check_background(given, names)
    if (positive := positive_class(names, given)) is not None:
        return 1 - names.index(positive)
    return None if given is None else names.index(given)


def _split_notes(strings: list[str], splits: list[Split], names: list[str]) -> list[str]:
    notes, tested = [], np.concatenate([split.classes[split.test] for split in splits])
    if len(untaught := np.setdiff1d(tested, testable(splits))):
        notes.append(
            "These classes have no training member when they are tested, so they get no figures, and their "
            f"{np.isin(tested, untaught).sum():,} sequences serve as negatives only and are left out of the "
            f"accuracy: {examples([names[number] for number in untaught], 20)}."
        )
    if untested := [names[number] for number in np.setdiff1d(np.arange(len(names)), tested)]:
        notes.append(f"These classes have no test sequence, so they get no figures: {examples(untested, 20)}.")
    if (rest := splits[0].background) is not None:
        notes.append(f"The class {names[rest]!r} stands for everything else, so the others are ranked and it is not.")
    elif len(names) == 2:
        notes.append("ROC50 and precision are means over both classes. If one is the negative, name it as background.")
    return notes + repeat_notes(strings, splits)


def _templates(splits: list[Split], names: list[str]) -> list[Ranking]:
    """A ranking without scores for each class that can be judged, over the test places in input order."""
    places = np.sort(np.concatenate([split.test for split in splits]))
    truth, numbers = splits[0].classes[places], families(splits)
    if not len(numbers) or len(set(truth)) < 2:
        raise InputError(
            f"the test sequences have the labels {examples([names[number] for number in np.unique(truth)])}, and ROC "
            "needs two or more, of which one is a training label other than the background. Without a label option, "
            "test files must be named as the training files are"
        )
    return [Ranking(names[number], places, truth == number, np.empty(0)) for number in numbers]


def _result(run: Run, splits: list[Split], names: list[str], templates: list[Ranking]) -> MethodResult:
    pooled = np.concatenate(run.scores)[np.argsort(np.concatenate([split.test for split in splits]))]
    if run.method.kind == "nearest" and len(names) == 2:
        # Closeness to a class of negatives means little alone, and would handicap the baseline.
        pooled = pooled - pooled[:, ::-1]
    columns = zip(templates, families(splits), strict=True)
    rankings = [replace(template, scores=finite(pooled[:, number])) for template, number in columns]
    return run.result(rankings, _predictions(pooled, splits, names))


def _outside_result(
    table: OutsideScores, splits: list[Split], names: list[str], templates: list[Ranking], notes: list[str]
) -> MethodResult:
    scored = [name for name in names if not np.isneginf(table.by_family[name]).all()]
    if len(names) == 2 and len(scored) == 1:
        # One score ranks both of two classes, but has no threshold by which to call either.
        own = table.by_family[scored[0]]
        mirrored = {name: own if name in scored else -own for name in names}
        return replace(table, by_family=mirrored).result(templates, notes)
    matrix = np.column_stack([table.by_family[name][templates[0].places] for name in names])
    return replace(table.result(templates, notes), predictions=_predictions(matrix, splits, names))


def _predictions(scores: np.ndarray, splits: list[Split], names: list[str]) -> Predictions:
    places = np.sort(np.concatenate([split.test for split in splits]))
    truth, tied = splits[0].classes[places], (scores == scores.max(axis=1, keepdims=True)).sum(axis=1) > 1
    judged = np.isin(truth, testable(splits))
    return Predictions(names, places[judged], truth[judged], np.where(tied, len(names), scores.argmax(axis=1))[judged])


def _resampling_units(groups: np.ndarray, classes: np.ndarray, strings: list[str]) -> np.ndarray:
    """Groups, except in a class that is all one group, where resampling it whole would show no spread."""
    return np.where((variety(classes, groups) == 1)[classes], groups.max() + 1 + distinct(strings)[1], groups)
