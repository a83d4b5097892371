"""Users' own embeddings: an npz or HDF5 file with an array under each sequence's id."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from svm_core.errors import InputError

_UNIPROT_ID = re.compile(r"(?:sp|tr)\|([^|]+)\|.*")


def names_vectors(name: str) -> bool:
    return name.lower().endswith((".npz", ".h5", ".hdf5"))


def read_vectors(name: str, ids: list[str]) -> list[np.ndarray]:
    """The vector of each id. An array with a row for each residue is averaged."""
    try:
        with _open(name) as table:
            keys = _keys(name, table, ids)
            return [_vector(name, key, table[key]) for key in keys]
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    except (OSError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is damaged, or does not hold an array of numbers for each id ({error})") from None


def _open(name: str) -> Any:
    path = Path(name).expanduser()
    if path.suffix.lower() == ".npz":
        return np.lib.npyio.NpzFile(path.open("rb"), own_fid=True, allow_pickle=False)
    try:
        import h5py
    except ImportError:
        raise InputError(f"reading {name} needs h5py: run pip install h5py") from None
    return h5py.File(path, "r")


def _keys(name: str, table: Mapping[str, Any], ids: list[str]) -> list[str]:
    """UniProt names a sequence ``sp|P12345|NAME`` in FASTA, and ``P12345`` in HDF5."""
    present = set(table) if isinstance(table, np.lib.npyio.NpzFile) else table
    keys = [key if key in present else _UNIPROT_ID.sub(r"\1", key) for key in ids]
    if missing := [shown for shown, key in zip(ids, keys, strict=True) if key not in present]:
        raise InputError(
            f"{name} has no embedding for {len(missing):,} of {len(ids):,} ids, such as {missing[0]!r}; its first is "
            f"{next(iter(table), None)!r}. It needs an array under the id of each sequence"
        )
    return keys


def _vector(name: str, key: str, stored: Any) -> np.ndarray:
    values = np.asarray(stored, np.float32)
    if values.ndim not in (1, 2) or not values.size or not np.isfinite(values).all():
        raise InputError(f"{name}: {key!r} must be a vector of finite numbers, or have one for each residue")
    return values if values.ndim == 1 else values.mean(axis=0)
