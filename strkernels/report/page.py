"""The report: one HTML page that needs no other file and no network."""

import base64
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from strkernels.evaluation import wording
from strkernels.evaluation.metrics import FAMILY_METRICS, METRIC_NAMES, shown_metrics
from strkernels.evaluation.results import Evaluation, Predictions
from strkernels.report.figures import MOST_NAMED, Picture

_MOST_CONFUSIONS = 10


def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("strkernels.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": "{:.3f}".format, "count": "{:,}".format, "p_value": wording.p_value}
    return environment.get_template(name)


def embedded(picture: Picture, figures: Path) -> dict[str, str]:
    image = base64.b64encode((figures / f"{picture.name}.svg").read_bytes()).decode()
    return {"name": picture.name, "caption": picture.caption, "image": image}


def render(evaluation: Evaluation, pictures: list[Picture], figures: Path, summary: dict[str, Any]) -> str:
    """The page, with the SVG files in `figures` inside it. Users' text is escaped."""
    sections = defaultdict(list)
    for picture in pictures:
        sections[picture.section].append(embedded(picture, figures))
    return template("report.html").render(
        evaluation=evaluation,
        findings=wording.findings(evaluation),
        metrics=shown_metrics(evaluation.methods),
        family_metrics=list(FAMILY_METRICS),
        names=METRIC_NAMES,
        significance=wording.SIGNIFICANCE,
        sections=sections,
        confusions={own.name: _confusions(own.predictions) for own in evaluation.methods if own.predictions},
        most_named=MOST_NAMED,
        summary=summary,
    )


def _confusions(predictions: Predictions) -> list[tuple[str, str, int, int]]:
    """The commonest mistakes: true class, predicted class, count, and the size of the true class."""
    counts, names = predictions.confusion, [*predictions.classes, "(a tie, or no hit)"]
    wrong = [(row, column) for row, column in np.argwhere(counts).tolist() if row != column]
    commonest = sorted(wrong, key=lambda cell: -counts[cell])[:_MOST_CONFUSIONS]
    return [(names[row], names[column], counts[row, column], counts[row].sum()) for row, column in commonest]
