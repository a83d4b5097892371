"""The methods that an evaluation compares, and how one of them scores one split."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from strkernels.classifier.defaults import choose_kernel, named_alphabet
from strkernels.evaluation.splits import Split
from strkernels.sequences.alphabets import PROTEIN, Alphabet
from svm_core.errors import InputError, check_choice, check_number
from svm_core.estimators.neighbors import best_by_class
from svm_core.kernels.base import Kernel
from svm_core.kernels.expansions import row_blocks
from svm_core.solver.machines import Labelled, solve_all
from svm_core.solver.rows import Rows, submatrix

Scorer = Callable[[list[Any], np.ndarray, list[Any]], ArrayLike]
_TITLES = {"svm": "SVM", "nearest": "Nearest"}


@dataclass(frozen=True)
class Method:
    """One way to score test sequences.

    Parameters
    ----------
    kernel : Kernel or str
        A kernel, an expression, or "auto".
    kind : {"svm", "nearest"}
        An SVM for each class against the rest, or each class's greatest kernel value among its members.
    name : str, optional
        How tables and figures call it.
    C : float
    class_weight : "balanced" or None
    tune : bool or dict
        Choose parameters in inner folds. True tries four values of C, and the neighbours of the kernel's main
        parameter. A dict such as ``{"C": [1, 10], "k": [3, 4]}`` gives the values to try.
    function : callable, optional
        Scores in place of a kernel, for another program. ``function(training, classes, test)`` gets sequences and
        their class numbers, and returns a row for each test sequence with a column for each class up to the
        greatest number. −∞ means no hit.

    Examples
    --------
    >>> Method("Spectrum(k=3)", "nearest").title
    'Nearest Spectrum(k=3)'
    """

    kernel: Kernel | str = "auto"
    kind: str = "svm"
    _: KW_ONLY
    name: str | None = None
    C: float = 10
    class_weight: str | None = "balanced"
    tune: bool | Mapping[str, Sequence[Any]] = False
    function: Scorer | None = None

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, _TITLES)
        check_choice("class_weight", self.class_weight, ("balanced", None))
        check_number("C", self.C)

    @property
    def title(self) -> str:
        if self.function is not None:
            return self.name or getattr(self.function, "__name__", "function")
        return self.name or f"{_TITLES[self.kind]} {self.kernel}"

    @property
    def chosen_kernel(self) -> Kernel:
        assert isinstance(self.kernel, Kernel)
        return self.kernel

    def resolved(self, items: list[Any], alphabet: Alphabet) -> Self:
        """This method with its name fixed, and its expression replaced by a kernel."""
        if self.function is not None:
            return self
        kernel = choose_kernel(self.kernel, items, alphabet.name)[0]
        automatic = str(self.kernel).strip().lower() == "auto"
        return replace(
            self, kernel=kernel, name=replace(self, kernel=_short(kernel) if automatic else self.kernel).title
        )

    def settings(self) -> dict[str, Any]:
        if self.function is not None:
            return {"kind": "function"}
        costs = {} if self.kind == "nearest" else {"C": self.C, "class_weight": self.class_weight}
        return {"kind": self.kind, "kernel": repr(self.kernel), **costs, "tune": self.tune}


Methods = Method | Kernel | str | Sequence[Method | Kernel | str]


def as_methods(methods: Methods) -> list[Method]:
    """A bare kernel or expression stands for its SVM."""
    listed = [methods] if isinstance(methods, Method | Kernel | str) else methods
    return [method if isinstance(method, Method) else Method(method) for method in listed]


def alphabet_of(methods: list[Method]) -> str | None:
    """The alphabet that the methods' kernels name, if any."""
    names = {Alphabet.named(name).name for method in methods if (name := named_alphabet(method.kernel))}
    if len(names) > 1:
        raise InputError(f"the kernels name different alphabets ({', '.join(sorted(names))}): evaluate each alone")
    return next(iter(names), None)


def baseline(alphabet: Alphabet) -> Method:
    """The nearest-neighbour method that an SVM must beat."""
    if alphabet == PROTEIN:
        return Method("SmithWaterman(normalize=False)", "nearest", name="Nearest Smith-Waterman")
    return Method("auto", "nearest")


def _short(kernel: Kernel) -> str:
    return "combined kernel" if kernel.parts() else type(kernel).__name__


def score_split(method: Method, rows: Rows, split: Split, n_jobs: int | None = None) -> np.ndarray:
    """A row for each test place and a column for each class, which is −∞ for a class with no training member."""
    classes, taught = split.classes[split.training], np.flatnonzero(split.taught)
    if method.kind == "nearest":
        blocks = (
            submatrix(rows, split.test[own], split.training) for own in row_blocks(len(split.test), 4 * len(classes))
        )
        return np.concatenate([best_by_class(block, classes, split.class_count) for block in blocks])
    labelled = Labelled(split.training, classes, np.ones(len(classes)), method.C, method.class_weight == "balanced")
    # Two classes share one machine.
    problems = [partial(labelled.against_rest, number) for number in taught[int(len(taught) == 2) :]]
    found = solve_all(rows, problems, scored=split.test, n_jobs=n_jobs).scores
    scores = np.full((len(split.test), split.class_count), -np.inf)
    scores[:, taught] = found * [-1, 1] if len(taught) == 2 else found
    return scores


def score_by_function(method: Method, items: list[Any], split: Split) -> np.ndarray:
    assert method.function is not None
    training, test = ([items[place] for place in places] for places in (split.training, split.test))
    classes = split.classes[split.training]
    found, shape = np.asarray(method.function(training, classes, test), float), (len(test), int(classes.max()) + 1)
    if found.shape != shape or np.isnan(found).any():
        raise InputError(f"{method.title} must return scores of shape {shape} without NaN; it gave {found.shape}")
    return np.pad(found, ((0, 0), (0, split.class_count - shape[1])), constant_values=-np.inf)
