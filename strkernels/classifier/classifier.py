"""The sequence classifier: a kernel, one machine for each class, and a calibration."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from strkernels.classifier.calibration import Calibration
from strkernels.classifier.defaults import choose_kernel, rejects_outsiders
from strkernels.classifier.evidence import Evidence, class_scores
from strkernels.classifier.hits import Chance, alignment_leaf
from strkernels.classifier.screening import screen
from strkernels.classifier.training_set import Comparison, TrainingSet
from strkernels.classifier.trials import FOLDS, Rehearsal
from strkernels.classifier.validation import Validation
from strkernels.classifier.verdicts import OUTSIDER_RATE, Classification, Tally
from strkernels.files.text import Source
from strkernels.kernels.kmers.kernels import KmerKernel
from strkernels.sequences.alphabets import Alphabet
from strkernels.sequences.folds import assign_folds
from strkernels.sequences.likeness import quick_likeness_kernel, similar_groups
from strkernels.sequences.records import as_ids, as_items
from svm_core.errors import InputError, check_number, check_whole
from svm_core.estimators.base import best_classes, check_weights, encode_classes, weights_by_class
from svm_core.items import take
from svm_core.kernels.base import Kernel
from svm_core.kernels.cache import GramCache
from svm_core.kernels.expansions import row_blocks
from svm_core.parallel import Progress, reporter, serial_blas
from svm_core.solver.machines import Labelled, solve_all
from svm_core.solver.rows import PrecomputedRows


class SequenceClassifier(ClassifierMixin, BaseEstimator):
    """Support vector machines on a sequence kernel, one for each class against the rest.

    Parameters
    ----------
    kernel : Kernel or str
        A kernel, an expression such as ``"Mismatch(k=5, m=1)"``, or "auto" to choose by the alphabet.
    C : float
        The cost of a unit of slack.
    class_weight : "balanced", None or dict
        "balanced" gives a class and the rest equal total weight.
    alphabet : str, optional
        As for kernels. Left out, it is the kernel's, or the one that the training set appears to use.
    background : label, optional
        A class that stands for everything else, so that no sequence is left unassigned.
    calibrate : bool
        `classify` needs it; `predict` and `decision_function` do not.
    random_state : int
        The seed of the calibration's folds and probes.
    n_jobs : int, optional
        As in joblib: -1 is all cores.

    Attributes
    ----------
    classes_ : ndarray
    kernel_ : Kernel
    alphabet_ : str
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
        kernel: Kernel | str = "auto",
        C: float = 10,
        class_weight: Any = "balanced",
        *,
        alphabet: str | None = None,
        background: Any = None,
        calibrate: bool = True,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.alphabet = alphabet
        self.background = background
        self.calibrate = calibrate
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None) -> Self:
        """Train on sequences `X` with labels `y`."""
        check_number("C", self.C)
        items = as_items(X)
        kernel, alphabet = choose_kernel(self.kernel, items, self.alphabet)
        classes, numbers = encode_classes(items, y)
        weights = check_weights(sample_weight, len(items)) * weights_by_class(self.class_weight, classes)[numbers]
        outsiders = rejects_outsiders(alphabet, classes.tolist(), self.background)
        strings, notes = screen(kernel, alphabet, items)
        if all(notes):
            raise InputError(f"no training sequence can be used: the first {notes[0]}")
        rng, cache = np.random.default_rng(self.random_state), GramCache(strings, n_jobs=self.n_jobs, progress=progress)
        kernel, leaf = cache.fitted(kernel, numbers), alignment_leaf(kernel)
        raw, lengths = cache.raw(leaf) if leaf else None, np.array(list(map(len, strings)))
        selves = None if raw is None else raw.diagonal().copy()
        own = Comparison(cache.matrix(kernel, y=numbers), lengths, raw, selves)
        chance = Chance.measure(leaf, strings, rng) if leaf else None
        training = TrainingSet(as_ids(items), strings, lengths, numbers, selves, chance)
        labelled = Labelled(np.arange(len(items)), numbers, weights, self.C, self.class_weight == "balanced")
        with serial_blas():
            rows, problems = PrecomputedRows(own.gram), labelled.one_against_rest(len(classes))
            machines = solve_all(rows, problems, n_jobs=self.n_jobs, report=reporter(progress, "Training"))
            self.calibration_ = self.validation_ = None
            if self.calibrate:
                alike = cache.raw(quick_likeness_kernel(alphabet)) if raw is None else raw
                groups = similar_groups(strings, alphabet, alike, aligned=raw is not None)
                folds = assign_folds(numbers, groups, strings, FOLDS, self.random_state)
                rehearsal = Rehearsal(kernel, training, own, rows, labelled, machines, folds.numbers, self.n_jobs, rng)
                self._trials = trials = rehearsal.run(outsiders, reporter(progress, "Calibrating"))
                self.calibration_ = Calibration.fit(trials)
                self.validation_ = Validation.of(trials, self.calibration_, classes[folds.split_within].tolist())
        self.classes_, self.kernel_, self.alphabet_, self.training_ = classes, kernel, alphabet.name, training
        self.coefficients_, self.intercept_, self.violation_ = (
            machines.coefficients.tocsr(),
            machines.bias,
            machines.violation,
        )
        self.unscorable_ = [place for place, note in enumerate(notes) if note]
        self._expansion: Any = None
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The final score of each class, best-hit evidence included. For two classes, one score: the second's."""
        strings, notes = self._screen(as_items(X))
        if foreign := [note for note in notes if note.startswith("looks like")]:
            warnings.warn(f"each of {len(foreign)} sequences {foreign[0]}", stacklevel=2)
        scores = np.concatenate([evidence.scores for evidence in self._evidence(strings, nearest=False)])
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
        strings, notes = self._screen(items)
        if self.calibration_ is None:
            raise InputError("classify needs a calibration: train with calibrate=True, or use predict")
        blocks = self._evidence([text for text, note in zip(strings, notes, strict=True) if not note], nearest)
        verdicts = (verdict for evidence in blocks for verdict in self._verdicts(evidence, outsider_rate, top))
        rows = [
            Classification(name, None, "unscorable", note=note) if note else Classification(name, *next(verdicts))
            for name, note in zip(as_ids(items), notes, strict=True)
        ]
        return rows if fdr is None else list(map(Tally(rows).bound(fdr), rows))

    def save(self, path: Source) -> None:
        """Write the model to one file, atomically."""
        from strkernels.classifier.saving import save

        check_is_fitted(self)
        save(self, path)

    def _screen(self, items: list[Any]) -> tuple[list[str], list[str]]:
        check_is_fitted(self)
        return screen(self.kernel_, Alphabet.named(self.alphabet_), items)

    def _evidence(self, strings: list[str], nearest: bool) -> Iterator[Evidence]:
        training = self.training_
        from_weights = not nearest and all(isinstance(term, KmerKernel) for _, term in self.kernel_.terms())
        for rows in row_blocks(len(strings), 4 * (len(self.classes_) if from_weights else len(training.ids))):
            queries, lengths = strings[rows], np.array(list(map(len, strings[rows])), np.intp)
            if from_weights:
                yield Evidence(class_scores(self._weights()(queries, n_jobs=self.n_jobs) + self.intercept_), lengths)
                continue
            comparison = training.compare(self.kernel_, queries, lengths, self.n_jobs)
            closest = comparison.gram.argmax(axis=1)
            if hits := training.hits(comparison):
                closest = hits.places[np.arange(len(queries)), hits.significance.argmax(axis=1)]
            yield Evidence(class_scores(comparison.gram @ self.coefficients_ + self.intercept_), lengths, hits, closest)

    def _weights(self) -> Any:
        if getattr(self, "_expansion", None) is None:
            support = np.flatnonzero(np.diff(self.coefficients_.indptr))
            self._expansion = self.kernel_.expansion(
                take(self.training_.sequences, support), self.coefficients_[support]
            )
        return self._expansion

    def _verdicts(self, evidence: Evidence, outsider_rate: float, top: int) -> Iterator[tuple[Any, ...]]:
        """The fields of a `Classification` after its id."""
        assert self.calibration_ is not None
        scores, names, ids = evidence.scores, self.classes_.tolist(), self.training_.ids
        best = scores.argmax(axis=1)
        probabilities, p_values, confusions = self.calibration_.judge(evidence.features(best))
        rarities = p_values.tolist() if self.calibration_.outsiders else [None] * len(best)
        closest = [None] * len(best) if evidence.nearest is None else take(ids, evidence.nearest)
        order = np.argsort(-scores, axis=1, kind="stable")[:, :top]
        rankings = zip(order.tolist(), np.take_along_axis(scores, order, axis=1).tolist(), strict=True)
        columns = scores.max(axis=1).tolist(), probabilities.tolist(), closest, rarities, confusions.tolist()
        for name, accepted, (places, values), *figures in zip(
            take(names, best), (p_values <= outsider_rate).tolist(), rankings, *columns, strict=True
        ):
            ranking = tuple(zip(map(names.__getitem__, places), values, strict=True)) if top else ()
            yield *((name, "assigned") if accepted else (None, "unassigned")), name, *figures, ranking
