"""ROC curves, on their own or within the report."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from strkernels.evaluation.results import Evaluation, MethodResult
from strkernels.evaluation.score_analysis import read_scores
from strkernels.files.output import check_plot_name, save_plot
from strkernels.files.text import Source
from strkernels.messages import examples
from strkernels.report.curves import corners, mean_curve
from strkernels.report.style import canvas, line_style, paper_style, shortened
from svm_core.errors import InputError


def plot_roc(
    source: Any,
    scores: Any = None,
    *,
    family: str | None = None,
    log: bool = False,
    ax: Axes | None = None,
    path: Source | None = None,
) -> Any:
    """A matplotlib figure with a ROC curve for each method, and its area in the legend.

    Parameters
    ----------
    source : Evaluation, table or labels
        A table, or labels and `scores`, are as for `analyse_scores`.
    scores : array, or a dict or data frame of arrays by the name of their method
    family : str, optional
        The family of an evaluation to draw. Left out, each curve is the mean over families.
    log : bool
        Open up the low false positive rates.
    ax : matplotlib axes, optional
        Draw on these, in place of a new figure.
    path : path, optional
        Also save the figure, as PNG, SVG or PDF.

    Examples
    --------
    >>> figure = plot_roc([1, 0, 1, 0], {"mine": [0.9, 0.8, 0.3, 0.1]})
    >>> figure.axes[0].get_legend().texts[0].get_text()
    'mine (AUC 0.750)'
    """
    methods = (source if isinstance(source, Evaluation) else read_scores(source, scores)).methods
    methods = methods if family is None else _of_family(methods, str(family))
    labels = list(map(labelled_with_area, methods))
    if path is not None:
        check_plot_name(path)
    with paper_style():
        ax = canvas(4.2, 4)[1][0] if ax is None else ax
        legend = ax.legend(draw_curves(ax, methods, log=log), labels, loc="lower right", fontsize=8)
        if family is not None:
            ax.set_title(shortened(str(family), 50), parse_math=False)
        # Whoever saves the figure later does so outside this style.
        for text in legend.texts:
            text.set_parse_math(False)
        figure: Any = ax.figure
        if path is not None:
            save_plot(figure, path, dpi=300)
    return figure


def draw_curves(ax: Axes, methods: list[MethodResult], *, log: bool) -> list[Any]:
    """Draw each method's curve, or its mean over families, and return the lines."""
    lines, count = [], max(len(method.rankings) for method in methods)
    for number, method in enumerate(methods):
        points = mean_curve(method) if log or len(method.rankings) > 1 else corners(method.rankings[0])[:2]
        lines += ax.plot(*points, **line_style(number))
    ax.plot(*[np.logspace(-4, 0)] * 2, color="0.75", linewidth=0.8, zorder=0)
    ax.set_xlabel("False positive rate" + ", on a log scale" * log)
    ax.set_ylabel("True positive rate" + f", mean of {count} families" * (count > 1))
    ax.set(xscale="log" if log else "linear", xlim=(1e-3 if log else -0.01, 1), ylim=(0, 1.02))
    if log:
        ax.set_xticks([0.001, 0.01, 0.1, 1], ["0.001", "0.01", "0.1", "1"])
        ax.minorticks_off()
    return lines


def labelled_with_area(method: MethodResult) -> str:
    return f"{shortened(method.name, 60)} (AUC {np.mean([own.metrics['roc'] for own in method.rankings]):.3f})"


def _of_family(methods: list[MethodResult], family: str) -> list[MethodResult]:
    narrowed = [
        replace(method, rankings=[own for own in method.rankings if own.family == family]) for method in methods
    ]
    if not (found := [method for method in narrowed if method.rankings]):
        raise InputError(
            f"there is no family {family!r}: choose from {examples([own.family for own in methods[0].rankings], 10)}"
        )
    return found
