"""Membership tables, which give each sequence its part in each family's task, as Liao and Noble's does."""

from typing import Any

import numpy as np

from strkernels.evaluation.splits import Split
from strkernels.files.labels import IdIndex, examples, match_rows
from strkernels.files.tables import Row, Table, read_table
from strkernels.files.text import Source
from strkernels.sequences.records import as_ids
from svm_core.errors import InputError

_PARTS = {1: "positive training", 2: "negative training", 3: "positive test", 4: "negative test"}
_CODES = {"": 0} | {f"{code}{decimals}": code for code in range(5) for decimals in ("", ".0", ",0")}
_LEGEND = ", ".join(f"{code} {part}" for code, part in _PARTS.items()) + ", 0 unused"


def read_membership(source: Source, items: list[Any]) -> list[Split]:
    """A split for each family, in which class 1 is positive. The first column holds ids, and the header families."""
    table = read_table(source)
    header, *rows = table.rows
    if table.width < 2 or not rows or IdIndex(items)(header.cells[0]):
        raise InputError(f"{table.at(header)}: expected a header of 'ID' and family names, above rows of {_LEGEND}")
    families = list(header.cells[1:])
    if "" in families or len(set(families)) < len(families):
        raise InputError(f"{table.at(header)}: the header needs 'ID', and then a different name above each column")
    # Spaces cannot mark an empty cell, so a short row may have lost any of its codes.
    if not any("" in row.cells[1:-1] and row.cells[-1] for row in rows) and sum(not row.cells[-1] for row in rows) == 1:
        short = next(row for row in rows if not row.cells[-1])
        raise InputError(f"{table.at(short)}: this row has too few codes; write 0 for an unused sequence")
    found = match_rows(table, rows, 0, items, [_codes(table, row) for row in rows], "membership")
    if missing := [name for name, codes in zip(as_ids(items), found, strict=True) if codes is None]:
        raise InputError(
            f"{table.name} has no row for {len(missing):,} of {len(items):,} sequences: {examples(missing)}. "
            "Add a row of 0 for each unused one"
        )
    return [_split(table, family, codes) for family, codes in zip(families, np.array(found).T, strict=True)]


def _codes(table: Table, row: Row) -> tuple[int, ...]:
    try:
        return tuple(map(_CODES.__getitem__, row.cells[1:]))
    except KeyError as error:
        raise InputError(f"{table.at(row)}: {error!s:.50} is no membership code; they are {_LEGEND}") from None


def _split(table: Table, family: str, codes: np.ndarray) -> Split:
    for code, part in _PARTS.items():
        if code not in codes:
            raise InputError(f"{table.name}: the family {family!r} has no {part} sequence (code {code})")
    training, test = (np.flatnonzero(np.isin(codes, own)) for own in ((1, 2), (3, 4)))
    return Split(family, training, test, codes % 2, 2)
