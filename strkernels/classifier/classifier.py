"""The sequence classifier: a kernel, one machine for each class, and a calibration."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from strkernels.classifier.calibration import Calibration
from strkernels.classifier.defaults import KernelChoice, positive_class, rejects_outsiders
from strkernels.classifier.evidence import Evidence, class_scores
from strkernels.classifier.fitting import (
    Prepared,
    close_relatives,
    conflicts,
    refuse_swapped,
    screened_training,
    training_items,
    usable_weights,
)
from strkernels.classifier.long_queries import by_plain_domains
from strkernels.classifier.machine import SequenceMachine
from strkernels.classifier.screening import takes_ids
from strkernels.classifier.selection import choices, choose_by_bound, choose_kernels
from strkernels.classifier.teaching import Material, Teacher, Transformation
from strkernels.classifier.trials import FOLDS, Rehearsal
from strkernels.classifier.validation import Validation
from strkernels.classifier.verdicts import OUTSIDER_RATE, Classification, Tally
from strkernels.sequences.folds import assign_folds
from strkernels.sequences.records import as_ids, as_items, in_order_of
from svm_core.errors import InputError, check_choice, check_number, check_whole
from svm_core.gram_cache import GramCache
from svm_core.items import take
from svm_core.kernels.expansions import row_blocks
from svm_core.memory import Memory
from svm_core.parallel import Progress, reporter, serial_blas
from svm_core.solver.dual import LOSSES
from svm_core.solver.machines import Labelled, check_cost, column
from svm_core.srm import Candidate
from svm_core.targets import best_classes, check_weights, encode_classes, weights_by_class


class SequenceClassifier(ClassifierMixin, SequenceMachine):
    """Support vector machines on a sequence kernel, one for each class against the rest.

    Parameters
    ----------
    kernel : Kernel, str or callable
        A kernel, an expression such as ``"Mismatch(k=5, m=1)"``, a function of two sequences, or "auto" to choose
        by the alphabet. Given a list, `fit` chooses by `bound`.
    C : float or list of float
        The cost of a unit of slack. Infinity asks for the hard margin. Given a list, `fit` chooses by `bound`.
    class_weight : "balanced", None or dict
        "balanced" gives a class and the rest equal total weight.
    loss : {"hinge", "squared_hinge"}, optional
        Left out, it is the hinge, except in choosing by the radius-margin bound, which needs the squared hinge.
    bound : {"radius_margin", "support_vectors", "risk"}
        What to minimise over lists of kernels and of C.
    virtual : callable or list of callables, optional
        Each turns a sequence into another of the same class. Support vectors are joined by such copies.
    alphabet : str, optional
        As for kernels. Left out, it is the kernel's, or the one that the training set appears to use.
    background : label, optional
        A class that stands for everything else, so that no sequence is left unassigned.
    calibrate : bool
        `classify` needs it; `predict` and `decision_function` do not.
    random_state : int
        The seed of the calibration's folds and probes.
    memory : int or str, optional
        What training may take, such as "2GB". Matrices that do not fit go to disk.
    n_jobs : int, optional
        As in joblib: -1 is all cores.

    Attributes
    ----------
    classes_ : ndarray
    kernel_ : Kernel
    alphabet_ : str
    C_ : float
    loss_ : str
    candidates_ : list of Candidate
        The training error, capacity and bound of each kernel and C, where there was a choice.
    transduction_ : list or None
        The class chosen for each unlabelled sequence, or None for an unscorable one.
    validation_ : Validation or None
        The accuracy to expect, from cross-validation that keeps similar sequences together.

    Examples
    --------
    >>> train = ["MKVLAAGIVGLNDW", "MKVLSAGIVALNEW", "HHPYCERTQFWDDS", "HHPYCDRSQFWEDS"]
    >>> model = SequenceClassifier().fit(train, ["a", "a", "b", "b"])
    >>> [row.label for row in model.classify(["MKVLTAGIVGLNDW", "GSGSGSGSGSGSGS"])]
    ['a', None]
    """

    def __init__(
        self,
        kernel: KernelChoice | Sequence[KernelChoice] = "auto",
        C: float | Sequence[float] = 10,
        class_weight: Any = "balanced",
        *,
        loss: str | None = None,
        bound: str = "radius_margin",
        virtual: Transformation | Sequence[Transformation] | None = None,
        alphabet: str | None = None,
        background: Any = None,
        calibrate: bool = True,
        random_state: int = 0,
        memory: Memory = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.loss = loss
        self.bound = bound
        self.virtual = virtual
        self.alphabet = alphabet
        self.background = background
        self.calibrate = calibrate
        self.random_state = random_state
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, unlabelled: Any = None, progress: Progress | None = None
    ) -> Self:
        """Train on sequences `X` with labels `y`.

        Sequences in `unlabelled` are shared among the classes, in the proportions of `y`, so as to widen the margin.
        """
        items, costs = training_items(X), choices(self.C, "C")
        kernels, alphabet = choose_kernels(choices(self.kernel, "kernel"), items, self.alphabet)
        classes, numbers = encode_classes(items, in_order_of(as_ids(items), y))
        refuse_swapped(items, classes.tolist())
        labelled = self._labelled(classes, numbers, sample_weight, costs, len(kernels) * len(costs) > 1)
        outsiders = rejects_outsiders(alphabet, classes.tolist(), self.background)
        # A kernel that needs ids gets them, and the others do not mind.
        strings, notes = screened_training(any_of := reduce(add, kernels), alphabet, items)
        labelled = replace(labelled, weights=usable_weights(labelled.weights, notes, classes, numbers))
        doubtful = conflicts(strings, numbers, as_ids(items))
        unlabelled = None if unlabelled is None else as_items(unlabelled)
        material = Material.of(any_of, alphabet, strings, as_ids(items), unlabelled, self.virtual)
        cache = GramCache(material.strings, memory=self.memory, n_jobs=self.n_jobs, progress=progress)
        kernel, candidates = kernels[0], list[Candidate]()
        if len(kernels) * len(costs) > 1:
            kernel, cost, candidates = choose_by_bound(cache, kernels, labelled, costs, self.bound)
            labelled, notes = replace(labelled, C=cost), screened_training(kernel, alphabet, items)[1]
        groups = close_relatives(cache, kernel, alphabet)[: len(items)] if self.calibrate else None
        rng = np.random.default_rng(self.random_state)
        prepared = Prepared.of(cache, kernel, material.ids, numbers, rng)
        teacher = Teacher(prepared.rows, material, self.memory, self.n_jobs)
        with serial_blas():
            machines, chosen = teacher.train(labelled, len(classes), report=reporter(progress, "Training"))
            self.calibration_ = self.validation_ = None
            if groups is not None:
                folds = assign_folds(numbers, groups, strings, FOLDS, self.random_state)
                rehearsal = Rehearsal(cache, prepared, teacher, labelled, machines, folds.numbers, doubtful, rng)
                trials = rehearsal.run(outsiders, reporter(progress, "Calibrating"))
                self.calibration_ = Calibration.fit(trials)
                self.validation_ = Validation.of(trials, self.calibration_, classes[folds.split_within].tolist())
        self.classes_, self.candidates_ = classes, candidates
        self.C_, self.loss_, self.weights_ = labelled.C, labelled.loss, labelled.weights
        found = dict(zip(material.used.tolist(), classes[chosen].tolist(), strict=True))
        self.transduction_ = list(map(found.get, range(len(unlabelled)))) if unlabelled else None
        every_class = np.tile(np.r_[numbers, chosen], 1 + material.transformations)
        self._keep(prepared.kernel, replace(prepared.training, classes=every_class), machines, alphabet, notes)
        return self

    def _labelled(
        self, classes: np.ndarray, numbers: np.ndarray, sample_weight: Any, costs: list[float], choosing: bool
    ) -> Labelled:
        for cost in costs:
            check_cost(cost)
        check_whole("the seed", self.random_state, least=0)
        loss = self.loss or ("squared_hinge" if choosing and self.bound == "radius_margin" else "hinge")
        check_choice("loss", loss, LOSSES)
        weights = check_weights(sample_weight, len(numbers)) * weights_by_class(self.class_weight, classes)[numbers]
        return Labelled(np.arange(len(numbers)), numbers, weights, costs[0], self.class_weight == "balanced", loss)

    def labelled(self) -> Labelled:
        """The labelled training sequences as the solver saw them."""
        rows, balanced = np.arange(self.training_.given), self.class_weight == "balanced"
        return Labelled(rows, self.training_.classes[rows], self.weights_, self.C_, balanced, self.loss_)

    def decision_function(self, X: Any) -> np.ndarray:
        """The final score of each class, best-hit evidence included. For two classes, one score: the second's."""
        strings, notes = self.screen(as_items(X))
        if foreign := [note for note in filter(None, notes) if note.startswith("looks like")]:
            warnings.warn(f"each of {len(foreign)} sequences {foreign[0]}", stacklevel=2)
        scores = self.class_scores(strings)[1]
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The best class of each sequence, however poor. `classify` can say "none of these"."""
        best = best_classes(self.decision_function(X))
        return self.classes_[best]

    def classify(
        self,
        X: Any,
        *,
        outsider_rate: float = OUTSIDER_RATE,
        fdr: float | None = None,
        top: int = 0,
        nearest: bool = False,
    ) -> list[Classification]:
        """A row for each sequence, in order.

        Parameters
        ----------
        X : sequences
        outsider_rate : float
            The share of sequences from none of the classes that may get a label.
        fdr : float, optional
            Also hold the expected share of false labels among these rows to this.
        top : int
            How many classes to list in each row's `ranking`.
        nearest : bool
            Find the closest training sequence even with a k-mer kernel, which otherwise never visits them.
        """
        check_number("outsider_rate", outsider_rate, most=1)
        check_whole("top", top, least=0)
        items = as_items(X)
        strings, notes = self.screen(items)
        if self.calibration_ is None:
            raise InputError("classify needs a calibration: train with calibrate=True, or use predict")
        blocks = self.evidence([text for text, note in zip(strings, notes, strict=True) if not note], nearest)
        verdicts = (verdict for evidence in blocks for verdict in self._verdicts(evidence, outsider_rate, top))
        rows = [
            Classification(name, None, "unscorable", note=note) if note else Classification(name, *next(verdicts))
            for name, note in zip(as_ids(items), notes, strict=True)
        ]
        return rows if fdr is None else list(map(Tally(rows).bound(fdr), rows))

    @property
    def positive_class(self) -> Any:
        """The other one of two classes, where one is the background or is named like a negative; else None."""
        return positive_class(self.classes_.tolist(), self.background)

    def class_number(self, label: Any) -> int:
        """The place of a class in `classes_`. A label may be given as its text."""
        names = list(map(str, self.classes_.tolist()))
        if str(label) not in names:
            raise InputError(f"the model has no class {label!r}; its classes are {', '.join(names):.300}")
        return names.index(str(label))

    def machine(self, number: int) -> tuple[np.ndarray, np.ndarray, float]:
        """The places of the support vectors that score a class, their coefficients, and the bias."""
        place, sign = (0, 2 * number - 1) if len(self.classes_) == 2 else (number, 1)
        coefficients = sign * column(self.coefficients_, place)
        return np.flatnonzero(coefficients), coefficients[coefficients != 0], sign * float(self.intercept_[place])

    def class_scores(self, strings: list[str], *, whole: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The SVM's score and the final score of screened sequences, with a column for every class."""
        svm, final = zip(*((found.svm, found.scores) for found in self.evidence(strings, whole=whole)), strict=True)
        return np.concatenate(svm), np.concatenate(final)

    def evidence(self, strings: list[str], nearest: bool = False, *, whole: bool = False) -> Iterator[Evidence]:
        """The SVM's scores and the best hits of screened sequences, a block at a time.

        Unless `whole`, a protein that plainly holds a much shorter domain of some family is judged by that domain.
        """
        from_weights = not nearest and not self.visits_training
        families = rejects_outsiders(self.letters, self.classes_.tolist(), self.background)
        for rows in row_blocks(len(strings), 4 * (len(self.classes_) if from_weights else len(self.training_.ids))):
            queries = strings[rows]
            if from_weights:
                yield Evidence(class_scores(self._machine_scores(queries)), np.array(list(map(len, queries)), np.intp))
                continue
            found = self._compared(queries)
            if families and not whole and not takes_ids(self.kernel_):
                found = by_plain_domains(self.kernel_, self.training_, queries, found, self._compared)
            yield found

    def _compared(self, queries: list[str]) -> Evidence:
        training = self.training_
        comparison = training.compare(self.kernel_, queries, self.n_jobs)
        closest = comparison.gram[:, : training.given].argmax(axis=1)
        if hits := training.hits(self.kernel_, comparison):
            closest = hits.places[np.arange(len(queries)), hits.significance.argmax(axis=1)]
        scores = class_scores(comparison.gram @ self.coefficients_ + self.intercept_)
        return Evidence(scores, comparison.lengths, hits, closest)

    def _verdicts(self, evidence: Evidence, outsider_rate: float, top: int) -> Iterator[tuple[Any, ...]]:
        """The fields of a `Classification` after its id."""
        assert self.calibration_ is not None
        scores, names, ids = evidence.scores, self.classes_.tolist(), self.training_.ids
        best = scores.argmax(axis=1)
        probabilities, p_values, confusions = self.calibration_.judge(evidence.features(best))
        rarities = p_values.tolist() if self.calibration_.outsiders else [None] * len(best)
        closest = [None] * len(best) if evidence.nearest is None else take(ids, evidence.nearest)
        rankings: list[tuple[Any, ...]] = [()] * len(best)
        if top:
            order = np.argsort(-scores, axis=1, kind="stable")[:, :top]
            pairs = zip(self.classes_[order].tolist(), np.take_along_axis(scores, order, axis=1).tolist(), strict=True)
            rankings = [tuple(zip(*pair, strict=True)) for pair in pairs]
        columns = scores.max(axis=1).tolist(), probabilities.tolist(), closest, rarities, confusions.tolist()
        for name, accepted, ranking, *figures in zip(
            take(names, best), (p_values <= outsider_rate).tolist(), rankings, *columns, strict=True
        ):
            yield *((name, "assigned") if accepted else (None, "unassigned")), name, *figures, ranking
