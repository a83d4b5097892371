"""Explanations as tables and plots."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from strkernels.classifier.classifier import SequenceClassifier
from strkernels.explanation.kmers import top_kmers
from strkernels.explanation.sequences import BASES, Explanation
from strkernels.explanation.variants import VariantEffect
from strkernels.files.output import write_table

MOST_PLOTS = 50
_MOST_LETTER_LABELS = 160
_FOR, _AGAINST = "#0072B2", "#D55E00"


def write_explanations(model: SequenceClassifier, explanations: Sequence[Explanation], folder: Path) -> None:
    """Write scores.tsv, residues.tsv, training.tsv and residues.pdf; kmers.tsv and changes.tsv where they apply."""
    scored = [each for each in explanations if not each.note]
    write_table(
        folder / "scores.tsv",
        ("id", "class", "svm_score", "bias", "hit_bonus", "note"),
        ((e.id, e.label, e.svm_score, e.bias, e.hit_bonus, e.note) for e in explanations),
    )
    write_table(folder / "residues.tsv", ("id", "class", "position", "residue", "contribution"), _residue_rows(scored))
    header = (
        "id",
        "class",
        "training_id",
        "training_class",
        "contribution",
        "start",
        "training_start",
        "aligned",
        "training_aligned",
    )
    write_table(folder / "training.tsv", header, _influence_rows(scored))
    labels = dict.fromkeys(each.label for each in scored)
    if kmers := [(label, *pair) for label in labels for pair in top_kmers(model, label)]:
        write_table(folder / "kmers.tsv", ("class", "kmer", "weight"), kmers)
    if any(each.changes is not None for each in scored):
        write_table(folder / "changes.tsv", ("id", "class", "position", "base", *BASES), _change_rows(scored))
    if scored:
        _write_plots(scored[:MOST_PLOTS], folder / "residues.pdf")


def write_variants(effects: Sequence[VariantEffect], folder: Path) -> None:
    rows = ((e.id, e.variant_id, e.label, e.reference_score, e.variant_score, e.change) for e in effects)
    write_table(
        folder / "variants.tsv", ("id", "variant_id", "class", "reference_score", "variant_score", "change"), rows
    )


def _residue_rows(explanations: Sequence[Explanation]) -> Iterator[Sequence[Any]]:
    for each in explanations:
        assert each.contributions is not None
        for position, pair in enumerate(zip(each.sequence, each.contributions.tolist(), strict=True), 1):
            yield each.id, each.label, position, *pair


def _influence_rows(explanations: Sequence[Explanation]) -> Iterator[Sequence[Any]]:
    for each in explanations:
        for other in each.influences:
            aligned = *(other.starts or (None, None)), *(other.alignment or (None, None))
            yield each.id, each.label, other.id, other.label, other.contribution, *aligned


def _change_rows(explanations: Sequence[Explanation]) -> Iterator[Sequence[Any]]:
    for each in explanations:
        for position, changes in enumerate([] if each.changes is None else each.changes.tolist()):
            yield each.id, each.label, position + 1, each.sequence[position], *changes


def _write_plots(explanations: Sequence[Explanation], path: Path) -> None:
    import matplotlib
    from matplotlib.backends.backend_pdf import PdfPages

    with matplotlib.rc_context({"pdf.fonttype": 42, "text.parse_math": False}), PdfPages(path) as pages:
        for each in explanations:
            pages.savefig(plot_explanation(each))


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
