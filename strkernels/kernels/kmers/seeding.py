"""Weights by Hamming distance for DNA, by visiting only the pairs of windows that share a seed.

A seed is some places of a window. For the greatest distance d that counts, the seeds are chosen so that any d places
are all hidden by one of them: a covering design. Every pair that counts then shares a seed, and the first such seed
adds its weight, which the hidden letters tell. At (11, 7, 3), fifty seeds visit about one pair of windows in 300.
"""

from functools import lru_cache
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from strkernels.kernels.kmers.features import Features
from strkernels.kernels.kmers.products import empty_lists
from strkernels.kernels.kmers.windows import Windows
from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled, inlined
from svm_core.compiled.lanes import exclusive_or, load, prefetch, splat, store, width

# These keep a seed's weights and its lists in cache, and the search for a design to some milliseconds.
_MOST_HIDDEN, _MOST_KEPT, _MOST_COVERINGS = 6, 9, 10**6
_DESIGNS_TRIED = 8
_QUEUE, _VECTORS = 1024, 4

Seeded = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Each window's kept letters and its hidden ones, as numbers, and where each sequence's windows start."""


class _Seed(NamedTuple):
    """`weights` has a pair's weight at the exclusive or of its hidden letters."""

    kept: list[int]
    hidden: list[int]
    weights: np.ndarray


def places_to_hide(features: Features, rows: Packed, columns: Packed, triangular: bool, seconds_to_beat: float) -> int:
    """How many places a seed had best hide, or 0 if `seed_tile` is not likely to be quicker than `seconds_to_beat`."""
    span, farthest = features.longest_span, len(features.by_distance or []) - 1
    row_letters, column_letters = len(rows.codes), len(columns.codes) * (1 + features.both_strands)
    share = 1 - triangular * len(columns) / len(rows) / 2

    def seconds(hidden: int, crowding: float = 1) -> float:
        seeds, size = 1.4 * comb(span, farthest) / comb(hidden, farthest), 4 ** (span - hidden)
        visits = share * crowding * row_letters * column_letters / size
        return seeds * (5e-5 + 2e-9 * size + 5e-9 * column_letters + 1e-8 * row_letters + 7.5e-10 * visits)

    possible = range(max(farthest, span - _MOST_KEPT, 1), min(_MOST_HIDDEN + 1, span))
    best = min((n for n in possible if comb(span, n) * comb(span, farthest) <= _MOST_COVERINGS), key=seconds, default=0)
    if not best or seconds(best) >= seconds_to_beat:
        return 0
    # Repeats crowd into a few lists, where every window meets every other.
    kept, size = np.linspace(0, span - 1, span - best).astype(int).tolist(), 4 ** (span - best)
    down, across = (
        np.bincount(side.digits(span, kept, np.uint32, size), minlength=size)[:size]
        for side in _windows(features, rows, columns)
    )
    return best if seconds(best, float(down @ across) * size / (row_letters * column_letters)) < seconds_to_beat else 0


def seed_tile(features: Features, rows: Packed, columns: Packed, triangular: bool, hidden: int) -> np.ndarray:
    span, by_distance, sides = (
        features.longest_span,
        tuple(features.by_distance or []),
        _windows(features, rows, columns),
    )
    narrow = 2.0 * rows.lengths.max() * columns.lengths.max() * max(by_distance) < 2**31
    tile, size = np.zeros((len(rows), len(columns)), np.int32 if narrow else np.float64), 4 ** (span - hidden)
    for seed in _seeds(span, hidden, by_distance):
        down, across = (
            (side.digits(span, seed.kept, np.uint32, size), side.digits(span, seed.hidden, np.uint32), side.starts)
            for side in sides
        )
        _add_seeded(tile, down, across, size, seed.weights, triangular)
    return tile


def _windows(features: Features, rows: Packed, columns: Packed) -> tuple[Windows, Windows]:
    return Windows.of(rows, 4), Windows.of(features.whole(columns), 4)


