"""The curves of vector kernels, applied in place."""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from svm_core.compiled.jit import compiled, inlined
from svm_core.compiled.lanes import (
    add,
    load,
    maximum,
    multiply,
    power_of_two,
    splat,
    store,
    subtract,
    where_greater,
    width,
)

# ln 2 in two parts, the first so short that its product with any exponent is exact (Cody and Waite 1980).
_LN2_HIGH = math.ldexp(round(math.ldexp(math.log(2), 32)), -32)
_LN2_LOW = float(Decimal(2).ln() - Decimal(_LN2_HIGH))
# Adding this rounds to a whole number, which is left in the low bits.
_ROUNDER = 1.5 * 2.0**52
_LEAST_EXPONENT = -708.0
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


def decay(values: np.ndarray, rate: float) -> np.ndarray:
    """exp(−rate × value), for values that are not negative. Results below 10⁻³⁰⁷ become 0."""
    if values.dtype != np.float64:
        return np.exp(np.multiply(values, -rate, out=values), out=values)
    values = np.ascontiguousarray(values)
    _decay(values.reshape(-1), rate)
    return values


@compiled
def _decay(values: np.ndarray, rate: float) -> None:
    """NumPy has a vector exponential in double precision only for AVX-512. This is eˣ = 2ⁿ eʳ, with |r| ≤ ln 2 / 2."""
    lanes, whole = width(values), len(values) - len(values) % width(values)
    for at in range(0, whole, lanes):
        store(values, at, _exponential(multiply(load(values, at), splat(-rate))))
    # The last few take the same steps, so that a value never depends on its place.
    rest = np.zeros(lanes)
    for at in range(whole, len(values)):
        rest[at - whole] = values[at]
    store(rest, 0, _exponential(multiply(load(rest, 0), splat(-rate))))
    for at in range(whole, len(values)):
        values[at] = rest[at - whole]


@inlined
def _exponential(x: Any) -> Any:
    held = maximum(splat(_LEAST_EXPONENT), x)
    rounded = add(multiply(held, splat(1 / math.log(2))), splat(_ROUNDER))
    n = subtract(rounded, splat(_ROUNDER))
    r, series = subtract(subtract(held, multiply(n, splat(_LN2_HIGH))), multiply(n, splat(_LN2_LOW))), splat(0.0)
    for coefficient in _TAYLOR:
        series = add(multiply(series, r), splat(coefficient))
    return where_greater(splat(_LEAST_EXPONENT), x, splat(0.0), multiply(series, power_of_two(rounded)))


@compiled
def raise_to_power(values: np.ndarray, gamma: float, coef0: float, degree: int) -> bool:
    """The polynomial in place, by repeated squaring on runs that stay in cache. Returns whether all are finite."""
    bases, finite = np.empty(1024), True
    for start in range(0, len(values), len(bases)):
        run, power = values[start : start + len(bases)], degree
        for t in range(len(run)):
            bases[t], run[t] = gamma * run[t] + coef0, 1
        while power:
            for t in range(len(run)):
                run[t] *= bases[t] if power & 1 else 1.0
                bases[t] *= bases[t]
            power >>= 1
        for t in range(len(run)):
            finite &= abs(run[t]) < np.inf
    return finite
