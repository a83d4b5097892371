"""What theory says of a trained classifier's error. It takes the training matrix again, so it is done on request."""

from dataclasses import dataclass

import numpy as np

from strkernels.classifier.classifier import SequenceClassifier
from strkernels.classifier.evidence import class_scores
from svm_core.bounds import Bounds, Geometry, leave_one_out_scores
from svm_core.errors import InputError
from svm_core.parallel import Progress, reporter, serial_blas
from svm_core.solver.dual import solve
from svm_core.solver.machines import Machines, Problems, column, solve_all
from svm_core.solver.rows import Rows
from svm_core.solver.sources import rows_for


@dataclass(frozen=True)
class Guarantees:
    """Figures of the SVM's own scores, without best-hit evidence.

    Attributes
    ----------
    machines : list of Bounds
        One for each class against the rest, or one in all for two classes.
    leave_one_out : float or None
        The share of training sequences whose top class is wrong when each in turn is left out of training.
    """

    machines: list[Bounds]
    leave_one_out: float | None


def why_no_bounds(model: object) -> str:
    """The reason that the bounds do not apply to `model`, or nothing if they do."""
    if not isinstance(model, SequenceClassifier):
        return "they are bounds on a classifier's error"
    if model.transduction_ is not None:
        return "the model chose some of its own labels"
    if model.virtual:
        return "transformed copies are not independent samples"
    return "the model keeps only the landmarks of the kernel that trained it" if model.landmarks_ else ""


def guarantees(
    model: SequenceClassifier, *, eta: float = 0.05, leave_one_out: bool = False, progress: Progress | None = None
) -> Guarantees:
    """The radius, margin, capacity and error bounds of each machine, and on request the exact leave-one-out error.

    The risk bound has confidence 1 − `eta`. Leaving one out retrains once for each support vector of each machine.

    Examples
    --------
    >>> model = SequenceClassifier("Spectrum(k=2)", calibrate=False).fit(["MKV", "MKL", "WHY", "WHA"], [0, 0, 1, 1])
    >>> found = guarantees(model, leave_one_out=True)
    >>> found.machines[0].statements()["leave-one-out error, by support vectors"], found.leave_one_out
    ('vacuous (100%)', 0.0)
    """
    if reason := why_no_bounds(model):
        raise InputError(f"no bound applies, since {reason}")
    rows = rows_for(model.kernel_, model.training_sequences, model.memory, n_jobs=model.n_jobs, progress=progress)
    labelled = model.labelled()
    problems, error = labelled.one_against_rest(len(model.classes_)), None
    with serial_blas():
        machines = solve_all(
            rows, problems, start=model.coefficients_.tocsc(), n_jobs=model.n_jobs, report=reporter(progress, "Bounds")
        )
        if leave_one_out:
            best = _best_when_left_out(rows, problems, machines, progress)
            error = float(np.mean(best != labelled.classes[labelled.weights > 0]))
        return Guarantees(Geometry(rows).bounds(problems, machines, eta), error)


def _best_when_left_out(rows: Rows, problems: Problems, machines: Machines, progress: Progress | None) -> np.ndarray:
    report, columns = reporter(progress, "Leaving one out"), []
    for number, make in enumerate(problems):
        report(number / len(problems))
        problem = make()
        solution = solve(rows, problem, start=column(machines.coefficients, number)[problem.rows])
        columns.append(leave_one_out_scores(rows, problem, solution))
    return class_scores(np.column_stack(columns)).argmax(axis=1)
