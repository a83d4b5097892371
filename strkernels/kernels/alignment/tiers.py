"""Ladders of number types, narrowest first. A pair that overflows one tier is redone in the next."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from strkernels.kernels.alignment.sweeps import RANGE_BITS, SHRINK_BITS
from strkernels.kernels.profile import PIECE_BYTES

LONGEST = 100_000
MOST_LOG_WEIGHT = 1000
"""With `LONGEST`, this keeps the int32 exponents of the last summing tier from wrapping."""


@dataclass(frozen=True)
class Tier:
    """A scoring scheme in one number type.

    Attributes
    ----------
    table : ndarray
        The weight of each pair of letters, with a last row for padding.
    constants : ndarray
        In the order that `sweeps` lists.
    decode : callable
        Turns totals into float64 scores, which are not finite where the type overflowed.
    lone_pairs : bool
        Whether `sweep_pairs` uses it. Most lone pairs have already overflowed the narrowest types.
    growth, bit
        Where sums are scaled: the most bits that a row with each letter can add to a sum, and the score of one bit.
    """

    table: np.ndarray
    constants: np.ndarray
    decode: Callable[[np.ndarray], np.ndarray]
    lone_pairs: bool = True
    growth: np.ndarray = field(default_factory=lambda: np.zeros(256))
    bit: float = 0


def _padded(weights: np.ndarray, padding: np.generic) -> np.ndarray:
    piece, letters = PIECE_BYTES // weights.itemsize, len(weights)
    table = np.full((letters + 1, -(-letters // piece) * piece), padding, weights.dtype)
    table[:letters, :letters] = weights
    return table


def best_score_tiers(scores: np.ndarray, first: float, extend: float) -> list[Tier]:
    """Integer tiers for Smith-Waterman. Decimal fractions are scaled to whole numbers."""
    values = np.append(scores, [first, extend])
    largest = max(np.abs(values).max(), 1e-300)
    whole = [s for s in (1, 2, 10, 100, 1000, 10_000) if np.allclose(values * s, np.rint(values * s), 1e-13, 0)]
    # Other fractions become 64-bit fixed point, with 42 bits for the largest and the rest for length.
    scale = whole[0] if whole and whole[0] * largest < 2**42 else 2.0 ** (42 - math.ceil(math.log2(largest)))
    weights, costs = np.rint(scores * scale), -np.rint(np.array([first, extend, 0, 0]) * scale)

    def tier(dtype: type[np.signedinteger], floor: int, ceiling: float) -> Tier:
        def decode(totals: np.ndarray) -> np.ndarray:
            values = totals.astype(float) - floor
            values[values >= ceiling] = np.inf
            return values / scale

        table = _padded(weights.astype(dtype), dtype(0))
        return Tier(
            table,
            np.array([floor, *costs, *[np.iinfo(dtype).max] * 2, 0, 0], dtype),
            decode,
            lone_pairs=dtype != np.int8,
        )

    # A gap across lanes may saturate at a cost of 32768, which is harmless only to scores below that.
    ladder: list[tuple[type[np.signedinteger], int, float, int]]
    ladder = [(np.int8, -128, 255, 127), (np.int16, -32768, 32767, 32767), (np.int32, 0, np.inf, 2**29 // LONGEST)]
    tiers = [tier(dtype, floor, ceiling) for dtype, floor, ceiling, most in ladder if largest * scale <= most]
    return [*tiers, tier(np.int64, 0, np.inf)]


def summed_weight_tiers(scores: np.ndarray, first: float, extend: float, beta: float) -> list[Tier]:
    """Floating tiers for the local-alignment kernel, which decode a sum to ln(1 + sum) / β."""
    log_weights, log_costs = beta * scores, -beta * np.array([first, extend, 0, first])

    def tier(dtype: type[np.floating], crowded: float) -> Tier:
        scaling = crowded, 2.0**-SHRINK_BITS, 2.0**-RANGE_BITS
        constants = np.array([0, *np.exp(log_costs), np.inf, *scaling], dtype)
        table = _padded(np.exp(log_weights).astype(dtype), dtype(0))
        return Tier(table, constants, lambda totals: np.log1p(totals, dtype=float) / beta)

    # Only a type that holds every weight as a normal float will do: one flushed to 0 would lose alignments.
    largest, tiers = max(np.abs(log_weights).max(), beta * first), []
    if largest <= 80:
        tiers.append(replace(tier(np.float32, np.inf), lone_pairs=False))
    if largest <= 700:
        # A match may be followed by a gap of any length in each sequence.
        gaps = 2 * math.log1p(math.exp(-beta * first) / max(-math.expm1(-beta * extend), 1 / LONGEST))
        growth = (np.maximum(log_weights.max(axis=1), 0) + gaps) / math.log(2)
        tiers.append(replace(tier(np.float64, 2.0**RANGE_BITS), growth=growth, bit=math.log(2) / beta))
    nothing, never = _to_extended(np.array([-(2**29) * math.log(2)])), np.full(4, np.iinfo(np.uint64).max, np.uint64)
    table, constants = _padded(_to_extended(log_weights), nothing[0]), np.r_[nothing, _to_extended(log_costs), never]
    return [*tiers, Tier(table, constants, lambda totals: np.logaddexp(0, _log_of_extended(totals)) / beta)]


def _to_extended(logs: np.ndarray) -> np.ndarray:
    exponents, fractions = np.divmod(logs / math.log(2), 1)
    halves = np.stack([np.exp2(fractions).astype(np.float32).view(np.int32), exponents.astype(np.int32)], axis=-1)
    return halves.view(np.uint64)[..., 0]


def _log_of_extended(numbers: np.ndarray) -> np.ndarray:
    halves = numbers[..., None].view(np.int32)
    return np.log(halves[..., 0].view(np.float32), dtype=float) + halves[..., 1] * math.log(2)
