"""What a model file cannot hold, and must be given again: a user's functions, and precomputed matrices.

In place of a function the file keeps a witness: the kernel's values on a few training sequences. Whatever gives
those values is accepted for it, whatever its name.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from strkernels.files.text import Source
from strkernels.kernels.function_files import FileFunction
from strkernels.kernels.precomputed import Precomputed
from svm_core.errors import InputError
from svm_core.kernels.base import Kernel
from svm_core.kernels.calls import MissingFunctionError, function_name
from svm_core.kernels.identity import differ

if TYPE_CHECKING:
    from strkernels.classifier.machine import SequenceMachine

_WITNESS_PAIRS = 8


class MissingFunction:
    """Stands where a function was, so that a model can still be described."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *items: Any) -> NoReturn:
        raise MissingFunctionError(
            f"this model was trained with the function {self.__name__}, and a model file holds no code: "
            "give it again, with --kernel FILE.py:FUNCTION or load(path, function=...)"
        )

    def __repr__(self) -> str:
        return self.__name__


def nodes(kernel: Kernel) -> Iterator[Kernel]:
    """Every kernel within `kernel`, each after its own parts."""
    for part in kernel.parts().values():
        yield from nodes(part)
    yield kernel


def _own_functions(kernel: Kernel) -> dict[str, Callable[..., Any]]:
    parameters = kernel.get_params(deep=False).items()
    return {name: value for name, value in parameters if callable(value) and not isinstance(value, Kernel)}


def function_users(kernel: Kernel) -> list[Kernel]:
    return [node for node in nodes(kernel) if _own_functions(node)]


def functions_of(kernel: Kernel) -> list[Callable[..., Any]]:
    return [function for node in nodes(kernel) for function in _own_functions(node).values()]


def matrices_of(kernel: Kernel) -> list[Source]:
    return [leaf.path for leaf in kernel.leaves() if isinstance(leaf, Precomputed)]


def kernel_files(kernel: Kernel) -> list[Source]:
    """The files that `kernel` reads, which no output may replace."""
    return [*matrices_of(kernel), *(each.path for each in functions_of(kernel) if isinstance(each, FileFunction))]


def require_complete(kernel: Kernel) -> None:
    """Fail now, before any work, if a function or matrix has still to be given."""
    for function in functions_of(kernel):
        if isinstance(function, MissingFunction):
            function()
    for leaf in kernel.leaves():
        if isinstance(leaf, Precomputed):
            leaf.diag([])


def witnesses(model: "SequenceMachine") -> list[np.ndarray]:
    return [user(_witness_sequences(model)) for user in function_users(model.kernel_)]


def _witness_sequences(model: "SequenceMachine") -> list[str]:
    """Pairs from one class, spread over the classes, so that both high and low values are seen."""
    order = np.argsort(model.training_.classes, kind="stable")
    starts = np.linspace(0, max(len(order) - 2, 0), _WITNESS_PAIRS).astype(int)
    return [model.training_.sequences[place] for place in order[np.union1d(starts, starts + 1) % len(order)]]


def give_functions(model: "SequenceMachine", expected: list[np.ndarray], functions: Sequence[Any]) -> None:
    """Put each of `functions` where it gives the values that the model was trained with."""
    users, sequences = function_users(model.kernel_), _witness_sequences(model)
    if functions and not users:
        raise InputError(f"this model needs no function: its kernel is {model.kernel_!r}")
    if not functions:
        return
    for user, values in zip(users, expected, strict=True):
        missing, fault = _own_functions(user), ""
        for choice in product(functions, repeat=len(missing)):
            user.set_params(**dict(zip(missing, choice, strict=True)))
            if not (fault := _disagreement(user, sequences, values)):
                break
        else:
            given, wanted = (" or ".join(map(function_name, each)) for each in (functions, missing.values()))
            raise InputError(f"{given} is not the function {wanted} that this model was trained with: {fault}")
    if isinstance(model.kernel, Kernel):
        for unfitted, user in zip(function_users(model.kernel), users, strict=False):
            unfitted.set_params(**_own_functions(user))


def _disagreement(kernel: Kernel, sequences: list[str], expected: np.ndarray) -> str:
    try:
        found = kernel(sequences)
    except InputError as error:
        return str(error).partition(". ")[0]  # Its remedy is for training.
    for i, j in np.argwhere(differ(expected, found, np.abs(expected).max()))[:1]:
        return f"on two training sequences it gives {found[i, j]:.8g}, where that gave {expected[i, j]:.8g}"
    return ""


def give_matrices(kernel: Kernel, paths: Sequence[Source]) -> None:
    """The training matrix is never read in their place: as a hit table, it would give each new sequence zeros."""
    leaves = [leaf for leaf in kernel.leaves() if isinstance(leaf, Precomputed)]
    if paths and len(paths) != len(leaves):
        given = ", ".join(map(str, paths))
        raise InputError(f"this model needs {len(leaves) or 'no'} precomputed matrices, but was given {given}")
    for place, leaf in enumerate(leaves):
        leaf.use_matrix(paths[place] if paths else None)
