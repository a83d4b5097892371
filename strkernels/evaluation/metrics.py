"""The measures by which methods are judged, and the table that shows them."""

from collections.abc import Sequence
from typing import Any

from svm_core import roc

FAMILY_METRICS = {
    "roc": roc.auc,
    "roc50": roc.auc_n,
    "median_rfp": roc.median_rfp,
    "average_precision": roc.average_precision,
}
METRIC_NAMES = {
    "roc": "ROC",
    "roc50": "ROC50",
    "median_rfp": "Median RFP",
    "average_precision": "Average precision",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "mcc": "MCC",
    "r2": "R²",
    "rmse": "RMSE",
    "pearson": "Pearson",
    "spearman": "Spearman",
}


def shown_metrics(methods: Sequence[Any]) -> list[str]:
    return [name for name in METRIC_NAMES if any(name in method.metrics for method in methods)]


def results_table(methods: Sequence[Any]) -> list[list[str]]:
    """A header, and a row for each method."""
    names = shown_metrics(methods)
    rows = [[method.name, *(_figure(method.metrics, name) for name in names)] for method in methods]
    return [["Method", *map(METRIC_NAMES.__getitem__, names)], *rows]


def _figure(metrics: dict[str, float], name: str) -> str:
    """RMSE is in the targets' units, which may be far below a thousandth."""
    return format(metrics[name], ".4g" if name == "rmse" else ".3f") if name in metrics else ""
