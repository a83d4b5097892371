"""Writing Gram matrices: as a table with ids, or in NumPy's or LIBSVM's format with the ids in a file beside it."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
import orjson

from strkernels.files.output import new_file, new_text, separator_for, write_rows
from strkernels.files.text import Source, uncompressed
from svm_core.errors import InputError, check_choice

FORMATS = "tsv", "npy", "libsvm"
_BY_SUFFIX = {".npy": "npy", ".libsvm": "libsvm", ".svm": "libsvm"}


def ids_path(path: Source) -> Path:
    """The file that lists the rows' ids, one a line, and then the columns' if they differ."""
    return Path(f"{os.fspath(path)}.ids")


def choose_format(path: Source | None, format: str | None = None) -> str:
    """`format`, or the one that the name of the file implies."""
    name = Path("-" if path is None else os.fspath(path).lower())
    format = format or _BY_SUFFIX.get(uncompressed(name).suffix, "tsv")
    check_choice("format", format, FORMATS)
    separator_for(path)  # Refuses the name of a workbook before the matrix is computed.
    if format == "npy" and (uncompressed(name) != name or str(name) == "-"):
        raise InputError("NumPy's format needs an uncompressed file: give -o NAME.npy")
    return format


def write_matrix(
    path: Source | None,
    gram: np.ndarray,
    row_ids: Sequence[str],
    column_ids: Sequence[str] | None = None,
    *,
    format: str | None = None,
) -> None:
    """Write a matrix that `Precomputed` reads back exactly.

    Parameters
    ----------
    path : path or None
        None is standard output.
    gram : ndarray
    row_ids, column_ids : list of str
        Left out, the columns are the rows.
    format : {"tsv", "npy", "libsvm"}, optional
        Left out, the name decides. The last two also write the ids, to the same name followed by ``.ids``.
        LIBSVM's rows begin with the label 0.
    """
    format, column_ids = choose_format(path, format), row_ids if column_ids is None else column_ids
    if gram.shape != (len(row_ids), len(column_ids)):
        raise InputError(f"the matrix has shape {gram.shape}, for {len(row_ids)} row and {len(column_ids)} column ids")
    if not np.isfinite(gram).all():
        raise InputError("the matrix holds NaN or infinity, so it is not written")
    with ExitStack() as stack:
        if format != "tsv" and path is not None and _is_ordinary(path):
            names = [*row_ids, *(() if list(column_ids) == list(row_ids) else column_ids)]
            stack.enter_context(new_text(ids_path(path))).writelines(f"{name}\n" for name in names)
        if format == "npy":
            assert path is not None
            with new_file(path) as draft, draft.open("wb") as file:
                np.save(file, gram)
        elif format == "libsvm":
            _write_libsvm(stack.enter_context(new_text(path)), gram)
        else:
            _write_table(stack.enter_context(new_text(path)), gram, row_ids, column_ids, separator_for(path))


def _is_ordinary(path: Source) -> bool:
    name = os.fspath(path)
    return name != "-" and not name.startswith("/dev/") and (Path(path).is_file() or not Path(path).exists())


def _joined_rows(gram: np.ndarray) -> Iterator[str]:
    """Each row's shortest exact decimals, between commas. orjson makes no Python object for each number."""
    for row in gram:
        yield orjson.dumps(np.ascontiguousarray(row, float), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()


def _write_table(
    stream: IO[str], gram: np.ndarray, row_ids: Sequence[str], column_ids: Sequence[str], separator: str
) -> None:
    write_rows(stream, [["id", *column_ids]], separator)
    for name, row in zip(row_ids, _joined_rows(gram), strict=True):
        write_rows(start := io.StringIO(), [[name, ""]], separator)
        stream.write(start.getvalue()[:-1] + row.replace(",", separator) + "\n")


def _write_libsvm(stream: IO[str], gram: np.ndarray) -> None:
    line = "0 " + " ".join(f"{column}:%s" for column in range(gram.shape[1] + 1)) + "\n"
    stream.writelines(line % (serial, *row.split(",")) for serial, row in enumerate(_joined_rows(gram), 1))
