"""Splits of one list of sequences into training and test places."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svm_core.errors import InputError


@dataclass(frozen=True)
class Split:
    """Places to train on and to score, and a class number for every place of the whole list.

    The class `background` stands for everything else, and so is no family to be ranked.
    """

    name: str
    training: np.ndarray
    test: np.ndarray
    classes: np.ndarray
    class_count: int
    background: int | None = None

    @property
    def taught(self) -> np.ndarray:
        """Whether each class has a training member."""
        return np.bincount(self.classes[self.training], minlength=self.class_count) > 0


def fold_splits(folds: Sequence[Any] | np.ndarray, places: np.ndarray, classes: np.ndarray) -> list[Split]:
    """A split for each value in `folds`, which gives the fold of each of `places`."""
    folds, count = np.asarray(folds), int(classes.max()) + 1
    return [
        Split(f"fold {fold}", places[folds != fold], places[folds == fold], classes, count) for fold in np.unique(folds)
    ]


def testable(splits: list[Split]) -> np.ndarray:
    """The classes that are trained on in every split, and tested in some."""
    tested = np.concatenate([split.classes[split.test] for split in splits])
    return np.intersect1d(tested, np.flatnonzero(np.all([split.taught for split in splits], axis=0)))


def families(splits: list[Split]) -> np.ndarray:
    """The testable classes but for the background."""
    numbers = testable(splits)
    return numbers[numbers != splits[0].background]


def require_two_classes(splits: list[Split], names: list[str]) -> None:
    for split in splits:
        if split.taught.sum() < 2:
            absent = names[int(np.argmin(split.taught))]
            raise InputError(
                f"{split.name} leaves no sequence of {absent!r} to train on, and two classes are needed: each must "
                "have different sequences in two folds or more. Add sequences, or change the groups or folds"
            )
