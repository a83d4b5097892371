"""`strkernels info`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from strkernels.cli.costs import announce, is_quick
from strkernels.cli.descriptions import print_candidates, summary
from strkernels.cli.models import Model
from strkernels.cli.options import Resources
from strkernels.cli.terminal import plain, print_table
from strkernels.messages import counted

if TYPE_CHECKING:
    from strkernels.classifier.classifier import SequenceClassifier
    from strkernels.classifier.guarantees import Guarantees
    from svm_core.bounds import Bounds

_MOST_LISTED = 30


def info(
    model: Path,
    /,
    *,
    bounds: bool = False,
    leave_one_out: bool = False,
    every_class: Annotated[bool, Parameter(name="--all")] = False,
    given: Model = Model(),
    resources: Resources = Resources(),
) -> None:
    """Describe a saved model: its settings, accuracy, margins and error bounds.

    Parameters
    ----------
    model
        A file from `train`.
    bounds
        Work out the bounds even for a large model, which takes its Gram matrix again.
    leave_one_out
        Also find the exact leave-one-out error, by retraining without each support vector.
    every_class
        List every class, not only the 30 largest.
    """
    from strkernels.classifier.classifier import SequenceClassifier
    from strkernels.classifier.given_again import functions_of
    from strkernels.classifier.guarantees import guarantees, why_no_bounds
    from strkernels.classifier.saving import load

    trained = load(model, kernel=given.kernel).set_params(n_jobs=resources.jobs, memory=resources.memory)
    found, reason, sequences = None, why_no_bounds(trained), trained.training_sequences
    quick = not reason and is_quick(trained.kernel_, sequences) and not functions_of(trained.kernel_)
    if bounds or leave_one_out or quick:
        with resources.in_use() as progress:
            if not reason:
                announce([trained.kernel_], sequences, trained.alphabet_, resources)
            found = guarantees(trained, leave_one_out=leave_one_out, progress=progress)
    lines = [*summary(trained), "", f"Support vectors: {trained.is_support.sum():,}."]
    if added := trained.training_.added:
        lines[-1] += f" Of those, {added:,} are unlabelled sequences or transformed copies."
    lines.append(
        f"The solver stopped {trained.violation_.max():.1e} from optimal, "
        f"with a duality gap of at most {trained.duality_gap_.max():.2g}."
    )
    if isinstance(trained, SequenceClassifier):
        lines.append(f"Margin: {_spread(trained.margin_.tolist(), '.3g')}.")
        missing = f"No bound applies, since {reason}." if reason else "--bounds works out the radius and the bounds."
        lines += _in_words(found) if found else [missing]
    print(plain("\n".join(lines)))
    if isinstance(trained, SequenceClassifier):
        print()
        _print_classes(trained, found, None if every_class else _MOST_LISTED)
        if trained.candidates_:
            print()
            print_candidates(trained)


def _spread(values: Sequence[Any], style: str) -> str:
    """One figure, or the median and range of many."""
    if not (known := sorted(value for value in values if value == value)):
        return "none, since the kernel is indefinite"
    low, middle, high = (format(known[place], style) for place in (0, len(known) // 2, -1))
    return low if low == high else f"median {middle}, from {low} to {high}"


def _in_words(found: "Guarantees") -> Iterator[str]:
    machines = found.machines
    yield "\nThe SVM alone" + (", each class against the rest:" if len(machines) > 1 else ":")
    if len(machines) == 1 or all(own.indefinite for own in machines):
        statements = machines[0].statements().items()
        yield from (f"  {name}: {words}" for name, words in statements if len(machines) == 1 or name == "bounds")
    else:
        yield from (f"  {line}" for line in _over_classes(machines))
    if found.leave_one_out is not None:
        yield f"  exact leave-one-out error of the top class: {found.leave_one_out:.1%}"
    if not all(own.indefinite for own in machines):
        yield "Bounds are worst cases, often far above the real error. They suppose independent sequences."


def _over_classes(machines: list["Bounds"]) -> Iterator[str]:
    held = [own for own in machines if not own.indefinite]
    if len(held) < len(machines):
        yield f"no bound holds for {len(machines) - len(held):,} classes, since the kernel is indefinite"
    figures = {"training error": ("training_error", ".1%"), "radius": ("radius", ".3g")}
    for name, (field, style) in (figures | {"VC dimension, at most": ("capacity", ",.0f")}).items():
        yield f"{name}: {_spread([getattr(own, field) for own in held], style)}"
    # The last three statements are those of the bounds, in this order.
    statements = list(held[0].statements().items())[-3:]
    for (name, words), field in zip(statements, ("risk", "support_vector_bound", "radius_margin_bound"), strict=True):
        if None in (values := [getattr(own, field) for own in held]):
            yield f"{name}: {words}"
        else:
            vacuous = sum(value >= 1 for value in values)
            verdict = f"; vacuous for {vacuous:,} of {len(values):,} classes" if vacuous else ""
            yield f"{name}, at most: {_spread(values, '.1%')}{verdict}"


def _print_classes(model: "SequenceClassifier", found: "Guarantees | None", most: int | None) -> None:
    import numpy as np

    classes, count = model.labelled().classes, len(model.classes_)
    sizes = np.bincount(classes)
    columns: dict[str, list[Any]] = {
        "class": list(map(str, model.classes_)),
        "sequences": sizes.tolist(),
        "support vectors": np.bincount(classes[model.is_support[: len(classes)]], minlength=count).tolist(),
    }
    if count > 2:
        columns["margin"] = [f"{margin:.3g}" if margin == margin else "none" for margin in model.margin_]
        columns["duality gap"] = [f"{gap:.2g}" for gap in model.duality_gap_]
        if found and not all(own.indefinite for own in found.machines):
            columns["risk bound"] = [_cell(own.risk) for own in found.machines]
            columns["support-vector bound"] = [_cell(own.support_vector_bound) for own in found.machines]
    listed = np.sort(np.argsort(-sizes, kind="stable")[:most])
    print_table(list(columns), ([column[number] for column in columns.values()] for number in listed))
    if left := count - len(listed):
        print(f"--all lists the other {counted(left, 'class', 'classes')} too.")


def _cell(bound: float | None) -> str:
    return "none" if bound is None else f"{bound:.1%}" if bound < 1 else "vacuous"
