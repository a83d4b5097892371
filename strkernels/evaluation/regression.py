"""Comparing methods that predict a number, with sequences held out as in `evaluate`."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from strkernels.classifier.fitting import training_items
from strkernels.classifier.regressor import EPSILON, Agreement, regress, sequence_targets, varied_targets
from strkernels.evaluation.designs import PerSequence, check_design, choose_design
from strkernels.evaluation.methods import Method, Methods, against_training, as_methods, baseline
from strkernels.evaluation.overlap import checksum, repeat_notes
from strkernels.evaluation.results import Results
from strkernels.evaluation.runner import Preview, Runner, choose_alphabet
from strkernels.evaluation.splits import Split
from strkernels.files.text import Source, is_path
from strkernels.kernels.likeness import GROUPING_THRESHOLD
from strkernels.sequences.records import as_items
from svm_core.errors import InputError, check_number
from svm_core.memory import Memory
from svm_core.parallel import Progress, reporter, serial_blas
from svm_core.solver.rows import Rows


@dataclass(frozen=True)
class RegressionResult:
    """One method's held-out predictions, and their r2, rmse, pearson and spearman."""

    name: str
    predictions: np.ndarray
    metrics: dict[str, float]
    settings: dict[str, Any]
    seconds: float


@dataclass(repr=False)
class RegressionEvaluation(Results[RegressionResult]):
    """The results of `evaluate_regression`. `ids`, `targets` and `splits` are those of the tested sequences."""

    title: str
    design: str
    ids: list[str]
    targets: np.ndarray
    splits: list[str]
    methods: list[RegressionResult]
    settings: dict[str, Any]
    notes: list[str]
    files: list[Source]

    def write(self, folder: Source, *, inputs: Iterable[Source] = (), command: str | None = None) -> None:
        """Write report.html, its figures, predictions.tsv and summary.json, all or none."""
        from strkernels.report.regression import write_report

        write_report(self, folder, [*self.files, *inputs], command)


def evaluate_regression(
    sequences: Any,
    targets: Any,
    methods: Methods | None = None,
    *,
    test: tuple[Any, Any] | None = None,
    folds: int | PerSequence | None = None,
    groups: PerSequence | None = None,
    threshold: float = GROUPING_THRESHOLD,
    C: float | None = None,
    epsilon: float = EPSILON,
    alphabet: str | None = None,
    seed: int = 0,
    memory: Memory = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    preview: Preview | None = None,
) -> RegressionEvaluation:
    """Compare support vector regression, and the target of the nearest training sequence, on held-out sequences.

    `epsilon` is as in `SequenceRegressor`, `C` replaces that of every method, and the rest is as in `evaluate`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> dna = ["".join(rng.choice(list("ACGT"), 40)) for _ in range(60)]
    >>> result = evaluate_regression(dna, [text.count("G") for text in dna], "Spectrum(k=1)")
    >>> result["SVM Spectrum(k=1)"].metrics["r2"] > 0.9
    True
    """
    check_design(test, folds, threshold, seed)
    check_number("epsilon", epsilon, zero=True)
    items, chosen, tested_from = training_items(sequences), as_methods(methods or []), None
    values, letters = varied_targets(items, targets), choose_alphabet(alphabet, chosen, items)
    if test is not None:
        more, tested_from = as_items(test[0]), len(items)
        if len(more) < 2:
            raise InputError("a test set needs two sequences or more")
        items, values = items + more, np.r_[values, sequence_targets(more, test[1])]
    chosen = [_checked(method, C) for method in chosen or [baseline(letters), Method()]]
    runner = Runner(items, chosen, letters, seed=seed, memory=memory, n_jobs=n_jobs, progress=progress)
    one_class = np.zeros(len(items), np.intp)
    design, _ = choose_design(runner, one_class, ["all the sequences"], tested_from, folds, groups, threshold, preview)
    if len(splits := design.splits) < 2 and test is None:
        raise InputError("the sequences fall in one fold, which leaves none to train on: change the groups or folds")
    places = np.concatenate([split.test for split in splits])
    order = np.argsort(places)
    results = [_run(runner, number, splits, values, epsilon, order) for number in range(len(chosen))]
    settings = {"alphabet": letters.name, "seed": seed, "splits": len(splits), "threshold": threshold}
    return RegressionEvaluation(
        f"Regression on {len(items):,} sequences",
        design.text,
        [runner.ids[place] for place in places[order]],
        values[places[order]],
        np.repeat([split.name for split in splits], [len(split.test) for split in splits])[order].tolist(),
        results,
        settings | {"data_sha256": checksum(runner.ids, runner.strings, map(repr, values.tolist()))},
        design.notes + repeat_notes(runner.strings, splits) + runner.notes,
        list(filter(is_path, (groups, folds))),
    )


def _checked(method: Method, C: float | None) -> Method:
    if method.transductive or method.function or method.tune:
        raise InputError(f"{method.title}: regression takes SVMs and nearest neighbours only, without tuning")
    method = method if C is None else replace(method, C=C)
    check_number("C", method.C)
    return method


def _run(
    runner: Runner, number: int, splits: list[Split], targets: np.ndarray, epsilon: float, order: np.ndarray
) -> RegressionResult:
    start, method, found = time.perf_counter(), runner.methods[number], list[np.ndarray]()
    runner.cache.keep_only([waiting.chosen_kernel for waiting in runner.methods[number:]])
    rows, report = runner.rows_for(method.chosen_kernel, splits[0]), reporter(runner.progress, method.title)
    for split in splits:
        report(len(found) / len(splits))
        found.append(_predict(method, rows(split), split, targets, epsilon))
    predictions, truth = np.concatenate(found), np.concatenate([targets[split.test] for split in splits])
    metrics = {name: value for name, value in asdict(Agreement.of(truth, predictions)).items() if name != "held_out"}
    costs = {} if method.kind == "nearest" else {"C": method.C, "epsilon": epsilon}
    settings = {"kind": method.kind, "kernel": repr(method.kernel), **costs}
    return RegressionResult(method.title, predictions[order], metrics, settings, time.perf_counter() - start)


def _predict(method: Method, rows: Rows, split: Split, targets: np.ndarray, epsilon: float) -> np.ndarray:
    if method.kind == "nearest":
        closest = [block.argmax(axis=1) for block in against_training(rows, split)]
        return targets[split.training[np.concatenate(closest)]]
    with serial_blas():
        return regress(targets, method.C, epsilon, rows, split.training, split.test).scores[:, 0]
