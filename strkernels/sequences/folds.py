"""Folds that keep groups together and spread every class.

scikit-learn's `StratifiedGroupKFold` refuses classes smaller than the fold count, and cannot split a class
that is all one group; both are everyday cases for protein families.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from svm_core.gram.batch import distinct


@dataclass(frozen=True)
class Folds:
    """Each sequence's fold, and the numbers of the classes that were one group and so were split within it."""

    numbers: np.ndarray
    split_within: np.ndarray


def assign_folds(
    classes: np.ndarray, groups: np.ndarray, sequences: Sequence[Hashable], count: int, seed: int = 0
) -> Folds:
    """Deal groups to `count` folds, the largest first, each to the fold with least of its classes so far.

    `classes` and `groups` are numbers from 0. Equal `sequences` always share a fold.
    """
    same = distinct(sequences)[1]
    class_count = int(classes.max()) + 1

    split = (variety(classes, groups) == 1) & (variety(classes, same) > 1)
    units = _joined(np.where(split[classes], groups.max() + 1 + same, groups), same)
    members = np.split(np.argsort(units, kind="stable"), np.cumsum(np.bincount(units))[:-1])
    shuffled = np.random.default_rng(seed).permutation(len(members))
    filled, totals, numbers = np.zeros((class_count, count)), np.zeros(count), np.empty(len(classes), np.intp)
    shares = 1 / np.bincount(classes)[classes]
    for unit in sorted(shuffled.tolist(), key=lambda unit: -len(members[unit])):
        own = members[unit]
        fold = np.lexsort((totals, shares[own] @ filled[classes[own]]))[0]
        numbers[own] = fold
        np.add.at(filled[:, fold], classes[own], 1)
        totals[fold] += len(own)
    return Folds(numbers, np.flatnonzero(split))


def variety(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each owner, numbered from 0, how many different values its members have."""
    return np.bincount(np.unique(np.stack([owners, values]), axis=1)[0])


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Numbers from 0 that are equal wherever either of two numberings is, directly or by a chain."""
    size = int(first.max()) + 1
    links = coo_array((np.ones(len(first), bool), (first, size + second)), (size + len(second),) * 2)
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]
