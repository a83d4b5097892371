"""The folder that an evaluation writes: the report, its figures, and the tables behind them."""

import hashlib
import json
import os
import platform
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from strkernels.evaluation.metrics import FAMILY_METRICS
from strkernels.evaluation.results import Evaluation
from strkernels.files.output import PLOT_SUFFIXES, new_folder, refuse_overwriting, write_table
from strkernels.files.text import Source
from strkernels.report.curves import corners, families_above, mean_curve
from svm_core.errors import InputError

Rows = Iterator[tuple[Any, ...]]
_PACKAGES = ("strkernels-svm", "numpy", "scipy", "numba", "scikit-learn", "biopython")


def check_folder(folder: Source, inputs: Iterable[Source | None]) -> None:
    """Fail now, before long work, if the report could not be written, or would replace one of `inputs`."""
    if (
        Path(folder).suffix.lower() in (*PLOT_SUFFIXES, ".jpg", ".jpeg", ".tif", ".tiff", ".eps", ".html")
        and not Path(folder).is_dir()
    ):
        raise InputError(
            f"{folder} would be a folder, for a report with its figures and tables: name it without a suffix. "
            "For one figure, give `roc` a name that ends in .png, .svg or .pdf"
        )
    inputs = list(inputs)
    for name in ("report.html", "summary.json", "predictions.tsv", *_TABLES):
        refuse_overwriting(Path(folder, name), inputs)
    with new_folder(folder):
        pass


def new_report(folder: Source) -> AbstractContextManager[Path]:
    """A folder to write a report to. Tables and figures of an earlier one would pass for this one's, so they go."""
    figures = "roc|roc-by-family|families-above|gram|likeness|(confusion|predictions)-[0-9]+"
    own = "|".join([*map(re.escape, ("predictions.tsv", *_TABLES)), rf"figures/({figures})\.(svg|pdf)"])
    return new_folder(folder, outdated=own if Path(folder, "report.html").exists() else None)


def write_report(evaluation: Evaluation, folder: Source, inputs: list[Source], command: str | None) -> None:
    from strkernels.report.figures import class_figures, save_figures
    from strkernels.report.page import render

    check_folder(folder, inputs)
    summary = _summary(evaluation, inputs, command)
    with new_report(folder) as draft:
        for name, (header, rows) in _TABLES.items():
            if next(rows(evaluation), None):
                write_table(draft / name, header, rows(evaluation))
        write_summary(draft, summary)
        page = render(
            evaluation, save_figures(class_figures(evaluation), draft / "figures"), draft / "figures", summary
        )
        (draft / "report.html").write_text(page, encoding="utf-8", errors="replace")


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    # JSON has no infinity, so a hard margin's C becomes text.
    strict = json.loads(json.dumps(summary, default=_plain), parse_constant=str)
    (folder / "summary.json").write_text(json.dumps(strict, indent=2) + "\n")


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def _summary(evaluation: Evaluation, inputs: list[Source], command: str | None) -> dict[str, Any]:
    return {
        "title": evaluation.title,
        "design": evaluation.design,
        "methods": [
            {"name": own.name, **own.metrics, "seconds": round(own.seconds, 3), "intervals": own.intervals}
            | {"families": len(own.rankings), "transductive": own.transductive, "settings": own.settings}
            for own in evaluation.methods
        ],
        "comparisons": [test._asdict() for test in evaluation.comparisons],
        "statistics": evaluation.statistics,
        "notes": evaluation.notes,
        "conflicts": evaluation.conflicts,
        "likeness": _likeness(evaluation),
        **provenance(evaluation.settings, inputs, command),
    }


def provenance(settings: dict[str, Any], inputs: list[Source], command: str | None) -> dict[str, Any]:
    """What it takes to reproduce a run."""
    return {
        "command": command,
        "seed": settings["seed"],
        "settings": settings,
        "versions": {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()},
        "inputs": [
            {"path": path, "sha256": _checksum(path)} for path in dict.fromkeys(os.fspath(own) for own in inputs)
        ],
    }


def _likeness(evaluation: Evaluation) -> dict[str, Any] | None:
    if evaluation.likeness is None:
        return None
    kernel, closest = evaluation.likeness
    return {"kernel": kernel, "median": float(np.median(closest)), "greatest": float(closest.max())}


def _checksum(path: str) -> str | None:
    if path == "-" or not Path(path).is_file():
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _scores(evaluation: Evaluation) -> Rows:
    """In full precision, so that the table gives the same ties and figures again."""
    for method in evaluation.methods:
        for own in method.rankings:
            for place, flag, score in zip(own.places.tolist(), own.positive.tolist(), own.scores.tolist(), strict=True):
                yield method.name, own.family, evaluation.ids[place], int(flag), repr(score)


def _families(evaluation: Evaluation) -> Rows:
    for row in evaluation.families():
        yield tuple(repr(value) if isinstance(value, float) else value for value in row.values())


def _curves(evaluation: Evaluation) -> Rows:
    for method in evaluation.methods:
        for ranking in method.rankings:
            yield from ((method.name, ranking.family, *point) for point in zip(*corners(ranking), strict=True))


def _mean_curves(evaluation: Evaluation) -> Rows:
    for method in evaluation.methods:
        yield from ((method.name, *point) for point in zip(*mean_curve(method), strict=True))


def _families_above(evaluation: Evaluation) -> Rows:
    for method in evaluation.methods:
        for metric in "roc", "roc50":
            yield from ((method.name, metric, *point) for point in zip(*families_above(method, metric), strict=True))


def _confusion(evaluation: Evaluation) -> Rows:
    for method in evaluation.methods:
        if method.predictions is not None:
            counts, names = method.predictions.confusion, [*method.predictions.classes, ""]
            for row, column in np.argwhere(counts):
                yield method.name, names[row], names[column], counts[row, column]


def _folds(evaluation: Evaluation) -> Rows:
    return zip(evaluation.ids, evaluation.folds, strict=False)


_TABLES = {
    "scores.tsv": (("method", "family", "id", "positive", "score"), _scores),
    "families.tsv": (("method", "family", *FAMILY_METRICS, "positives", "negatives"), _families),
    "curves.tsv": (("method", "family", "fpr", "tpr", "threshold"), _curves),
    "mean-curves.tsv": (("method", "fpr", "tpr"), _mean_curves),
    "families-above.tsv": (("method", "metric", "value", "families"), _families_above),
    "confusion.tsv": (("method", "true", "predicted", "count"), _confusion),
    "test-folds.tsv": (("id", "fold"), _folds),
}
