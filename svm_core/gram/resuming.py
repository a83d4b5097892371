"""Keeping finished tiles in a work folder, so that a run that was killed does only the rest."""

import hashlib
import inspect
import io
import os
import secrets
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from svm_core.errors import InputError
from svm_core.gram.tiles import Tile

_FOLDER: ContextVar[Path | None] = ContextVar("work folder", default=None)


@contextmanager
def work_dir(folder: str | os.PathLike[str] | None) -> Iterator[None]:
    """Within this block, finished tiles are kept in `folder` and taken from it, as are matrices too large for memory.

    Tiles are keyed by kernel, data and code, so one folder may serve any number of runs, even at once. Delete it
    when it is no longer wanted. None keeps nothing.

    Examples
    --------
    >>> import tempfile
    >>> from svm_core import Linear
    >>> with tempfile.TemporaryDirectory() as folder, work_dir(folder):
    ...     Linear()([[1], [2]]).tolist()
    [[1.0, 2.0], [2.0, 4.0]]
    """
    if folder is not None:
        with _writing(Path(folder)):
            Path(folder).mkdir(parents=True, exist_ok=True)
    token = _FOLDER.set(None if folder is None else Path(folder).resolve())
    try:
        yield
    finally:
        _FOLDER.reset(token)


def current_folder() -> Path | None:
    return _FOLDER.get()


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write to the work folder {folder}: {error.strerror}. Finished tiles are safe"
        ) from error


@cache
def _code_version(package: str) -> str:
    source = Path(inspect.getfile(sys.modules[package]))
    files = sorted(source.parent.rglob("*.py")) if source.name == "__init__.py" else [source]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class SavedTiles:
    """The tiles of one matrix. Each file holds its own key and a CRC, so a torn or foreign one is passed over."""

    def __init__(self, folder: Path, kind: type, *identity: Any) -> None:
        """`identity` is everything besides the code of the kernel `kind` that the values depend on."""
        packages = sorted({"svm_core", kind.__module__.partition(".")[0]})
        self._key = joblib.hash((list(map(_code_version, packages)), kind.__qualname__, identity), "sha1")
        self._root, self._folder = folder, folder / self._key

    def plan(self, proposed: list[Tile]) -> list[Tile]:
        """The first run's tiles, since another number of workers would cut other ones."""
        if (table := self._load("plan")) is not None:
            return [Tile(slice(*map(int, r[:2])), slice(*map(int, r[2:4])), bool(r[4]), r[5]) for r in table.tolist()]
        self._save("plan", np.array([[*_edges(tile), tile.triangular, tile.work] for tile in proposed], float))
        return proposed

    def load(self, tile: Tile) -> np.ndarray | None:
        values = self._load(_name(tile))
        return values.astype(float) if values is not None and values.dtype == np.float32 else values

    def save(self, tile: Tile, values: np.ndarray) -> None:
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        self._save(_name(tile), single if np.array_equal(single, values) else values)

    def _load(self, name: str) -> np.ndarray | None:
        with (
            suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
            zipfile.ZipFile(self._folder / name) as file,
        ):
            # Reading the whole member first checks its CRC.
            return np.lib.format.read_array(io.BytesIO(file.read(f"{self._key}-{name}.npy")), allow_pickle=False)
        return None

    def _save(self, name: str, values: np.ndarray) -> None:
        draft = self._folder / f".{secrets.token_hex(8)}"
        with _writing(self._root):
            self._folder.mkdir(exist_ok=True)
            try:
                with draft.open("wb") as file:
                    members: dict[str, Any] = {f"{self._key}-{name}": values}
                    np.savez(file, **members)
                draft.replace(self._folder / name)
            finally:
                draft.unlink(missing_ok=True)


def _edges(tile: Tile) -> tuple[int, ...]:
    return tile.rows.start, tile.rows.stop, tile.columns.start, tile.columns.stop


def _name(tile: Tile) -> str:
    return "-".join(map(str, _edges(tile)))
