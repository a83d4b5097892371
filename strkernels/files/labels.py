"""Tables that say something of each sequence, such as its label, group or fold."""

import warnings
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from strkernels.files.tables import Row, Table, TableSource, heading, read_table
from strkernels.messages import examples
from strkernels.sequences.records import as_ids, as_strings
from svm_core.errors import InputError

ID_HEADINGS = (
    *("id", "sequence id", "seq id", "protein id", "identifier", "accession", "entry", "member"),
    *("name", "query", "sequence", "protein", "domain", "header"),
)


@dataclass(frozen=True)
class Subject:
    """What a table gives: its name in messages, the headings that it goes by, and the remedy if none is found."""

    noun: str
    headings: tuple[str, ...]
    remedy: str


LABEL = Subject(
    "label",
    ("label", "labels", "class", "family", "category", "superfamily", "group", "type", "target"),
    "choose one with --label-column, by heading or number",
)
GROUP = Subject("group", ("group", "cluster", "representative"), "head one 'group'")
FOLD = Subject("fold", ("fold", "split", "partition"), "head one 'fold'")


class IdIndex:
    """Finds sequences by id. Failing that: by whole header, by UniProt's accession or name, or in any case."""

    def __init__(self, items: list[Any]) -> None:
        self._tiers: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(3)]
        for place, (name, item) in enumerate(zip(as_ids(items), items, strict=True)):
            aliases = name.split("|")[1:] if name.startswith(("sp|", "tr|")) else []
            keys = [name], {getattr(item, "description", name), *aliases}, [name.casefold()]
            for tier, names in zip(self._tiers, keys, strict=True):
                for key in filter(None, names):
                    tier[key].append(place)

    def __call__(self, cell: str) -> list[int]:
        name, (exact, aliases, folded) = cell.removeprefix(">"), self._tiers
        return exact.get(name) or aliases.get(name) or folded.get(name.casefold(), [])


def look_up(
    source: TableSource,
    items: list[Any],
    subject: Subject = LABEL,
    *,
    id_column: str | int | None = None,
    value_column: str | int | None = None,
) -> list[str]:
    """What a table gives for each sequence, or an empty string. Rows that match no sequence cause a warning.

    Columns are named by heading or by number from 1. Left out, the ids are the column that matches most
    sequences, which also serves MMseqs2's cluster tables, and the value is the other column or goes by its heading.
    """
    table, index = read_table(source), IdIndex(items)
    if table.width < 2:
        raise InputError(f"{table.name} has one column, and needs two: a sequence's id and its {subject.noun}")
    named = [[str(choice)] for choice in (id_column, value_column) if choice and not str(choice).isdecimal()]
    headed = table.from_header(*named) if named else table.from_header(ID_HEADINGS, subject.headings)
    table = headed or table
    ids = find_id_column(table, index) if id_column is None else table.column(id_column)
    if not any(index(row.cells[ids]) for row in table.rows):
        raise InputError(
            f"none of the {len(table.rows):,} rows of {table.name} names any of the {len(items):,} sequences: the "
            f"table has {examples([row.cells[ids] for row in table.rows])}, and the ids are {examples(as_ids(items))}"
        )
    values = _value_column(table, ids, subject) if value_column is None else table.column(value_column)
    if values == ids:
        raise InputError(f"{table.name}: column {ids + 1} cannot hold both the id and the {subject.noun}")
    has_header = bool(headed) or _has_header(table, index, ids, values, subject)
    # Without a header, rows may differ in what follows the value, unless the first has nothing there.
    if has_header or not any(table.rows[0].cells[values + 1 :]):
        table.refuse_overlong()
    rows = table.rows[has_header:]
    found = match_rows(table, rows, ids, items, [row.cells[values] for row in rows], subject.noun)
    return [value or "" for value in found]


def match_rows(table: Table, rows: list[Row], ids: int, items: list[Any], values: list[Any], noun: str) -> list[Any]:
    """For each sequence, the value of the row that names it, or None."""
    index, strings, strays = IdIndex(items), as_strings(items), []
    claims: dict[int, list[tuple[Row, Any]]] = defaultdict(list)
    for row, value in zip(rows, values, strict=True):
        if not (places := index(row.cells[ids])):
            strays.append(row)
        elif value != "":
            claims[places[0]].append((row, value))
    found: list[Any] = [None] * len(items)
    for (row, value), *others in claims.values():
        name, places = row.cells[ids], index(row.cells[ids])
        if rival := next((other for other, given in others if given != value), None):
            raise InputError(f"{table.at(rival)}: {name!r} has another {noun} on line {row.line}; keep one of them")
        if len({strings[place] for place in places}) > 1 + len(others):
            raise InputError(
                f"{table.at(row)}: {len(places)} different sequences have the id {name!r}, so its {noun} is "
                "ambiguous; give each its own id"
            )
        for place in places:
            found[place] = value
    if strays:
        warnings.warn(
            f"{len(strays):,} of {len(rows):,} ids in {table.name} match no sequence, from line {strays[0].line}: "
            + examples([row.cells[ids] for row in strays]),
            stacklevel=2,
        )
    return found


def find_id_column(table: Table, index: IdIndex) -> int:
    """The column headed as ids that names many sequences, or else the column that names most."""
    found = [[index(row.cells[column])[:1] for row in table.rows] for column in range(table.width)]
    counts = [len({places[0] for places in column if places}) for column in found]
    rivals = [column for column, count in enumerate(counts) if count and 2 * count > max(counts)]
    headed = [column for column in rivals if heading(table.rows[0].cells[column]) in map(heading, ID_HEADINGS)]
    best = max(headed or rivals or range(table.width), key=counts.__getitem__)
    # Row numbers name sequences as well as numeric ids do. With two columns, the other holds the values.
    numeric = all(row.cells[best].isdecimal() for row in table.rows[1:]) and table.width > 2
    for other in (column for column in headed or rivals if numeric and found[column] != found[best]):
        raise InputError(
            f"{table.name}: columns {min(best, other) + 1} and {max(best, other) + 1} could both hold the ids: "
            "head the right one 'id', or choose it with --id-column"
        )
    return best


def _value_column(table: Table, ids: int, subject: Subject) -> int:
    others = [column for column in range(table.width) if column != ids and any(r.cells[column] for r in table.rows)]
    headings = {column: heading(table.rows[0].cells[column]) for column in others}
    for accepted in [subject.noun], subject.headings:
        if len(fitting := [column for column in others if headings[column] in accepted]) == 1:
            return fitting[0]
    if len(others) == 1:
        return others[0]
    raise InputError(
        f"{table.at(table.rows[0])}: cannot tell which column of {table.rows[0].cells!r:.200} holds the "
        f"{subject.noun}; {subject.remedy}"
    )


def _has_header(table: Table, index: IdIndex, ids: int, values: int, subject: Subject) -> bool:
    """A first row with unfamiliar headings is reported as an id that matches nothing, so no row goes unseen."""
    first = table.rows[0].cells
    familiar = heading(first[ids]) in ("", *map(heading, ID_HEADINGS)) or heading(first[values]) in subject.headings
    return familiar and not index(first[ids])
