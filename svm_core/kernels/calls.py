"""Calling a user's function on a tile of pairs, so that any failure names the pair.

Worker processes import this module and no other kernel, so it imports nothing that is slow to load.
"""

import reprlib
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svm_core.errors import InputError

# Single pairs are computed as the diagonals of squares of this size, which a function of batches fills whole.
_DIAGONAL_BLOCK = 32


def function_name(function: Any) -> str:
    """A name that shows no memory address, and so is the same in every run."""
    return str(getattr(function, "__name__", type(function).__name__))


@dataclass(frozen=True)
class Operands:
    """Items as the function gets them, and how a message names each. Index it by a slice or an array of places."""

    objects: Any
    names: np.ndarray

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, part: slice | np.ndarray) -> "Operands":
        if isinstance(self.objects, list) and not isinstance(part, slice):
            return Operands([self.objects[place] for place in part.tolist()], self.names[part])
        return Operands(self.objects[part], self.names[part])

    def describe(self, place: int) -> str:
        return f"{self.names[place]} ({reprlib.repr(next(iter(self.objects[place : place + 1])))})"


@dataclass(frozen=True)
class Caller:
    """Calls `function` on one pair at a time."""

    function: Callable[..., Any]
    symmetrize: bool = False

    def tile(self, rows: Operands, columns: Operands, triangular: bool) -> np.ndarray:
        return self._part(rows, columns, below=True, above=not triangular)

    def paired(self, first: Operands, second: Operands) -> np.ndarray:
        """The value of each item of `first` with the one at its place in `second`."""
        runs = (slice(start, start + _DIAGONAL_BLOCK) for start in range(0, len(first), _DIAGONAL_BLOCK))
        squares = (self._part(first[run], second[run], below=False, above=False) for run in runs)
        return np.concatenate([[], *(square.diagonal() for square in squares)])

    def _part(self, rows: Operands, columns: Operands, *, below: bool, above: bool) -> np.ndarray:
        """The diagonal, and the entries `below` and `above` it if they are wanted."""
        values = self._checked(rows, columns, below, above)
        return (values + self._checked(columns, rows, above, below).T) / 2 if self.symmetrize else values

    def _checked(self, rows: Operands, columns: Operands, below: bool, above: bool) -> np.ndarray:
        places, width = np.arange(len(rows)), len(columns)
        starts = np.zeros_like(places) if below else np.minimum(places, width)
        stops = np.full_like(places, width) if above else np.minimum(places + 1, width)
        values = self._values(rows, columns, starts, stops)
        if not np.isfinite(values).all():
            i, j = np.argwhere(~np.isfinite(values))[0]
            raise self._failure(f"gave {values[i, j]}", rows, i, columns, j, "; it must give a finite number")
        return values

    def _values(self, rows: Operands, columns: Operands, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Row i needs filling only from `starts[i]` to `stops[i]`."""
        values, function, others = np.zeros((len(rows), len(columns))), self.function, list(columns.objects)
        for i, (item, start, stop) in enumerate(zip(rows.objects, starts.tolist(), stops.tolist(), strict=True)):
            found: list[float] = []
            try:
                for other in others[start:stop]:
                    found.append(float(function(item, other)))
            except MissingFunctionError:
                raise
            except Exception as error:
                raise self._failure("failed", rows, i, columns, start + len(found), _cause(error)) from error
            values[i, start:stop] = found
        return values

    def _failure(self, what: str, rows: Operands, i: int, columns: Operands, j: int, more: str) -> InputError:
        pair = f"{rows.describe(i)} and {columns.describe(j)}"
        return InputError(f"the function {function_name(self.function)} {what} on {pair}{more}")


class BatchCaller(Caller):
    """Calls `function` on two batches, for their whole matrix."""

    def _values(self, rows: Operands, columns: Operands, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        try:
            values = self._matrix(rows, columns)
        except MissingFunctionError:
            raise
        except Exception as error:
            rows, columns = self._narrowed(rows, columns)
            more = "" if len(rows) == len(columns) == 1 else f", the first of batches of {len(rows)} and {len(columns)}"
            raise self._failure("failed", rows, 0, columns, 0, more + _cause(error)) from error
        if values.shape != (len(rows), len(columns)):
            raise InputError(
                f"the function {function_name(self.function)} gave shape {values.shape} for batches of {len(rows)} "
                f"and {len(columns)}: with batched=True it must give a row for each of the first batch"
            )
        return values

    def _matrix(self, rows: Operands, columns: Operands) -> np.ndarray:
        values = self.function(rows.objects, columns.objects)
        return np.array(values.toarray() if hasattr(values, "toarray") else values, float)

    def _narrowed(self, rows: Operands, columns: Operands) -> tuple[Operands, Operands]:
        """Halve a tile that fails, for as long as one half of it does."""
        halves = [(half, columns) for half in _halves(rows)] or [(rows, half) for half in _halves(columns)]
        for half in halves:
            try:
                self._matrix(*half)
            except Exception:
                return self._narrowed(*half)
        return rows, columns


class MissingFunctionError(InputError):
    """Raised by a stand-in for a function, and so no fault of any pair."""


def _halves(items: Operands) -> list[Operands]:
    middle = len(items) // 2
    return [items[:middle], items[middle:]] if middle else []


def _cause(error: Exception) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    if not frames and isinstance(error, TypeError):
        return f": {type(error).__name__}: {error}. It must take two items and give a number, or be marked batched=True"
    where = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f": {type(error).__name__}: {error}{where}"
