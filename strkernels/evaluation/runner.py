"""Running methods over splits, with each base Gram matrix computed once and freed when no method needs it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from strkernels.classifier.fitting import refuse_distances
from strkernels.classifier.screening import screen, takes_ids
from strkernels.evaluation.methods import Method, alphabet_of, score_by_function, score_split
from strkernels.evaluation.results import HeatMap, MethodResult, Predictions, Ranking
from strkernels.evaluation.splits import Split
from strkernels.evaluation.tuning import candidates, check_grids, inner_splits, merit
from strkernels.kernels.alignment.kernels import SmithWaterman
from strkernels.kernels.likeness import GROUPING_THRESHOLD, likeness_kernel, quick_likeness_kernel, similar_groups
from strkernels.messages import examples
from strkernels.sequences.alphabets import Alphabet, detect_alphabet
from strkernels.sequences.records import as_ids, with_ids
from svm_core.errors import InputError
from svm_core.gram_cache import GramCache
from svm_core.kernels.base import Kernel
from svm_core.memory import Memory
from svm_core.parallel import Progress, reporter, serial_blas
from svm_core.solver.rows import Rows, submatrix

_HEAT_MAP_SIZE = 800
_MOST_LETTERS_ALIGNED = 500_000
Preview = Callable[[list[Kernel], list[Any], str], None]


@dataclass
class Run:
    """A method's scores for each split, and what tuning chose there."""

    method: Method
    scores: list[np.ndarray]
    chosen: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0

    def result(self, rankings: list[Ranking], predictions: Predictions | None = None) -> MethodResult:
        settings = self.method.settings() | ({"chosen": self.chosen} if self.chosen else {})
        return MethodResult(self.method.title, rankings, predictions, settings, self.seconds)


def choose_alphabet(name: str | None, methods: list[Method], items: list[Any]) -> Alphabet:
    name = name or alphabet_of(methods)
    return Alphabet.named(name) if name else detect_alphabet(items)


