"""The methods that an evaluation compares, and how one of them scores one split."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from strkernels.classifier.defaults import KernelChoice, choose_kernel
from strkernels.classifier.evidence import class_scores
from strkernels.classifier.selection import common_alphabet
from strkernels.evaluation.splits import Split
from strkernels.sequences.alphabets import PROTEIN, Alphabet
from svm_core.errors import InputError, check_choice
from svm_core.estimators.neighbors import best_by_class
from svm_core.kernels.base import Kernel
from svm_core.kernels.calls import function_name
from svm_core.kernels.expansions import row_blocks
from svm_core.solver.dual import LOSSES
from svm_core.solver.machines import Labelled, check_cost, solve_all
from svm_core.solver.rows import Rows, submatrix
from svm_core.solver.transduction import transduce

Scorer = Callable[[list[Any], np.ndarray, list[Any]], ArrayLike]
_TITLES = {"svm": "SVM", "nearest": "Nearest", "transductive": "Transductive SVM"}


@dataclass(frozen=True)
class Method:
    """One way to score test sequences.

    Parameters
    ----------
    kernel : Kernel, str or callable
        A kernel, an expression, a function of two sequences, or "auto".
    kind : {"svm", "nearest", "transductive"}
        An SVM for each class against the rest; each class's greatest kernel value among its members; or SVMs
        that also see the test sequences, though never their labels or the sizes of their classes.
    name : str, optional
        How tables and figures call it.
    C : float
    class_weight : "balanced" or None
    loss : {"hinge", "squared_hinge"}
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

    kernel: KernelChoice = "auto"
    kind: str = "svm"
    _: KW_ONLY
    name: str | None = None
    C: float = 10
    class_weight: str | None = "balanced"
    loss: str = "hinge"
    tune: bool | Mapping[str, Sequence[Any]] = False
    function: Scorer | None = None

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, _TITLES)
        check_choice("class_weight", self.class_weight, ("balanced", None))
        check_choice("loss", self.loss, LOSSES)
        check_cost(self.C)
        if self.transductive and np.inf == self.C:
            raise InputError("a transductive method needs a finite C")

    @property
    def transductive(self) -> bool:
        return self.kind == "transductive"

    @property
    def title(self) -> str:
        if self.transductive and self.name and "transductive" not in self.name.lower():
            return f"{self.name} (transductive)"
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
        written = self.kernel if isinstance(self.kernel, Kernel | str) else function_name(self.kernel)
        shown = _short(kernel) if str(written).strip().lower() == "auto" else written
        return replace(self, kernel=kernel, name=replace(self, kernel=shown).title)

    def settings(self) -> dict[str, Any]:
        if self.function is not None:
            return {"kind": "function"}
        costs = {} if self.kind == "nearest" else {"C": self.C, "class_weight": self.class_weight, "loss": self.loss}
        return {"kind": self.kind, "kernel": repr(self.kernel), **costs, "tune": self.tune}


Methods = Method | KernelChoice | Sequence[Method | KernelChoice] | Mapping[str, Method | KernelChoice]


def as_methods(methods: Methods) -> list[Method]:
    """A bare kernel, expression or function stands for its SVM. The keys of a dict are names."""
    if isinstance(methods, Mapping):
        return [replace(_as_method(method), name=str(name)) for name, method in methods.items()]
    is_one = isinstance(methods, str) or not isinstance(methods, Iterable)
    return list(map(_as_method, [methods] if is_one else methods))  # type: ignore[arg-type]


def _as_method(given: Any) -> Method:
    return given if isinstance(given, Method) else Method(given)


def alphabet_of(methods: list[Method]) -> str | None:
    """The alphabet that the methods' kernels name, if any."""
    return common_alphabet(method.kernel for method in methods)


def baseline(alphabet: Alphabet) -> Method:
    """The nearest-neighbour method that an SVM must beat."""
    if alphabet == PROTEIN:
        return Method("SmithWaterman(normalize=False)", "nearest", name="Nearest Smith-Waterman")
    return Method("auto", "nearest")


def _short(kernel: Kernel) -> str:
    return "combined kernel" if kernel.parts() else type(kernel).__name__


def against_training(rows: Rows, split: Split) -> Iterator[np.ndarray]:
    """The kernel's values of test against training places, a block of rows at a time."""
    for own in row_blocks(len(split.test), 4 * len(split.training)):
        yield submatrix(rows, split.test[own], split.training)


def score_split(method: Method, rows: Rows, split: Split, n_jobs: int | None = None) -> np.ndarray:
    """A row for each test place and a column for each class, which is −∞ for a class with no training member."""
    classes, taught = split.classes[split.training], np.flatnonzero(split.taught)
    if method.kind == "nearest":
        blocks = against_training(rows, split)
        return np.concatenate([best_by_class(block, classes, split.class_count) for block in blocks])
    numbers, balanced = np.searchsorted(taught, classes), method.class_weight == "balanced"
    labelled = Labelled(split.training, numbers, np.ones(len(classes)), method.C, balanced, method.loss)
    if method.transductive:
        # Ties are broken by place, and files are often in order of class, which would give labels away.
        order = np.random.default_rng(0).permutation(len(split.test))
        result = transduce(rows, labelled, split.test[order], len(taught), n_jobs=n_jobs)
        found = result.machines.scores[np.argsort(order)]
    else:
        found = solve_all(rows, labelled.one_against_rest(len(taught)), scored=split.test, n_jobs=n_jobs).scores
    scores = np.full((len(split.test), split.class_count), -np.inf)
    scores[:, taught] = class_scores(found)
    return scores


def score_by_function(method: Method, items: list[Any], split: Split) -> np.ndarray:
    assert method.function is not None
    training, test = ([items[place] for place in places] for places in (split.training, split.test))
    classes = split.classes[split.training]
    found, shape = np.asarray(method.function(training, classes, test), float), (len(test), int(classes.max()) + 1)
    if found.shape != shape or np.isnan(found).any():
        raise InputError(f"{method.title} must return scores of shape {shape} without NaN; it gave {found.shape}")
    return np.pad(found, ((0, 0), (0, split.class_count - shape[1])), constant_values=-np.inf)
