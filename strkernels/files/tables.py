"""Users' tables, as spreadsheets and scripts save them. Cells stay text, and rows keep their line numbers."""

import csv
import io
import math
import os
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from strkernels.files.output import as_cell
from strkernels.files.text import Source, decode, is_path, read_bytes, source_name
from strkernels.sequences.records import in_order_of, labelled_index
from svm_core.errors import InputError

TableSource = Source | Mapping[str, Any]
"""A file, a data frame, or a dict of columns."""

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS, _MOST_TITLE_ROWS = 200, 20
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


_CHANCE = re.compile(r"^expect$|\b(e ?values?|p ?val(ues?)?)\b")
_TURNED = re.compile(r"\b((neg|minus)?(log|ln)|neg|negative|minus|inverse)\b|^\s*(-|1\s*[-/])")


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """Rows of one width, without empty rows, comments or a title. Any header is the first row.

    `above` holds the rows that were taken for a title. A workbook has no `separator`.
    """

    name: str
    rows: list[Row]
    above: list[Row]
    separator: str = ""

    @property
    def width(self) -> int:
        return len(self.rows[0].cells)

    def at(self, row: Row) -> str:
        """How a message names a row."""
        return f"{self.name}, line {row.line}"

    @property
    def top(self) -> list[Row]:
        """The rows among which a header is looked for."""
        return self.rows[:_MOST_TITLE_ROWS]

    def from_header(self, *wanted: Collection[str]) -> "Table | None":
        """The table from the first row that has a heading of each `wanted` set, if one near the top does."""
        for place, row in enumerate(self.top):
            if all(set(map(heading, row.cells)) & set(map(heading, names)) for names in wanted):
                return replace(self, rows=self.rows[place:], above=self.above + self.rows[:place])
        return None

    def find(self, names: Collection[str]) -> int | None:
        """The column whose heading is the earliest of `names` that the first row has."""
        headings = list(map(heading, self.rows[0].cells))
        for name in map(heading, names):
            if headings.count(name) > 1:
                raise InputError(f"{self.at(self.rows[0])}: several columns are headed {name!r}; rename all but one")
            if name in headings:
                return headings.index(name)
        return None

    def column(self, choice: str | int) -> int:
        """The column that a user names by its heading, or by its number from 1."""
        if str(choice).isdecimal() and 1 <= int(choice) <= self.width:
            return int(choice) - 1
        if (place := self.find([str(choice)])) is None:
            raise InputError(f"{self.name} has no column {choice!r}: its first row is {self.rows[0].cells!r:.200}")
        return place

    def refuse_overlong(self) -> None:
        """A cell that holds the separator runs on, and pushes its row past the end of the first."""
        if self.separator in ("", "\t"):
            return
        width = len(_trimmed(list(self.rows[0].cells)))
        if row := next((row for row in self.rows if any(row.cells[width:])), None):
            raise InputError(
                f"{self.at(row)} has more cells than the header: put a value that holds {self.separator!r} in double "
                "quotes, or separate the columns by tabs"
            )

    def numbers(self, rows: list[Row], column: int) -> list[float]:
        """A column as numbers, with decimal points or decimal commas. NaN and empty cells are errors."""
        with_commas = [row for row in rows if "," in row.cells[column]]
        if with_commas and all(_THOUSANDS.fullmatch(row.cells[column]) for row in with_commas):
            raise InputError(
                f"{self.at(with_commas[0])}: the comma in {with_commas[0].cells[column]!r} could mark decimals or "
                "thousands; write numbers with a decimal point and no other mark"
            )
        if with_commas and (other := next((row for row in rows if "." in row.cells[column]), None)):
            raise InputError(
                f"{self.at(with_commas[0])} has a comma in a number, and {other.cells[column]!r:.30} has a point: "
                "write numbers with a decimal point and no other mark"
            )
        values = [as_number(row.cells[column]) for row in rows]
        for row, value in zip(rows, values, strict=True):
            if math.isnan(value):
                raise InputError(f"{self.at(row)}: column {column + 1} is {row.cells[column]!r:.50}, not a number")
        return values


def heading(cell: str) -> str:
    """A heading without case, spaces or punctuation, so that ``Sequence ID`` is ``sequence_id``."""
    return re.sub(r"[\W_]+", "", cell.casefold()) or cell


def names_chances(title: str) -> bool:
    """Whether a heading is that of E-values or p-values, as blastEvalue is, and -log10(pvalue) is not."""
    words = re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", title).casefold().strip()
    return bool(_CHANCE.search(words)) and not (_TURNED.search(words) or _TURNED.search(title))


def as_number(cell: str) -> float:
    """NaN if the cell is no number."""
    try:
        return math.nan if "_" in cell else float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return math.nan


