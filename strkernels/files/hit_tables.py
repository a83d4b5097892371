"""Tables of hits: the 12 standard columns of BLAST, DIAMOND and MMseqs2, or any with a query, a target and a score."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from strkernels.files.tables import Table, as_number, names_chances
from strkernels.files.text import Source, open_text
from svm_core.errors import InputError
from svm_core.gram.batch import distinct

Hits = tuple[list[str], list[str], list[float]]
"""Queries, targets and scores."""

_STANDARD_WIDTH = 12
_HEADINGS = (
    ("query", "qseqid", "qaccver", "qacc", "query id", "query acc.ver"),
    ("target", "sseqid", "saccver", "sacc", "subject", "subject id", "subject acc.ver", "target id"),
    ("bits", "bitscore", "score", "similarity"),
)


def is_standard_hit(cells: Sequence[str]) -> bool:
    """Two ids, identity, length, mismatches, gaps, four positions, E-value and bit score."""
    if len(cells) != _STANDARD_WIDTH or cells[0] in ("", "id"):
        return False
    identity, length, mismatches, *others = map(as_number, cells[2:10])
    return 0 <= identity <= 100 and length >= mismatches and all(value.is_integer() for value in others)


def plain_hits(path: Source) -> Hits | None:
    """None unless every line is a comment, or the standard columns between tabs."""
    queries, targets, scores = hits = [], [], []  # type: ignore[var-annotated]
    names: dict[str, str] = {}  # One string for each id, however many hits it has.
    with open_text(path) as text:
        for line in text:
            cells = line.split("\t")
            if line[0] == "#" and len(cells) != _STANDARD_WIDTH:
                continue
            if len(cells) != _STANDARD_WIDTH or "," in cells[-1] or not math.isfinite(score := as_number(cells[-1])):
                return None
            queries.append(names.setdefault(cells[0], cells[0]))
            targets.append(names.setdefault(cells[1], cells[1]))
            scores.append(score)
    return None if any(name != name.strip("'\" ") or "\ufffd" in name for name in names) else hits


def hits_of_table(table: Table) -> Hits | None:
    """None if the table is no list of pairs."""
    first, last = table.rows[0].cells, table.rows[-1].cells
    if headed := table.from_header(*_HEADINGS):
        rows, (query, target, score) = headed.rows[1:], (headed.find(names) or 0 for names in _HEADINGS)
    elif is_standard_hit(first) or (_is_word(last[1:2]) and (table.width == 3 or is_standard_hit(last))):
        ids = {name for row in table.rows[1:] for name in row.cells[:2]}
        has_header = _is_word(first[-1:]) and ids.isdisjoint(first[:2])
        if has_header and names_chances(first[-1]):
            raise InputError(f"{table.name} gives {first[-1]!r}, which is lowest for alike sequences: give bit scores")
        rows, (query, target, score) = table.rows[has_header:], (0, 1, table.width - 1)
    elif (
        table.width > 3
        and table.width != _STANDARD_WIDTH
        and _is_word(first[1:2])
        and first[2][:1].isdigit()
        and _is_word(last[1:2])
    ):
        raise InputError(
            f"{table.name} looks like a hit table, with {table.width} columns and not the standard 12: "
            "add a header that names three of them query, target and bits"
        )
    else:
        return None
    if not rows:
        raise InputError(f"{table.name} has no hits")
    return [row.cells[query] for row in rows], [row.cells[target] for row in rows], table.numbers(rows, score)


def _is_word(cell: tuple[str, ...]) -> bool:
    """Whether a slice of one cell holds text that is no number."""
    return any(text and math.isnan(as_number(text)) for text in cell)


def hit_matrix(queries: list[str], targets: list[str], scores: list[float]) -> tuple[list[str], list[str], csr_array]:
    """The ids of the rows and of the columns, which are the same, and each pair's best score."""
    ids, numbers = distinct(queries + targets)
    pairs, inverse = np.unique(numbers[: len(queries)] * len(ids) + numbers[len(queries) :], return_inverse=True)
    best = np.full(len(pairs), -np.inf)
    np.maximum.at(best, inverse, scores)
    return ids, ids, csr_array((best, np.divmod(pairs, len(ids))), shape=(len(ids), len(ids)))
