"""Scoring variant sequences against their references."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from strkernels.classifier.classifier import SequenceClassifier
from strkernels.sequences.records import as_ids, as_items
from svm_core.errors import InputError


@dataclass(frozen=True)
class VariantEffect:
    """The scores of a reference sequence and of its variant for one class; None where either is unscorable."""

    id: str
    variant_id: str
    label: Any
    reference_score: float | None
    variant_score: float | None

    @property
    def change(self) -> float | None:
        return (
            None
            if self.reference_score is None or self.variant_score is None
            else self.variant_score - self.reference_score
        )


def score_variants(model: SequenceClassifier, references: Any, variants: Any, label: Any = None) -> list[VariantEffect]:
    """Score each variant against its reference, for `label`.

    Variants are paired with references by id where every id names one reference; otherwise a single reference
    serves them all, or they are paired in order. Without `label`, the class is the positive one of a
    positive-against-negative model, and otherwise the reference's best.
    """
    sides = as_items(references), as_items(variants)
    pairing = _pairing(*map(as_ids, sides))
    screened = [model.screen(side) for side in sides]
    before, after = (
        model.class_scores(["" if note else text for text, note in zip(*side, strict=True)])[1] for side in screened
    )
    label = model.positive_class if label is None else label
    numbers = before.argmax(axis=1) if label is None else np.full(len(before), model.class_number(label))
    (reference_ids, variant_ids), names = map(as_ids, sides), model.classes_.tolist()
    return [
        VariantEffect(
            reference_ids[reference],
            variant_ids[variant],
            names[numbers[reference]],
            None if screened[0][1][reference] else float(before[reference, numbers[reference]]),
            None if screened[1][1][variant] else float(after[variant, numbers[reference]]),
        )
        for variant, reference in enumerate(pairing)
    ]


def _pairing(references: list[str], variants: list[str]) -> list[int]:
    places = {name: place for place, name in enumerate(references)}
    if len(places) == len(references) and all(name in places for name in variants):
        return [places[name] for name in variants]
    if len(references) == 1:
        return [0] * len(variants)
    shifted = any(places.get(name, place) != place for place, name in enumerate(variants)) and len(places) == len(
        references
    )
    if len(references) != len(variants) or shifted:
        raise InputError(
            f"cannot pair {len(variants)} variants with {len(references)} references: give each variant its "
            "reference's id, or list them in the same order"
        )
    return list(range(len(variants)))
