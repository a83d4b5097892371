"""What `evaluate`, `benchmark` and `roc` share: the options that name methods, and the printed results."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

from strkernels.cli.costs import announce
from strkernels.cli.terminal import note, print_table
from svm_core.errors import InputError

if TYPE_CHECKING:
    from strkernels.cli.options import Resources, Training
    from strkernels.evaluation.methods import Method
    from strkernels.evaluation.regression import RegressionEvaluation
    from strkernels.evaluation.results import Evaluation
    from svm_core.parallel import Progress


@Parameter(name="*", group="Methods")
@dataclass(frozen=True, kw_only=True)
class Methods:
    """
    Parameters
    ----------
    kernel
        An SVM on this kernel, such as "Mismatch(k=5, m=1)". Repeat it to compare several.
    nearest
        Nearest neighbour by this kernel; "SmithWaterman(normalize=False)" is the classic one. May be repeated.
    transductive
        An SVM on this kernel that also sees the test sequences, without labels, beside the ordinary one.
    scores
        A table from another program, headed id, family and score or evalue. May be repeated.
    tune
        Choose C and each kernel's main parameter in inner folds.
    grid
        Values to tune over, such as C=1,10,100 or k=3,4,5, in place of the usual ones. May be repeated.
    """

    kernel: tuple[str, ...] = ()
    nearest: tuple[str, ...] = ()
    transductive: tuple[str, ...] = ()
    scores: tuple[Path, ...] = ()
    tune: bool = False
    grid: tuple[str, ...] = ()

    def named(self) -> list["Method"]:
        from strkernels.evaluation.methods import Method

        inductive = *self.kernel, *(spec for spec in self.transductive if spec not in self.kernel)
        kinds = {"nearest": self.nearest, "svm": inductive, "transductive": self.transductive}
        return [Method(spec, kind) for kind, specs in kinds.items() for spec in specs]

    def arguments(self, training: "Training") -> dict[str, Any]:
        """The keywords that `evaluate` and `benchmark` have in common."""
        tune = dict(map(_grid_entry, self.grid)) or self.tune
        costs = {
            "C": training.cost,
            "class_weight": training.weighting,
            "loss": training.loss_name or "hinge",
            "tune": tune,
        }
        return {"scores": self.scores, "alphabet": training.alphabet, "seed": training.seed, **costs}


def running(resources: "Resources", progress: "Progress") -> dict[str, Any]:
    """The keywords that say how an evaluation runs, with its estimate first."""
    preview = partial(announce, resources=resources)
    return {"memory": resources.memory, "n_jobs": resources.jobs, "progress": progress, "preview": preview}


def _grid_entry(text: str) -> tuple[str, list[Any]]:
    name, _, values = (part.strip() for part in text.partition("="))
    if not name or not values:
        raise InputError(f"cannot read the grid {text!r}: write it like C=1,10,100")
    return name, [_grid_value(value.strip()) for value in values.split(",")]


def _grid_value(text: str) -> Any:
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def show(evaluation: "Evaluation | RegressionEvaluation", output: Path) -> None:
    from strkernels.evaluation.results import Evaluation
    from strkernels.report.wording import METRIC_NAMES, findings, shown_metrics

    metrics = shown_metrics(evaluation)
    for line in (evaluation.design, *(f"note: {text}" for text in evaluation.notes)):
        note(line)
    rows = ([method.name, *(_figure(method.metrics, name) for name in metrics)] for method in evaluation.methods)
    print_table(["Method", *(METRIC_NAMES[name] for name in metrics)], rows)
    if isinstance(evaluation, Evaluation):
        note(" ".join(findings(evaluation)))
    note(f"The report is {output / 'report.html'}")


def _figure(metrics: dict[str, float], name: str) -> float | str:
    """RMSE is in the targets' units, which may be far below a thousandth."""
    return f"{metrics[name]:.4g}" if name == "rmse" else metrics.get(name, "")
