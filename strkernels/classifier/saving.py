"""Saving and loading a classifier: which types its file may hold."""

from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.model_file import read_model, write_model
from strkernels.classifier.parts import saved_parts
from strkernels.files.text import Source
from strkernels.kernels.expressions import kernel_classes
from svm_core.errors import InputError


def _saved_types() -> dict[str, type]:
    return {**kernel_classes(), **{kind.__name__.lower(): kind for kind in saved_parts()}}


def save(model: SequenceClassifier, path: Source) -> None:
    write_model(model, path, _saved_types())


def load(path: Source) -> SequenceClassifier:
    """Open a model that `SequenceClassifier.save` wrote. No code in the file is ever run."""
    model = read_model(path, _saved_types())
    if not isinstance(model, SequenceClassifier) or not hasattr(model, "training_"):
        raise InputError(f"{path} is damaged: it holds no trained classifier")
    return model
