"""The report's figures."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from strkernels.evaluation.results import Evaluation, HeatMap, Likeness, MethodResult, Predictions
from strkernels.report.curves import corners, families_above
from strkernels.report.roc_plot import draw_curves, labelled_with_area
from strkernels.report.style import COLOURS, canvas, line_style, paper_style, shortened

MOST_NAMED, _MOST_COUNTED, _PANELS = 40, 20, 12


class Picture(NamedTuple):
    """A figure's file name without its suffix, the report's section for it, and its caption."""

    name: str
    section: str
    caption: str


def save_figures(figures: Iterator[tuple[Picture, Figure]], folder: Path) -> list[Picture]:
    """Write each figure as SVG and PDF. They are drawn as they are asked for, and so get the report's style."""
    folder.mkdir()
    pictures = []
    with paper_style():
        for picture, figure in figures:
            figure.savefig(folder / f"{picture.name}.svg", dpi=150, metadata={"Date": None})
            # The layout takes as long as the drawing, and is the same for both.
            figure.set_layout_engine("none")
            figure.savefig(folder / f"{picture.name}.pdf", dpi=200, metadata={"CreationDate": None})
            pictures.append(picture)
    return pictures


def class_figures(evaluation: Evaluation) -> Iterator[tuple[Picture, Figure]]:
    methods, count = evaluation.methods, len(evaluation.best.rankings)
    caption = "True against false positives" + (", as a mean over families" if count > 1 else "")
    yield Picture("roc", "roc", f"{caption}. The right panel opens up the low error rates."), _roc(methods)
    if count > 1:
        which = f"The {_PANELS} hardest families" if count > _PANELS else "Each family"
        yield Picture("roc-by-family", "roc", f"{which}, with the lowest mean ROC first."), _roc_by_family(methods)
    caption = "How many families reach each ROC and ROC50. A higher curve is a better method."
    yield Picture("families-above", "above", caption), _families_above(methods)
    for number, method in enumerate(methods, 1):
        if method.predictions is not None:
            yield Picture(f"confusion-{number}", "confusion", method.name), _confusion(method.predictions)
    if (heat_map := evaluation.heat_map) is not None:
        caption = f"{heat_map.kernel} on {len(heat_map.labels):,} sequences in order of class. Bright blocks on the "
        yield Picture("gram", "gram", caption + "diagonal are classes that the kernel sees as alike."), _gram(heat_map)
    if (likeness := evaluation.likeness) is not None:
        caption = f"By {likeness.kernel}, from 0 (nothing in common) to 1 (the same sequence)."
        yield Picture("likeness", "likeness", caption), _likeness(likeness)


def regression_figures(targets: np.ndarray, predictions: dict[str, np.ndarray]) -> Iterator[tuple[Picture, Figure]]:
    for number, (name, values) in enumerate(predictions.items(), 1):
        figure, (panel,) = canvas(4.6, 4.2)
        panel.scatter(targets, values, 9, COLOURS[0], alpha=0.5, linewidths=0, rasterized=len(values) > 5000)
        panel.axline((targets.mean(), targets.mean()), slope=1, color="0.5", linewidth=0.8)
        panel.set(xlabel="Target", ylabel="Held-out prediction")
        yield Picture(f"predictions-{number}", "predictions", name), figure


