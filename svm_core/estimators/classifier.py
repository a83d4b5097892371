"""What support vector classifiers share: costs from labels and weights, and a class from the machines' scores."""

from itertools import combinations
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from svm_core.errors import InputError, check_choice
from svm_core.estimators.machine import KernelMachine
from svm_core.solver.dual import LOSSES
from svm_core.solver.machines import Labelled, Machines, Problems, check_cost
from svm_core.targets import best_classes, check_weights, encode_classes, weights_by_class


class MarginClassifier(ClassifierMixin, KernelMachine):
    C: float
    class_weight: Any
    loss: str
    multiclass: str = "ovr"

    def _labelled(self, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, Labelled]:
        """The classes, and the samples with their costs."""
        check_cost(self.C)
        check_choice("multiclass", self.multiclass, ("ovr", "ovo"))
        check_choice("loss", self.loss, LOSSES)
        classes, numbers = encode_classes(X, y)
        weights = check_weights(sample_weight, len(numbers)) * weights_by_class(self.class_weight, classes)[numbers]
        if len(np.unique(numbers[weights > 0])) < 2:
            raise InputError("only one class has samples of positive weight; a classifier needs two or more")
        balanced = self.class_weight == "balanced"
        return classes, Labelled(np.arange(len(numbers)), numbers, weights, self.C, balanced, self.loss)

    def _problems_of(self, labelled: Labelled, class_count: int) -> Problems:
        pairs = self.multiclass == "ovo" and class_count > 2
        return labelled.one_against_one(class_count) if pairs else labelled.one_against_rest(class_count)

    def _keep_classes(self, X: Any, machines: Machines, classes: np.ndarray, numbers: np.ndarray) -> None:
        self._keep(X, machines, np.argsort(numbers, kind="stable"))
        self.classes_, self._pairs = classes, self.multiclass == "ovo" and len(classes) > 2
        self.n_support_ = np.bincount(numbers[self.support_], minlength=len(classes))

    @property
    def dual_coef_(self) -> np.ndarray:
        by_machine = super().dual_coef_
        if not self._pairs:
            return by_machine
        # LIBSVM's layout: a support vector's column lists its machine with each other class, in order.
        packed = np.zeros((len(self.classes_) - 1, len(self.support_)))
        owner = np.repeat(np.arange(len(self.classes_)), self.n_support_)
        for row, (first, second) in zip(by_machine, combinations(range(len(self.classes_)), 2), strict=True):
            packed[second - 1, owner == first], packed[first, owner == second] = (
                row[owner == first],
                row[owner == second],
            )
        return packed

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each class, or for the second of two. With "ovo" it is the votes, with ties broken by margin."""
        return self._decide(self._scores(X))

    def _decide(self, scores: np.ndarray) -> np.ndarray:
        if not self._pairs:
            return scores[:, 0] if len(self.classes_) == 2 else scores
        votes, margins = np.zeros((2, len(scores), len(self.classes_)))
        for column, (first, second) in zip(scores.T, combinations(range(len(self.classes_)), 2), strict=True):
            votes[:, first] += column >= 0
            votes[:, second] += column < 0
            margins[:, first] += column
            margins[:, second] -= column
        return votes + margins / (3 * (np.abs(margins) + 1))

    def predict(self, X: Any) -> np.ndarray:
        best = best_classes(self.decision_function(X))
        return self.classes_[best]
