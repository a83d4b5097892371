"""Invariance by virtual support vectors (Schölkopf, Burges and Vapnik 1996; DeCoste and Schölkopf 2002).

Only support vectors shape a machine, so only they need transforming. Each machine is trained again on its own
support vectors and their transformed copies, each of which keeps its original's label and cost.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csc_array, issparse

from svm_core.errors import InputError
from svm_core.items import count, extend, take
from svm_core.kernels.base import Kernel
from svm_core.memory import Memory
from svm_core.solver.dual import Problem
from svm_core.solver.machines import Machines, Problems, column, solve_all
from svm_core.solver.sources import rows_for

Transformation = Callable[[Any], Any]


@dataclass(frozen=True)
class Virtual:
    """Machines whose rows are `items`: the training items, then the copies. Item i comes from `origins[i]`."""

    items: Any
    origins: np.ndarray
    machines: Machines


def as_transformations(name: str, given: Any) -> Sequence[Transformation]:
    """The functions that the parameter `name` holds: none, one, or a list."""
    changes = [] if given is None else [given] if callable(given) else given
    if not (isinstance(changes, list | tuple) and all(map(callable, changes))):
        raise InputError(f"{name} must be a function from one item to another, or a list of them, not {given!r:.60}")
    return changes


def retrain(
    kernel: Kernel,
    items: Any,
    problems: Problems,
    machines: Machines,
    transformations: Sequence[Transformation],
    *,
    memory: Memory = None,
    tolerance: float = 1e-3,
    n_jobs: int | None = None,
) -> Virtual:
    """Train again the `machines` that solved `problems` on `items`. Each transformation maps an item to an item."""
    support, size = np.unique(machines.coefficients.indices), count(items)
    items = extend(items, [_copy_of(items, place, change) for change in transformations for place in support])
    copies = size + len(support) * np.arange(len(transformations))[:, None]

    def widened(number: int) -> Problem:
        problem = problems[number]()
        own = np.flatnonzero(column(machines.coefficients, number)[problem.rows])
        if len(own) == 0:
            return problem
        rows = np.vstack([problem.rows[own], copies + np.searchsorted(support, problem.rows[own])])
        return replace(problem.select(np.tile(own, len(rows))), rows=rows.ravel())

    def train(group: list[Problem]) -> Machines:
        used = np.unique(np.concatenate([problem.rows for problem in group]))
        local = [partial(replace, problem, rows=np.searchsorted(used, problem.rows)) for problem in group]
        rows = rows_for(kernel, take(items, used), memory, n_jobs=n_jobs)
        solved, spread = (
            solve_all(rows, local, tolerance=tolerance, n_jobs=n_jobs),
            partial(_spread, used, count(items)),
        )
        return replace(solved, coefficients=spread(solved.coefficients), slacks=spread(solved.slacks))

    # Machines that share few support vectors need fewer kernel values apart than together.
    wide, sizes = [widened(number) for number in range(len(problems))], np.diff(machines.coefficients.indptr)
    groups = [[problem] for problem in wide] if np.square(sizes, dtype=float).sum() < len(support) ** 2 else [wide]
    origins = np.concatenate([np.arange(size), np.tile(support, len(transformations))])
    return Virtual(items, origins, Machines.joined([train(group) for group in groups]))


def _copy_of(items: Any, place: int, change: Transformation) -> Any:
    """The item is copied first, since a transformation may work in place."""
    item = items[[place]] if issparse(items) else copy(items[place])
    changed = change(item)
    if changed is None or (hasattr(items, "shape") and np.shape(changed) != np.shape(item)):
        found = "None" if changed is None else f"shape {np.shape(changed)} from shape {np.shape(item)}"
        raise InputError(f"a transformation must return one item like the one that it is given, but gave {found}")
    return changed


def _spread(places: np.ndarray, size: int, matrix: csc_array) -> csc_array:
    return csc_array((matrix.data, places[matrix.indices], matrix.indptr), shape=(size, matrix.shape[1]))