class Runner:
    """Methods and the sequences that they share. Every method is checked before any long work."""

    def __init__(
        self,
        items: list[Any],
        methods: list[Method],
        alphabet: Alphabet,
        *,
        seed: int,
        memory: Memory,
        n_jobs: int | None,
        progress: Progress | None,
    ) -> None:
        self.items, self.ids, self.alphabet = items, as_ids(items), alphabet
        self.seed, self.n_jobs, self.progress = seed, n_jobs, progress
        self.methods = [method.resolved(items, alphabet) for method in methods]
        titles = [method.title for method in self.methods]
        if repeated := [title for title in titles if titles.count(title) > 1]:
            raise InputError(f"two methods are called {repeated[0]!r}: leave one out, or give each a name")
        check_grids(self.methods)
        self._plans = [[] if method.function else candidates(method) for method in self.methods]
        self._waiting = [variants[0].chosen_kernel for plan in self._plans for variants in plan]
        self.strings = alphabet.spell(items)
        self.notes = [note for method in self.methods if not method.function for note in self._screened(method)]
        if transductive := [method.title for method in self.methods if method.transductive]:
            self.notes.append(
                f"Transductive: {'; '.join(transductive)}. The test sequences took part in training, without their "
                "labels, and were shared among the classes in the training set's proportions. Such figures hold for "
                "sequences that are at hand when a model is trained, not for later ones."
            )
        for method in self.methods:
            if method.kind == "nearest" and isinstance(method.kernel, SmithWaterman) and method.kernel.normalize:
                self.notes.append(
                    f"{method.title} ranks by normalised scores. The classic baseline has normalize=False."
                )
        named = any(map(takes_ids, self._waiting))
        self.cache = GramCache(
            with_ids(self.strings, self.ids) if named else self.strings, memory=memory, n_jobs=n_jobs, progress=progress
        )
        self.likeness = likeness_kernel(alphabet)
        self.heat_map: HeatMap | None = None

    def _screened(self, method: Method) -> list[str]:
        notes = screen(method.chosen_kernel, self.alphabet, self.items)[1]
        if all(notes):
            raise InputError(f"{method.title} can use no sequence: the first {notes[0]}")
        by_note = {
            note: [n for n, own in zip(self.ids, notes, strict=True) if own == note] for note in set(notes) - {""}
        }
        return [
            f"{method.title}: each of {len(ids):,} sequences {note} ({examples(ids)}). They count in its figures."
            for note, ids in sorted(by_note.items())
        ]

    def spare_alignments(self) -> None:
        """Measure likeness by k-mers if aligning all pairs would be long work that no method needs."""
        shared = any(isinstance(leaf, SmithWaterman) for kernel in self._waiting for leaf in kernel.leaves())
        if not shared and sum(map(len, self.strings)) > _MOST_LETTERS_ALIGNED:
            self.likeness = quick_likeness_kernel(self.alphabet)

    def preview(self, show: Preview | None, *, likeness: bool) -> None:
        """Show the kernels whose matrices are about to be computed."""
        if show is not None:
            show([self.likeness] * likeness + self._waiting, self.items, self.alphabet.name)

    def groups(self, threshold: float = GROUPING_THRESHOLD) -> np.ndarray:
        raw, aligned = self.cache.raw(self.likeness), isinstance(self.likeness, SmithWaterman)
        return similar_groups(self.strings, self.alphabet, raw, aligned=aligned, threshold=threshold)

    def run(self, splits: list[Split], groups: np.ndarray | None, labels: list[str]) -> list[Run]:
        """Score every split by every method. Inner folds keep `groups` together; `labels` order the heat map."""
        inner: list[list[Split]] = []
        if any(method.tune for method in self.methods):
            groups = self.groups() if groups is None else groups
            inner = [inner_splits(split, groups, self.strings, self.seed) for split in splits]
        pictured = next(
            (method for method in self.methods[::-1] if method.kind != "nearest" and not method.function), None
        )
        runs = []
        for method, plan in zip(self.methods, self._plans, strict=True):
            start = time.perf_counter()
            if method.function:
                run = Run(method, [score_by_function(method, self.items, split) for split in splits])
            else:
                run = self._run_kernels(
                    method, plan, splits, inner, labels if pictured is None or pictured is method else []
                )
            run.seconds = time.perf_counter() - start
            runs.append(run)
        return runs

    def _run_kernels(
        self, method: Method, plan: list[list[Method]], splits: list[Split], inner: list[list[Split]], labels: list[str]
    ) -> Run:
        """Kernels are the outer loop, so that one matrix at a time is held. Test labels are never read."""
        report, best = reporter(self.progress, method.title), [-np.inf] * len(splits)
        scores: dict[int, np.ndarray] = {}
        chosen = {}
        for step, variants in enumerate(plan):
            self.cache.keep_only(self._waiting)
            rows = self.rows_for(self._waiting.pop(0), splits[0])
            for number, split in enumerate(splits):
                merits = self._merits(variants, rows, inner[number]) if method.tune else [0.0]
                if max(merits) > best[number]:
                    best[number], winner, own = max(merits), variants[int(np.argmax(merits))], rows(split)
                    scores[number] = self._score(winner, own, split)
                    chosen[number] = {"split": split.name, "kernel": repr(winner.kernel), "C": winner.C}
                    if labels and self.heat_map is None:
                        self.heat_map = _heat_map(repr(winner.kernel), own, labels)
                    del own
                report((step * len(splits) + number + 1) / (len(plan) * len(splits)))
            del rows
        return Run(method, list(scores.values()), list(chosen.values()) if method.tune else [])

    def rows_for(self, kernel: Kernel, first: Split) -> Callable[[Split], Rows]:
        """A kernel that learns is fitted on each split's training places; any other is looked up once."""
        refuse_distances(self.cache, kernel, first.training, first.classes[first.training])
        if kernel.learns:
            return lambda split: self.cache.rows(kernel, split.training, split.classes[split.training])
        rows = self.cache.rows(kernel)
        return lambda split: rows

    def _merits(self, variants: list[Method], rows: Callable[[Split], Rows], inner: list[Split]) -> list[float]:
        scores: list[list[np.ndarray]] = [[] for _ in variants]
        for split in inner:
            own = rows(split)
            for variant, found in zip(variants, scores, strict=True):
                found.append(self._score(variant, own, split))
        return [merit(inner, found) for found in scores]

    def _score(self, method: Method, rows: Rows, split: Split) -> np.ndarray:
        with serial_blas():
            return score_split(method, rows, split, self.n_jobs)


def _heat_map(kernel: str, rows: Rows, labels: list[str]) -> HeatMap:
    """An even sample of the labelled sequences, in order of class."""
    order = sorted((place for place, label in enumerate(labels) if label), key=labels.__getitem__)
    places = np.array(order[:: (len(order) - 1) // _HEAT_MAP_SIZE + 1])
    return HeatMap(kernel, submatrix(rows, places, places), [labels[place] for place in places])
