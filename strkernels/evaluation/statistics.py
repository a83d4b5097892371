"""Means, bootstrap intervals and paired tests.

With many families, the family is what gets resampled, and methods are compared by Wilcoxon's signed-rank test,
as is usual for the SCOP benchmarks. With few, groups of related sequences are resampled, since close relatives
are not independent draws. Every method sees the same resamples, so their differences are paired.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from strkernels.evaluation.metrics import FAMILY_METRICS
from strkernels.evaluation.results import Comparison, Evaluation, MethodResult, Predictions, Ranking

RESAMPLES = 1000
MANY_FAMILIES = 10
COMPARED = ("roc", "roc50", "accuracy")
_BLOCK_ENTRIES = 1 << 21

Draws = dict[str, np.ndarray]
"""For each metric, its value on each resample."""


def add_statistics(evaluation: Evaluation, units: np.ndarray, seed: int) -> Evaluation:
    """Fill in metrics, intervals and comparisons. Sequences with the same number in `units` are drawn together."""
    by_family = min(len(method.rankings) for method in evaluation.methods) >= MANY_FAMILIES
    draws = {}
    for method in evaluation.methods:
        method.metrics = {name: float(_by_family(method, name).mean()) for name in FAMILY_METRICS}
        own = _family_draws(method, seed) if by_family else _sequence_draws(method.rankings, units, seed)
        if (predictions := method.predictions) is not None:
            whole = agreement(predictions, np.ones((1, len(units))))
            method.metrics |= {name: float(values[0]) for name, values in whole.items()}
            own |= _joined([agreement(predictions, weights) for weights in _weights(units, seed)])
        method.intervals = {name: _interval(values) for name, values in own.items()}
        draws[method.name] = own
        if method.intervals["roc"][1] < 0.5:
            evaluation.notes.append(f"{method.name} ranks worse than chance. Do its low scores mean positive?")
    evaluation.comparisons = [
        comparison for metric in COMPARED for comparison in _compare(evaluation.methods, metric, draws, by_family)
    ]
    evaluation.statistics = _description(evaluation, by_family, grouped=len(np.unique(units)) < len(units))
    return evaluation


def _description(evaluation: Evaluation, by_family: bool, *, grouped: bool) -> str:
    unit = "groups of related sequences" if grouped else "sequences"
    start = f"Intervals hold the middle 95% of {RESAMPLES:,} bootstrap resamples of"
    if not by_family:
        return f"{start} {unit}. P-values are from the same resamples, paired."
    rest = f" For accuracy, its balanced form and MCC, both come from paired resamples of {unit}."
    return f"{start} families, and p-values are from Wilcoxon's signed-rank test over families." + rest * any(
        method.predictions is not None for method in evaluation.methods
    )


def _by_family(method: MethodResult, metric: str) -> np.ndarray:
    return np.array([ranking.metrics[metric] for ranking in method.rankings])


def _family_draws(method: MethodResult, seed: int) -> Draws:
    count = len(method.rankings)
    picks = np.random.default_rng(seed).integers(count, size=(RESAMPLES, count))
    return {name: _by_family(method, name)[picks].mean(axis=1) for name in FAMILY_METRICS}


def _weights(units: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """How often each sequence is drawn, a row for each resample, in blocks that bound memory."""
    rng, numbers = np.random.default_rng(seed), np.unique(units, return_inverse=True)[1]
    count, step = int(numbers.max()) + 1, max(_BLOCK_ENTRIES // len(units), 1)
    for start in range(0, RESAMPLES, step):
        picks = rng.integers(count, size=(min(step, RESAMPLES - start), count))
        yield np.array([np.bincount(row, minlength=count) for row in picks], float)[:, numbers]


def _sequence_draws(rankings: list[Ranking], units: np.ndarray, seed: int) -> Draws:
    blocks = []
    for weights in _weights(units, seed):
        found = [weighted_metrics(ranking, weights) for ranking in rankings]
        blocks.append({name: _mean_of_defined(np.array([own[name] for own in found]).T) for name in FAMILY_METRICS})
    return _joined(blocks)


def weighted_metrics(ranking: Ranking, weights: np.ndarray) -> Draws:
    """The metrics of `svm_core.roc` with each sequence repeated by its weight, for many rows of weights at once.

    They are NaN for a row with no positives or no negatives.
    """
    order = np.argsort(-ranking.scores, kind="stable")
    positive, places, keys = ranking.positive[order], ranking.places[order], -ranking.scores[order]
    hits, own = weights[:, places[positive]], keys[positive]
    true, false = (np.pad(np.cumsum(side, axis=1), ((0, 0), (1, 0))) for side in (hits, weights[:, places[~positive]]))
    above, level = (false[:, np.searchsorted(keys[~positive], own, side)] for side in ("left", "right"))
    positives, negatives = true[:, -1:], false[:, -1:]
    found = true[:, np.searchsorted(own, own, "right")]
    middles = [
        (true[:, 1:] < rank).sum(axis=1).clip(max=len(own) - 1) for rank in ((positives + 1) // 2, positives // 2 + 1)
    ]
    cut = np.searchsorted(keys[~positive], (own[middles[0]] + own[middles[1]]) / 2, "right")
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = np.where(negatives > 0, hits / positives, np.nan)

        def area(n: np.ndarray) -> np.ndarray:
            tied = np.minimum(level, n) - np.minimum(above, n)
            return (shares * (n - np.minimum(level, n) + tied**2 / np.maximum(level - above, 1) / 2) / n).sum(axis=1)

        return {
            "roc": area(negatives),
            "roc50": area(np.minimum(negatives, 50)),
            "median_rfp": false[np.arange(len(cut)), cut] / negatives[:, 0] * shares.sum(axis=1),
            "average_precision": (shares * found / np.maximum(found + level, 1)).sum(axis=1),
        }


def agreement(predictions: Predictions, weights: np.ndarray) -> Draws:
    """Accuracy, mean recall over classes, and Matthews' correlation (Gorodkin 2004), for each row of weights."""
    own, rows = weights[:, predictions.places], np.arange(len(predictions.places))

    def totals(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
        return own @ csr_array((values, (rows, columns)), (len(rows), len(predictions.classes) + 1))

    true, called = (totals(columns, np.ones(len(rows))) for columns in (predictions.true, predictions.predicted))
    right, total = totals(predictions.true, 1.0 * (predictions.true == predictions.predicted)), own.sum(axis=1)
    spread = np.sqrt((total**2 - (true**2).sum(axis=1)) * (total**2 - (called**2).sum(axis=1)))
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "accuracy": right.sum(axis=1) / total,
            "balanced_accuracy": _mean_of_defined(right / true),
            "mcc": np.where(spread > 0, (right.sum(axis=1) * total - (true * called).sum(axis=1)) / spread, 0),
        }


