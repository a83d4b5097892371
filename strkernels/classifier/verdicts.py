"""The rows of `classify`, and what can be said of a whole run of them."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svm_core.errors import check_number

COLUMNS = ("id", "label", "status", "best", "score", "probability", "nearest")
OUTSIDER_RATE = 0.05


@dataclass(frozen=True, slots=True)
class Classification:
    """One sequence's result. What does not apply is None.

    Attributes
    ----------
    id : str
    label
        The class, if the status is "assigned".
    status : {"assigned", "unassigned", "unscorable"}
    best
        The top class, whether assigned or not.
    score : float
        Its final score.
    probability : float
        The chance that `best` is right. Where outsiders can be rejected, it supposes that one query
        in three is an outsider, so that a sequence gets the same row in any company.
    nearest : str
        The id of the closest training sequence.
    p_value : float
        The share of outsiders that would look at least as convincing.
    confusion : float
        The chance that `best` is wrong if the sequence does belong to some class.
    ranking : tuple of (class, score)
        The top classes, as many as were asked for.
    note : str
        Why a sequence is unscorable.
    """

    id: str
    label: Any
    status: str
    best: Any = None
    score: float | None = None
    probability: float | None = None
    nearest: str | None = None
    p_value: float | None = None
    confusion: float | None = None
    ranking: tuple[tuple[Any, float], ...] = ()
    note: str = ""

    def _rank(self) -> tuple[float, float]:
        return self.p_value or 0.0, self.confusion or 0.0


class Tally:
    """Counts over a run of rows, and how many of their labels are likely to be false.

    Of each assigned row it keeps 16 bytes, and of the others nothing.
    """

    def __init__(self, rows: Iterable[Classification] = ()) -> None:
        self.statuses: Counter[str] = Counter()
        self.notes: Counter[str] = Counter()
        self.overlong = 0
        """Proteins much longer than those of their best class, as counted by `classify_files`."""
        self._ranks, self._ordinary = array("d"), 0
        self.add(rows)

    def add(self, rows: Iterable[Classification]) -> None:
        for row in rows:
            self.statuses[row.status] += 1
            self._ordinary += (row.p_value or 0) > 0.5
            if row.note:
                self.notes[row.note] += 1
            if row.status == "assigned":
                self._ranks.extend(row._rank())

    @property
    def outsiders(self) -> int:
        """How many sequences belong to no class: twice those that look no better than half of all outsiders do.

        Members too faint to tell from outsiders count among them (Storey 2002).
        """
        return min(2 * self._ordinary, self.statuses["assigned"] + self.statuses["unassigned"])

    @property
    def expected_false(self) -> float:
        """Outsiders expected among the assigned rows, plus members expected to have the wrong class."""
        false = self._false_up_to()[1]
        return float(false[-1]) if len(false) else 0.0

    def bound(self, fdr: float) -> Callable[[Classification], Classification]:
        """A function that unassigns the weakest of these rows, until the expected false share is at most `fdr`."""
        check_number("fdr", fdr, most=1)
        ranks, false = self._false_up_to()
        # Rows that tie stay or go together.
        last_of_tie = np.append((ranks[1:] != ranks[:-1]).any(axis=1), True)[: len(ranks)]
        allowed = ranks[last_of_tie & (false <= fdr * np.arange(1, len(false) + 1))]
        weakest = tuple(allowed[-1]) if len(allowed) else (-1.0, -1.0)

        def hold(row: Classification) -> Classification:
            drop = row.status == "assigned" and row._rank() > weakest
            return replace(row, label=None, status="unassigned") if drop else row

        return hold

    def _false_up_to(self) -> tuple[np.ndarray, np.ndarray]:
        """The assigned rows' ranks, best first, and the false labels expected among the rows up to each."""
        ranks = np.array(self._ranks).reshape(-1, 2)
        ranks = ranks[np.lexsort(ranks.T[::-1])]
        count = np.arange(1, len(ranks) + 1)
        outsiders = np.minimum(self.outsiders * ranks[:, 0], count)
        return ranks, outsiders + (1 - outsiders / count) * np.cumsum(ranks[:, 1])
