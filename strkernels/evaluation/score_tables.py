"""Tables of scores from other programs."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from strkernels.evaluation.results import MethodResult, Ranking
from strkernels.files.labels import ID_HEADINGS, IdIndex
from strkernels.files.tables import Row, Table, TableSource, names_chances, read_table
from strkernels.files.text import is_path, source_name
from strkernels.messages import examples
from strkernels.sequences.records import as_ids
from svm_core.errors import InputError

METHOD_HEADINGS = ("method", "program", "tool")
FAMILY_HEADINGS = ("family", "class", "label")
SCORE_HEADINGS = ("score", "scores", "bitscore", "bits", "probability")


def oriented_scores(table: Table, rows: list[Row], column: int, lower_is_better: bool = False) -> np.ndarray:
    """A column in which higher is better. One headed as E-values or p-values changes sign, and may have no hit."""
    is_chance = names_chances(table.rows[0].cells[column])
    missing = np.array([row.cells[column].casefold() in ("", "na", "n/a", "nan", "-") for row in rows], bool)
    if missing.any() and not is_chance:
        raise InputError(
            f"{table.at(rows[missing.argmax()])}: column {column + 1} has no score. Remove the row, or write "
            f"{'inf' if lower_is_better else '-inf'} to rank it last"
        )
    values = np.full(len(rows), np.inf)
    values[~missing] = table.numbers(list(compress(rows, ~missing)), column)
    return -values if is_chance or lower_is_better else values


def finite(scores: np.ndarray) -> np.ndarray:
    """Infinities replaced by values beyond all others, which ranks them the same and suits any later program."""
    known = scores[np.isfinite(scores)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0, 0)
    return np.nan_to_num(scores, neginf=low - max(1, abs(low)), posinf=high + max(1, abs(high)))


@dataclass(frozen=True)
class OutsideScores:
    """One program's scores: for each family, a value for every sequence, which is −∞ where it gave none."""

    name: str
    source: TableSource
    by_family: dict[str, np.ndarray]

    def result(self, templates: list[Ranking], notes: list[str]) -> MethodResult:
        """These scores for the test sequences of `templates`."""
        found = [self.by_family[template.family][template.places] for template in templates]
        if absent := sum(int(np.isinf(scores).sum()) for scores in found):
            pairs = f"{absent:,} of {sum(map(len, found)):,} pairs of test sequence and family"
            notes.append(f"{self.name} gives no score for {pairs}; they rank last.")
        rankings = [replace(own, scores=finite(scores)) for own, scores in zip(templates, found, strict=True)]
        return MethodResult(self.name, rankings, settings={"kind": "table", "file": source_name(self.source)})


def read_outside(
    sources: TableSource | Sequence[TableSource], items: list[Any], families: list[str], taken: list[str]
) -> list[OutsideScores]:
    """Read tables headed id, family and score, and perhaps method. No method may have a name that is `taken`."""
    listed = sources if isinstance(sources, Sequence) and not is_path(sources) else [sources]
    found = [scores for source in listed for scores in _read(source, items, families)]
    names = taken + [scores.name for scores in found]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two methods are called {repeated[0]!r}: rename one in its table, or rename its file")
    return found


def _read(source: TableSource, items: list[Any], families: list[str]) -> list[OutsideScores]:
    whole = read_table(source)
    chances = [cell for row in whole.top for cell in row.cells if names_chances(cell)]
    wanted = ID_HEADINGS, FAMILY_HEADINGS, (*SCORE_HEADINGS, *chances)
    if (table := whole.from_header(*wanted)) is None:
        raise InputError(f"{whole.name} needs the headings id, family and score, not {whole.rows[0].cells!r:.200}")
    table.refuse_overlong()
    ids, family, score = (table.find(names) or 0 for names in wanted)
    method, index, rows, known = table.find(METHOD_HEADINGS), IdIndex(items), table.rows[1:], set(families)
    found: dict[str, dict[str, np.ndarray]] = defaultdict(lambda: {own: np.full(len(items), -np.inf) for own in known})
    strays = []
    for row, value in zip(rows, oriented_scores(table, rows, score).tolist(), strict=True):
        if len(places := index(row.cells[ids])) > 1:
            raise InputError(
                f"{table.at(row)}: {len(places)} sequences have the id {row.cells[ids]!r}; make ids unique"
            )
        if not places or row.cells[family] not in known:
            strays.append((row.cells[ids], row.cells[family]))
            continue
        # A search may list several hits to one family, of which the best counts.
        scores = found[Path(table.name).stem if method is None else row.cells[method]][row.cells[family]]
        scores[places[0]] = max(scores[places[0]], value)
    if strays or not found:
        message = (
            f"{len(strays):,} of {len(rows):,} rows of {table.name} name an unknown id or family: {examples(strays)}"
        )
        if not found:
            raise InputError(f"{message}. The ids are {examples(as_ids(items))}, and the families {examples(families)}")
        warnings.warn(message, stacklevel=2)
    return [OutsideScores(name, source, by_family) for name, by_family in found.items()]
