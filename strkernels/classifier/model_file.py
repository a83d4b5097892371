"""The model file: a zip of ``model.json`` and NumPy arrays. It holds no pickle, and loading it runs no code.

In the JSON, a value that is not plain is an object with one tag: ``array`` (the name of a member), ``sparse``,
``objects``, ``tuple``, ``dict`` (a list of pairs) or ``type`` (with ``parameters`` and the fitted ``state``).
"""

import dataclasses
import io
import json
import os
import zipfile
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator

from strkernels.files.output import new_file
from strkernels.files.text import Source
from svm_core.errors import InputError

FORMAT = 1
_MAGIC = "strkernels model"
_LARGEST_UNPACKED = 1 << 35


def write_model(model: Any, path: Source, types: Mapping[str, type]) -> None:
    """`types` are the classes that the file may name, by lower-case name."""
    arrays: list[np.ndarray] = []
    document = {"file": _MAGIC, "format": FORMAT, "written_by": version("strkernels-svm")}
    text = json.dumps({**document, "model": _encode(model, arrays, types)})
    with new_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        # ZipInfo's fixed date makes equal models equal files.
        archive.writestr(zipfile.ZipInfo("model.json"), text, zipfile.ZIP_DEFLATED, 1)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_model(path: Source, types: Mapping[str, type]) -> Any:
    name = os.fspath(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED:
                raise InputError(f"{name} unpacks to over 32 GiB, which is more than a model may")
            document = json.loads(archive.read("model.json"))
            if document["file"] != _MAGIC:
                raise KeyError("file")
            if document["format"] > FORMAT:
                raise InputError(
                    f"{name} has model format {document['format']}, and this strkernels reads up to {FORMAT}: "
                    f"it was written by the newer version {document['written_by']}, so upgrade"
                )
            return _decode(document["model"], archive, types)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    except Exception as error:  # Damage can surface anywhere in zipfile, zlib, json or numpy.
        raise InputError(f"{name} is damaged, or is not a strkernels model ({error})") from error


def _encode(value: Any, arrays: list[np.ndarray], types: Mapping[str, type]) -> Any:
    def each(values: Any) -> list[Any]:
        return [item if type(item) is str else _encode(item, arrays, types) for item in values]

    def named(values: Mapping[str, Any]) -> dict[str, Any]:
        return dict(zip(values, each(values.values()), strict=True))

    match value:
        case np.generic():
            return value.item()
        case str():
            return str(value)
        case None | int() | float():
            return value
        case os.PathLike():
            return os.fspath(value)
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case dict():
            return {"dict": [each(pair) for pair in value.items()]}
        case np.ndarray() if value.dtype == object:
            return {"objects": each(value)}
        case np.ndarray():
            arrays.append(value)
            return {"array": f"{len(arrays) - 1}.npy"}
    if issparse(value):
        matrix = csr_array(value)
        return {"sparse": each([matrix.data, matrix.indices, matrix.indptr, matrix.shape])}
    kind = type(value).__name__
    if types.get(kind.lower()) is not type(value):
        raise InputError(f"a model that holds a {kind} cannot be saved, since loading it would need its code")
    if isinstance(value, BaseEstimator):
        state = {name: item for name, item in vars(value).items() if name[-1] == "_" and name[0] != "_"}
        return {"type": kind, "parameters": named(value.get_params(deep=False)), "state": named(state)}
    assert dataclasses.is_dataclass(value)
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {"type": kind, "parameters": named(fields), "state": {}}


def _decode(value: Any, archive: zipfile.ZipFile, types: Mapping[str, type]) -> Any:
    def decode(item: Any) -> Any:
        return _decode(item, archive, types) if isinstance(item, list | dict) else item

    match value:
        case list():
            return list(map(decode, value))
        case {"tuple": items}:
            return tuple(decode(items))
        case {"dict": pairs}:
            return dict(decode(pairs))
        case {"objects": items}:
            return np.array(decode(items), object)
        case {"array": member}:
            # Reading the whole member first checks its CRC.
            return np.lib.format.read_array(io.BytesIO(archive.read(member)), allow_pickle=False)
        case {"sparse": parts}:
            *contents, shape = decode(parts)
            matrix = csr_array(tuple(contents), shape=shape)
            matrix.check_format(full_check=True)
            return matrix
        case {"type": str(kind), "parameters": dict(parameters), "state": dict(state)}:
            made = types[kind.lower()](**{name: decode(item) for name, item in parameters.items()})
            vars(made).update(
                {name: decode(item) for name, item in state.items() if name[-1] == "_" and name[0] != "_"}
            )
            return made
    raise ValueError(f"unexpected entry {value!r:.40}")
