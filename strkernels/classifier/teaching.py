"""Training a classifier's machines, with any unlabelled sequences and transformed copies taking part.

The kernel's rows are the labelled sequences, then the unlabelled ones, then a copy of all those for each
transformation. So one matrix serves the final machines and every fold of the calibration.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import csc_array, eye_array

from strkernels.classifier.screening import screen, takes_ids
from strkernels.messages import examples
from strkernels.sequences.alphabets import Alphabet
from strkernels.sequences.records import Record, as_ids, as_items
from svm_core.errors import InputError
from svm_core.gram_cache import matrix_room
from svm_core.items import take
from svm_core.kernels.base import Kernel
from svm_core.kernels.calls import function_name
from svm_core.memory import Memory
from svm_core.solver.invariance import as_transformations, retrain
from svm_core.solver.machines import Labelled, Machines, Problems, solve_all
from svm_core.solver.rows import Rows, submatrix
from svm_core.solver.transduction import transduce

Transformation = Callable[[str], str]


@dataclass(frozen=True)
class Material:
    """The sequences behind the kernel's rows. `used` are the places of the usable ones among the unlabelled."""

    strings: list[str]
    ids: list[str]
    labelled: int
    used: np.ndarray
    transformations: int

    @classmethod
    def of(
        cls, kernel: Kernel, alphabet: Alphabet, strings: list[str], ids: list[str], unlabelled: Any, virtual: Any
    ) -> "Material":
        changes, size = _transformations(virtual, kernel), len(strings)
        more, names, used = _usable(kernel, alphabet, unlabelled)
        strings, ids = strings + more, ids + names
        copies = [_copy(change, *pair) for change in changes for pair in zip(ids, strings, strict=True)]
        return cls(strings + screen(kernel, alphabet, copies)[0], ids + as_ids(copies), size, used, len(changes))

    @property
    def originals(self) -> int:
        return self.labelled + len(self.used)


@dataclass(frozen=True)
class Teacher:
    """Trains machines on any part of the labelled rows, always by the same procedure."""

    rows: Rows
    material: Material
    memory: Memory
    n_jobs: int | None

    def train(
        self,
        labelled: Labelled,
        class_count: int,
        *,
        tolerance: float = 1e-3,
        report: Callable[[float], None] = lambda share: None,
    ) -> tuple[Machines, np.ndarray]:
        """A machine for each class against the rest, and the class chosen for each unlabelled row."""
        unlabelled, chosen = np.arange(self.material.labelled, self.material.originals), np.empty(0, np.intp)
        options: dict[str, Any] = {"tolerance": tolerance, "n_jobs": self.n_jobs}
        if len(unlabelled):
            result = transduce(self.rows, labelled, unlabelled, class_count, report=report, **options)
            machines, labelled, chosen = result.machines, result.labelled, result.classes
        else:
            machines = solve_all(self.rows, labelled.one_against_rest(class_count), report=report, **options)
        if self.material.transformations:
            machines = self._with_copies(labelled.one_against_rest(class_count), machines, options)
        return machines, chosen

    def _with_copies(self, problems: Problems, machines: Machines, options: dict[str, Any]) -> Machines:
        """Here an item is the place of a row, and transforming it moves to the row of its copy."""
        size, step = len(self.rows.slots), self.material.originals
        moves = [partial(add, offset) for offset in range(step, size, step)]
        room = matrix_room(self.memory)
        found = retrain(_OnPlaces(self.rows), np.arange(size), problems, machines, moves, memory=room, **options)
        to_rows, solved = eye_array(size, format="csc")[:, found.items], found.machines
        return replace(
            solved, coefficients=csc_array(to_rows @ solved.coefficients), slacks=csc_array(to_rows @ solved.slacks)
        )


class _OnPlaces(Kernel):
    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __call__(self, X: Any, Y: Any = None, **_: Any) -> np.ndarray:
        return submatrix(self.rows, X, X if Y is None else Y)

    def diag(self, X: Any, **_: Any) -> np.ndarray:
        return self.rows.diagonal()[X]


def _usable(kernel: Kernel, alphabet: Alphabet, unlabelled: Any) -> tuple[list[str], list[str], np.ndarray]:
    """The strings, ids and places of the unlabelled sequences that the kernel can score."""
    items = [] if unlabelled is None else as_items(unlabelled)
    (strings, notes), ids = screen(kernel, alphabet, items), as_ids(items)
    if items and all(notes):
        raise InputError(f"no unlabelled sequence can be used: the first {notes[0]}")
    if idle := [name for name, note in zip(ids, notes, strict=True) if note]:
        warnings.warn(f"unscorable, so left out of the unlabelled sequences: {examples(idle)}", stacklevel=4)
    used = np.flatnonzero([not note for note in notes])
    return take(strings, used), take(ids, used), used


def _transformations(virtual: Any, kernel: Kernel) -> Sequence[Transformation]:
    changes = as_transformations("virtual", virtual)
    if changes and takes_ids(kernel):
        raise InputError(f"{kernel!r} looks sequences up by id, so it has no values for transformed copies")
    return changes


def _copy(change: Transformation, name: str, sequence: str) -> Record:
    title = function_name(change)
    try:
        changed = change(sequence)
    except Exception as error:
        raise InputError(f"{title} failed on sequence {name!r}: {type(error).__name__}: {error}") from error
    if not isinstance(changed, str):
        raise InputError(f"{title} must return a string, but gave {changed!r:.40} for sequence {name!r}")
    return Record(f"{name} ({title})", "", changed)
