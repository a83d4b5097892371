"""Predicting a number from a sequence."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score, root_mean_squared_error

from strkernels.classifier.defaults import KernelChoice
from strkernels.classifier.fitting import training_items
from strkernels.classifier.scorer import SequenceScorer, rescaled, solve_one
from strkernels.sequences.records import as_ids, describe, in_order_of
from svm_core.errors import InputError, check_number
from svm_core.memory import Memory
from svm_core.parallel import Progress
from svm_core.solver.dual import Problem
from svm_core.solver.machines import Machines
from svm_core.solver.rows import Rows
from svm_core.targets import check_target_count, numeric_targets

EPSILON = 0.1


@dataclass(frozen=True)
class Agreement:
    """How well predictions match `held_out` targets. A correlation with a constant counts as 0."""

    held_out: int
    r2: float
    rmse: float
    pearson: float
    spearman: float

    @classmethod
    def of(cls, targets: np.ndarray, predictions: np.ndarray) -> "Agreement":
        r2, rmse = (float(metric(targets, predictions)) for metric in (r2_score, root_mean_squared_error))
        correlations = _correlation(targets, predictions), _correlation(rankdata(targets), rankdata(predictions))
        return cls(len(targets), r2, rmse, *correlations)

    def __str__(self) -> str:
        return f"R² {self.r2:.3f}, RMSE {self.rmse:.4g}, Pearson {self.pearson:.3f}, Spearman {self.spearman:.3f}"


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


def sequence_targets(items: list[Any], y: Any) -> np.ndarray:
    """A finite number for each sequence, or an error that names the first without one."""
    y = in_order_of(as_ids(items), y)
    for place, target in enumerate(check_target_count(items, y).tolist()):
        try:
            usable = np.isfinite(float(target))
        except (TypeError, ValueError):
            usable = False
        if not usable:
            raise InputError(
                f"{describe(items[place], place)} has the target {target!r}, and regression needs a number such as "
                "1.5: take targets from a table (--labels) or from headers (--label-pattern)"
            )
    return numeric_targets(items, y)


def varied_targets(items: list[Any], y: Any) -> np.ndarray:
    """A finite number for each sequence, not all the same."""
    targets = sequence_targets(items, y)
    if not np.ptp(targets):
        raise InputError(f"every target is {targets[0]:g}, so there is nothing to learn")
    return targets


def regress(
    targets: np.ndarray, C: float, epsilon: float, rows: Rows, training: np.ndarray, scored: np.ndarray
) -> Machines:
    """Train on the standardised targets of `training`, and give scores in the targets' own units."""
    centre, scale = targets[training].mean(), targets[training].std() or 1.0
    problem = Problem.regression(training, (targets[training] - centre) / scale, np.full(len(training), C), epsilon)
    return rescaled(solve_one(rows, problem, scored), scale, centre)


class SequenceRegressor(RegressorMixin, SequenceScorer):
    """Support vector regression on a sequence kernel.

    Targets are standardised for training, so the same `C` and `epsilon` suit any unit.

    Parameters
    ----------
    kernel, alphabet, random_state, memory, n_jobs
        As in `SequenceClassifier`.
    C : float
        The cost of an error of one standard deviation beyond `epsilon`.
    epsilon : float
        Errors up to this many standard deviations of the targets cost nothing.
    validate : bool
        Measure `validation_`.

    Attributes
    ----------
    validation_ : Agreement or None
        From cross-validation that keeps similar sequences together.

    Examples
    --------
    >>> model = SequenceRegressor("Spectrum(k=1, alphabet='dna', normalize=False)", epsilon=0)
    >>> model.fit(["AAAA", "AAGG", "GGGG"], [0, 50, 100]).predict(["AGGG"]).round()
    array([75.])
    """

    description, value_name = "regression", "prediction"

    def __init__(
        self,
        kernel: KernelChoice = "auto",
        C: float = 10,
        epsilon: float = EPSILON,
        *,
        alphabet: str | None = None,
        validate: bool = True,
        random_state: int = 0,
        memory: Memory = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel, self.C, self.epsilon, self.validate = kernel, C, epsilon, validate
        self.alphabet, self.random_state, self.memory, self.n_jobs = alphabet, random_state, memory, n_jobs

    def fit(self, X: Any, y: Any, *, progress: Progress | None = None) -> Self:
        """Train on sequences `X` with numbers `y`."""
        check_number("C", self.C)
        check_number("epsilon", self.epsilon, zero=True)
        items = training_items(X)
        targets, self.validation_ = varied_targets(items, y), None
        if folds := self._train(items, partial(regress, targets, self.C, self.epsilon), self.validate, progress):
            truth = np.concatenate([targets[tried] for tried, _ in folds])
            self.validation_ = Agreement.of(truth, np.concatenate([machine.scores[:, 0] for _, machine in folds]))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A number for each sequence."""
        return self._scores(X)

    def _status(self, value: float) -> str:
        return "predicted"
