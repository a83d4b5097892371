"""From a query's features to the chance that its best class is right, and to how rare it is among outsiders."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from strkernels.classifier.trials import SHORT_BANDS, Kind, Trials

# The weight of each kind of trial within its side.
_KIND_WEIGHTS = np.array([1.0, 0.3, 1.0, 1.0, 0.3, 0.3, 0.1])
_RIDGE = 0.3
_TAIL, _USUAL = 0.1, 0.8
_OUTSIDER_SHARE = 1 / 3
# Fewer could not show a rate as low as 5%, and would have every sequence rejected.
_FEWEST_OUTSIDERS = 40
_ANY_LENGTH = 0, 2**62


@dataclass(frozen=True)
class Calibration:
    """Two logistic models of whether the best class is right, and the log-odds that outsiders got.

    Attributes
    ----------
    low, high : ndarray
        Features are clipped to the range that the trials covered.
    overall, among_members : ndarray
        Weights, then the intercept: for any sequence, and for one known to belong to some class.
    outsiders : list of ndarray
        Sorted log-odds of each sort of outsider. It is empty where every sequence belongs to some class.
    lengths : list of (int, int)
        The shortest and longest queries that each sort speaks for.
    usual_length : float
        Most outsiders tried were shorter. A longer query has had that many more chances to look good.
    """

    low: np.ndarray
    high: np.ndarray
    overall: np.ndarray
    among_members: np.ndarray
    outsiders: list[np.ndarray]
    lengths: list[tuple[int, int]]
    usual_length: float

    @classmethod
    def fit(cls, trials: Trials) -> "Calibration":
        features, member = trials.features, trials.truth >= 0
        # A kind with few trials does not get the full weight of its kind.
        weights = (_KIND_WEIGHTS / np.maximum(np.bincount(trials.kinds, minlength=len(Kind)), 20))[trials.kinds]
        weights *= np.where(member, 1 - _OUTSIDER_SHARE, _OUTSIDER_SHARE) / np.bincount(member, weights)[1 * member]
        overall = _logistic(features, trials.right, weights)
        among_members = _logistic(features[member], trials.right[member], weights[member])
        log_odds = features @ overall[:-1] + overall[-1]
        kinds, lengths = trials.kinds, _lengths(features)
        sorts = [
            (np.isin(kinds, (Kind.LEFT_OUT, Kind.LEFT_OUT_FRAGMENT)), _ANY_LENGTH),
            (kinds == Kind.DECOY, _ANY_LENGTH),
        ]
        for low, high in SHORT_BANDS:
            band = 0 if low == SHORT_BANDS[0][0] else low, high
            sorts.append(((kinds == Kind.SHORT_DECOY) & (low <= lengths) & (lengths <= high), band))
        sorts = [(chosen, band) for chosen, band in sorts if chosen.sum() >= _FEWEST_OUTSIDERS]
        samples, bands = [np.sort(log_odds[chosen]) for chosen, _ in sorts], [band for _, band in sorts]
        bounds = (features.min(axis=0), features.max(axis=0)) if len(features) else np.zeros((2, features.shape[1]))
        usual = np.quantile(lengths[sorts[0][0]], _USUAL) if sorts else 1
        return cls(bounds[0], bounds[1], overall, among_members, samples, bands, float(usual))

    def judge(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The probability, p-value and confusion of each query, as `Classification` defines them."""
        log_odds, lengths, p_values = self.log_odds(features), _lengths(features), np.zeros(len(features))
        for sample, (low, high) in zip(self.outsiders, self.lengths, strict=True):
            p_values = np.maximum(p_values, survival(sample, log_odds) * ((low <= lengths) & (lengths <= high)))
        with np.errstate(divide="ignore"):
            p_values = -np.expm1(np.log1p(-p_values) * np.maximum(lengths / self.usual_length, 1))
        return expit(log_odds), p_values, expit(-self.log_odds(features, self.among_members))

    def log_odds(self, features: np.ndarray, terms: np.ndarray | None = None) -> np.ndarray:
        terms = self.overall if terms is None else terms
        return np.clip(features, self.low, self.high) @ terms[:-1] + terms[-1]


def _lengths(features: np.ndarray) -> np.ndarray:
    return np.rint(np.exp(features[:, -1]))


def _logistic(features: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Ridge logistic regression in which better evidence never lowers the odds, which scikit-learn's cannot promise."""
    if len(features) == 0:
        return np.zeros(features.shape[1] + 1)
    weights = weights / weights.mean()
    centre, scale = features.mean(axis=0), features.std(axis=0) + 1e-9
    design = np.column_stack([(features - centre) / scale, np.ones(len(features))])
    # Platt's targets keep a few trials that were all right from claiming certainty.
    targets = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    ridge = np.append(np.full(len(centre), _RIDGE), 0)

    def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design @ terms
        value = weights @ ((1 - targets) * odds - log_expit(odds)) + ridge @ terms**2 / 2
        return value, (weights * (expit(odds) - targets)) @ design + ridge * terms

    bounds = [(0, None)] * (len(centre) - 1) + [(None, None)] * 2
    terms = minimize(loss, np.zeros(len(ridge)), jac=True, bounds=bounds, method="L-BFGS-B").x
    return np.append(terms[:-1] / scale, terms[-1] - terms[:-1] @ (centre / scale))


def survival(sample: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The share of the sorted `sample` at or above each value. Past its end, an exponential fitted to its tail."""
    shares = (len(sample) - np.searchsorted(sample, values) + 1) / (len(sample) + 1)
    tail = sample[-max(int(_TAIL * len(sample)), 5) :]
    return shares * np.exp(-np.maximum(values - sample[-1], 0) / max(np.mean(tail - tail[0]), 1e-3))
