"""`strkernels train`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from strkernels.cli.costs import announce
from strkernels.cli.descriptions import print_candidates, summary
from strkernels.cli.labels import Labels
from strkernels.cli.options import Input, Output, Resources, Training, refuse_unused
from strkernels.cli.terminal import note
from strkernels.sequences.alphabets import is_text
from svm_core.errors import InputError

if TYPE_CHECKING:
    from strkernels.sequences.records import Record


@Parameter(name="*", group="Classifier")
@dataclass(frozen=True, kw_only=True)
class Classifying:
    """
    Parameters
    ----------
    background
        A class that stands for everything else. Every sequence then gets a label.
    unlabelled
        Sequences of these same classes, without labels, for a transductive SVM. May be repeated.
    virtual
        FILE.py:FUNCTION, which turns a sequence into another of the same class. May be repeated.
    bound
        What chooses among several kernels or values of C. Left out, radius-margin.
    plot
        Draw each choice's training error, capacity and bound in this PNG, SVG or PDF file.
    """

    background: str | None = None
    unlabelled: tuple[Path, ...] = ()
    virtual: tuple[str, ...] = ()
    bound: Literal["radius-margin", "support-vectors", "risk"] | None = None
    plot: Path | None = None


@Parameter(name="*", group="Other models")
@dataclass(frozen=True, kw_only=True)
class Task:
    """
    Parameters
    ----------
    regression
        The labels are numbers to predict. Take them from --labels or --label-pattern.
    epsilon
        In regression, errors up to this many standard deviations of the targets cost nothing: 0.1.
    one_class
        Learn one family from its members alone.
    nu
        With --one-class, the share of members that may be called outliers: 0.1.
    """

    regression: bool = False
    epsilon: float | None = None
    one_class: bool = False
    nu: float | None = None


def train(
    *inputs: Input,
    output: Output,
    kernel: Annotated[tuple[str, ...], Parameter(show_default=False)] = ("auto",),
    classifying: Classifying = Classifying(),
    task: Task = Task(),
    labels: Labels = Labels(),
    training: Training = Training(),
    resources: Resources = Resources(),
) -> None:
    """Train a classifier, or on request a regression or one-class model, and save it.

    Parameters
    ----------
    inputs
        FASTA or Stockholm files, or folders of them; - is standard input.
    output
        The model file to write.
    kernel
        An expression such as "Mismatch(k=5, m=1)" or "LocalAlignment + 0.3*Mismatch", or your own similarity as
        FILE.py:FUNCTION. Given several times, the one of least bound is chosen. Left out, the alphabet decides.
    """
    from strkernels.classifier.given_again import kernel_files
    from strkernels.classifier.selection import choose_kernels, common_alphabet, plot_selection
    from strkernels.files.output import check_plot_name, check_writable, new_file, refuse_overwriting

    _check_options(kernel, classifying, task, labels, training)
    model, alphabet = _model(kernel, classifying, task, training), training.alphabet or common_alphabet(kernel)
    model.set_params(alphabet=training.alphabet, random_state=training.seed)
    model.set_params(memory=resources.memory, n_jobs=resources.jobs)
    data = labels.read(inputs, alphabet)
    if not (task.regression or task.one_class):
        data.require_classes()
    kernels, letters = choose_kernels(list(kernel), data.records, alphabet)
    unlabelled, more_files = _unlabelled(classifying.unlabelled, letters.name)
    functions = [function.path for function in getattr(model, "virtual", None) or ()]
    files = [*data.files, *more_files, *functions, *(file for own in kernels for file in kernel_files(own))]
    refuse_overwriting(output, files)
    if plot := classifying.plot:
        if plot.resolve() == output.resolve():
            raise InputError("the plot and the model need different names")
        check_plot_name(plot)
        check_writable(plot)
        refuse_overwriting(plot, files)
    with new_file(output) as draft, resources.in_use() as progress:
        announce(kernels, (data.records + unlabelled) * (1 + len(functions)), letters.name, resources)
        options = {"unlabelled": unlabelled} if unlabelled else {}
        model.fit(data.records, data.labels, progress=progress, **options).save(draft)
    if plot:
        plot_selection(model, plot)
    print_candidates(model)
    for line in summary(model):
        note(line)
    note(f"Saved {Path(output)}.")


def _check_options(
    kernels: tuple[str, ...], classifying: Classifying, task: Task, labels: Labels, training: Training
) -> None:
    if not task.regression:
        refuse_unused("without --regression", epsilon=task.epsilon)
    if task.one_class:
        cost = training.C != Training().C
        refuse_unused("to a one-class model", regression=task.regression, C=cost, **vars(labels))
    else:
        refuse_unused("without --one-class", nu=task.nu)
    if task.regression or task.one_class:
        refuse_unused("except to a classifier", loss=training.loss, **vars(classifying))
        if len(kernels) > 1:
            raise InputError("give one --kernel: only a classifier's is chosen by a bound")
    if len(kernels) * len(training.C) == 1:
        refuse_unused("without several --kernel or --C to choose among", bound=classifying.bound, plot=classifying.plot)


def _model(kernels: tuple[str, ...], classifying: Classifying, task: Task, training: Training) -> Any:
    from strkernels.classifier.classifier import SequenceClassifier
    from strkernels.classifier.one_class import NU, SequenceOneClass
    from strkernels.classifier.regressor import EPSILON, SequenceRegressor
    from strkernels.kernels.function_files import load_function

    if task.regression:
        return SequenceRegressor(kernels[0], training.cost, EPSILON if task.epsilon is None else task.epsilon)
    if task.one_class:
        return SequenceOneClass(kernels[0], NU if task.nu is None else task.nu)
    return SequenceClassifier(
        kernels if len(kernels) > 1 else kernels[0],
        training.C if len(training.C) > 1 else training.cost,
        training.weighting,
        loss=training.loss_name,
        bound=(classifying.bound or "radius-margin").replace("-", "_"),
        virtual=list(map(load_function, classifying.virtual)) or None,
        background=classifying.background,
    )


def _unlabelled(inputs: tuple[Path, ...], alphabet: str) -> tuple[list["Record"], list[Path]]:
    from strkernels.files.fasta import read_fasta
    from strkernels.files.folders import sequence_files

    files = sequence_files(inputs) if inputs else []
    return [record for file in files for record in read_fasta(file, text=is_text(alphabet))], files
