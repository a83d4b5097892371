"""Reading precomputed similarities: NumPy's and LIBSVM's formats, tables with ids, and hit tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from strkernels.files.hit_tables import hit_matrix, hits_of_table, is_standard_hit, plain_hits
from strkernels.files.matrices import ids_path
from strkernels.files.tables import Table, read_table
from strkernels.files.text import Source, open_bytes, open_text, read_text, source_name
from svm_core.errors import InputError

_LIBSVM_ROW = re.compile(r"\s*[+-]?[\d.,]+\s+0:\S+\s+\d+:")


@dataclass(frozen=True)
class Similarities:
    """`values` is an array, or for a hit table a sparse one whose rows and columns have the same ids."""

    name: str
    row_ids: list[str]
    column_ids: list[str]
    values: Any


def read_similarities(path: Source) -> Similarities:
    """Read any of the formats, which the content tells apart."""
    name = source_name(path)
    with open_bytes(path) as stream:
        is_numpy = stream.read(6) == np.lib.format.MAGIC_PREFIX
    if is_numpy:
        return _numpy(path)
    with open_text(path) as text:
        lines = ((number, line) for number, line in enumerate(text, 1) if line.strip() and line[0] != "#")
        first = next(lines, (0, ""))
        if _LIBSVM_ROW.match(first[1]):
            return _libsvm(path, chain([first], lines))
    # Programs write the large files, in a plain form that is read many times faster than a table in general.
    if first[1].startswith(("id\t", "\t")) and (plain := _plain_table(path)):
        return plain
    if is_standard_hit(first[1].split("\t")) and (hits := plain_hits(path)):
        return Similarities(name, *hit_matrix(*hits))
    table = read_table(path)
    return Similarities(name, *hit_matrix(*hits)) if (hits := hits_of_table(table)) else _table(table)


def _numpy(path: Source) -> Similarities:
    name = source_name(path)
    try:
        values = np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception as error:  # The header is Python text, and fails in as many ways.
        raise InputError(f"{name} is damaged, or is not an uncompressed NumPy array of numbers ({error})") from None
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {values.dtype} of shape {values.shape}, not a matrix of numbers")
    if not ids_path(path).exists():
        raise InputError(f"{name} needs its ids: list them one a line, in the order of its rows, in {ids_path(path)}")
    return Similarities(name, *_split_ids(path, _listed_ids(path), *values.shape), values)


def _listed_ids(path: Source) -> list[str]:
    """FASTA headers will do for lines."""
    lines = (line.strip().removeprefix(">").split() for line in read_text(ids_path(path)).lstrip("\ufeff").splitlines())
    return [words[0] for words in lines if words]


def _split_ids(path: Source, ids: list[str], rows: int, columns: int) -> tuple[list[str], list[str]]:
    if len(ids) == rows + columns:
        return ids[:rows], ids[rows:]
    if len(ids) == rows == columns:
        return ids, ids
    raise InputError(
        f"{ids_path(path)} has {len(ids):,} ids for a matrix of {rows:,} by {columns:,}: "
        "list the rows' ids, and then the columns' if they differ"
    )


def _libsvm(path: Source, lines: Iterator[tuple[int, str]]) -> Similarities:
    """Rows are ``label 0:serial 1:value 2:value ...``. With no file of ids, the serial numbers are the ids."""
    name, serials = source_name(path), []
    rows: list[np.ndarray] = []
    for number, line in lines:
        words = line.partition("#")[0].replace(":", " ").split()
        width = len(rows[0]) if rows else (len(words) - 3) // 2
        if not rows:
            indices = list(map(str, range(width + 1)))
        try:
            if words[1::2] != indices or len(words) != 2 * width + 3:
                raise ValueError(f"it must have a label, then every index from 0 to {width}")
            rows.append(np.array(words[4::2], float))
        except ValueError as error:
            raise InputError(f"{name}, line {number}: not a row of LIBSVM's precomputed format: {error}") from None
        serials.append(words[2])
    ids, values = _listed_ids(path) if ids_path(path).exists() else indices[1:], np.array(rows)
    by_serial = dict(zip(indices[1:], ids, strict=False))
    if len(ids) == width and len(set(serials)) == len(serials) and set(serials) <= set(by_serial):
        return Similarities(name, [by_serial[serial] for serial in serials], ids, values)
    if not ids_path(path).exists():
        return Similarities(name, [str(row + 1) for row in range(len(rows))], ids, values)
    return Similarities(name, *_split_ids(path, ids, *values.shape), values)


def _plain_table(path: Source) -> Similarities | None:
    """None unless the file is just tab-separated ids and numbers."""
    ids: list[str] = []

    def numbers(lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            name, _, rest = line.partition("\t")
            ids.append(name)
            yield rest if rest.strip() else "none"

    with open_text(path) as text:
        columns, second = text.readline().rstrip("\n").split("\t")[1:], text.readline()
        try:
            values = np.loadtxt(numbers(chain([second], text)), delimiter="\t", comments=None, ndmin=2)
        except ValueError:
            return None
    plain = all(re.fullmatch(r"""[^\s'"\ufffd]+""", name) for name in ids + columns)
    fits = values.shape == (len(ids), len(columns))
    return Similarities(source_name(path), ids, columns, values) if plain and fits else None


def _table(table: Table) -> Similarities:
    header, body = table.rows[0].cells, table.rows[1:]
    # R writes no heading above the ids, so its header is one cell short.
    columns = list(header[1:] if header[-1] else header[:-1])
    if not body or not columns or "" in columns:
        raise InputError(
            f"{table.at(table.rows[0])}: expected the id of each column of a matrix, with a row for each id below, "
            "or else a table of hits"
        )
    values = np.array([table.numbers(body, column) for column in range(1, table.width)]).T
    return Similarities(table.name, [row.cells[0] for row in body], columns, values)


def file_version(path: Source) -> tuple[Any, ...]:
    """What changes whenever the file or its ids do."""
    found = [file.stat() for file in (Path(path), ids_path(path)) if file.exists()]
    return tuple((stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in found)
