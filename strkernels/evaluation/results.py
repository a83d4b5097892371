"""What an evaluation found."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from strkernels.evaluation.metrics import FAMILY_METRICS, results_table
from strkernels.files.text import Source

Result = TypeVar("Result", bound=Any)


@dataclass(frozen=True)
class Ranking:
    """One method's scores for one family's test sequences, which are `places` in `Evaluation.ids`."""

    family: str
    places: np.ndarray
    positive: np.ndarray
    scores: np.ndarray

    @property
    def positives(self) -> int:
        return int(self.positive.sum())

    @property
    def negatives(self) -> int:
        return len(self.positive) - self.positives

    @cached_property
    def metrics(self) -> dict[str, float]:
        """roc, roc50, median_rfp and average_precision."""
        return {name: metric(self.positive, self.scores) for name, metric in FAMILY_METRICS.items()}


@dataclass(frozen=True)
class Predictions:
    """The true and top-scoring class of test sequences, as places in `classes`. A tie is ``len(classes)``."""

    classes: list[str]
    places: np.ndarray
    true: np.ndarray
    predicted: np.ndarray

    @property
    def confusion(self) -> np.ndarray:
        """Counts with a row for each true class, a column for each predicted one, and a last column for ties."""
        counts = np.zeros((len(self.classes), len(self.classes) + 1), int)
        np.add.at(counts, (self.true, self.predicted), 1)
        return counts


@dataclass
class MethodResult:
    """One method's results.

    Attributes
    ----------
    rankings : list of Ranking
        For each family: its test sequences' scores, which are positive, and their `metrics`.
    metrics : dict
        Means over families of roc, roc50, median_rfp and average_precision; and where each sequence has one
        class, accuracy, balanced_accuracy and mcc.
    intervals : dict
        95% bootstrap intervals of `metrics`.
    seconds : float
        Wall time, without matrices that an earlier step had computed.
    """

    name: str
    rankings: list[Ranking]
    predictions: Predictions | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0
    metrics: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def transductive(self) -> bool:
        """Whether it saw the test sequences, without their labels, in training."""
        return self.settings.get("kind") == "transductive"


class Comparison(NamedTuple):
    """A paired test of `first` less `second`. `p_adjusted` is Holm's, over all pairs of methods for one metric."""

    first: str
    second: str
    metric: str
    difference: float
    low: float
    high: float
    p: float
    p_adjusted: float


class HeatMap(NamedTuple):
    kernel: str
    values: np.ndarray
    labels: list[str]


class Likeness(NamedTuple):
    """For each test sequence, the normalised value of `kernel` with its closest training sequence."""

    kernel: str
    closest: np.ndarray


class Results(Generic[Result]):
    """Methods' results, which print as a table and are found by name."""

    title: str
    methods: list[Result]

    def __getitem__(self, name: str) -> Result:
        by_name = {method.name: method for method in self.methods}
        if name not in by_name:
            raise KeyError(f"no method is called {name!r}; choose from {', '.join(map(repr, by_name))}")
        return by_name[name]

    def __repr__(self) -> str:
        columns = list(zip(*results_table(self.methods), strict=True))
        padded = [
            [(cell.rjust if place else cell.ljust)(max(map(len, own))) for cell in own]
            for place, own in enumerate(columns)
        ]
        return "\n".join([self.title, *map("  ".join, zip(*padded, strict=True))])


@dataclass(repr=False)
class Evaluation(Results[MethodResult]):
    """The results of `evaluate`, `benchmark` or `analyse_scores`. ``evaluation[name]`` is one method's.

    Attributes
    ----------
    design : str
        How sequences were held out, in a sentence.
    notes : list of str
        What a reader must know to judge the figures.
    folds : list of str
        Under cross-validation, each sequence's fold.
    """

    title: str
    design: str
    ids: list[str]
    methods: list[MethodResult]
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    statistics: str = ""
    files: list[Source] = field(default_factory=list)
    folds: list[str] = field(default_factory=list)
    conflicts: list[list[tuple[str, str]]] = field(default_factory=list)
    likeness: Likeness | None = None
    heat_map: HeatMap | None = None

    def families(self) -> list[dict[str, Any]]:
        """The rows of families.tsv, as ``pandas.DataFrame`` takes them: each method's figures for each family."""
        return [
            {
                "method": method.name,
                "family": own.family,
                **own.metrics,
                "positives": own.positives,
                "negatives": own.negatives,
            }
            for method in self.methods
            for own in method.rankings
        ]

    @property
    def best(self) -> MethodResult:
        """The method with the greatest mean ROC."""
        return max(self.methods, key=lambda method: (method.metrics["roc"], method.metrics["roc50"]))

    def write(self, folder: Source, *, inputs: Iterable[Source] = (), command: str | None = None) -> None:
        """Write report.html, its figures and the tables, all or none.

        The checksums of `inputs`, and `command`, are recorded as the way to reproduce the run.
        """
        from strkernels.report.folder import write_report

        write_report(self, folder, [*self.files, *inputs], command)
