"""Scores for a tile or a list of pairs: the narrowest tier first, then wider ones for what overflowed."""

from collections.abc import Sequence

import numpy as np

from strkernels.kernels.alignment.sweeps import BAND, NOTHING, PASS, RANGE_BITS, sweep_blocks, sweep_pairs
from strkernels.kernels.alignment.tiers import Tier
from strkernels.sequences.packed import Packed
from svm_core.compiled.jit import compiled
from svm_core.compiled.lanes import aligned, lane_count

# A cell of a lone pair takes about as long as this many cells of a full block: of the narrowest type, and of its own.
_LONE_COST, _WIDE_LONE_COST = 3, 2
_FEWEST_CROWDED = 200
# A scaled sum is kept if what it may overrate is this far below it: 51 bits count the starts and ends, the rest round.
_MARGIN_BITS = 100


def score_tile(tiers: Sequence[Tier], rows: Packed, columns: Packed, triangular: bool) -> np.ndarray:
    """Every row against every column. Columns must be in order of length."""
    blocks, lone = _plan_blocks(columns.lengths, lane_count(tiers[0].table.dtype))
    wanted = np.arange(len(rows)) >= triangular * blocks[:, :1]
    scores = _score_blocks(tiers[0], rows, columns, blocks, wanted)
    pending = ~np.isfinite(scores) | lone
    if not pending.any():
        return scores
    pending = np.tril(pending) if triangular else pending
    if len(tiers) > 1 and len(blocks):
        _redo_crowds(tiers[1], rows, columns, scores, pending)
    column, row = np.nonzero(pending.T)
    scores[row, column] = score_pairs(tiers, rows, columns, np.stack([row, column]))
    return scores


def _score_blocks(tier: Tier, rows: Packed, columns: Packed, blocks: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    dtype, totals = tier.table.dtype, np.full((len(rows), len(columns)), tier.constants[NOTHING])
    if len(blocks):
        vectors, lanes = int(columns.lengths[blocks[:, 1] - 1].max()) + PASS, lane_count(dtype)
        scratch = tuple(aligned(size * lanes, dtype) for size in (vectors * tier.table.shape[1], 2 * BAND, 2 * vectors))
        sides = (rows.codes, rows.starts), (columns.codes, columns.starts)
        sweep_blocks(*sides, blocks, wanted, (tier.table, tier.constants), scratch, totals)
    return tier.decode(totals)


def _redo_crowds(tier: Tier, rows: Packed, columns: Packed, scores: np.ndarray, pending: np.ndarray) -> None:
    """Within a family, a row overflows in most of a block. Sweep those again in blocks, and strike them off."""
    lanes, lengths = lane_count(tier.table.dtype), columns.lengths
    if pending.sum() < _FEWEST_CROWDED:
        return
    starts = np.arange(0, len(columns), lanes)
    blocks, work = np.stack([starts, np.minimum(starts + lanes, len(columns))], axis=1), pending * lengths
    wanted = _WIDE_LONE_COST * np.add.reduceat(work, starts, axis=1) > lanes * lengths[blocks[:, 1] - 1]
    # Blocks cannot scale their sums, so rows that might need it stay out.
    wanted &= (np.diff(np.append(0, tier.growth[rows.codes].cumsum())[rows.starts]) < RANGE_BITS)[:, None]
    if (used := wanted.any(axis=0)).any():
        found = _score_blocks(tier, rows, columns, blocks[used], np.ascontiguousarray(wanted[:, used].T))
        done = pending & wanted.repeat(lanes, axis=1)[:, : len(columns)] & np.isfinite(found)
        scores[done], pending[done] = found[done], False


def score_pairs(tiers: Sequence[Tier], rows: Packed, columns: Packed, pairs: np.ndarray) -> np.ndarray:
    """The score of rows[pairs[0, k]] with columns[pairs[1, k]], for each k."""
    scores, pending = np.empty(pairs.shape[1]), np.arange(pairs.shape[1])
    for tier in tiers:
        if tier.lone_pairs and len(pending):
            dtype, chosen = tier.table.dtype, np.ascontiguousarray(pairs[:, pending])
            padded = int(columns.lengths[chosen[1]].max()) + lane_count(dtype)
            scratch = aligned(padded * tier.table.shape[1], dtype), aligned(2 * padded, dtype)
            totals, sides = np.empty(len(pending), dtype), ((rows.codes, rows.starts), (columns.codes, columns.starts))
            bits, excess = scaling = np.empty((2, len(pending)))
            sweep_pairs(*sides, chosen, (tier.table, tier.constants, tier.growth), scratch, totals, scaling)
            scores[pending] = found = tier.decode(totals) + tier.bit * bits
            pending = pending[
                ~np.isfinite(found) | ((bits > 0) & (np.maximum(excess + _MARGIN_BITS, 0) * tier.bit > found))
            ]
    return scores


@compiled
def _plan_blocks(lengths: np.ndarray, lanes: int) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest split of rising lengths into blocks (start, stop) and lone columns."""
    cost, lone = np.zeros(len(lengths) + 1, np.intp), np.zeros(len(lengths), np.bool_)
    for i in range(len(lengths)):
        alone, together = cost[i] + _LONE_COST * (lengths[i] + 32), cost[max(i + 1 - lanes, 0)] + lanes * lengths[i]
        cost[i + 1], lone[i] = min(alone, together), alone < together
    blocks, count, stop = np.zeros((len(lengths), 2), np.intp), 0, len(lengths)
    while stop > 0:
        start = stop - 1 if lone[stop - 1] else max(stop - lanes, 0)
        if not lone[stop - 1]:
            blocks[count, 0], blocks[count, 1] = start, stop
            count += 1
            for i in range(start, stop):
                lone[i] = False
        stop = start
    return blocks[:count], lone
