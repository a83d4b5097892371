"""Kernels that weigh each pair of windows by its Hamming distance, rewritten as sums of masked spectra.

Two windows at distance d agree under C(k − d, i − d) of the masks that hide i of their k places. So any
weights by distance can be turned into weights by mask (Kuksa, Huang and Pavlovic 2008).
"""

from collections.abc import Sequence
from itertools import combinations
from math import comb

from strkernels.kernels.kmers.features import Mask


def shared_neighbours(k: int, m: int, letters: int, distance: int) -> int:
    """How many k-mers lie within m substitutions of both of two k-mers at `distance`."""
    # A neighbour changes e shared places; where the two differ it follows one (a), the other (b) or neither.
    return sum(
        comb(k - distance, e) * (letters - 1) ** e
        * comb(distance, a) * comb(distance - a, b) * (letters - 2) ** (distance - a - b)
        for e in range(min(m, k - distance) + 1)
        for a in range(distance + 1)
        for b in range(distance - a + 1)
        if e + distance - min(a, b) <= m
    )  # fmt: skip


def weights_by_hidden(k: int, by_distance: Sequence[float]) -> list[float]:
    """The weight of each mask that hides 0, 1, 2, ... places."""
    weights = list(by_distance)
    for d in reversed(range(len(weights))):
        weights[d] -= sum(comb(k - d, i - d) * weights[i] for i in range(d + 1, len(weights)))
    return weights


def weights_by_distance(k: int, by_hidden: Sequence[float]) -> list[float]:
    """The inverse of `weights_by_hidden`."""
    return [sum(comb(k - d, i - d) * by_hidden[i] for i in range(d, len(by_hidden))) for d in range(len(by_hidden))]


def mask_count(k: int, by_hidden: Sequence[float]) -> int:
    return sum(comb(k, hidden) for hidden, weight in enumerate(by_hidden) if weight)


def masks_for(k: int, by_hidden: Sequence[float]) -> list[Mask]:
    weights = enumerate(by_hidden)
    return [
        Mask(k, kept, weight) for hidden, weight in weights if weight for kept in combinations(range(k), k - hidden)
    ]
