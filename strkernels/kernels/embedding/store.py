"""The disk cache of pooled embeddings: one SQLite file for each checkpoint and way of pooling.

Each batch is one transaction, so a killed run keeps all that it finished, and runs may share the file.
"""

import hashlib
import os
import sqlite3
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from platformdirs import user_cache_path

_SECONDS_TO_WAIT = 60
_NUMBER = np.dtype("<f4")


def cache_folder() -> Path:
    return Path(os.environ.get("STRKERNELS_CACHE") or user_cache_path("strkernels")).expanduser() / "embeddings"


class VectorStore:
    """Vectors by sequence. Where the cache cannot be written, new ones go to a file that ends with the process."""

    def __init__(self, name: str) -> None:
        self.file = cache_folder() / f"{name}.sqlite"

    def read(self, sequences: Iterable[str]) -> dict[str, np.ndarray]:
        """The vectors of those `sequences` that have one."""
        found: dict[str, np.ndarray] = {}
        keys = {sequence: _key(sequence) for sequence in sequences}
        for file in filter(None, (self.file, _stand_ins.get(self.file))):
            try:
                with _connect(file, "rw") as database:  # SQLite falls back to reading where it may not write.
                    for sequence, key in keys.items():
                        if row := database.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone():
                            found[sequence] = np.frombuffer(row[0], _NUMBER)
            except sqlite3.Error:
                continue  # An absent or damaged cache holds nothing; `write` reports the damage.
        return found

    def write(self, vectors: Mapping[str, np.ndarray]) -> None:
        if self.file not in _stand_ins:
            try:
                return _insert(self.file, vectors)
            except (OSError, sqlite3.Error) as error:
                warnings.warn(
                    f"cannot write the cache {self.file} ({error}), so new embeddings last for this run only: "
                    "delete that file if it is damaged, or set STRKERNELS_CACHE to a writable folder",
                    stacklevel=2,
                )
                _stand_ins[self.file] = Path(_scratch().name, self.file.name)
        _insert(_stand_ins[self.file], vectors)


_stand_ins: dict[Path, Path] = {}


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="strkernels-")


def _key(sequence: str) -> bytes:
    return hashlib.sha256(sequence.encode()).digest()


@contextmanager
def _connect(file: Path, mode: str) -> Iterator[sqlite3.Connection]:
    """A connection within one transaction."""
    address = f"{file.absolute().as_uri()}?mode={mode}"
    with closing(sqlite3.connect(address, _SECONDS_TO_WAIT, uri=True)) as database, database:
        database.execute("BEGIN" if mode == "rw" else "BEGIN IMMEDIATE")
        yield database


def _insert(file: Path, vectors: Mapping[str, np.ndarray]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with _connect(file, "rwc") as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        rows = [(_key(sequence), vector.astype(_NUMBER).tobytes()) for sequence, vector in vectors.items()]
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
