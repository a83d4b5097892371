"""The files of the `explain` command."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from strkernels.classifier.classifier import SequenceClassifier
from strkernels.explanation.kmers import top_kmers
from strkernels.explanation.plots import write_plots
from strkernels.explanation.sequences import BASES, Explanation
from strkernels.explanation.variants import VariantEffect
from strkernels.files.output import write_table

MOST_PLOTS = 50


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
        write_plots(scored[:MOST_PLOTS], folder / "residues.pdf")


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
