"""The types, besides kernels, that a model file may hold."""

from strkernels.classifier.calibration import Calibration
from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.hits import Chance
from strkernels.classifier.training_set import TrainingSet
from strkernels.classifier.validation import Validation


def saved_parts() -> tuple[type, ...]:
    return SequenceClassifier, TrainingSet, Chance, Calibration, Validation
