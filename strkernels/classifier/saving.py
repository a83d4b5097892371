"""Saving and loading a classifier: which types its file may hold, and what must be given again."""

from collections.abc import Callable, Sequence
from typing import Any

from sklearn.base import clone

import svm_core
from strkernels.classifier import given_again
from strkernels.classifier.calibration import Calibration
from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.consistency import check_contents
from strkernels.classifier.defaults import KernelChoice
from strkernels.classifier.hits import Chance
from strkernels.classifier.machine import SequenceMachine
from strkernels.classifier.model_file import read_model, write_model
from strkernels.classifier.one_class import SequenceOneClass
from strkernels.classifier.regressor import Agreement, SequenceRegressor
from strkernels.classifier.training_set import TrainingSet
from strkernels.classifier.validation import Validation
from strkernels.files.text import Source, is_path
from strkernels.kernels.expressions import kernel_class, parse_kernel
from strkernels.kernels.function_files import load_function
from svm_core.errors import InputError
from svm_core.kernels.base import Kernel
from svm_core.srm import Candidate

Function = Callable[..., Any] | str

_MODELS = SequenceClassifier, SequenceRegressor, SequenceOneClass
_PARTS = TrainingSet, Chance, Calibration, Validation, Agreement, Candidate


def _saved_type(name: str) -> type | None:
    if name.startswith("svm_core."):
        return kernel_class(name.removeprefix("svm_core."), (svm_core,))
    return next((kind for kind in _MODELS + _PARTS if kind.__name__ == name), None) or kernel_class(name)


def save(model: SequenceMachine, path: Source) -> None:
    write_model({"classifier": model, "witnesses": given_again.witnesses(model)}, path, _saved_type)


def load(
    path: Source,
    function: Function | Sequence[Function] | None = None,
    *,
    matrix: Source | Sequence[Source] | None = None,
    kernel: KernelChoice | Sequence[KernelChoice] | None = None,
) -> Any:
    """Open a model that `save` wrote. No code that the file holds or names is ever run.

    A model that lacks its function or matrix opens, and says what it needs when it is asked to score.

    Parameters
    ----------
    path : path
    function : callable or "file.py:function", or a list of them in any order
        The function that the model was trained with. One that gives other values is refused.
    matrix : path, or a list of them in the kernel's order
        For a `Precomputed` kernel: the new sequences against the training set.
    kernel : Kernel or str, or a list of them
        As the command's ``--kernel``: kernels or expressions to take the functions and matrices from.

    Returns
    -------
    SequenceClassifier, SequenceRegressor or SequenceOneClass

    Examples
    --------
    >>> import tempfile, strkernels as sk
    >>> shared = lambda a, b: len(set(a) & set(b))
    >>> model = sk.SequenceClassifier(sk.Similarity(shared), calibrate=False).fit(["MKV", "WHY"], ["a", "b"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/model")
    ...     sk.load(f"{folder}/model", function=shared).predict(["MKL"]).tolist()
    ['a']
    """
    contents = read_model(path, _saved_type, check_contents)
    model, matrices = contents["classifier"], _listed(matrix)
    kernels = [parse_kernel(each) if isinstance(each, str) else each for each in _listed(kernel)]
    listed = [load_function(each) if isinstance(each, str) else each for each in _listed(function)] + kernels
    functions = [each for each in listed if not isinstance(each, Kernel)]
    for given in (each for each in listed if isinstance(each, Kernel)):
        its_functions, its_matrices = given_again.functions_of(given), given_again.matrices_of(given)
        if not (its_functions or its_matrices):
            raise InputError(f"a model keeps its kernel, here {model.kernel_!r}: give only a function or a matrix")
        functions += its_functions
        matrices += its_matrices
    if not isinstance(model.kernel, Kernel) and not (isinstance(model.kernel, str) and model.kernel == "auto"):
        # Fitting again would parse the expression, and so run any file that it names.
        model.kernel = clone(model.kernel_)
    given_again.give_functions(model, contents["witnesses"], functions)
    given_again.give_matrices(model.kernel_, matrices)
    return model


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Sequence) and not is_path(given) else [given]
