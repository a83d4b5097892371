"""The sequence classifier: a kernel, one machine for each class, and a calibration."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, eye_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from strkernels.classifier.calibration import Calibration
from strkernels.classifier.defaults import choose_kernel, positive_class, rejects_outsiders
from strkernels.classifier.evidence import Evidence, class_scores
from strkernels.classifier.fitting import Prepared, close_relatives
from strkernels.classifier.screening import screen
from strkernels.classifier.trials import FOLDS, Rehearsal
from strkernels.classifier.validation import Validation
from strkernels.classifier.verdicts import OUTSIDER_RATE, Classification, Tally
from strkernels.files.text import Source
from strkernels.kernels.kmers.base import KmerKernel
from strkernels.sequences.alphabets import Alphabet
from strkernels.sequences.folds import assign_folds
from strkernels.sequences.records import as_ids, as_items
from svm_core.errors import InputError, check_number, check_whole
from svm_core.estimators.base import best_classes, check_weights, encode_classes, weights_by_class
from svm_core.items import take
from svm_core.kernels.base import Kernel
from svm_core.kernels.cache import GramCache
from svm_core.kernels.expansions import row_blocks
from svm_core.kernels.landmarks import Landmarks
from svm_core.memory import Memory
from svm_core.parallel import Progress, reporter, serial_blas
from svm_core.solver.machines import Labelled, Machines, column, solve_all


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
    memory : int or str, optional
        What training may take, such as "2GB". Matrices that do not fit go to disk.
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
        memory: Memory = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.alphabet = alphabet
        self.background = background
        self.calibrate = calibrate
        self.random_state = random_state
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None) -> Self:
        """Train on sequences `X` with labels `y`."""
        check_number("C", self.C)
        items = as_items(X)
        if not items:
            raise InputError("there are no training sequences")
        kernel, alphabet = choose_kernel(self.kernel, items, self.alphabet)
        classes, numbers = encode_classes(items, y)
        weights = check_weights(sample_weight, len(items)) * weights_by_class(self.class_weight, classes)[numbers]
        outsiders = rejects_outsiders(alphabet, classes.tolist(), self.background)
        strings, notes = screen(kernel, alphabet, items)
        if all(notes):
            raise InputError(f"no training sequence can be used: the first {notes[0]}")
        labelled = Labelled(np.arange(len(items)), numbers, weights, self.C, self.class_weight == "balanced")
        rng = np.random.default_rng(self.random_state)
        cache = GramCache(strings, memory=self.memory, n_jobs=self.n_jobs, progress=progress)
        groups = close_relatives(cache, kernel, alphabet) if self.calibrate else None
        prepared = Prepared.of(cache, kernel, as_ids(items), numbers, rng)
        with serial_blas():
            problems = labelled.one_against_rest(len(classes))
            machines = solve_all(prepared.rows, problems, n_jobs=self.n_jobs, report=reporter(progress, "Training"))
            self.calibration_ = self.validation_ = None
            if groups is not None:
                folds = assign_folds(numbers, groups, strings, FOLDS, self.random_state)
                rehearsal = Rehearsal(prepared, labelled, machines, folds.numbers, self.n_jobs, rng)
                trials = rehearsal.run(outsiders, reporter(progress, "Calibrating"))
                self.calibration_ = Calibration.fit(trials)
                self.validation_ = Validation.of(trials, self.calibration_, classes[folds.split_within].tolist())
        self.classes_, self.alphabet_, self.unscorable_ = (
            classes,
            alphabet.name,
            [i for i, note in enumerate(notes) if note],
        )
        self._keep(prepared, machines)
        return self

    def _keep(self, prepared: Prepared, machines: Machines) -> None:
        self.kernel_, self.training_, self.landmarks_ = prepared.kernel, prepared.training, None
        self.coefficients_, self.intercept_ = machines.coefficients.tocsr(), machines.bias
        self.violation_ = machines.violation
        if isinstance(kernel := prepared.kernel, Landmarks):
            # The same function, under the exact kernel, has the landmarks for its support vectors.
            weights = csr_array(kernel.on_landmarks(self.training_sequences, self.coefficients_))
            spread = eye_array(len(prepared.training.ids), format="csc")[:, kernel.places_]
            self.kernel_, self.landmarks_, self.coefficients_ = (
                kernel.kernel,
                len(kernel.places_),
                csr_array(spread @ weights),
            )
        self._expansion: Any = None

    def decision_function(self, X: Any) -> np.ndarray:
        """The final score of each class, best-hit evidence included. For two classes, one score: the second's."""
        strings, notes = self.screen(as_items(X))
        if foreign := [note for note in notes if note.startswith("looks like")]:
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

    def save(self, path: Source) -> None:
        """Write the model to one file, atomically."""
        from strkernels.classifier.saving import save

        check_is_fitted(self)
        save(self, path)

    def screen(self, items: list[Any]) -> tuple[list[str], list[str]]:
        """Each sequence as the kernel sees it, and why it is unscorable, or an empty note if it is not."""
        check_is_fitted(self)
        return screen(self.kernel_, self.letters, items)

    @property
    def visits_training(self) -> bool:
        """Whether scoring compares a query with every training sequence."""
        return not (self.landmarks_ or all(isinstance(term, KmerKernel) for _, term in self.kernel_.terms()))

    @property
    def letters(self) -> Alphabet:
        return Alphabet.named(self.alphabet_)

    @property
    def training_sequences(self) -> list[str]:
        return self.training_.items(self.kernel_)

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

    def class_scores(self, strings: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The SVM's score and the final score of screened sequences, with a column for every class."""
        svm, final = zip(*((evidence.svm, evidence.scores) for evidence in self.evidence(strings)), strict=True)
        return np.concatenate(svm), np.concatenate(final)

    def evidence(self, strings: list[str], nearest: bool = False) -> Iterator[Evidence]:
        """The SVM's scores and the best hits of screened sequences, a block at a time."""
        training = self.training_
        from_weights = not nearest and not self.visits_training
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