@lru_cache(maxsize=16)
def _seeds(span: int, hidden: int, by_distance: tuple[float, ...]) -> list[_Seed]:
    design, differs = _covering(span, hidden, len(by_distance) - 1), np.indices((4,) * hidden).reshape(hidden, -1) > 0
    weights, seeds = np.pad(by_distance, (0, hidden))[differs.sum(axis=0)].astype(np.int32), []
    for number, block in enumerate(design):
        places = [place for place in range(span) if block >> place & 1]
        wrong = (1 << np.array(places)) @ differs
        counted = (design[:number, None] & wrong == wrong).any(axis=0)
        seeds.append(_Seed([place for place in range(span) if place not in places], places, weights * ~counted))
    return seeds


def _covering(span: int, size: int, covered: int) -> np.ndarray:
    """Sets of `size` places, as bits, such that any `covered` places lie within one. The best of some greedy tries."""
    blocks, needs = (
        np.array([sum(1 << p for p in own) for own in combinations(range(span), n)]) for n in (size, covered)
    )
    covers, rng, designs = (blocks[:, None] & needs == needs).astype(np.float32), np.random.default_rng(0), []
    for _ in range(_DESIGNS_TRIED):
        unmet, design = np.ones(len(needs), np.float32), []
        while unmet.any():
            design.append((covers @ unmet + rng.random(len(blocks)) / 2).argmax())
            unmet *= 1 - covers[design[-1]]
        designs.append(design)
    return blocks[min(designs, key=len)]


@compiled
def _add_seeded(
    tile: np.ndarray, rows: Seeded, columns: Seeded, size: int, weights: np.ndarray, triangular: bool
) -> None:
    """For each window of a row, walk the list of the columns' windows with its seed. Seed `size` counts for nothing."""
    (row_seeds, row_rests, row_starts), (seeds, rests, starts), lists = rows, columns, empty_lists(columns[0], size)
    # A posting is a column and the hidden letters, in 16 bits each. No tile has more columns than that holds.
    lanes, listed = width(lists), 0
    postings, queue = np.empty(len(seeds) + _VECTORS * lanes, np.uint32), np.empty(_QUEUE + _VECTORS * lanes, np.uint32)
    for i in range(len(tile)):
        while listed < tile.shape[1] and (listed <= i or not triangular):
            for at in range(np.uintp(starts[listed]), np.uintp(starts[listed + 1])):
                postings[lists[seeds[at], 1]] = listed << 16 | rests[at]
                lists[seeds[at], 1] += 1
            lists[size, 1] = lists[size, 0]
            listed += 1
        # The end of a list is a branch that no CPU predicts, so lists are joined into one queue.
        row, queued = tile[i], 0
        for at in range(row_starts[i], row_starts[i + 1]):
            ahead = lists[row_seeds[np.uintp(min(at + 3, len(row_seeds) - 1))], 0]
            prefetch(postings, ahead)
            prefetch(postings, ahead + 16)
            seed, rest = row_seeds[np.uintp(at)], splat(row_rests[np.uintp(at)])
            end: Any = np.intp(lists[seed, 1])
            for begin in range(np.intp(lists[seed, 0]), end, _VECTORS * lanes):
                for step in range(0, _VECTORS * lanes, lanes):
                    store(queue, queued + step, exclusive_or(load(postings, begin + step), rest))
                queued += min(end - begin, _VECTORS * lanes)
                if queued > _QUEUE:
                    _add_queued(row, queue, queued, weights)
                    queued = 0
        _add_queued(row, queue, queued, weights)


@inlined
def _add_queued(row: np.ndarray, queue: np.ndarray, count: int, weights: np.ndarray) -> None:
    for at in range(np.uintp(count)):
        row[queue[at] >> np.uint32(16)] += weights[np.uint16(queue[at])]
