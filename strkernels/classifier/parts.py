"""The types, besides kernels, that a model file may hold."""

from strkernels.classifier.calibration import Calibration
from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.hits import Chance
from strkernels.classifier.one_class import SequenceOneClass
from strkernels.classifier.regressor import Agreement, SequenceRegressor
from strkernels.classifier.training_set import TrainingSet
from strkernels.classifier.validation import Validation
from svm_core.srm import Candidate


def saved_parts() -> tuple[type, ...]:
    models = SequenceClassifier, SequenceRegressor, SequenceOneClass
    return *models, TrainingSet, Chance, Calibration, Validation, Agreement, Candidate
