"""Membership tables, which give each sequence its part in each family's task, as Liao and Noble's does."""

import math
import warnings
from typing import Any

import numpy as np

from strkernels.evaluation.splits import Split
from strkernels.files.labels import IdIndex, find_id_column, match_rows
from strkernels.files.tables import Row, Table, TableSource, as_number, read_table
from strkernels.messages import examples
from strkernels.sequences.records import as_ids
from svm_core.errors import InputError

_PARTS = {1: "positive training", 2: "negative training", 3: "positive test", 4: "negative test"}
_LEGEND = ", ".join(f"{code} {part}" for code, part in _PARTS.items()) + ", 0 unused"


def read_membership(source: TableSource, items: list[Any]) -> list[Split]:
    """A split for each family, in which class 1 is positive. The table has a column of ids, and one for each family."""
    table, index = read_table(source), IdIndex(items)
    (header, *rows), ids = table.rows, find_id_column(table, index)
    columns = _family_columns(table, ids)
    if not columns or index(header.cells[ids]):
        raise InputError(f"{table.at(header)}: expected a header of 'ID' and family names, above rows of {_LEGEND}")
    families = [header.cells[column] for column in columns]
    if "" in families or len(set(families)) < len(families):
        raise InputError(f"{table.at(header)}: the header needs 'ID', and then a different name above each column")
    found = match_rows(table, rows, ids, items, [_codes(table, row, columns) for row in rows], "membership")
    if missing := [name for name, codes in zip(as_ids(items), found, strict=True) if codes is None]:
        raise InputError(
            f"{table.name} has no row for {len(missing):,} of {len(items):,} sequences: {examples(missing)}. "
            "Add a row of 0 for each unused one"
        )
    return [_split(table, family, codes) for family, codes in zip(families, np.array(found).T, strict=True)]


def _family_columns(table: Table, ids: int) -> list[int]:
    columns = [column for column in range(table.width) if column != ids]
    coded = [own for own in columns if any(not math.isnan(as_number(row.cells[own])) for row in table.rows[1:])]
    if coded and (others := [table.rows[0].cells[column] for column in columns if column not in coded]):
        warnings.warn(
            f"these columns of {table.name} hold no codes, and are not read: {examples(others)}", stacklevel=2
        )
    return coded


def _codes(table: Table, row: Row, columns: list[int]) -> tuple[int, ...]:
    codes = [as_number(row.cells[column]) for column in columns]
    for column, code in zip(columns, codes, strict=True):
        # An empty cell is no 0: among spaces, it may mean that the codes after it have moved.
        if code != 0 and code not in _PARTS:
            raise InputError(
                f"{table.at(row)}: column {column + 1} is {row.cells[column]!r:.50}, and the codes are {_LEGEND}"
            )
    return tuple(map(int, codes))


def _split(table: Table, family: str, codes: np.ndarray) -> Split:
    for code, part in _PARTS.items():
        if code not in codes:
            raise InputError(f"{table.name}: the family {family!r} has no {part} sequence (code {code})")
    training, test = (np.flatnonzero(np.isin(codes, own)) for own in ((1, 2), (3, 4)))
    return Split(family, training, test, codes % 2, 2, background=0)
