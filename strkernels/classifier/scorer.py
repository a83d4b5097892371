"""Models that give each sequence one number and have no classes: regression and one-class."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NoReturn

import numpy as np

from strkernels.classifier.defaults import choose_kernel
from strkernels.classifier.fitting import close_relatives, refuse_distances, screened_training, training_items
from strkernels.classifier.machine import SequenceMachine
from strkernels.classifier.training_set import TrainingSet
from strkernels.classifier.trials import FOLDS
from strkernels.sequences.folds import assign_folds
from strkernels.sequences.records import as_ids, as_items
from svm_core.errors import InputError
from svm_core.gram_cache import GramCache
from svm_core.kernels.expansions import row_blocks
from svm_core.parallel import Progress, reporter, serial_blas
from svm_core.solver.dual import Problem
from svm_core.solver.machines import Machines, solve_all
from svm_core.solver.rows import Rows

Trainer = Callable[[Rows, np.ndarray, np.ndarray], Machines]
"""Trains a machine on the first of two sets of places, and scores the second."""


@dataclass(frozen=True, slots=True)
class Scored:
    """One sequence's result. An unscorable one has no `value`, and `note` says why."""

    id: str
    status: str
    value: float | None = None
    note: str = ""


class SequenceScorer(SequenceMachine, ABC):
    """One machine, whose score means what a subclass makes of it."""

    description: ClassVar[str]
    value_name: ClassVar[str]
    alphabet: str | None
    random_state: int
    calibration_ = None

    def classify(self, X: Any) -> list[Scored]:
        """The rows of the `classify` command, in order."""
        items = as_items(X)
        strings, notes = self.screen(items)
        values = iter(self._values([text for text, note in zip(strings, notes, strict=True) if not note]).tolist())
        return [
            Scored(name, "unscorable", note=note) if note else Scored(name, self._status(value := next(values)), value)
            for name, note in zip(as_ids(items), notes, strict=True)
        ]

    def class_scores(self, *_: Any, **__: Any) -> NoReturn:
        """Refuse whatever needs classes, as an explanation does."""
        raise InputError(f"this is a {self.description} model, which has no classes to explain: use classify")

    class_number = class_scores

    @abstractmethod
    def _status(self, value: float) -> str:
        """What `classify` calls a sequence with this score."""

    def _scores(self, X: Any) -> np.ndarray:
        strings, notes = self.screen(as_items(X))
        if reasons := [note for note in notes if note]:
            warnings.warn(f"{len(reasons)} scores mean nothing: the first such sequence {reasons[0]}", stacklevel=3)
        return self._values(strings)

    def _values(self, strings: list[str]) -> np.ndarray:
        if not strings or not self.is_support.any():
            return np.full(len(strings), self.intercept_[0])
        blocks = row_blocks(len(strings), 4 * (len(self.training_.ids) if self.visits_training else 1))
        return np.concatenate([self._machine_scores(strings[rows])[:, 0] for rows in blocks])

    def _train(
        self, X: Any, train: Trainer, validate: bool, progress: Progress | None
    ) -> list[tuple[np.ndarray, Machines]]:
        """Keep a machine trained on all of `X`. To `validate`, return each fold's places and its machine."""
        items = training_items(X)
        kernel, alphabet = choose_kernel(self.kernel, items, self.alphabet)
        strings, notes = screened_training(kernel, alphabet, items)
        cache = GramCache(strings, memory=self.memory, n_jobs=self.n_jobs, progress=progress)
        places, one_class, held = np.arange(len(items)), np.zeros(len(items), np.intp), []
        if validate:
            groups = close_relatives(cache, kernel, alphabet)
            folds = assign_folds(one_class, groups, strings, FOLDS, self.random_state)
            held = [np.flatnonzero(folds.numbers == fold) for fold in np.unique(folds.numbers)]
        self.only_relatives_ = validate and bool(len(folds.split_within))
        refuse_distances(cache, kernel, places, one_class)
        fitted, rows = cache.train(kernel)
        report, results = reporter(progress, "Training"), []
        with serial_blas():
            machines = train(rows, places, places[:0])
            for number, tried in enumerate(held if len(held) > 1 else (), 1):
                report(number / (len(held) + 1))
                results.append((tried, train(rows, np.setdiff1d(places, tried), tried)))
        self._keep(fitted, TrainingSet.plain(as_ids(items), strings, one_class), machines, alphabet, notes)
        return results


def solve_one(rows: Rows, problem: Problem, scored: np.ndarray) -> Machines:
    return solve_all(rows, [lambda: problem], scored=scored)


def rescaled(machines: Machines, factor: float, offset: float = 0) -> Machines:
    """The machines whose decision function is `factor` times that of these, plus `offset`."""
    bias, scores = (factor * values + offset for values in (machines.bias, machines.scores))
    return replace(machines, coefficients=factor * machines.coefficients, bias=bias, scores=scores)
