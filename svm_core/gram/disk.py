"""A symmetric Gram matrix in a temporary file, for one that is too large for memory."""

import shutil
import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

from svm_core.errors import InputError
from svm_core.gram.batch import Batch
from svm_core.gram.tiles import Tile
from svm_core.memory import readable


class DiskMatrix:
    """A store for tiles, and then a matrix to read by ``[rows]`` or ``[np.ix_(rows, columns)]``, as float64.

    The file holds distinct items in the kernel's order, so that a tile's rows are contiguous. It is read and
    written, not mapped, so that it never counts as this process's memory. It vanishes with this object.
    """

    def __init__(self, batch: Batch, dtype: type, folder: Path | None) -> None:
        self._inverse, self._side, self._dtype = batch.inverse, len(batch.sizes), np.dtype(dtype)
        self._folder, self._lock = folder or Path(tempfile.gettempdir()), threading.Lock()
        self._diagonal, self.shape = np.empty(self._side), (len(batch.inverse),) * 2
        needed, free = self._dtype.itemsize * self._side**2, shutil.disk_usage(self._folder).free
        if needed > free:
            raise InputError(
                f"a matrix of {len(self):,} items fits neither the memory budget nor {self._folder}: it needs "
                f"{readable(needed)}, and {readable(free)} is free there. Raise the memory, name a work folder "
                "on a larger disk, or use Landmarks"
            )
        self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    def __len__(self) -> int:
        return self.shape[0]

    def write(self, tile: Tile, values: np.ndarray, transposed: bool) -> None:
        top, left, values = tile.rows.start, tile.columns.start, values.astype(self._dtype)
        try:
            for i, row in enumerate(values):
                self._put(top + i, left, row[: top + i - left + 1])
            for j, column in enumerate(np.ascontiguousarray(values.T)):
                skipped = max(left + j - top, 0)
                self._put(left + j, top + skipped, column[skipped:])
        except OSError as error:
            raise InputError(f"cannot keep a matrix in {self._folder}: {error.strerror}") from error
        own = values.diagonal(top - left)
        self._diagonal[top : top + len(own)] = own

    def _put(self, row: int, column: int, values: np.ndarray) -> None:
        self._file.seek(self._dtype.itemsize * (row * self._side + column))
        rest = memoryview(values.view(np.uint8).data)
        while rest:  # A disk that is filling up takes a part, and fails only on the next write.
            rest = rest[self._file.write(rest) :]

    def diagonal(self) -> np.ndarray:
        return self._diagonal[self._inverse]

    def __getitem__(self, index: Any) -> np.ndarray:
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        rows, columns = self._inverse[rows].ravel(), self._inverse[columns].ravel()
        block, line = np.empty((len(rows), len(columns))), np.empty(self._side, self._dtype)
        with self._lock:
            for place, row in enumerate(rows.tolist()):
                self._file.seek(line.nbytes * row)
                self._file.readinto(line.data)
                block[place] = line.take(columns)
        return block
