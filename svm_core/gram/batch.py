"""A kernel's inputs, checked and encoded once, with each duplicate kept once."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Batch:
    """Distinct items in the order that suits the kernel.

    Attributes
    ----------
    items : any type that can be sliced
        What the kernel's tiles are computed from.
    sizes : ndarray
        The work for a pair is taken to be the product of its items' sizes.
    inverse : ndarray
        For each input, the number of its item.
    """

    items: Any
    sizes: np.ndarray
    inverse: np.ndarray

    def first_inputs(self) -> np.ndarray:
        """For each item, the first input that it stands for."""
        first = np.full(len(self.sizes), len(self.inverse))
        np.minimum.at(first, self.inverse, np.arange(len(self.inverse)))
        return first


def distinct(keys: Sequence[Key]) -> tuple[list[Key], np.ndarray]:
    """The distinct keys in order of first appearance, and the place of each key among them."""
    places: dict[Key, int] = {}
    inverse = np.array([places.setdefault(key, len(places)) for key in keys], np.intp)
    return list(places), inverse