def _add_legend(figure: Figure, labels: list[str]) -> Figure:
    names = [f" {shortened(label, 110)}" for label in labels]
    columns = int(np.clip(110 // (max(map(len, names)) + 6), 1, 4))
    lines = [Line2D([], [], **line_style(number)) for number in range(len(names))]
    figure.legend(lines, names, loc="outside lower center", ncols=columns, handlelength=3, handletextpad=0.3)
    figure.set_figheight(figure.get_figheight() + 0.2 * -(-len(names) // columns))
    return figure


def _roc(methods: list[MethodResult]) -> Figure:
    figure, panels = canvas(9, 3.8, columns=2)
    for panel, log in zip(panels, (False, True), strict=True):
        draw_curves(panel, methods, log=log)
    return _add_legend(figure, list(map(labelled_with_area, methods)))


def _roc_by_family(methods: list[MethodResult]) -> Figure:
    by_family = defaultdict(list)
    for number, method in enumerate(methods):
        for ranking in method.rankings:
            by_family[ranking.family].append((number, ranking))
    hardest = sorted(by_family, key=lambda name: np.mean([own.metrics["roc"] for _, own in by_family[name]]))[:_PANELS]
    columns = min(len(hardest), 4)
    rows = -(-len(hardest) // columns)
    figure, panels = canvas(9, 0.4 + (2 if rows > 1 else 3) * rows, rows, columns)
    for panel, family in zip(panels, hardest, strict=False):
        for number, ranking in by_family[family]:
            panel.plot(*corners(ranking)[:2], **line_style(number))
        panel.set(xlim=(-0.02, 1), ylim=(0, 1.03), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
        panel.set_title(shortened(family, 26), fontsize=9)
    for panel in panels[len(hardest) :]:
        panel.remove()
    for panel in panels[: len(hardest) : columns]:
        panel.set_ylabel("True positive rate")
    for panel in panels[len(hardest) - columns : len(hardest)]:
        panel.set_xlabel("False positive rate")
    return _add_legend(figure, [method.name for method in methods])


def _families_above(methods: list[MethodResult]) -> Figure:
    figure, panels = canvas(9, 3.8, columns=2)
    for panel, metric in zip(panels, ("roc", "roc50"), strict=True):
        for number, method in enumerate(methods):
            panel.step(*families_above(method, metric), where="pre", **line_style(number))
        panel.set(xlabel=metric.upper(), ylabel="Families that reach it", xlim=(0, 1.01))
        panel.set_ylim(0, 1.04 * max(len(method.rankings) for method in methods))
        panel.yaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return _add_legend(figure, [method.name for method in methods])


def _name_axes(panel: Axes, places: np.ndarray, names: list[str]) -> None:
    """Name every class, or where there are many an even sample that leaves the names room."""
    room, shown = (places[-1] - places[0]) / MOST_NAMED / 1.1, [0]
    for number in range(1, len(names)):
        if places[number] - places[shown[-1]] >= room:
            shown.append(number)
    labels, size = [shortened(names[number], 22) for number in shown], 9 if len(shown) <= _MOST_COUNTED else 7
    panel.set_xticks(places[shown], labels, rotation=90 if sum(map(len, labels)) > 30 else 0, fontsize=size)
    panel.set_yticks(places[shown], labels, fontsize=size)
    panel.spines[:].set(visible=True, color="0.7")


def _confusion(predictions: Predictions) -> Figure:
    counts, names = predictions.confusion, predictions.classes
    counts = counts if counts[:, -1].any() else counts[:, :-1]
    shares, side = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), min(3 + 0.28 * len(names), 8)
    figure, (panel,) = canvas(side + 1.2, side)
    image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    figure.colorbar(image, shrink=0.6, label="Share of the true class")
    _name_axes(panel, np.arange(len(names)), names)
    ties = " (last column: a tie, or no hit)" if counts.shape[1] > len(names) else ""
    panel.set(xlabel=f"Top-scoring class{ties}", ylabel="True class")
    for row, column in np.argwhere(counts) if len(names) <= _MOST_COUNTED else ():
        colour = "white" if shares[row, column] > 0.55 else "black"
        panel.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=8)
    return figure


def _gram(heat_map: HeatMap) -> Figure:
    figure, (panel,) = canvas(8, 6.8)
    # The diagonal would take the whole colour scale.
    low, high = np.quantile(heat_map.values[~np.eye(len(heat_map.values), dtype=bool)].tolist() or [0], [0.01, 0.99])
    image = panel.imshow(heat_map.values, cmap="viridis", vmin=low, vmax=max(high, low + 1e-9), interpolation="nearest")
    figure.colorbar(image, shrink=0.6, label="Kernel value", extend="both")
    starts = np.flatnonzero([True, *(np.array(heat_map.labels[1:]) != np.array(heat_map.labels[:-1]))])
    middles = (starts + np.append(starts[1:], len(heat_map.labels)) - 1) / 2
    _name_axes(panel, middles, [heat_map.labels[start] for start in starts])
    for edge in starts[1:] - 0.5 if len(starts) <= _MOST_COUNTED else ():
        panel.axhline(edge, color="white", linewidth=0.4)
        panel.axvline(edge, color="white", linewidth=0.4)
    return figure


def _likeness(likeness: Likeness) -> Figure:
    figure, (panel,) = canvas(7, 2.6)
    panel.stairs(*np.histogram(likeness.closest.clip(0, 1), 50, (0, 1)), fill=True, color=COLOURS[0])
    panel.set(xlabel="Likeness to the closest training sequence", ylabel="Test sequences", xlim=(0, 1))
    panel.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure
