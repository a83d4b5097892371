"""Finding the domain by which a long protein should be judged, since its other residues only add noise."""

from collections.abc import Callable

import numpy as np

from strkernels.classifier.evidence import Evidence
from strkernels.classifier.hits import HIT_WEIGHT, alignment_leaf
from strkernels.classifier.training_set import TrainingSet
from strkernels.kernels.alignment.traceback import Aligner
from svm_core.kernels.base import Kernel

_CLASSES_TRIED, _WORTH_TRACING = 3, 3
# The calibration's outsiders were judged whole, so only a region beyond the reach of chance may stand in. The best
# region of an unrelated protein seldom has this significance, and where it does the SVM is against it.
_PLAIN = 12


def much_longer(length: float | np.ndarray) -> float | np.ndarray:
    """The length from which a protein probably holds more than one domain of `length`."""
    return 2 * length + 50


def by_plain_domains(
    kernel: Kernel, training: TrainingSet, queries: list[str], found: Evidence, compare: Callable[[list[str]], Evidence]
) -> Evidence:
    """`found`, but for queries that plainly hold a domain, which get the evidence that `compare` gives for that."""
    places, domains = _candidates(kernel, training, queries, found)
    if not domains or (own := compare(domains)).hits is None:
        return found
    # With few classes one of them always wins, so the SVM can only count against a region.
    plain = (np.minimum(own.svm, 0) / HIT_WEIGHT + own.hits.significance).max(axis=1) >= _PLAIN
    return found.bettered(places, own, plain)


def _candidates(
    kernel: Kernel, training: TrainingSet, queries: list[str], found: Evidence
) -> tuple[np.ndarray, list[str]]:
    """The places of the queries that have a strong hit with a much shorter training sequence, and its region."""
    leaf, hits, chosen = alignment_leaf(kernel), found.hits, {}
    if leaf is None or hits is None or training.chance is None:
        return np.empty(0, np.intp), []
    tops = np.argsort(-hits.significance, axis=1, kind="stable")[:, :_CLASSES_TRIED]
    significance, places = (np.take_along_axis(values, tops, axis=1) for values in (hits.significance, hits.places))
    worth = (significance > _WORTH_TRACING) & (found.lengths[:, None] > much_longer(training.lengths[places]))
    # A best hit that is plain as a whole leaves nothing to find.
    worth &= (worth[:, 0] | (significance[:, 0] < _PLAIN))[:, None]
    align, candidates = Aligner(leaf), []
    for row, rank in np.argwhere(worth).tolist():
        domain = training.sequences[places[row, rank]]
        if span := align.place(queries[row], domain):
            candidates.append((row, queries[row][max(span[0], 0) : span[1]], domain))
    strengths = training.chance.of_pairs(leaf, [part for _, part, _ in candidates], [other for *_, other in candidates])
    for number in np.argsort(strengths, kind="stable"):
        if strengths[number] >= _PLAIN:
            chosen[candidates[number][0]] = candidates[number][1]
    return np.array(list(chosen), np.intp), list(chosen.values())