def read_table(source: TableSource) -> Table:
    """Read a workbook's first sheet, or text separated by tabs, semicolons, commas, bars or spaces.

    The apostrophe that `as_cell` puts before a formula is taken off again.
    """
    if not is_path(source):
        return _from_columns(source)
    name, content = source_name(source), read_bytes(os.fspath(source))
    text = None if content.startswith(_WORKBOOKS) else decode(content, name).lstrip("\ufeff").rstrip("\x1a")
    separator = "" if text is None else _separator(text, name)
    raw = _sheet_rows(content, name) if text is None else _text_rows(text, separator, name)
    entries = [(Row(line, cells), len(found)) for line, found in raw if (cells := _trimmed(found))]
    if not (rows := [row for row, _ in entries]):
        raise InputError(f"{name} is empty: it has no rows")
    usual = _usual_width([row.cells for row in rows[:_SAMPLE_ROWS]])
    widths = {width for row, width in entries[:_SAMPLE_ROWS] if row.cells[0][:1] != "#"}
    rows = [row for row, width in entries if not _is_comment(row.cells, usual, width in widths)] or rows
    # A title fills one cell, or a few of a wide table.
    filled = (sum(map(bool, row.cells)) > max(1, (usual - 1) // 2) for row in rows[:_MOST_TITLE_ROWS])
    start = next((place for place, full in enumerate(filled) if full), 0) if usual > 1 else 0
    width = max(len(row.cells) for row in rows[start:])
    if width * len(rows) > 10 * len(content) + 10**7:
        raise InputError(f"{name} is not a table: one row has {width:,} cells, and most have {usual:,}")
    margin = min(next(place for place, cell in enumerate(row.cells) if cell) for row in rows[start:])
    body = [Row(row.line, row.cells[margin:] + ("",) * (width - len(row.cells))) for row in rows[start:]]
    body = _with_corner(body)
    return Table(name, body, rows[:start], separator)


def _with_corner(rows: list[Row]) -> list[Row]:
    """R numbers its rows, and writes no heading above them."""
    (line, header), body = rows[0], rows[1:]
    short = len(body) > 1 and len(header) > 2 and all(header[:-1]) and not header[-1]
    if not (short and all(row.cells[0] == str(n) and row.cells[-1] for n, row in enumerate(body, 1))):
        return rows
    return [Row(line, ("", *header[:-1])), *body]


def is_table(given: Any) -> bool:
    """Whether `given` is a data frame or a dict of columns."""
    return hasattr(given, "items") and any(np.ndim(values) for _, values in given.items())


def _from_columns(columns: Any) -> Table:
    if not hasattr(columns, "items"):
        raise InputError(f"expected a path, a data frame or a dict of columns, not {type(columns).__name__}")
    for title, values in columns.items():
        if np.ndim(values) != 1:
            raise InputError(f"the column {title!r} must be flat, not of shape {np.shape(values)}")
    ids = next((index for _, values in columns.items() if len(index := labelled_index(values))), ())
    order = list(ids)
    found = [[title, *in_order_of(order, values)] for title, values in columns.items()]
    if len(ids):
        found.append([ids.name or "id", *order])  # type: ignore[union-attr]
    if len(lengths := sorted({len(column) - 1 for column in found})) != 1:
        raise InputError(f"a table needs columns of one length, not of {lengths}")
    rows = (tuple(map(_as_text, cells)) for cells in zip(*found, strict=True))
    return Table(source_name(columns), [Row(*entry) for entry in enumerate(rows, 1)], [])


def _as_text(value: Any) -> str:
    """A value as a cell, in which 7.0 is 7 and a missing one is empty."""
    if not isinstance(value, str) and str(value) in ("None", "nan", "<NA>"):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _trimmed(cells: list[str]) -> tuple[str, ...]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return tuple(cell[1:].strip() if cell[:1] == "'" and as_cell(cell[1:]) == cell else cell for cell in cells)


def _usual_width(rows: list[tuple[str, ...]]) -> int:
    widths = Counter(len(cells) for cells in rows if cells and not cells[0].startswith("# "))
    return max(widths, key=lambda width: (width > 1, widths[width], width), default=1)


def _is_comment(cells: tuple[str, ...], usual: int, as_wide_as_others: bool) -> bool:
    """An id may begin with '#', in a row whose last cells are empty."""
    is_data = len(cells) == usual or (as_wide_as_others and len(cells) > 1 and not cells[0].startswith("# "))
    return cells[0].startswith("#") and not is_data


def _separator(text: str, name: str) -> str:
    if "\x00" in text:
        raise InputError(f"{name} is not a table: it looks like a binary file")
    shares = {separator: _regularity(text, separator) for separator in _SEPARATORS}
    separator = max(shares, key=shares.__getitem__)
    return " " if shares[separator] < 0.5 and _regularity(text, " ") > shares[separator] else separator


def _text_rows(text: str, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    reader, line = _reader(text.replace("\t", " ") if separator == " " else text, separator, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: cannot read this row ({error}). Is a quote left open?") from None


def _reader(text: str, separator: str, *, strict: bool) -> Any:
    # Spaces after a closing quote would trouble a strict reader.
    text = re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text) if separator != " " else text
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)


def _regularity(text: str, separator: str) -> float:
    """The share of the first rows that `separator` cuts into the same number of cells, two or more."""
    try:
        sample = islice(_reader(text[: 1 << 20], separator, strict=False), _SAMPLE_ROWS)
        widths = [len(cells) for cells in sample if any(map(str.strip, cells)) and cells[0][:1] != "#"]
    except csv.Error:
        return 0
    return max(Counter(width for width in widths if width > 1).values(), default=0) / max(len(widths), 1)


def _sheet_rows(content: bytes, name: str) -> Iterator[tuple[int, list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names]
    except CalamineError as error:
        raise InputError(f"cannot read {name} as a workbook: {error}") from None
    sheets = [sheet for sheet in sheets if sheet.width > 1] or [sheet for sheet in sheets if sheet.height]
    if len(sheets) > 1:
        warnings.warn(f"{name} has several sheets, and only {sheets[0].name!r} is read", stacklevel=2)
    for line, values in enumerate(sheets[0].to_python(skip_empty_area=False) if sheets else [], 1):
        yield line, list(map(_as_text, values))
