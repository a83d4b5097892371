"""ROC analysis of any table of labels and scores."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from strkernels.evaluation.results import Evaluation, MethodResult, Ranking
from strkernels.evaluation.score_tables import METHOD_HEADINGS, SCORE_HEADINGS, finite, oriented_scores
from strkernels.evaluation.statistics import add_statistics, are_paired
from strkernels.files.labels import ID_HEADINGS
from strkernels.files.tables import Row, Table, as_number, is_table, names_chances, read_table
from strkernels.files.text import is_path
from strkernels.messages import examples
from svm_core.errors import InputError, check_whole
from svm_core.gram.batch import distinct

_LABEL_HEADINGS = ("positive", "label", "labels", "truth", "true", "y", "y true", "actual", "class", "target")
_GIVEN_LABELS = "true label"
_WORDS = dict.fromkeys(("true", "t", "yes", "y", "positive", "pos", "+"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "negative", "neg", "-"), False
)


def analyse_scores(
    source: Any,
    scores: Any = None,
    *,
    label_column: str | int | None = None,
    score_columns: Sequence[str | int] = (),
    positive: Any = None,
    lower_is_better: bool | Sequence[str | int] = False,
    seed: int = 0,
) -> Evaluation:
    """Analyse a table with a label and a score in each row, such as the scores.tsv of an evaluation.

    Columns headed method, family and id are used where present.

    Parameters
    ----------
    source : path, data frame or dict of columns
        Or, with `scores`, the labels alone.
    scores : array, or a dict or data frame of arrays by the name of their method, optional
    label_column : str or int, optional
        By heading, or by number from 1.
    score_columns : list of str or int
        Each is a method. Left out: the column headed score, or failing that every column of numbers.
    positive : str, optional
        The label of positives, unless labels are 1 and 0 or −1, true and false, or the like.
    lower_is_better : bool, or a list of columns
        Implied for a column with evalue or pvalue in its heading, where an empty cell is no hit.
    seed : int
        For the bootstrap.

    Examples
    --------
    >>> analyse_scores([1, 0, 1, 0], {"mine": [0.9, 0.8, 0.3, 0.1]})["mine"].metrics["roc"]
    0.75
    """
    check_whole("seed", seed, least=0)
    evaluation = read_scores(source, scores, label_column, score_columns, positive, lower_is_better)
    evaluation.settings["seed"] = seed
    return add_statistics(evaluation, np.arange(len(evaluation.ids)), seed)


def read_scores(
    source: Any,
    scores: Any,
    label_column: str | int | None = None,
    score_columns: Sequence[str | int] = (),
    positive: Any = None,
    lower_is_better: bool | Sequence[str | int] = False,
) -> Evaluation:
    """The rankings of `analyse_scores`, without means, intervals or tests."""
    positive = None if positive is None else str(positive)
    if scores is None:
        table = _with_header(read_table(source), label_column) if is_path(source) else read_table(source)
        label = _label_column(table, label_column)
        method, family, named = map(table.find, (METHOD_HEADINGS, ["family"], ID_HEADINGS))
        family = None if family == label else family
        usual = [] if score_columns else _score_columns(table, {label, method, family, named})
    else:
        by_method = dict(scores.items()) if is_table(scores) else {"score": scores}
        table, label, method, family = read_table({**by_method, _GIVEN_LABELS: source}), len(by_method), None, None
        usual, named = list(range(label)), label + 1 if table.width > label + 1 else None
    table.refuse_overlong()
    rows, columns = table.rows[1:], list(map(table.column, score_columns)) or usual
    truth = _truth(table, rows, label, positive)
    tasks = defaultdict(list)
    for place, row in enumerate(rows):
        tasks[_cell(row, method, ""), _cell(row, family, positive or "positive")].append(place)
    ids, places = _identities(rows, named, list(tasks.values()))
    rankings, turned = defaultdict(list), _lower_columns(table, columns, lower_is_better)
    for column in columns:
        values, title = oriented_scores(table, rows, column, column in turned), table.rows[0].cells[column]
        for (method_name, family_name), members in sorted(tasks.items(), key=lambda task: task[0][1]):
            own = np.array(members)[np.argsort(places[members])]
            name = (
                f"{method_name} {title}".strip() if len(columns) > 1 else method_name or title or Path(table.name).stem
            )
            rankings[name].append(Ranking(family_name, places[own], truth[own], finite(values[own])))
    methods, notes = _defined(table, rankings)
    if chances := [title for column in columns if names_chances(title := table.rows[0].cells[column])]:
        notes.append(f"Low values rank first, and empty cells last, in {examples(chances)}.")
    if named is None and method is not None and len(methods) > 1:
        notes.append("The table has no id column, so the rows of different methods are paired by their order.")
    if not all(are_paired(*pair) for pair in combinations(methods, 2)):
        notes.append("Some methods were not scored on the same sequences and families, and those pairs are not tested.")
    settings = {"positive": positive, "lower_is_better": lower_is_better}
    design = f"{len(rows):,} rows of labels and scores, taken as they are."
    files = [source] if is_path(source) else []
    return Evaluation(f"ROC analysis of {table.name}", design, ids, methods, settings, notes, files=files)


def _lower_columns(table: Table, columns: list[int], given: bool | Sequence[str | int]) -> list[int]:
    if not isinstance(given, Iterable):
        return columns if given else []
    turned = list(map(table.column, [given] if isinstance(given, str) else given))
    for column in set(turned).difference(columns):
        raise InputError(f"{table.rows[0].cells[column]!r} is to be turned round, but is not a column of scores")
    return turned


def _cell(row: Row, column: int | None, default: str) -> str:
    return default if column is None else row.cells[column]


def _with_header(table: Table, label_column: str | int | None) -> Table:
    """A file's table with a header as its first row, which is made up if there is none."""
    by_name = label_column is not None and not str(label_column).isdecimal()
    headed = table.from_header([str(label_column)] if by_name else _LABEL_HEADINGS)
    # "positive" and "true" may be labels too, but a header has no number among its cells.
    for candidate in headed, table:
        if candidate is not None and all(math.isnan(as_number(cell)) for cell in candidate.rows[0].cells):
            return candidate
    made_up = Row(0, tuple(f"column {number + 1}" for number in range(table.width)))
    return replace(table, rows=[made_up, *table.rows])


