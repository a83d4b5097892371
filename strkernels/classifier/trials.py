"""Trials of a classifier on sequences that it was not trained on, all from the one training matrix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from strkernels.classifier import probes
from strkernels.classifier.evidence import Evidence, class_scores, feature_count
from strkernels.classifier.fitting import Prepared
from strkernels.classifier.screening import takes_ids
from strkernels.classifier.teaching import Teacher
from strkernels.classifier.training_set import Comparison, TrainingSet
from strkernels.kernels.base import SequenceKernel
from svm_core.kernels.expansions import row_blocks
from svm_core.solver.machines import Labelled, Machines

FOLDS = 5
# Large sets stop early: more trials than these would sharpen nothing.
_ENOUGH_MEMBERS, _ENOUGH_LEFT_OUT = 3000, 200
_FEWEST_TO_LEAVE_OUT, _CLASS_GROUPS, _OUTSIDERS_A_CLASS = 5, 10, 20
_FEW_MEMBERS = 100
# Probes cost twice their share of the training set's letters, since its own matrix is symmetric.
_PROBE_SHARE, _CHEAP_CELLS, _MOST_PROBE_LETTERS = 0.25, 1e9, 240_000
# Scores this close to optimal change no trial that matters.
_TOLERANCE = 1e-2


class Kind(IntEnum):
    HELD_OUT = 0
    FRAGMENT = 1
    EMBEDDED = 2
    RELATIVE = 3
    LEFT_OUT = 4
    LEFT_OUT_FRAGMENT = 5
    DECOY = 6


@dataclass(frozen=True)
class Trials:
    """For each trial: its kind, the features of its best class, that class, and the true one or −1."""

    kinds: np.ndarray
    features: np.ndarray
    best: np.ndarray
    truth: np.ndarray

    @property
    def right(self) -> np.ndarray:
        return self.best == self.truth


@dataclass(frozen=True)
class _Round:
    """Machines for the classes `present`, trained on the sequences marked `used`."""

    machines: Machines
    used: np.ndarray
    present: np.ndarray


@dataclass(frozen=True)
class Rehearsal:
    """A classifier that has just been trained, with the matrices that trained it."""

    prepared: Prepared
    teacher: Teacher
    labelled: Labelled
    machines: Machines
    folds: np.ndarray
    n_jobs: int | None
    rng: np.random.Generator

    @cached_property
    def training(self) -> TrainingSet:
        """The sequences whose labels were given. No other is ever tried."""
        return self.prepared.training.only(self.labelled.rows)

    def run(self, outsiders: bool, report: Callable[[float], None]) -> Trials:
        """Hold out folds; with `outsiders`, also try fragments, left-out classes and decoys."""
        plans = [*self._folds(), *(self._class_groups() if outsiders else ())]
        fragments = self._fragment_sources(plans) if outsiders else np.empty(0, np.intp)
        pieces = self._compare([probes.fragment(self.training.sequences[i], self.rng) for i in fragments])
        guests = self._guests(plans) if outsiders else np.empty(0, np.intp)
        hosts = self._compare([self._embedded(self.training.sequences[i]) for i in guests])
        results = [
            Trials(
                *(
                    np.empty((0, *shape), int)
                    for shape in ((), (feature_count(self.training.chance is not None),), (), ())
                )
            )
        ]
        for number, (used, tried, kind) in enumerate(plans):
            report(number / len(plans))
            held, truth = self._train(used), self.training.classes if kind == Kind.HELD_OUT else np.full(len(used), -1)
            for part in row_blocks(len(tried), 8 * len(self.prepared.training.ids)):
                results.append(self._judge(held, self.prepared.own(tried[part]), kind, truth[tried[part]]))
            if pieces and (mine := np.isin(fragments, tried)).any():
                results.append(self._judge(held, pieces.rows(mine), Kind(kind + 1), truth[fragments[mine]]))
            if hosts and kind == Kind.HELD_OUT and (mine := np.isin(guests, tried)).any():
                results.append(self._judge(held, hosts.rows(mine), Kind.EMBEDDED, truth[guests[mine]]))
        if outsiders:
            results += self._made_up(sum(len(tried) for _, tried, kind in plans if kind == Kind.HELD_OUT))
        report(1.0)
        return Trials(*(np.concatenate([vars(result)[name] for result in results]) for name in vars(results[0])))

    def _folds(self) -> Iterator[tuple[np.ndarray, np.ndarray, Kind]]:
        classes, count = self.training.classes, 0
        for fold in range(FOLDS):
            used = self.folds != fold
            # A class with no member left cannot be learned, so its members stay in, untried.
            used |= np.bincount(classes[used], minlength=self.training.class_count)[classes] == 0
            if count < _ENOUGH_MEMBERS and not used.all():
                count += int((~used).sum())
                yield used, np.flatnonzero(~used), Kind.HELD_OUT

    def _class_groups(self) -> Iterator[tuple[np.ndarray, np.ndarray, Kind]]:
        classes, class_count = self.training.classes, self.training.class_count
        if class_count < _FEWEST_TO_LEAVE_OUT:
            return
        order = self.rng.permutation(len(classes))
        groups = np.array_split(self.rng.permutation(class_count), min(_CLASS_GROUPS, class_count))
        for group in groups[: -(-_ENOUGH_LEFT_OUT // len(groups[0]))]:
            tried = np.concatenate([order[classes[order] == number][:_OUTSIDERS_A_CLASS] for number in group])
            yield ~np.isin(classes, group), tried, Kind.LEFT_OUT

    def _probe_letters(self) -> float:
        total = max(self.training.lengths.sum(), 1)
        # A small set gets more probes than its share, unless the kernel is one whose cost is unknown.
        cheap = all(isinstance(leaf, SequenceKernel) for leaf in self.prepared.kernel.leaves())
        return min(max(_PROBE_SHARE * total, cheap * _CHEAP_CELLS / total), _MOST_PROBE_LETTERS)

    def _fragment_sources(self, plans: list[tuple[np.ndarray, np.ndarray, Kind]]) -> np.ndarray:
        tried = np.unique(np.concatenate([np.empty(0, np.intp), *(places for _, places, _ in plans)]))
        long_enough = tried[probes.can_fragment(self.training.lengths[tried])]
        return self.rng.permutation(long_enough)[: int(self._probe_letters() / 4 / 65)]

    def _guests(self, plans: list[tuple[np.ndarray, np.ndarray, Kind]]) -> np.ndarray:
        """Held-out members to put within unrelated residues, as a domain lies in a whole protein."""
        tried = np.concatenate([np.empty(0, np.intp), *(places for _, places, kind in plans if kind == Kind.HELD_OUT)])
        return self.rng.permutation(tried)[
            : max(int(self._probe_letters() / 4 / (400 + self.training.lengths.mean())), 15)
        ]

    def _embedded(self, sequence: str) -> str:
        flanks = self._decoy(probes.log_uniform(100, 1000, 1, self.rng)[0])
        cut = self.rng.integers(len(flanks))
        return flanks[:cut] + sequence + flanks[cut:]

    def _decoy(self, length: int) -> str:
        return probes.decoy(self.training.sequences, length, self.rng)

    def _made_up(self, members: int) -> Iterator[Trials]:
        """Decoys, and mutated relatives where real members are too few, judged by the full classifier."""
        training, rng = self.training, self.rng
        whole = _Round(self.machines, np.ones(len(training.classes), bool), np.arange(training.class_count))
        count = int(np.clip(self._probe_letters() / 2 / (100 + training.lengths.mean() / 2), 60, 600))
        lengths = np.where(
            np.arange(count) % 2, rng.choice(training.lengths, count), probes.log_uniform(12, 1000, count, rng)
        )
        everything = "".join(training.sequences) or "X"
        decoys = [self._decoy(max(length, 1)) for length in lengths]
        if comparison := self._compare(decoys):
            yield self._judge(whole, comparison, Kind.DECOY, np.full(count, -1))
        parents = rng.choice(len(training.classes), min(2 * max(_FEW_MEMBERS - members, 0), count))
        if comparison := self._compare([probes.relative(training.sequences[i], everything, rng) for i in parents]):
            yield self._judge(whole, comparison, Kind.RELATIVE, training.classes[parents])

    def _compare(self, strings: list[str]) -> Comparison | None:
        lengths = np.array(list(map(len, strings)))
        if not strings or takes_ids(self.prepared.kernel):
            return None
        return self.prepared.training.compare(self.prepared.kernel, strings, lengths, self.n_jobs)

    def _train(self, used: np.ndarray) -> _Round:
        present, classes = np.unique(self.training.classes[used], return_inverse=True)
        labelled = replace(
            self.labelled, rows=np.flatnonzero(used), classes=classes, weights=self.labelled.weights[used]
        )
        # Unlabelled sequences are labelled afresh, or they would carry the held-out labels back in.
        return _Round(self.teacher.train(labelled, len(present), tolerance=_TOLERANCE)[0], used, present)

    def _judge(self, held: _Round, comparison: Comparison, kind: Kind, truth: np.ndarray) -> Trials:
        svm = np.full((len(truth), self.training.class_count), -np.inf)
        svm[:, held.present] = class_scores(comparison.gram @ held.machines.coefficients + held.machines.bias)
        evidence = Evidence(svm, comparison.lengths, self.training.hits(comparison, held.used))
        best = evidence.scores.argmax(axis=1)
        return Trials(np.full(len(truth), kind), evidence.features(best), best, truth)
