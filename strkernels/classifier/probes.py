"""Sequences made from the training set, to show the calibration what else users bring."""

from collections.abc import Sequence

import numpy as np

_SHORTEST_FRAGMENT, _LONGEST_FRAGMENT = 25, 150
_PIECE = 10


def _letters(strings: Sequence[str]) -> np.ndarray:
    return np.frombuffer(("".join(strings) or "X").encode("utf-32-le"), "<U1")


def log_uniform(low: float, high: float, size: int, rng: np.random.Generator) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size)).astype(int)


def shuffled(training: Sequence[str], lengths: np.ndarray, rng: np.random.Generator) -> list[str]:
    """Random sequences with the composition of the training set."""
    pool = _letters(training)
    return ["".join(rng.choice(pool, length).tolist()) for length in lengths]


def decoy(training: Sequence[str], length: int, rng: np.random.Generator) -> str:
    """An unrelated sequence, strung from shuffled pieces of three training sequences.

    Pieces keep the biased stretches of real proteins, which raise chance scores and which one shuffle would lose.
    """
    source = _letters([training[i] for i in rng.choice(len(training), 3)])
    starts = rng.integers(len(source), size=(length // _PIECE + 1, 1))
    pieces = rng.permuted(source[(starts + np.arange(_PIECE)) % len(source)], axis=1)
    return "".join(pieces.ravel()[:length].tolist())


def can_fragment(length: np.ndarray) -> np.ndarray:
    return length > 2 * _SHORTEST_FRAGMENT


def fragment(sequence: str, rng: np.random.Generator) -> str:
    length = log_uniform(_SHORTEST_FRAGMENT, min(_LONGEST_FRAGMENT, 0.7 * len(sequence)), 1, rng)[0]
    start = rng.integers(len(sequence) - length + 1)
    return sequence[start : start + length]


def relative(sequence: str, background: str, rng: np.random.Generator) -> str:
    """`sequence`, or a fragment of it, with up to two thirds of its letters drawn anew from `background`."""
    if can_fragment(np.array(len(sequence))) and rng.random() < 0.4:
        sequence = fragment(sequence, rng)
    letters = _letters([sequence])
    changed = rng.random(len(letters)) < rng.uniform(0, 0.67)
    return "".join(np.where(changed, rng.choice(_letters([background]), len(letters)), letters).tolist())
