"""What `evaluate`, `benchmark` and `roc` share: the options that name methods, and the printed results."""

import os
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
        An SVM on this kernel, such as "Mismatch(k=5, m=1)" or FILE.py:FUNCTION. Repeat it to compare several.
        "Name=SPEC" gives any method a name.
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
        named = ((kind, *_with_name(text)) for kind, texts in kinds.items() for text in texts)
        return [Method(spec, kind, name=name) for kind, name, spec in named]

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


def _with_name(text: str) -> tuple[str | None, str]:
    """An expression has no '=' outside brackets, but a path may."""
    signs = [at for at, mark in enumerate(text) if mark == "=" and text.count("(", 0, at) == text.count(")", 0, at)]
    is_file = os.path.exists(text) or os.path.exists(text.rpartition(":")[0])  # noqa: PTH110
    return (text[: signs[0]].strip() or None, text[signs[0] + 1 :].strip()) if signs and not is_file else (None, text)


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
    from strkernels.evaluation.metrics import results_table
    from strkernels.evaluation.results import Evaluation
    from strkernels.evaluation.wording import findings

    for line in (evaluation.design, *(f"note: {text}" for text in evaluation.notes)):
        note(line)
    header, *rows = results_table(evaluation.methods)
    print_table(header, rows)
    if isinstance(evaluation, Evaluation):
        note(" ".join(findings(evaluation)))
    if output.is_dir():
        by_family = ", and each family's results in families.tsv" * isinstance(evaluation, Evaluation)
        note(f"The report is {output / 'report.html'}. Beside it are its figures as PDF and SVG{by_family}.")
    else:
        note(f"The curves are in {output}.")
