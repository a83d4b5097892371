"""A symmetric Gram matrix in a temporary file, for one that is too large for memory."""

import shutil
import tempfile
import threading
import weakref
from pathlib import Path
from typing import IO, Any

import numpy as np

from svm_core.errors import InputError
from svm_core.gram.batch import Batch
from svm_core.gram.tiles import Tile
from svm_core.memory import readable

_BAND_BYTES = 1 << 26


class DiskMatrix:
    """A store for tiles, and after `finish` a matrix to read by ``[rows]`` or ``[np.ix_(rows, columns)]``, as float64.

    Tiles are appended to one file and then laid out by rows in another, since writing each straight to its place
    would be many times slower. Files are read and written, not mapped, so that they never count as this process's
    memory. They vanish with this object.
    """

    def __init__(self, batch: Batch, dtype: type, folder: Path | None) -> None:
        self._inverse, self._side, self._dtype = batch.inverse, len(batch.sizes), np.dtype(dtype)
        self._folder, self._lock = folder or Path(tempfile.gettempdir()), threading.Lock()
        self._diagonal, self.shape = np.empty(self._side), (len(batch.inverse),) * 2
        needed, free = disk_needed(self._side, dtype), shutil.disk_usage(self._folder).free
        if needed > free:
            raise InputError(
                f"a matrix of {len(self):,} items fits neither the memory budget nor {self._folder}: it needs "
                f"{readable(needed)}, and {readable(free)} is free there. Raise the memory, name a work folder "
                "on a larger disk, or use Landmarks"
            )
        self._tiles: list[tuple[Tile, int]] = []
        self._file = self._new_file()

    def _new_file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def __len__(self) -> int:
        return self.shape[0]

    def write(self, tile: Tile, values: np.ndarray, transposed: bool) -> None:
        self._tiles.append((tile, self._file.tell()))
        self._append(self._file, np.ascontiguousarray(values, self._dtype))

    def finish(self) -> "DiskMatrix":
        by_rows, step = self._new_file(), max(_BAND_BYTES // (self._dtype.itemsize * max(self._side, 1)), 1)
        edges = np.array([(t.rows.start, t.rows.stop, t.columns.start, t.columns.stop) for t, _ in self._tiles])
        for top in range(0, self._side, step):
            band = np.empty((min(step, self._side - top), self._side), self._dtype)
            end = top + len(band)
            for number in np.flatnonzero((edges[:, 2] < end) & (edges[:, 3] > top)).tolist():
                first, last, left, right = edges[number]
                part = self._read(number, 0, last - first)[:, max(top - left, 0) : end - left]
                band[max(left - top, 0) : right - top, first:last] = part.T
            # Entries on and below the diagonal are the true ones, so they come last.
            for number in np.flatnonzero((edges[:, 0] < end) & (edges[:, 1] > top)).tolist():
                first, last, left, right = edges[number]
                start, stop = max(first, top), min(last, end)
                below = np.tri(stop - start, right - left, start - left, dtype=bool)
                np.copyto(
                    band[start - top : stop - top, left:right],
                    self._read(number, start - first, stop - first),
                    where=below,
                )
            self._diagonal[top:end] = band.diagonal(top)
            self._append(by_rows, band)
        self._file.close()
        self._file = by_rows
        return self

    def _read(self, number: int, start: int, stop: int) -> np.ndarray:
        tile, offset = self._tiles[number]
        values = np.empty((stop - start, tile.columns.stop - tile.columns.start), self._dtype)
        self._fill(values, offset + start * values[0].nbytes)
        return values

    def _fill(self, values: np.ndarray, offset: int) -> None:
        self._file.seek(offset)
        self._file.readinto(values.data)  # type: ignore[attr-defined]

    def _append(self, file: IO[bytes], values: np.ndarray) -> None:
        try:
            file.write(values.data)
            file.flush()
        except OSError as error:
            raise InputError(f"cannot keep a matrix in {self._folder}: {error.strerror}") from error

    def diagonal(self) -> np.ndarray:
        return self._diagonal[self._inverse]

    def __getitem__(self, index: Any) -> np.ndarray:
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        rows, columns = self._inverse[rows].ravel(), self._inverse[columns].ravel()
        block, line = np.empty((len(rows), len(columns))), np.empty(self._side, self._dtype)
        with self._lock:
            for place, row in enumerate(rows.tolist()):
                self._fill(line, line.nbytes * row)
                block[place] = line.take(columns)
        return block


def disk_needed(items: int, dtype: type) -> float:
    """The most bytes that a matrix takes: its tiles, which are half of it, beside the whole."""
    return 1.5 * np.dtype(dtype).itemsize * items**2