def _label_column(table: Table, label_column: str | int | None) -> int:
    if stray := next((row for row in table.above if len(row.cells) < 3 and _flag(row.cells[0]) is not None), None):
        raise InputError(f"{table.at(stray)}: this row needs both a label and a score")
    if len(table.rows) < 2:
        raise InputError(f"{table.name} has no rows of labels and scores")
    if label_column is not None:
        return table.column(label_column)
    if (found := table.find(_LABEL_HEADINGS)) is not None:
        return found
    values = [{row.cells[column] for row in table.rows[1:]} for column in range(table.width)]
    for fits in (lambda own: None not in map(_flag, own)), (lambda own: len(own) == 2):
        if len(columns := [column for column, own in enumerate(values) if fits(own)]) == 1:
            return columns[0]
    raise InputError(f"{table.name}: cannot tell which column holds the labels; choose it with --label-column")


def _score_columns(table: Table, others: set[int | None]) -> list[int]:
    if (found := table.find(SCORE_HEADINGS[:2])) is not None:
        return [found]
    titles, numeric = table.rows[0].cells, []
    for column in (column for column in range(table.width) if column not in others and titles[column]):
        filled = [row.cells[column] for row in table.rows[1:101] if row.cells[column]]
        if names_chances(titles[column]) or (
            filled and 2 * sum(not math.isnan(as_number(cell)) for cell in filled) >= len(filled)
        ):
            numeric.append(column)
    if not numeric:
        raise InputError(f"{table.name} has no column of scores; head one 'score', or choose it with --score-column")
    return numeric


def _flag(cell: str) -> bool | None:
    return _WORDS.get(cell.casefold(), {1.0: True, 0.0: False, -1.0: False}.get(as_number(cell)))


def _truth(table: Table, rows: list[Row], column: int, positive: str | None) -> np.ndarray:
    if empty := next((row for row in rows if not row.cells[column]), None):
        raise InputError(f"{table.at(empty)}: this row has no label")
    labels, places = distinct([row.cells[column] for row in rows])
    if positive is not None:
        if positive not in labels:
            raise InputError(f"no row of {table.name} has the label {positive!r}: the labels are {examples(labels)}")
        return places == labels.index(positive)
    flags = list(map(_flag, labels))
    if None in flags or {0, -1} <= set(map(as_number, labels)):
        raise InputError(
            f"{table.name}: cannot tell which of the labels {examples(labels, 5)} is positive; name it with --positive"
        )
    return np.array(flags)[places]


def _identities(rows: list[Row], column: int | None, tasks: list[list[int]]) -> tuple[list[str], np.ndarray]:
    """The ids, and each row's place among them. Within a task, an id that repeats is a new sequence each time."""
    keys = [("", 0)] * len(rows)
    for members in tasks:
        seen: Counter[str] = Counter()
        for number, place in enumerate(members, 1):
            name = _cell(rows[place], column, str(number))
            keys[place] = name, seen[name]
            seen[name] += 1
    unique, places = distinct(keys)
    return [name for name, _ in unique], places


def _defined(table: Table, rankings: dict[str, list[Ranking]]) -> tuple[list[MethodResult], list[str]]:
    """The methods without their families that lack positives or negatives, and a note of those."""
    methods, undefined = [], set()
    for name, own in rankings.items():
        kept = [ranking for ranking in own if ranking.positives and ranking.negatives]
        if not kept:
            raise InputError(f"{table.name}: ROC is undefined for {name!r}, which needs both positives and negatives")
        undefined |= {ranking.family for ranking in own} - {ranking.family for ranking in kept}
        methods.append(MethodResult(name, kept, settings={"kind": "table"}))
    note = f"These families lack positives or negatives, so they get no figures: {examples(sorted(undefined), 20)}."
    return methods, [note] if undefined else []
