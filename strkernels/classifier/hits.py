"""Best-hit evidence: how far an alignment score stands above those of unrelated sequences of the same lengths."""

from dataclasses import dataclass

import numpy as np

from strkernels.classifier.probes import shuffled
from strkernels.kernels.alignment.kernels import AlignmentKernel
from svm_core.compiled.jit import compiled
from svm_core.kernels.base import Kernel

HIT_WEIGHT = 0.05
"""What one unit of significance adds to a class's SVM score."""
_BEST_OF_MANY = 5
_LENGTHS = np.geomspace(8, 1000, 32).astype(int)


def alignment_leaf(kernel: Kernel) -> AlignmentKernel | None:
    """The part of `kernel` whose scores serve as hits, at no further cost."""
    if isinstance(kernel, AlignmentKernel):
        return kernel
    parts = () if kernel.samples_parts else kernel.parts().values()
    return next(filter(None, map(alignment_leaf, parts)), None)


@dataclass(frozen=True)
class Chance:
    """The typical score of unrelated sequences of lengths m and n, and its relative spread.

    It is measured, since the usual statistics hold only for best scores under a few matrices and gap costs:
    ln(typical) = c₀ + c₁(ln m + ln n) + c₂(ln² m + ln² n) + c₃ ln m ln n.
    """

    coefficients: np.ndarray
    spread: float

    @classmethod
    def measure(cls, kernel: AlignmentKernel, training: list[str], rng: np.random.Generator) -> "Chance":
        lengths = np.concatenate([_LENGTHS, _LENGTHS[:-6]])
        scores = kernel.unnormalized()(shuffled(training, lengths, rng))
        rows, columns = np.tril_indices(len(lengths), -1)
        m, n = np.log(lengths[rows]), np.log(lengths[columns])
        logs = np.log(np.maximum(scores[rows, columns], 1e-3 * scores.mean() + 1e-9))
        terms = np.stack([np.ones(len(m)), m + n, m * m + n * n, m * n], axis=1)
        coefficients = np.linalg.lstsq(terms, logs, rcond=None)[0]
        return cls(coefficients, max(float(np.std(logs - terms @ coefficients)), 0.05))

    def beyond(self, significance: np.ndarray) -> np.ndarray:
        """The part of a hit's score, from 0 to 1, that the best of many chance hits would not reach."""
        return np.maximum(1 - (1 + _BEST_OF_MANY * self.spread) / np.maximum(1 + significance * self.spread, 1), 0)

    def _typical(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        (c0, c1, c2, c3), (m, n) = self.coefficients, (np.log(np.clip(side, 4, 20_000)) for side in (first, second))
        return np.exp(c0 + c1 * m + c2 * m * m + (c1 + c2 * n + c3 * m) * n)

    def of_pairs(self, kernel: AlignmentKernel, first: list[str], second: list[str]) -> np.ndarray:
        """The significance of each sequence with the one at its place in `second`."""
        lengths = (np.array(list(map(len, side))) for side in (first, second))
        return (kernel.paired(first, second) / self._typical(*lengths) - 1) / self.spread

    def best_hits(
        self, raw: np.ndarray, lengths: np.ndarray, training_lengths: np.ndarray, classes: np.ndarray, class_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each query and class, the greatest significance and its column. Columns of class −1 are left out."""
        distinct, inverse = np.unique(training_lengths, return_inverse=True)
        inverse_typical = 1 / self._typical(lengths[:, None], distinct)
        ratios, places = _best_ratios(raw, inverse_typical, inverse, classes, class_count)
        return (ratios - 1) / self.spread, places


@compiled
def _best_ratios(
    raw: np.ndarray, factors: np.ndarray, factor_columns: np.ndarray, classes: np.ndarray, class_count: int
) -> tuple[np.ndarray, np.ndarray]:
    best, places = np.zeros((len(raw), class_count)), np.zeros((len(raw), class_count), np.intp)
    for i in range(len(raw)):
        for j in range(len(classes)):
            ratio = raw[i, j] * factors[i, factor_columns[j]]
            if classes[j] >= 0 and ratio > best[i, classes[j]]:
                best[i, classes[j]], places[i, classes[j]] = ratio, j
    return best, places
