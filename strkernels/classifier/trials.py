"""Trials of a classifier on sequences that it was not trained on, all from the one training matrix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from strkernels.classifier import probes
from strkernels.classifier.evidence import Evidence, class_scores, feature_count
from strkernels.classifier.fitting import Prepared
from strkernels.classifier.screening import takes_ids
from strkernels.classifier.teaching import Teacher
from strkernels.classifier.training_set import Comparison, TrainingSet
from strkernels.kernels.alignment.kernels import AlignmentKernel
from strkernels.kernels.base import SequenceKernel
from strkernels.kernels.kmers.base import KmerKernel
from svm_core.gram_cache import GramCache
from svm_core.items import take
from svm_core.kernels.expansions import row_blocks
from svm_core.solver.machines import Labelled, Machines

FOLDS = 5
# Large sets stop early: more trials than these would sharpen nothing.
_ENOUGH_MEMBERS, _ENOUGH_LEFT_OUT = 3000, 200
_FEWEST_TO_LEAVE_OUT, _CLASS_GROUPS, _OUTSIDERS_A_CLASS = 5, 10, 20
_FEW_MEMBERS = 100
SHORT_BANDS = (3, 8), (9, 15), (16, 30)
"""Chance does better on short queries than the rest of the trials show, so these lengths get decoys of their own."""
_SHORT_DECOYS, _FRAGMENT_LETTERS = 80, 65
# Probes cost twice their share of the training set's letters, since its own matrix is symmetric.
_PROBE_SHARE, _CHEAP_CELLS, _MOST_PROBE_LETTERS = 0.25, 1e9, 240_000
# Scores this close to optimal change no trial that matters.
_TOLERANCE = 1e-2


class Kind(IntEnum):
    HELD_OUT = 0
    FRAGMENT = 1
    RELATIVE = 2
    LEFT_OUT = 3
    LEFT_OUT_FRAGMENT = 4
    DECOY = 5
    SHORT_DECOY = 6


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
    """Machines for the classes `present`, and their kernel, trained on the sequences marked `used`."""

    prepared: Prepared
    machines: Machines
    used: np.ndarray
    present: np.ndarray


class _Plan(NamedTuple):
    used: np.ndarray
    tried: np.ndarray
    kind: Kind


@dataclass(frozen=True)
class Rehearsal:
    """A classifier that has just been trained, with the matrices that trained it.

    The sequences at `doubtful` are never tried, nor are those of weight 0.
    """

    cache: GramCache
    prepared: Prepared
    teacher: Teacher
    labelled: Labelled
    machines: Machines
    folds: np.ndarray
    doubtful: np.ndarray
    rng: np.random.Generator

    @cached_property
    def training(self) -> TrainingSet:
        """The sequences whose labels were given. No other is ever tried."""
        return self.prepared.training.only(self.labelled.rows)

    @cached_property
    def _triable(self) -> np.ndarray:
        barred = np.concatenate([self.doubtful, self.prepared.untriable()])
        return (self.labelled.weights > 0) & ~np.isin(self.labelled.rows, barred)

    @cached_property
    def _sources(self) -> list[str]:
        return take(self.training.sequences, np.flatnonzero(self.labelled.weights))

    def run(self, outsiders: bool, report: Callable[[float], None]) -> Trials:
        """Hold out folds; with `outsiders`, also try fragments, left-out classes and decoys."""
        probing = outsiders and not takes_ids(self.prepared.kernel)
        plans = [*self._folds(), *(self._class_groups(_FEWEST_TO_LEAVE_OUT if probing else 3) if outsiders else ())]
        tried = sum(len(plan.tried) for plan in plans)
        members = sum(len(plan.tried) for plan in plans if plan.kind == Kind.HELD_OUT)
        fragment_share = probing * self._probe_letters() / 3 / _FRAGMENT_LETTERS / max(tried, 1)
        nothing = np.empty(0, int)
        results = [Trials(nothing, np.empty((0, feature_count(self.training.chance is not None))), nothing, nothing)]
        for number, plan in enumerate(plans):
            report(number / len(plans))
            results += self._try(plan, fragment_share)
        if probing:
            results += self._made_up(members)
        report(1.0)
        return Trials(*(np.concatenate([vars(result)[name] for result in results]) for name in vars(results[0])))

    def _try(self, plan: _Plan, fragment_share: float) -> Iterator[Trials]:
        (used, tried, kind), sequences, held = plan, self.training.sequences, self._train(plan.used)
        truth = self.training.classes if kind == Kind.HELD_OUT else np.full(len(used), -1)
        for part in row_blocks(len(tried), 8 * len(self.prepared.training.ids)):
            yield self._judge(held, held.prepared.own(tried[part]), kind, truth[tried[part]])
        some = tried[(self.rng.random(len(tried)) < fragment_share) & probes.can_fragment(self.training.lengths[tried])]
        yield from self._probe(
            held, [probes.fragment(sequences[i], self.rng) for i in some], Kind(kind + 1), truth[some]
        )

    def _folds(self) -> Iterator[_Plan]:
        classes, count = self.training.classes, 0
        for fold in range(FOLDS):
            used = self.folds != fold
            # A class with no member left cannot be learned, so its members stay in, untried.
            used |= np.bincount(classes, used * self.labelled.weights)[classes] == 0
            if count < _ENOUGH_MEMBERS and len(tried := np.flatnonzero(~used & self._triable)):
                count += len(tried)
                yield _Plan(used, tried, Kind.HELD_OUT)

    def _class_groups(self, fewest: int) -> Iterator[_Plan]:
        classes, class_count = self.training.classes, self.training.class_count
        if class_count < fewest:
            return
        order = self.rng.permutation(np.flatnonzero(self._triable))
        groups = np.array_split(self.rng.permutation(class_count), min(_CLASS_GROUPS, class_count))
        for group in groups[: -(-_ENOUGH_LEFT_OUT // len(groups[0]))]:
            tried = np.concatenate([order[classes[order] == number][:_OUTSIDERS_A_CLASS] for number in group])
            if len(tried):
                yield _Plan(~np.isin(classes, group), tried, Kind.LEFT_OUT)

    def _probe_letters(self) -> float:
        total = max(self.training.lengths.sum(), 1)
        # A small set gets more probes than its share, unless the kernel is dear or its cost unknown.
        cheap = all(isinstance(leaf, AlignmentKernel | KmerKernel) for leaf in self.prepared.kernel.leaves())
        return min(max(_PROBE_SHARE * total, cheap * _CHEAP_CELLS / total), _MOST_PROBE_LETTERS)

    def _made_up(self, members: int) -> Iterator[Trials]:
        """Decoys, and mutated relatives where real members are too few, judged by the full classifier."""
        training, rng, usable = self.training, self.rng, np.flatnonzero(self.labelled.weights)
        whole = _Round(self.prepared, self.machines, np.ones(len(training.ids), bool), np.arange(training.class_count))
        count = int(np.clip(self._probe_letters() * 2 / 3 / (140 + training.lengths.mean() / 2), 60, 600))
        usual, any_length = rng.choice(training.lengths[usable], count), probes.log_uniform(30, 1000, count, rng)
        short = np.concatenate([rng.integers(low, high + 1, _SHORT_DECOYS) for low, high in SHORT_BANDS])
        for kind, lengths in (Kind.DECOY, np.where(np.arange(count) % 2, usual, any_length)), (Kind.SHORT_DECOY, short):
            decoys = [probes.decoy(self._sources, length, rng) for length in lengths]
            yield from self._probe(whole, decoys, kind, np.full(len(decoys), -1))
        parents, everything = rng.choice(usable, min(2 * max(_FEW_MEMBERS - members, 0), count)), "".join(self._sources)
        relatives = [probes.relative(training.sequences[i], everything, rng) for i in parents]
        yield from self._probe(whole, relatives, Kind.RELATIVE, training.classes[parents])

    def _probe(self, held: _Round, strings: list[str], kind: Kind, truth: np.ndarray) -> Iterator[Trials]:
        """Judge made-up sequences, but for any that the kernel could not compare."""
        kernel, training = held.prepared.kernel, held.prepared.training
        leaves = [leaf for leaf in kernel.leaves() if isinstance(leaf, SequenceKernel)]
        fitting = np.flatnonzero([not any(leaf.misfits([text])[0] for leaf in leaves) for text in strings])
        for part in row_blocks(len(fitting), 8 * len(training.ids)) if len(fitting) else ():
            comparison = training.compare(kernel, take(strings, fitting[part]), self.cache.n_jobs)
            yield self._judge(held, comparison, kind, truth[fitting[part]])

    def _train(self, used: np.ndarray) -> _Round:
        places, (present, classes) = np.flatnonzero(used), np.unique(self.training.classes[used], return_inverse=True)
        labelled = replace(self.labelled, rows=places, classes=classes, weights=self.labelled.weights[used])
        prepared = self.prepared.refitted(self.cache, places)
        # Unlabelled sequences are labelled afresh, or they would carry the held-out labels back in.
        machines = replace(self.teacher, rows=prepared.rows).train(labelled, len(present), tolerance=_TOLERANCE)[0]
        return _Round(prepared, machines, used, present)

    def _judge(self, held: _Round, comparison: Comparison, kind: Kind, truth: np.ndarray) -> Trials:
        svm = np.full((len(truth), self.training.class_count), -np.inf)
        svm[:, held.present] = class_scores(comparison.gram @ held.machines.coefficients + held.machines.bias)
        evidence = Evidence(svm, comparison.lengths, self.training.hits(held.prepared.kernel, comparison, held.used))
        best = evidence.scores.argmax(axis=1)
        return Trials(np.full(len(truth), kind), evidence.features(best), best, truth)