def _mean_of_defined(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=1) / (~np.isnan(values)).sum(axis=1)


def _joined(blocks: list[Draws]) -> Draws:
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _interval(values: np.ndarray) -> tuple[float, float]:
    low, high = np.nanquantile(values, [0.025, 0.975]).tolist()
    return low, high


def are_paired(first: MethodResult, second: MethodResult) -> bool:
    """Whether two methods ranked the same sequences for the same families."""
    return len(first.rankings) == len(second.rankings) and all(
        one.family == other.family
        and np.array_equal(one.places, other.places)
        and (one.positive == other.positive).all()
        for one, other in zip(first.rankings, second.rankings, strict=True)
    )


def _compare(methods: list[MethodResult], metric: str, draws: dict[str, Draws], by_family: bool) -> list[Comparison]:
    ranked = sorted((method for method in methods if metric in method.metrics), key=lambda own: -own.metrics[metric])
    tests = []
    for first, second in (pair for pair in combinations(ranked, 2) if are_paired(*pair)):
        gaps = draws[first.name][metric] - draws[second.name][metric]
        if by_family and metric in FAMILY_METRICS:
            p = _signed_rank(_by_family(first, metric) - _by_family(second, metric))
        else:
            p = min(1, 2 * (1 + min((gaps <= 1e-12).sum(), (gaps >= -1e-12).sum())) / (1 + (~np.isnan(gaps)).sum()))
        difference = first.metrics[metric] - second.metrics[metric]
        tests.append(Comparison(first.name, second.name, metric, difference, *_interval(gaps), float(p), 1))
    return [test._replace(p_adjusted=p) for test, p in zip(tests, holm([test.p for test in tests]), strict=True)]


def _signed_rank(gaps: np.ndarray) -> float:
    from scipy.stats import wilcoxon

    # Rounding makes equal differences tie.
    return float(wilcoxon(gaps).pvalue) if (gaps := gaps.round(12)).any() else 1


def holm(p_values: list[float]) -> list[float]:
    """Holm's adjustment for making several tests.

    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted.tolist()
