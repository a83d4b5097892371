"""ROC analysis. Every figure comes from one ranking of the scores, in which ties count half.

`y` marks positives by 1 or True, and negatives by 0, −1 or False. Higher scores mean more positive.

>>> y, scores = [1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1]
>>> auc(y, scores), auc_n(y, scores, n=1), median_rfp(y, scores)
(0.75, 0.5, 0.5)
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from svm_core.errors import InputError, check_whole


class Curve(NamedTuple):
    """The rates at or above each distinct score, from (0, 0) at an infinite threshold to (1, 1)."""

    fpr: np.ndarray
    tpr: np.ndarray
    thresholds: np.ndarray


def _checked(y: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    labels, values = np.asarray(y), np.asarray(scores, float)
    if labels.ndim != 1 or labels.shape != values.shape:
        raise InputError(f"labels of shape {labels.shape} need one score each, not scores of shape {values.shape}")
    if labels.dtype.kind not in "biufO" or not np.isin(labels, (1, 0, -1)).all():
        raise InputError("labels must be 1 or True for positives, and 0, -1 or False for negatives; they come first")
    if np.isnan(values).any():
        raise InputError(f"score {np.flatnonzero(np.isnan(values))[0]} is NaN")
    positive = labels == 1
    if positive.all() or not positive.any():
        raise InputError(f"ROC is undefined with {positive.sum()} positives and {(~positive).sum()} negatives")
    return positive, values


def _counts(y: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """False and true positives at or above each threshold, and the thresholds."""
    positive, values = _checked(y, scores)
    order = np.argsort(-values)
    ranked = values[order]
    ends = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(ranked) - 1)
    true = np.cumsum(positive[order])[ends]
    return np.append(0, ends + 1 - true), np.append(0, true), np.append(np.inf, ranked[ends])


def curve(y: ArrayLike, scores: ArrayLike) -> Curve:
    false, true, thresholds = _counts(y, scores)
    return Curve(false / false[-1], true / true[-1], thresholds)


def auc(y: ArrayLike, scores: ArrayLike) -> float:
    """The area under the ROC curve: the chance that a positive outscores a negative."""
    return auc_n(y, scores, n=max(np.size(scores), 1))


def auc_n(y: ArrayLike, scores: ArrayLike, n: int = 50) -> float:
    """ROC-n (Gribskov and Robinson 1996): the area up to the n-th false positive, over n × positives.

    With fewer than n negatives it is `auc`. A tie is a straight piece of the curve, which may be cut at n: that gives
    the mean over all orders of the tied scores, so a method gains nothing by tying all that it does not find.
    """
    check_whole("n", n, least=1)
    false, true, _ = _counts(y, scores)
    n = min(n, false[-1])
    widths = np.diff(np.minimum(false, n))
    heights = true[:-1] + np.diff(true) * widths / np.maximum(np.diff(false), 1) / 2
    return float(widths @ heights / (n * true[-1]))


def median_rfp(y: ArrayLike, scores: ArrayLike) -> float:
    """The median rate of false positives: the share of negatives that score at least the median positive."""
    positive, values = _checked(y, scores)
    return float((values[~positive] >= np.median(values[positive])).mean())


def average_precision(y: ArrayLike, scores: ArrayLike) -> float:
    """The mean, over positives, of the precision at their own score."""
    false, true, _ = _counts(y, scores)
    return float(np.diff(true) @ (true[1:] / (true[1:] + false[1:])) / true[-1])
