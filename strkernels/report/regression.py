"""The folder that a regression evaluation writes."""

from collections.abc import Iterator
from typing import Any

from strkernels.evaluation.metrics import METRIC_NAMES, shown_metrics
from strkernels.evaluation.regression import RegressionEvaluation
from strkernels.files.output import write_table
from strkernels.files.text import Source
from strkernels.report.figures import regression_figures, save_figures
from strkernels.report.folder import check_folder, new_report, provenance, write_summary
from strkernels.report.page import embedded, template


def write_report(evaluation: RegressionEvaluation, folder: Source, inputs: list[Source], command: str | None) -> None:
    check_folder(folder, inputs)
    methods = [
        {"name": own.name, **own.metrics, "seconds": round(own.seconds, 3), "settings": own.settings}
        for own in evaluation.methods
    ]
    summary = {"title": evaluation.title, "design": evaluation.design, "methods": methods, "notes": evaluation.notes}
    summary |= provenance(evaluation.settings, inputs, command)
    figures = regression_figures(evaluation.targets, {own.name: own.predictions for own in evaluation.methods})
    with new_report(folder) as draft:
        write_table(draft / "predictions.tsv", ("method", "id", "split", "target", "prediction"), _rows(evaluation))
        write_summary(draft, summary)
        page = template("regression.html").render(
            evaluation=evaluation,
            best=max(evaluation.methods, key=lambda own: own.metrics["r2"]),
            metrics=shown_metrics(evaluation.methods),
            names=METRIC_NAMES,
            pictures=[embedded(picture, draft / "figures") for picture in save_figures(figures, draft / "figures")],
            summary=summary,
        )
        (draft / "report.html").write_text(page, encoding="utf-8", errors="replace")


def _rows(evaluation: RegressionEvaluation) -> Iterator[tuple[Any, ...]]:
    for own in evaluation.methods:
        numbers = (map(repr, column.tolist()) for column in (evaluation.targets, own.predictions))
        yield from ((own.name, *row) for row in zip(evaluation.ids, evaluation.splits, *numbers, strict=True))
