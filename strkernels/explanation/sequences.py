"""Explanations of a classifier's scores: by letter, by training sequence and by single-base change."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.hits import alignment_leaf
from strkernels.explanation.residues import contributions
from strkernels.kernels.alignment.traceback import Aligner
from strkernels.sequences.records import as_ids, as_items
from svm_core.errors import check_whole
from svm_core.items import take
from svm_core.parallel import Progress, reporter

BASES = "ACGT"
LONGEST_MUTATED = 5000
_RUN = 200


@dataclass(frozen=True)
class Influence:
    """A training sequence, its class, and the term that it adds to a score.

    Where the kernel aligns, `alignment` has the aligned parts of the query and of this sequence, and `starts`
    their first positions, from 1.
    """

    id: str
    label: Any
    contribution: float
    alignment: tuple[str, str] | None = None
    starts: tuple[int, int] | None = None


@dataclass(frozen=True)
class Explanation:
    """Why one sequence has its score for one class. An unscorable sequence has a `note`, and nothing else.

    Attributes
    ----------
    id, sequence : str
    label
        The class explained.
    svm_score : float
        Equal to ``contributions.sum() + bias``. `hit_bonus` is what best-hit evidence adds to it.
    contributions : ndarray
        What each letter adds.
    influences : list of Influence
        The training sequences that weigh most, for or against.
    changes : ndarray of shape (length, 4), optional
        For DNA, how the score would change with A, C, G or T at each position.
    """

    id: str
    sequence: str
    label: Any = None
    svm_score: float | None = None
    bias: float | None = None
    hit_bonus: float | None = None
    contributions: np.ndarray | None = None
    influences: tuple[Influence, ...] = ()
    changes: np.ndarray | None = None
    note: str = ""


def explain(
    model: SequenceClassifier, X: Any, label: Any = None, *, top: int = 10, progress: Progress | None = None
) -> list[Explanation]:
    """Explain each sequence's score for `label`, or for its own best class.

    k-mer kernels share each k-mer's weight among its letters, which is exact. Alignment kernels share each
    support vector's term over its best alignment. Any other kernel is probed by hiding blocks of letters.

    Examples
    --------
    >>> from strkernels import SequenceClassifier
    >>> model = SequenceClassifier("Spectrum(k=2)").fit(["AWWA", "CWWC", "AKKA", "CKKC"], ["w", "w", "k", "k"])
    >>> explain(model, ["GWWG"])[0].contributions.round(2).tolist()
    [0.0, 0.25, 0.25, 0.0]
    """
    check_whole("top", top, least=0)
    items = as_items(X)
    (strings, notes), ids = model.screen(items), as_ids(items)
    results = [Explanation(name, str(text), note=note) for name, text, note in zip(ids, strings, notes, strict=True)]
    places = np.flatnonzero([not note for note in notes])
    svm, final = model.class_scores(take(strings, places), whole=True)
    numbers = final.argmax(axis=1) if label is None else np.full(len(places), model.class_number(label))
    report, done = reporter(progress, "Explaining"), 0
    for number, rows in _runs_by_class(numbers):
        report(done / len(places))
        done += len(rows)
        queries, (support, weights, bias) = take(strings, places[rows]), model.machine(number)
        sequences = take(model.training_sequences, support)
        by_letter = contributions(model.kernel_, model.letters, queries, sequences, weights, model.n_jobs)
        terms = model.kernel_(queries, sequences, n_jobs=model.n_jobs) * weights
        for row, query, letters, own_terms in zip(rows, queries, by_letter, terms, strict=True):
            heaviest = np.argsort(-np.abs(own_terms), kind="stable")[:top]
            results[places[row]] = Explanation(
                ids[places[row]],
                str(query),
                model.classes_.tolist()[number],
                float(svm[row, number]),
                bias,
                float(final[row, number] - svm[row, number]),
                letters,
                tuple(_influence(model, query, support[i], own_terms[i]) for i in heaviest),
                _changes(model, query, number) if model.alphabet_ == "dna" and len(query) <= LONGEST_MUTATED else None,
            )
    return results


def _runs_by_class(numbers: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for number in np.unique(numbers).tolist():
        rows = np.flatnonzero(numbers == number)
        yield from ((number, rows[start : start + _RUN]) for start in range(0, len(rows), _RUN))


def _influence(model: SequenceClassifier, query: str, place: int, term: float) -> Influence:
    training, leaf = model.training_, alignment_leaf(model.kernel_)
    about = training.ids[place], model.classes_.tolist()[training.classes[place]], float(term)
    if leaf is None or (alignment := Aligner(leaf)(query, training.sequences[place])).score <= 0:
        return Influence(*about)
    first, second = alignment.pairs[0].tolist()
    return Influence(*about, alignment.rows(query, training.sequences[place]), (first + 1, second + 1))


def _changes(model: SequenceClassifier, query: str, number: int) -> np.ndarray:
    mutants = [query[:i] + base + query[i + 1 :] for i in range(len(query)) for base in BASES]
    scores = model.class_scores([query, *mutants])[1][:, number]
    return (scores[1:] - scores[0]).reshape(-1, len(BASES))
