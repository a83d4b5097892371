"""Whether the parts of a loaded model fit together. Compiled code trusts their sizes, so this comes before any use."""

from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse

from strkernels.classifier.calibration import Calibration
from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.defaults import check_background
from strkernels.classifier.evidence import feature_count
from strkernels.classifier.given_again import function_users, nodes
from strkernels.classifier.hits import Chance, alignment_leaf
from strkernels.classifier.machine import SequenceMachine
from strkernels.classifier.regressor import Agreement
from strkernels.classifier.training_set import TrainingSet
from strkernels.classifier.validation import Validation
from strkernels.kernels.neighbourhood import Neighbourhood
from strkernels.sequences.alphabets import Alphabet
from svm_core.kernels.base import Kernel
from svm_core.kernels.learned_sum import LearnedSum
from svm_core.solver.dual import LOSSES
from svm_core.solver.invariance import as_transformations
from svm_core.srm import Candidate


def check_contents(contents: dict[str, Any]) -> None:
    """Raise an error that names the first part that does not fit."""
    model = contents["classifier"]
    if not isinstance(model, SequenceMachine) or not isinstance(getattr(model, "training_", None), TrainingSet):
        raise ValueError("it holds no trained classifier")
    _require(isinstance(model.kernel_, Kernel), "settings")
    model.kernel_.check()
    for node in nodes(model.kernel_):
        _check_fitted_kernel(node)
    Alphabet.named(model.alphabet_)
    _require(model.landmarks_ is None or type(model.landmarks_) is int, "landmarks")
    _require(not (model.landmarks_ and model.training_.chance), "landmarks")
    if isinstance(model, SequenceClassifier):
        _check_classifier(model)
    else:
        _check_scorer(model)
    witnesses = contents["witnesses"]
    _require(len(witnesses) == len(function_users(model.kernel_)), "function values")
    _require(all(_numbers(values, len(values), len(values)) for values in witnesses), "function values")


def _check_fitted_kernel(kernel: Kernel) -> None:
    state = vars(kernel)
    if "features_" in state:
        _require(_numbers(state["features_"], *state["features_"].shape, kinds="f"), "features")
    if isinstance(kernel, LearnedSum):
        _require(_numbers(kernel.weights_, len(kernel.kernel.terms()), kinds="f") and kernel.weights_.any(), "weights")
    if isinstance(kernel, Neighbourhood):
        _require(isinstance(state["search_"], tuple) and isinstance(kernel.pool_, list), "unlabelled sequences")
        _require(all(isinstance(text, str) for text in (*kernel.pool_, *state["search_"][0])), "unlabelled sequences")
        places = (place for own in kernel.neighbours_.values() for place in own)
        _require(all(type(place) is int and 0 <= place < len(kernel.pool_) for place in places), "neighbours")
        _require(all(isinstance(value, Real) for value in kernel.selves_.values()), "neighbours")


def _check_classifier(model: SequenceClassifier) -> None:
    _require(isinstance(model.C_, Real) and model.loss_ in LOSSES, "settings")
    as_transformations("virtual", model.virtual)
    _require(isinstance(model.classes_, np.ndarray) and model.classes_.ndim == 1 and len(model.classes_) > 1, "classes")
    check_background(model.background, model.classes_.tolist())
    _check_training_set(model.training_, len(model.classes_), aligns=alignment_leaf(model.kernel_) is not None)
    _check_machines(model, 1 if len(model.classes_) == 2 else len(model.classes_))
    _check_calibration(model)
    _require(_numbers(model.weights_, model.training_.given), "weights")
    _require(isinstance(model.transduction_, list | None), "chosen labels")
    _require(all(isinstance(candidate, Candidate) for candidate in model.candidates_), "candidates")


def _check_scorer(model: SequenceMachine) -> None:
    _check_training_set(model.training_, 1, aligns=False)
    _check_machines(model, 1)
    _require(isinstance(getattr(model, "validation_", None), Agreement | None), "accuracy figures")


def _require(holds: Any, parts: str) -> None:
    if not holds:
        raise ValueError(f"its {parts} do not fit the rest")


def _numbers(array: Any, *shape: int, kinds: str = "iuf") -> bool:
    fits = isinstance(array, np.ndarray) and array.shape == shape and array.dtype.kind in kinds
    return fits and bool(np.isfinite(array).all())


def _check_training_set(training: TrainingSet, class_count: int, *, aligns: bool) -> None:
    size = len(training.ids)
    for texts in training.ids, training.sequences:
        _require(isinstance(texts, list) and len(texts) == size and all(isinstance(t, str) for t in texts), "sequences")
    _require(
        _numbers(training.lengths, size) and training.lengths.tolist() == list(map(len, training.sequences)), "lengths"
    )
    _require(_numbers(training.classes, size, kinds="i"), "labels")
    _require(type(training.added) is int and 0 <= training.added < size, "added sequences")
    for classes in training.classes, training.classes[: training.given]:
        _require(np.array_equal(np.unique(classes), np.arange(class_count)), "labels")
    if training.chance is not None or training.selves is not None:
        chance = training.chance
        _require(aligns and _numbers(training.selves, size), "alignment scores")
        _require(isinstance(chance, Chance) and _numbers(chance.coefficients, 4) and chance.spread > 0, "chance scores")


def _check_machines(model: SequenceMachine, machines: int) -> None:
    size, coefficients = len(model.training_.ids), model.coefficients_
    _require(issparse(coefficients) and coefficients.shape == (size, machines), "coefficients")
    _require(_numbers(coefficients.data, coefficients.nnz), "coefficients")
    _require(_numbers(model.intercept_, machines) and _numbers(model.violation_, machines), "intercepts")
    _require(model.margin_.shape == model.duality_gap_.shape == (machines,), "margins")
    places = model.unscorable_
    _require(isinstance(places, list) and all(type(p) is int and 0 <= p < size for p in places), "unscorable sequences")


def _check_calibration(model: SequenceClassifier) -> None:
    calibration, validation = model.calibration_, model.validation_
    if calibration is not None:
        features = feature_count(model.training_.chance is not None)
        _require(isinstance(calibration, Calibration), "calibration weights")
        _require(all(_numbers(bound, features) for bound in (calibration.low, calibration.high)), "calibration bounds")
        weights = calibration.overall, calibration.among_members
        _require(all(_numbers(terms, features + 1) for terms in weights), "calibration weights")
        _require(all(_numbers(sample, max(len(sample), 1)) for sample in calibration.outsiders), "outsider scores")
        bands = np.array(calibration.lengths, int).reshape(-1, 2)
        _require(len(bands) == len(calibration.outsiders) and calibration.usual_length >= 1, "outsider lengths")
    if validation is not None:
        _require(isinstance(validation, Validation) and isinstance(validation.split_within, list), "accuracy figures")
        figures = validation.held_out, validation.accuracy, validation.balanced_accuracy, validation.assigned_and_right
        _require(all(isinstance(figure, Real) for figure in figures), "accuracy figures")
