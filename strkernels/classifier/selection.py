"""Choosing a classifier's kernel and C by a bound: structural risk minimisation."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from strkernels.classifier.defaults import KernelChoice, choose_kernel, named_alphabet
from strkernels.files.output import check_plot_name, save_plot
from strkernels.files.text import Source
from strkernels.sequences.alphabets import Alphabet
from svm_core import srm
from svm_core.errors import InputError
from svm_core.estimators.svc import SVC
from svm_core.gram_cache import GramCache
from svm_core.kernels.base import Kernel
from svm_core.parallel import serial_blas
from svm_core.solver.machines import Labelled


def choices(given: Any, name: str) -> list[Any]:
    """A parameter's candidates, of which there is one unless it is a list."""
    listed = list(given) if isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1 else [given]
    if not listed:
        raise InputError(f"{name} is an empty list: give one value or more")
    return listed


def common_alphabet(kernels: Iterable[KernelChoice]) -> str | None:
    """The alphabet that kernels or expressions name, if any."""
    names = {Alphabet.named(name).name for kernel in kernels if (name := named_alphabet(kernel))}
    if len(names) > 1:
        raise InputError(f"the kernels name different alphabets ({', '.join(sorted(names))}): use each alone")
    return next(iter(names), None)


def choose_kernels(given: list[Any], items: list[Any], alphabet: str | None) -> tuple[list[Kernel], Alphabet]:
    """As `choose_kernel`, for kernels that must share one alphabet."""
    alphabet = alphabet or common_alphabet(given)
    chosen = [choose_kernel(kernel, items, alphabet) for kernel in given]
    return [kernel for kernel, _ in chosen], chosen[0][1]


def choose_by_bound(
    cache: GramCache, kernels: list[Kernel], labelled: Labelled, costs: list[float], bound: str
) -> tuple[Kernel, float, list[srm.Candidate]]:
    """The kernel and C of least bound, whose base matrices stay in `cache`, and a summary of every candidate."""
    found: list[srm.Candidate] = []
    leader: Any = None
    for number, kernel in enumerate(kernels):
        rows = cache.rows(kernel, labelled.rows, labelled.classes)
        with serial_blas():
            found += srm.along_costs(kernel, rows, labelled, costs, SVC(n_jobs=cache.n_jobs), bound)
        del rows
        leader = min(found, key=lambda candidate: candidate.bound).kernel
        cache.keep_only([leader, *kernels[number + 1 :]])
    summaries = [replace(candidate, kernel=repr(candidate.kernel), machines=[]) for candidate in found]
    return leader, srm.least(found).C, summaries


def plot_selection(model: Any, path: Source) -> None:
    """Draw the training error, capacity and bound of each kernel and C that a `SequenceClassifier` chose among.

    Examples
    --------
    >>> plot_selection(SequenceClassifier("Spectrum", C=[1, 10]).fit(X, y), "choice.svg")  # doctest: +SKIP
    """
    check_plot_name(path)
    if not (candidates := getattr(model, "candidates_", None)):
        raise InputError("this model chose nothing by a bound: train it with several kernels or values of C")
    save_plot(srm.Selection(candidates, srm.least(candidates), model).plot(), path)
