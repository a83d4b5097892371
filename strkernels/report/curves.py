"""The points of the report's curves, which are both drawn and written as tables."""

import numpy as np

from strkernels.evaluation.results import MethodResult, Ranking
from svm_core import roc

# Fine near 0, where the figure has a logarithmic axis.
_RATES = np.unique(np.concatenate([np.linspace(0, 1, 201), np.logspace(-4, 0, 161)]).round(8))


def corners(ranking: Ranking) -> roc.Curve:
    """A family's ROC curve without the points that lie within a level or upright run."""
    curve = roc.curve(ranking.positive, ranking.scores)
    inner = (curve.fpr[:-2] == curve.fpr[2:]) | (curve.tpr[:-2] == curve.tpr[2:])
    kept = np.concatenate([[True], ~inner, [True]])
    return roc.Curve(*(values[kept] for values in curve))


def mean_curve(method: MethodResult) -> tuple[np.ndarray, np.ndarray]:
    """The mean over families of the true positive rate, at fixed false positive rates."""
    rates = np.mean([_height(corners(ranking)) for ranking in method.rankings], axis=0)
    return np.append(0, _RATES), np.append(0, rates)


def _height(curve: roc.Curve) -> np.ndarray:
    """The top of the curve at each rate. `numpy.interp` is undefined where the curve is upright."""
    left = np.searchsorted(curve.fpr, _RATES, "right") - 1
    right = np.minimum(left + 1, len(curve.fpr) - 1)
    share = (_RATES - curve.fpr[left]) / np.maximum(curve.fpr[right] - curve.fpr[left], 1e-300)
    return curve.tpr[left] + share * (curve.tpr[right] - curve.tpr[left])


def families_above(method: MethodResult, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Values from 0 to 1, and how many families reach each."""
    values = np.sort([ranking.metrics[metric] for ranking in method.rankings])
    levels = np.unique(np.concatenate([[0], values, [1]]))
    return levels, len(values) - np.searchsorted(values, levels)
