"""What a trained model is, and what to expect of it, in words."""

from collections import Counter
from typing import TYPE_CHECKING

from strkernels.cli.terminal import print_table
from strkernels.messages import counted, some

if TYPE_CHECKING:
    from strkernels.classifier.classifier import SequenceClassifier
    from strkernels.classifier.machine import SequenceMachine

_BOUNDS = {"radius_margin": "radius-margin", "support_vectors": "support-vector", "risk": "risk"}
_UNKNOWN = "The accuracy is unknown, since no sequence was held out."


def summary(model: "SequenceMachine") -> list[str]:
    from strkernels.classifier.classifier import SequenceClassifier
    from strkernels.classifier.one_class import SequenceOneClass
    from strkernels.classifier.regressor import SequenceRegressor

    if isinstance(model, SequenceClassifier):
        cost = "infinite, a hard margin" if float("inf") == model.C_ else f"{model.C_:g}"
        loss = ", with the squared hinge" if model.loss_ == "squared_hinge" else ""
        opening = _opening(model, f"in {len(model.classes_):,} classes", f"C: {cost}{loss}")
        return opening + _procedure(model) + _accuracy(model)
    if isinstance(model, SequenceRegressor):
        lines, found = (
            _opening(model, "for regression", f"C: {model.C:g}. Epsilon: {model.epsilon:g}"),
            model.validation_,
        )
        lines.append(f"Expected: {found}, {_by_folds(found.held_out)}." if found else _UNKNOWN)
    else:
        assert isinstance(model, SequenceOneClass)
        lines = _opening(model, "of one class", f"Nu: {model.nu:g}")
        lines.append(
            f"The boundary leaves out about {100 * model.nu:g}% of members, {_by_folds(model.training_.given)}. "
            "How many outsiders it lets in is unknown, since none was seen."
        )
    caveat = "The sequences are one group of close relatives, so this holds only for as close ones."
    return lines + [caveat] * model.only_relatives_


def print_candidates(model: "SequenceMachine") -> None:
    """The table of structural risk minimisation, if the model chose its kernel or C."""
    from svm_core.srm import least

    if candidates := getattr(model, "candidates_", None):
        best = least(candidates)
        rows = (
            (
                own.kernel,
                f"{own.C:g}",
                own.training_error,
                f"{own.capacity:,.0f}",
                _bound(own.bound),
                "*" * (own is best),
            )
            for own in candidates
        )
        print_table(("kernel", "C", "training error", "capacity", "bound", "chosen"), rows)


def _bound(value: float) -> str:
    return "none holds" if value == float("inf") else f"{value:.3f}" + " (vacuous)" * (value >= 1)


def _by_folds(count: int) -> str:
    return f"by cross-validation on {counted(count, 'sequence')} with close relatives kept together"


def _opening(model: "SequenceMachine", purpose: str, settings: str) -> list[str]:
    lines = [
        f"Trained on {counted(model.training_.given, 'sequence')} {purpose}.",
        f"Alphabet: {model.alphabet_}. Kernel: {model.kernel_!r}. {settings}.",
    ]
    if model.landmarks_:
        lines.append(f"The kernel is approximated through {counted(model.landmarks_, 'landmark')}.")
    if model.unscorable_:
        names = some([model.training_.ids[place] for place in model.unscorable_])
        lines.append(
            f"{counted(len(model.unscorable_), 'sequence')} had nothing for the kernel, and took no part: {names}."
        )
    return lines


def _procedure(model: "SequenceClassifier") -> list[str]:
    lines = []
    if model.candidates_:
        lines.append(
            f"These were chosen among {len(model.candidates_)} candidates by the {_BOUNDS[model.bound]} bound. "
            "The choice saw every label, so any accuracy below may be a little high."
        )
        if skipped := [own.kernel for own in model.candidates_ if own.bound == float("inf")]:
            lines.append(
                f"No bound holds with an indefinite kernel or a margin that cannot be had, so these were passed over "
                f"at some or every C: {some(list(dict.fromkeys(skipped)))}."
            )
    if model.transduction_ is not None:
        sizes = Counter(label for label in model.transduction_ if label is not None)
        lines.append(
            f"Transductive: {counted(sizes.total(), 'unlabelled sequence')} took part, shared out in the labelled "
            f"proportions ({some([f'{label} {size:,}' for label, size in sizes.most_common()])}). "
            "Those labels are guesses, and count in no figure."
        )
    if model.virtual:
        lines.append("It was trained again with transformed copies of its support vectors.")
    return lines


def _accuracy(model: "SequenceClassifier") -> list[str]:
    lines, validation = [], model.validation_
    if model.calibration_ is not None and not model.calibration_.outsiders:
        rest = [name for name in model.classes_.tolist() if model.positive_class not in (None, name)]
        cause = f", since class {rest[0]} is taken to stand for everything else" if rest else ""
        lines.append(f"Every scorable sequence will get a label{cause}.")
    if validation is None:
        return [*lines, _UNKNOWN]
    lines.append(
        f"Expected accuracy: {validation.accuracy:.1%} (mean over classes {validation.balanced_accuracy:.1%}), "
        f"{_by_folds(validation.held_out)}."
    )
    if model.calibration_ is not None and model.calibration_.outsiders:
        lines.append(
            f"Assigned and right, while about 5% of outsiders get a label: {validation.assigned_and_right:.1%}."
        )
    if validation.split_within:
        lines.append(
            f"Classes of close relatives only, whose figures hold for as close ones: {some(validation.split_within)}."
        )
    return lines
