"""Many sequences as one array of letter codes, the form that compiled code reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Packed:
    """Sequence i is ``codes[starts[i]:starts[i + 1]]``. A slice shares the codes of the whole."""

    codes: np.ndarray
    starts: np.ndarray

    @classmethod
    def from_strings(cls, strings: Sequence[str], codes: Mapping[str, int] | None, other: int = 0) -> "Packed":
        """Encode letters by `codes`, and the rest as `other`. Without `codes`, a letter is its code point."""
        starts = np.zeros(len(strings) + 1, np.intp)
        np.cumsum(np.fromiter(map(len, strings), np.intp, len(strings)), out=starts[1:])
        joined = "".join(strings)
        if codes is not None and joined.isascii():
            table = bytearray([other]) * 256
            for letter in filter(str.isascii, codes):
                table[ord(letter)] = codes[letter]
            return cls(np.frombuffer(bytearray(joined, "ascii").translate(table), np.uint8), starts)
        points = np.frombuffer(bytearray(joined, "utf-32-le", "surrogatepass"), np.uint32)
        if codes is None:
            return cls(points, starts)
        present, inverse = np.unique(points, return_inverse=True)
        return cls(np.array([codes.get(chr(point), other) for point in present], np.uint8)[inverse], starts)

    @property
    def lengths(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, part: slice) -> "Packed":
        start, stop, _ = part.indices(len(self))
        starts = self.starts[start : stop + 1]
        return Packed(self.codes[starts[0] : starts[-1]], starts - starts[0])
