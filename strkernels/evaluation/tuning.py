"""Choosing C and kernel parameters from a split's training sequences alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone

from strkernels.evaluation.methods import Method
from strkernels.evaluation.splits import Split, families, fold_splits
from strkernels.sequences.folds import assign_folds
from svm_core import roc
from svm_core.errors import InputError
from svm_core.kernels.base import Kernel

INNER_FOLDS = 3
_COSTS = (0.1, 1, 10, 100)
_MOST_CANDIDATES = 1000
_NEIGHBOURS: dict[str, Callable[[Any], tuple[Any, ...]]] = {
    "beta": lambda beta: (round(0.75 * beta, 6), round(1.25 * beta, 6)),
    "k": lambda k: (k - 1, k + 1),
    "gap_open": lambda cost: (cost - 3, cost + 3),
}


def candidates(method: Method) -> list[list[Method]]:
    """The variants to try, in lists that share a kernel. The first wins a tie."""
    kernel = method.chosen_kernel
    costs: Sequence[float] = [method.C]
    if isinstance(method.tune, Mapping):
        grid = {name.lower(): list(values) for name, values in method.tune.items()}
        if not 0 < np.prod([float(len(values)) for values in grid.values()]) <= _MOST_CANDIDATES:
            raise InputError(f"a grid must give from 1 to {_MOST_CANDIDATES} combinations of values")
        costs = grid.pop("c", costs)
        kernels = _grid_kernels(kernel, grid)
    elif method.tune:
        kernels, costs = [kernel, *_neighbours(kernel)], list(dict.fromkeys([method.C, *_COSTS]))
    else:
        kernels = [kernel]
    costs = [method.C] if method.kind == "nearest" else costs
    return [[replace(method, kernel=variant, C=cost) for cost in costs] for variant in kernels]


def parameters_named(kernel: Kernel, name: str) -> list[str]:
    """The full names of the parameters called `name`, in a kernel or any of its parts."""
    return [full for full in kernel.get_params() if full == name or full.endswith(f"__{name}")]


def check_grids(methods: list[Method]) -> None:
    """One grid may serve several methods, each taking the parameters that it has; but one must have each."""
    tuned = [(own.chosen_kernel, own.tune) for own in methods if isinstance(own.tune, Mapping) and not own.function]
    for name in (name for _, grid in tuned for name in grid if name.lower() != "c"):
        if not any(name in grid and parameters_named(kernel, name.lower()) for kernel, grid in tuned):
            known = sorted({full for kernel, _ in tuned for full in kernel.get_params()})
            raise InputError(f"cannot tune {name!r}: the parameters are C, {', '.join(known)}")


def _grid_kernels(kernel: Kernel, grid: dict[str, list[Any]]) -> list[Kernel]:
    grid = {name: values for name, values in grid.items() if parameters_named(kernel, name)}
    targets = {name: parameters_named(kernel, name) for name in grid}
    kernels = [
        clone(kernel).set_params(
            **{full: value for name, value in zip(grid, row, strict=True) for full in targets[name]}
        )
        for row in product(*grid.values())
    ]
    for variant in kernels:
        variant.check()
    return kernels


def _neighbours(kernel: Kernel) -> list[Kernel]:
    """Each leaf's main parameter a step down and up, one at a time, where the kernel allows it."""
    found = []
    for place, leaf in enumerate(kernel.leaves()):
        own = leaf.get_params(deep=False)
        name = next((name for name in _NEIGHBOURS if own.get(name) is not None), "")
        for value in _NEIGHBOURS[name](own[name]) if name else ():
            variant = clone(kernel)
            variant.leaves()[place].set_params(**{name: value})
            try:
                variant.check()
            except InputError:
                continue
            found.append(variant)
    return found


def inner_splits(split: Split, groups: np.ndarray, strings: list[str], seed: int) -> list[Split]:
    """Grouped folds within the training places."""
    places = split.training
    folds = assign_folds(split.classes[places], groups[places], [strings[p] for p in places], INNER_FOLDS, seed)
    parts = fold_splits(folds.numbers, places, split.classes)
    inner = (replace(part, class_count=split.class_count, background=split.background) for part in parts)
    return [part for part in inner if part.taught.sum() > 1]


def merit(splits: list[Split], scores: list[np.ndarray]) -> float:
    """ROC + ROC50, as a mean over classes. It is 0 for every candidate where the folds are too small to tell."""
    if not splits:
        return 0
    truth, pooled = np.concatenate([split.classes[split.test] for split in splits]), np.concatenate(scores)
    pairs = [(truth == number, pooled[:, number]) for number in families(splits) if (truth != number).any()]
    return float(np.mean([roc.auc(*pair) + roc.auc_n(*pair) for pair in pairs])) if pairs else 0
