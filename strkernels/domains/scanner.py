"""Finding each domain of a protein: propose regions, judge them, keep the best, and search what is left."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from strkernels.classifier.calibration import survival
from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.probes import decoy
from strkernels.classifier.screening import takes_ids
from strkernels.classifier.trials import SHORT_BANDS
from strkernels.domains.low_complexity import masked
from strkernels.domains.regions import Locator, Region
from strkernels.sequences.records import as_ids, as_items
from svm_core.errors import InputError, check_number

E_VALUE = 0.005
_SHORTEST_STRETCH, _MOST_CREDIT, _LOOSE = 25, 10, 1.5
_DECOYS, _DECOY_LENGTH = 100, 400
# Neighbouring domains may share this much of the shorter, since their ends are estimates.
_TOLERATED_OVERLAP = 0.3
# As a multiple of the usual length of its family. Two copies in tandem are longer.
_LONGEST_JOINED = 1.6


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


Found = list[tuple[Region, Domain]]


@dataclass(frozen=True)
class _Judged:
    region: Region
    number: int
    score: float
    probability: float
    p_value: float
    nearest: int


class Scanner:
    """Scans proteins with a classifier. Making one scans decoys, to learn how well false regions score."""

    def __init__(self, model: SequenceClassifier) -> None:
        model.screen([])
        if model.calibration_ is None or not model.calibration_.outsiders or takes_ids(model.kernel_):
            raise InputError("scan needs a calibrated model of protein families, with no background or negative class")
        self._model, self._calibration, self._names = model, model.calibration_, model.classes_.tolist()
        self._locator = Locator(model.kernel_, model.training_.only(np.arange(model.training_.given)), model.n_jobs)
        rng, sequences = np.random.default_rng(0), model.training_.sequences
        decoys = [masked(decoy(sequences, _DECOY_LENGTH, rng)) for _ in range(_DECOYS)]
        whole = [Region(i, 0, _DECOY_LENGTH) for i in range(_DECOYS)]
        # Where few decoys offer a region, as with short peptides for training, they stand in themselves.
        regions = self._locator.propose(decoys, whole, {})
        judged = self._judge(decoys, regions + whole[len(regions) :])
        self._false = np.sort([each.score for each in judged])

    def __call__(self, X: Any, *, e_value: float = E_VALUE) -> list[Annotation]:
        check_number("e_value", e_value)
        items = as_items(X)
        strings, notes = self._model.screen(items)
        proteins, found = list(map(masked, strings)), defaultdict[int, Found](list)
        stretches = [Region(i, 0, len(protein)) for i, protein in enumerate(proteins) if not notes[i]]
        while stretches:
            changed = set()
            known = self._classes_in(found)
            candidates = self._judge(proteins, self._locator.propose(proteins, stretches, known))
            for region, domain in sorted(
                self._passing(proteins, candidates, known, e_value), key=lambda pair: -pair[1].score
            ):
                others = [other for other, _ in found[region.protein]]
                if all(region.shared(other) <= _TOLERATED_OVERLAP * min(len(region), len(other)) for other in others):
                    found[region.protein].append((region, domain))
                    changed.add(region)
            stretches = _remainders(stretches, changed)
        self._join_pieces(proteins, found, min(e_value, E_VALUE))
        return [
            Annotation(name, len(protein), _trimmed(found[i]), note)
            for i, (name, protein, note) in enumerate(zip(as_ids(items), proteins, notes, strict=True))
        ]

    def _classes_in(self, found: dict[int, Found]) -> dict[int, set[int]]:
        return {i: {self._model.class_number(domain.label) for _, domain in own} for i, own in found.items()}

    def _join_pieces(self, proteins: list[str], found: dict[int, Found], limit: float) -> None:
        """An insertion can split a domain. Neighbours become one if they are too short for two, and align as one.

        Both pieces and the whole must pass `limit`, so that a doubtful neighbour cannot drag down a sound domain.
        """
        pieces = {}
        for protein, own in found.items():
            sound = [pair for pair in own if pair[1].e_value <= limit]
            for left, right in pairwise(sorted(sound, key=lambda pair: pair[0].start)):
                whole, label = Region(protein, left[0].start, right[0].stop), left[1].label
                if label == right[1].label and len(whole) < _LONGEST_JOINED * self._usual_length(label):
                    pieces[whole] = left, right
        judged, known = self._judge(proteins, list(pieces)), self._classes_in(found)
        for each in sorted(judged, key=lambda each: len(each.region)):
            own, parts, domain = found[each.region.protein], pieces[each.region], self._domain(proteins, each, known)
            alike = domain.e_value <= limit and all(part in own and part[1].label == domain.label for part in parts)
            if alike and self._locator.are_pieces(proteins, parts[0][0], parts[1][0], each.nearest):
                # Any doubtful region between the two goes with them.
                outside = [pair for pair in own if pair[0].shared(each.region) < len(pair[0])]
                own[:] = [*outside, (each.region, domain)]

    def _usual_length(self, label: Any) -> float:
        training = self._model.training_
        return float(np.median(training.lengths[training.classes == self._model.class_number(label)]))

    def _judge(self, proteins: list[str], regions: list[Region]) -> list[_Judged]:
        columns: list[tuple[Any, ...]] = []
        for evidence in self._model.evidence([region.text(proteins) for region in regions], nearest=True, whole=True):
            assert evidence.nearest is not None
            best = evidence.scores.argmax(axis=1)
            figures = evidence.scores.max(axis=1), *self._calibration.judge(evidence.features(best))[:2]
            columns += zip(*(part.tolist() for part in (best, *figures, evidence.nearest)), strict=True)
        return [_Judged(region, *row) for region, row in zip(regions, columns, strict=True)]

    def _refitted(self, proteins: list[str], judged: list[_Judged]) -> list[_Judged]:
        """One class may propose a region that wins for another, whose domain is longer or shorter. Judge that too."""
        moves = [(each, self._locator.refit(proteins, each.region, each.nearest)) for each in judged]
        kept = [each for each, region in moves if len(each.region) <= _LOOSE * len(region)]
        regions = {region: None for each, region in moves if not region.is_much_like(each.region)}
        return kept + self._judge(proteins, list(regions))

    def _passing(
        self, proteins: list[str], judged: list[_Judged], known: dict[int, set[int]], limit: float
    ) -> Iterator[tuple[Region, Domain]]:
        promising = [each for each in judged if self._domain(proteins, each, known).e_value <= limit]
        for each in self._refitted(proteins, promising):
            if (domain := self._domain(proteins, each, known)).e_value <= limit:
                yield each.region, domain

    def _domain(self, proteins: list[str], each: _Judged, known: dict[int, set[int]]) -> Domain:
        regions = max(len(self._false) * len(proteins[each.region.protein]) / (_DECOYS * _DECOY_LENGTH), 1)
        expected = regions * float(survival(self._false, np.array(each.score)))
        # Decoy proteins offer few very short regions, but the classifier knows what chance does with those.
        if len(each.region) <= SHORT_BANDS[-1][1]:
            expected = max(expected, regions * each.p_value)
        # A false repeat must also fall in the right class.
        if each.number in known.get(each.region.protein, ()):
            expected /= min(len(self._names), _MOST_CREDIT)
        figures = (
            each.score,
            min(each.probability, 1 / (1 + expected)),
            self._model.training_.ids[each.nearest],
            expected,
        )
        return Domain(each.region.start + 1, each.region.stop, self._names[each.number], *figures)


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


def _trimmed(found: Found) -> tuple[Domain, ...]:
    """In order, with shared letters going to the domain that scores higher."""
    domains = sorted((domain for _, domain in found), key=lambda domain: domain.start)
    for i in range(len(domains) - 1):
        first, second = domains[i : i + 2]
        if first.end >= second.start and first.score >= second.score:
            domains[i + 1] = replace(second, start=first.end + 1)
        elif first.end >= second.start:
            domains[i] = replace(first, end=second.start - 1)
    return tuple(domains)
