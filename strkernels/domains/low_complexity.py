"""Hiding stretches of few kinds of residue, which align well with each other without being related."""

import numpy as np

from svm_core.compiled.jit import compiled

# SEG's window, and a little under its trigger of 2.2 bits, so as to spare true domains (Wootton and Federhen 1993).
_WINDOW, _FEWEST_BITS = 12, 1.9


def masked(protein: str) -> str:
    """`protein` with X over every window of low complexity."""
    return _mask(np.frombuffer(protein.encode(), np.uint8)).tobytes().decode()


@compiled
def _mask(letters: np.ndarray) -> np.ndarray:
    result, counts, terms = letters.copy(), np.zeros(256, np.intp), np.zeros(_WINDOW + 1)
    for count in range(1, _WINDOW + 1):
        terms[count] = -count / _WINDOW * np.log2(count / _WINDOW)
    bits = 0.0
    for end in range(len(letters)):
        for at, change in (end - _WINDOW, -1), (end, 1):
            if at >= 0:
                bits += terms[counts[letters[at]] + change] - terms[counts[letters[at]]]
                counts[letters[at]] += change
        if end >= _WINDOW - 1 and bits < _FEWEST_BITS:
            result[end - _WINDOW + 1 : end + 1] = ord("X")
    return result
