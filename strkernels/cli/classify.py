"""`strkernels classify`."""

from pathlib import Path
from typing import TYPE_CHECKING

from strkernels.cli.models import Model
from strkernels.cli.options import Input, OptionalOutput, Resources
from strkernels.cli.terminal import note, unscorable_lines
from strkernels.messages import counted

if TYPE_CHECKING:
    from strkernels.classifier.verdicts import Tally

_TOLERABLE_FALSE_SHARE = _TOLERABLE_OVERLONG_SHARE = 0.1
_STATUSES = ("assigned", "unassigned"), ("member", "outlier"), ("predicted",)


def classify(
    model: Path,
    /,
    *inputs: Input,
    output: OptionalOutput = None,
    outsider_rate: float = 0.05,
    fdr: float | None = None,
    top: int = 1,
    nearest: bool = False,
    by_class: Path | None = None,
    saved: Model = Model(),
    resources: Resources = Resources(),
) -> None:
    """Label sequences with a trained model: one row for each, in order.

    The columns are id; label, which is empty unless the status is assigned; status; best, the top class even so;
    its score; the probability that it is right; and the nearest training sequence.

    A regression model gives a prediction for each, and a one-class model says member or outlier.

    Parameters
    ----------
    model
        A file from `train`.
    inputs
        FASTA files, or folders of them; - is standard input.
    output
        The table to write, in place of standard output: with commas if it is named .csv, and otherwise tabs.
    outsider_rate
        The share of sequences from none of the classes that may get a label.
    fdr
        Also hold the expected share of false labels to this, such as 0.05.
    top
        List this many classes for each sequence.
    nearest
        Name the closest training sequence even with a k-mer model, which is slower.
    by_class
        A folder in which to write one FASTA file for each class.
    """
    from strkernels.classifier.batch_run import classify_files

    classifier = saved.load(model, resources, output)
    with resources.in_use() as progress:
        tally = classify_files(
            classifier,
            inputs,
            output,
            outsider_rate=outsider_rate,
            fdr=fdr,
            top=top,
            nearest=nearest,
            by_class=by_class,
            progress=progress,
        )
    for line in summary(tally):
        note(line)


def summary(tally: "Tally") -> list[str]:
    statuses, assigned = tally.statuses, tally.statuses["assigned"]
    kinds = next((kinds for kinds in _STATUSES if any(statuses[kind] for kind in kinds)), ())
    counts = ", ".join(f"{statuses[status]:,} {status}" for status in (*kinds, "unscorable"))
    lines = [f"{counted(statuses.total(), 'sequence')}: {counts}.", *unscorable_lines(tally.notes)]
    if assigned:
        false = tally.expected_false
        advice = " --fdr 0.05 would keep only the safer ones." if false > _TOLERABLE_FALSE_SHARE * assigned else ""
        lines.append(
            f"Expect about {false:,.{int(false < 10)}f} of the {counted(assigned, 'label')} to be false.{advice}"
        )
    if tally.overlong and tally.overlong >= _TOLERABLE_OVERLONG_SHARE * statuses.total():
        lines.append(
            f"Much longer than the members of their best class: {counted(tally.overlong, 'sequence')}. "
            "`strkernels scan` finds each domain within whole proteins."
        )
    return lines
