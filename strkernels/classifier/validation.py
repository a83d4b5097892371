"""What a model's trials say of the accuracy to expect."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from strkernels.classifier.calibration import Calibration
from strkernels.classifier.trials import Kind, Trials
from strkernels.classifier.verdicts import OUTSIDER_RATE


@dataclass(frozen=True)
class Validation:
    """Cross-validated figures.

    Attributes
    ----------
    held_out : int
        Training sequences that were tried. The only member of a class cannot be.
    accuracy, balanced_accuracy : float
        The share whose best class was right, over sequences and as a mean over classes.
    assigned_and_right : float
        The share that would also have got a label at the default outsider rate.
    split_within : list
        Classes that are one group of close relatives. Their figures hold only for sequences as close.
    """

    held_out: int
    accuracy: float
    balanced_accuracy: float
    assigned_and_right: float
    split_within: list[Any]

    @classmethod
    def of(cls, trials: Trials, calibration: Calibration, split_within: list[Any]) -> "Validation | None":
        held = trials.kinds == Kind.HELD_OUT
        if not held.any():
            return None
        right, classes = trials.right[held], np.unique(trials.truth[held], return_inverse=True)[1]
        assigned = calibration.judge(trials.features[held])[1] <= OUTSIDER_RATE
        balanced = np.mean(np.bincount(classes, right) / np.bincount(classes))
        return cls(len(right), float(right.mean()), float(balanced), float((right & assigned).mean()), split_within)
