"""`strkernels train`."""

from pathlib import Path
from typing import TYPE_CHECKING

from strkernels.cli.costs import announce
from strkernels.cli.labels import Labels
from strkernels.cli.options import Input, Output, Resources, Training
from strkernels.cli.terminal import counted, note, some

if TYPE_CHECKING:
    from strkernels.classifier.classifier import SequenceClassifier


def train(
    *inputs: Input,
    output: Output,
    kernel: str = "auto",
    background: str | None = None,
    labels: Labels = Labels(),
    training: Training = Training(),
    resources: Resources = Resources(),
) -> None:
    """Train a classifier, and save it.

    Parameters
    ----------
    inputs
        FASTA or Stockholm files, or folders of them; - is standard input.
    output
        The model file to write.
    kernel
        An expression such as "Mismatch(k=5, m=1)" or "LocalAlignment + 0.3*Mismatch".
    background
        A class that stands for everything else. Every sequence then gets a label.
    """
    from strkernels.classifier.classifier import SequenceClassifier
    from strkernels.classifier.defaults import named_alphabet
    from strkernels.files.output import new_file, refuse_overwriting

    data = labels.read(inputs, training.alphabet or named_alphabet(kernel))
    refuse_overwriting(output, data.files)
    data.require_classes()
    model = SequenceClassifier(
        kernel,
        training.C,
        training.weighting,
        alphabet=training.alphabet,
        background=background,
        random_state=training.seed,
        memory=resources.memory,
        n_jobs=resources.jobs,
    )
    with new_file(output) as draft, resources.in_use() as progress:
        announce([kernel], data.records, training.alphabet, resources)
        model.fit(data.records, data.labels, progress=progress).save(draft)
    for line in summary(model):
        note(line)
    note(f"Saved {Path(output)}.")


def summary(model: "SequenceClassifier") -> list[str]:
    """What a model is, and what to expect of it."""
    ids, validation = model.training_.ids, model.validation_
    lines = [
        f"Trained on {counted(len(ids), 'sequence')} in {len(model.classes_):,} classes.",
        f"Alphabet: {model.alphabet_}. Kernel: {model.kernel_!r}. C: {model.C:g}.",
    ]
    if model.landmarks_:
        lines.append(f"The kernel is approximated through {counted(model.landmarks_, 'landmark')}.")
    if model.unscorable_:
        names = some([ids[place] for place in model.unscorable_])
        lines.append(f"{counted(len(model.unscorable_), 'sequence')} had nothing that the kernel can use: {names}.")
    if model.calibration_ is not None and not model.calibration_.outsiders:
        lines.append("Every scorable sequence will get a label.")
    if validation is None:
        return [*lines, "The accuracy is unknown, since no sequence was held out."]
    lines.append(
        f"Expected accuracy: {validation.accuracy:.1%} (mean over classes {validation.balanced_accuracy:.1%}), "
        f"by cross-validation on {counted(validation.held_out, 'sequence')} with close relatives kept together."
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
