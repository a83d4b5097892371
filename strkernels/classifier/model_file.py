"""The model file: a zip of ``model.json`` and NumPy arrays. It holds no pickle, and loading it runs no code.

In the JSON, a value that is not plain is an object with one tag: ``array`` (the name of a member), ``sparse``,
``objects``, ``tuple``, ``dict`` (a list of pairs), ``named`` (a sequence and its id), ``function`` (only its name)
or ``type`` (with ``parameters`` and the fitted ``state``).
"""

import dataclasses
import io
import json
import os
import zipfile
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator

from strkernels.classifier.given_again import MissingFunction
from strkernels.files.output import new_file
from strkernels.files.text import Source
from strkernels.sequences.records import Named, with_ids
from svm_core.errors import InputError
from svm_core.kernels.calls import function_name

FORMAT = 1
_MAGIC = "strkernels model"
_LARGEST_UNPACKED = 1 << 35

Types = Callable[[str], type | None]
"""The class that a file may mean by a name, if any."""


def write_model(model: Any, path: Source, types: Types) -> None:
    arrays: list[np.ndarray] = []
    document = {"file": _MAGIC, "format": FORMAT, "written_by": _version()}
    text = json.dumps({**document, "model": _encode(model, arrays, types)})
    with new_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        # ZipInfo's fixed date makes equal models equal files.
        archive.writestr(zipfile.ZipInfo("model.json"), text, zipfile.ZIP_DEFLATED, 1)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_model(path: Source, types: Types, check: Callable[[Any], None]) -> Any:
    """`check` raises any error if the parts of the model do not fit together."""
    name, document = os.fspath(path), {}
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED:
                raise ValueError("it unpacks to over 32 GiB")
            found = json.loads(archive.read("model.json"))
            if found["file"] != _MAGIC:
                raise ValueError("it is a file of another kind")
            document = found
            if document["format"] <= FORMAT:
                check(model := _decode(document["model"], archive, types))
                return model
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    except Exception as error:  # Damage can surface anywhere in zipfile, zlib, json or numpy.
        writer = document.get("written_by", _version())
        other = "is not a strkernels model" if writer == _version() else f"needs version {writer!s:.30}, which wrote it"
        raise InputError(f"{name} is damaged, or {other} ({error!s:.300})") from error
    raise InputError(
        f"{name} has model format {document['format']!s:.30}, and this strkernels reads up to {FORMAT}: "
        f"it was written by the newer version {document.get('written_by')!s:.30}, so upgrade"
    )


def _version() -> str:
    return version("strkernels-svm")


def _encode(value: Any, arrays: list[np.ndarray], types: Types) -> Any:
    def each(values: Any) -> list[Any]:
        return [item if type(item) is str else _encode(item, arrays, types) for item in values]

    def named(values: Mapping[str, Any]) -> dict[str, Any]:
        return dict(zip(values, each(values.values()), strict=True))

    match value:
        case np.generic():
            return value.item()
        case Named():
            return {"named": [str(value), value.id]}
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
    if callable(value) and not isinstance(value, BaseEstimator):
        return {"function": function_name(value)}
    kind = _type_name(type(value), types)
    if isinstance(value, BaseEstimator):
        state = {name: item for name, item in vars(value).items() if name[-1] == "_" and name[0] != "_"}
        return {"type": kind, "parameters": named(value.get_params(deep=False)), "state": named(state)}
    assert dataclasses.is_dataclass(value)
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {"type": kind, "parameters": named(fields), "state": {}}


def _type_name(kind: type, types: Types) -> str:
    """The package is named too where both have a class of that name."""
    for name in kind.__name__, f"{kind.__module__.partition('.')[0]}.{kind.__name__}":
        if types(name) is kind:
            return name
    raise InputError(
        f"a model that holds a {kind.__name__} cannot be saved, since loading it would need its code; "
        "a function in Similarity can be"
    )


def _decode(value: Any, archive: zipfile.ZipFile, types: Types) -> Any:
    def decode(item: Any) -> Any:
        return _decode(item, archive, types) if isinstance(item, list | dict) else item

    match value:
        case list():
            return list(map(decode, value))
        case {"tuple": items}:
            return tuple(decode(items))
        case {"dict": pairs}:
            return dict(decode(pairs))
        case {"named": [str(text), str(name)]}:
            return with_ids([text], [name])[0]
        case {"function": str(name)}:
            return MissingFunction(name)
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
            if (build := types(kind)) is None:
                raise ValueError(f"it holds the unknown type {kind!r:.60}")
            made = build(**{name: decode(item) for name, item in parameters.items()})
            vars(made).update(
                {name: decode(item) for name, item in state.items() if name[-1] == "_" and name[0] != "_"}
            )
            return made
    raise ValueError(f"unexpected entry {value!r:.40}")
