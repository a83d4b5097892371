"""Everything that is known for and against each class of some queries, and the features drawn from it."""

from dataclasses import dataclass

import numpy as np

from strkernels.classifier.hits import HIT_WEIGHT

# Across this range of significance, a hit goes from commonplace to out of the reach of chance.
_DOUBTFUL = 4, 12


@dataclass(frozen=True)
class Hits:
    """For each query and class: the best hit's significance, its share of the query's own score, and its place.

    The share leaves out what chance would give.
    """

    significance: np.ndarray
    share: np.ndarray
    places: np.ndarray


@dataclass(frozen=True)
class Evidence:
    """`svm` has a score for each query and class, which is −∞ for a class that the machines never saw."""

    svm: np.ndarray
    lengths: np.ndarray
    hits: Hits | None = None
    nearest: np.ndarray | None = None

    @property
    def scores(self) -> np.ndarray:
        """The SVM ranks remote relatives best, and the best hit ranks close ones; their sum beats each."""
        return self.svm if self.hits is None else self.svm + HIT_WEIGHT * self.hits.significance

    def bettered(self, places: np.ndarray, other: "Evidence", allowed: np.ndarray) -> "Evidence":
        """This evidence, changed in place to that of `other` for the queries at `places` that are `allowed` and
        score higher by it.
        """
        assert self.hits is not None and other.hits is not None
        better = allowed & (other.scores.max(axis=1) > self.scores[places].max(axis=1))
        for own, new in (self, other), (self.hits, other.hits):
            for name, values in vars(own).items():
                if isinstance(values, np.ndarray):
                    values[places[better]] = vars(new)[name][better]
        return self

    def features(self, best: np.ndarray) -> np.ndarray:
        """What the calibration sees of each query, about its class `best`.

        The last column is the length. More of any other is better evidence.
        """
        rows, length = np.arange(len(best)), np.log(np.maximum(self.lengths, 1))

        def own_and_lead(values: np.ndarray) -> list[np.ndarray]:
            others = values.copy()
            others[rows, best] = -np.inf
            return [values[rows, best], values[rows, best] - others.max(axis=1)]

        columns = own_and_lead(self.svm)
        if self.hits is not None:
            columns += [*own_and_lead(np.log1p(np.maximum(self.hits.significance, 0))), self.hits.share[rows, best]]
            columns.append(np.clip(self.hits.significance[rows, best], *_DOUBTFUL))
        return np.stack([*columns, length], axis=1)


def class_scores(machine_scores: np.ndarray) -> np.ndarray:
    """A column for each class, where two classes have a single machine."""
    return np.hstack([-machine_scores, machine_scores]) if machine_scores.shape[1] == 1 else machine_scores


def feature_count(aligns: bool) -> int:
    return 7 if aligns else 3
