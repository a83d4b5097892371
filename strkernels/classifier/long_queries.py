"""Finding the domain by which a long protein should be judged, since its other residues only add noise."""

import numpy as np

from strkernels.classifier.evidence import Evidence
from strkernels.classifier.hits import alignment_leaf
from strkernels.classifier.training_set import TrainingSet
from strkernels.kernels.alignment.traceback import Aligner
from svm_core.kernels.base import Kernel

_CLASSES_TRIED, _WORTH_TRACING = 3, 3
# The calibration's outsiders were judged whole, so only a region beyond the reach of chance may stand in.
_PLAIN = 9


def much_longer(length: float | np.ndarray) -> float | np.ndarray:
    """The length from which a protein probably holds more than one domain of `length`."""
    return 2 * length + 50


def plain_domains(
    kernel: Kernel, training: TrainingSet, queries: list[str], found: Evidence
) -> tuple[np.ndarray, list[str]]:
    """The places of the queries that plainly hold a much shorter training sequence, and the part that does."""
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
