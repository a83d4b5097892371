"""Finding each domain of a protein: propose regions, judge them, keep the best, and search what is left."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from strkernels.classifier.calibration import survival
from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.probes import decoy
from strkernels.classifier.screening import takes_ids
from strkernels.domains.low_complexity import masked
from strkernels.domains.regions import Locator, Region
from strkernels.sequences.records import as_ids, as_items
from svm_core.errors import InputError, check_number

E_VALUE = 0.005
_SHORTEST_STRETCH = 25
_DECOYS, _DECOY_LENGTH = 100, 400
# Neighbouring domains may share this much of the shorter, since their ends are estimates.
_TOLERATED_OVERLAP = 0.3


@dataclass(frozen=True, slots=True)
class Domain:
    """Letters `start` to `end` of a protein, from 1 and inclusive.

    `probability` is what `classify` would give the region, held below 1 / (1 + `e_value`). `e_value` is
    the number of regions as good that an unrelated protein of this length would give.
    """

    start: int
    end: int
    label: Any
    score: float
    probability: float
    nearest: str
    e_value: float


@dataclass(frozen=True, slots=True)
class Annotation:
    """A protein's domains, from its N-terminus. `note` says why one could not be scanned."""

    id: str
    length: int
    domains: tuple[Domain, ...]
    note: str = ""


@dataclass(frozen=True)
class _Judged:
    region: Region
    number: int
    score: float
    probability: float
    nearest: int


class Scanner:
    """Scans proteins with a classifier. Making one scans decoys, to learn how well false regions score."""

    def __init__(self, model: SequenceClassifier) -> None:
        model.screen([])
        if model.calibration_ is None or not model.calibration_.outsiders or takes_ids(model.kernel_):
            raise InputError("scan needs a calibrated model of protein families, with no background or negative class")
        self._model, self._calibration = model, model.calibration_
        self._locator = Locator(model.kernel_, model.training_, model.n_jobs)
        rng, sequences = np.random.default_rng(0), model.training_.sequences
        decoys = [masked(decoy(sequences, _DECOY_LENGTH, rng)) for _ in range(_DECOYS)]
        whole = [Region(i, 0, _DECOY_LENGTH) for i in range(_DECOYS)]
        # Where few decoys offer a region, as with short peptides for training, they stand in themselves.
        regions = self._locator.propose(decoys, whole)
        judged = self._judge(decoys, regions + whole[len(regions) :])
        self._false = np.sort([each.score for each in judged])
        self._ordinary = np.quantile(self._false, 0.95)

    def __call__(self, X: Any, *, e_value: float = E_VALUE) -> list[Annotation]:
        check_number("e_value", e_value)
        items = as_items(X)
        strings, notes = self._model.screen(items)
        proteins, found = list(map(masked, strings)), defaultdict[int, list[tuple[Region, Domain]]](list)
        stretches = [Region(i, 0, len(protein)) for i, protein in enumerate(proteins) if not notes[i]]
        while stretches:
            changed = set()
            candidates = self._judge(proteins, self._locator.propose(proteins, stretches))
            for region, domain in sorted(self._passing(proteins, candidates, e_value), key=lambda pair: -pair[1].score):
                others = [other for other, _ in found[region.protein]]
                if all(region.shared(other) <= _TOLERATED_OVERLAP * min(len(region), len(other)) for other in others):
                    found[region.protein].append((region, domain))
                    changed.add(region)
            stretches = _remainders(stretches, changed)
        return [
            Annotation(name, len(protein), _trimmed(found[i]), note)
            for i, (name, protein, note) in enumerate(zip(as_ids(items), proteins, notes, strict=True))
        ]

    def _judge(self, proteins: list[str], regions: list[Region], step: int = 1) -> list[_Judged]:
        columns: list[tuple[Any, ...]] = []
        for evidence in self._model.evidence([region.text(proteins)[::step] for region in regions], nearest=True):
            assert evidence.nearest is not None
            best = evidence.scores.argmax(axis=1)
            figures = evidence.scores.max(axis=1), self._calibration.judge(evidence.features(best))[0]
            columns += zip(*(part.tolist() for part in (best, *figures, evidence.nearest)), strict=True)
        return [_Judged(region, *row) for region, row in zip(regions, columns, strict=True)]

    def _e_value(self, score: float, length: int) -> float:
        return float(survival(self._false, np.array(score))) * len(self._false) * length / (_DECOYS * _DECOY_LENGTH)

    def _passing(self, proteins: list[str], judged: list[_Judged], limit: float) -> Iterator[tuple[Region, Domain]]:
        judged = [each for each in judged if self._e_value(each.score, len(proteins[each.region.protein])) <= limit]
        names, ids = self._model.classes_.tolist(), self._model.training_.ids
        for each, backwards in zip(
            judged, self._judge(proteins, [each.region for each in judged], step=-1), strict=True
        ):
            # What a region scores backwards, beyond the ordinary, it owes to its composition and repeats.
            region, earned = each.region, each.score - max(backwards.score - self._ordinary, 0)
            if (e_value := self._e_value(earned, len(proteins[region.protein]))) <= limit:
                figures = each.score, min(each.probability, 1 / (1 + e_value)), ids[each.nearest], e_value
                yield region, Domain(region.start + 1, region.stop, names[each.number], *figures)


def _remainders(stretches: list[Region], taken: set[Region]) -> list[Region]:
    """What is left of each stretch in which a domain was just found."""
    by_protein, left = defaultdict(list), []
    for region in sorted(taken, key=lambda region: region.start):
        by_protein[region.protein].append(region)
    for stretch in stretches:
        if inside := [region for region in by_protein[stretch.protein] if region.shared(stretch)]:
            starts, stops = [stretch.start, *(r.stop for r in inside)], [*(r.start for r in inside), stretch.stop]
            left += [
                Region(stretch.protein, a, b) for a, b in zip(starts, stops, strict=True) if b - a >= _SHORTEST_STRETCH
            ]
    return left


def _trimmed(found: list[tuple[Region, Domain]]) -> tuple[Domain, ...]:
    """In order, with shared letters going to the domain that scores higher."""
    domains = sorted((domain for _, domain in found), key=lambda domain: domain.start)
    for i in range(len(domains) - 1):
        first, second = domains[i : i + 2]
        if first.end >= second.start and first.score >= second.score:
            domains[i + 1] = replace(second, start=first.end + 1)
        elif first.end >= second.start:
            domains[i] = replace(first, end=second.start - 1)
    return tuple(domains)
