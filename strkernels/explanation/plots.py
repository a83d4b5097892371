"""Explanations as figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from strkernels.explanation.sequences import BASES, Explanation

_MOST_LETTER_LABELS = 160
_FOR, _AGAINST = "#0072B2", "#D55E00"


def plot_explanation(explanation: Explanation) -> Any:
    """A matplotlib figure of what each letter adds, above a map of single-base changes if there are any."""
    from matplotlib.figure import Figure

    values, changes = explanation.contributions, explanation.changes
    assert values is not None
    figure = Figure(figsize=(12, 2.8 if changes is None else 4.2), layout="constrained")
    heights = [3] if changes is None else [3, 1]
    axes = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    edges = np.arange(len(values) + 1) + 0.5
    axes[0].stairs(np.maximum(values, 0), edges, fill=True, color=_FOR)
    axes[0].stairs(np.minimum(values, 0), edges, fill=True, color=_AGAINST)
    title = f"{explanation.id:.60}: {explanation.svm_score:.2f} for {explanation.label!s:.40}"
    axes[0].set_title(title, loc="left", parse_math=False)
    axes[0].set(ylabel="Contribution", xlim=(edges[0], edges[-1]))
    axes[-1].set_xlabel("Position")
    if len(values) <= _MOST_LETTER_LABELS:
        letters = axes[0].secondary_xaxis("top")
        letters.set_ticks(edges[:-1] + 0.5, list(explanation.sequence), family="monospace", size=7, parse_math=False)
        letters.tick_params(length=0)
    if changes is not None:
        reach = np.abs(changes).max() or 1
        image = axes[1].pcolormesh(edges, np.arange(5) - 0.5, changes.T, cmap="RdBu", vmin=-reach, vmax=reach)
        axes[1].set_yticks(range(4), list(BASES))
        figure.colorbar(image, ax=axes[1], label="Change", pad=0.01)
    return figure


def write_plots(explanations: Sequence[Explanation], path: Path) -> None:
    import matplotlib
    from matplotlib.backends.backend_pdf import PdfPages

    with matplotlib.rc_context({"pdf.fonttype": 42, "text.parse_math": False}), PdfPages(path) as pages:
        for each in explanations:
            pages.savefig(plot_explanation(each))
