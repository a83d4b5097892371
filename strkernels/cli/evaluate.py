"""`strkernels evaluate`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from strkernels.cli.comparing import Methods, running, show
from strkernels.cli.labels import Labels
from strkernels.cli.options import Input, Output, Resources, Training, refuse_unused
from strkernels.cli.repeating import command_line


def evaluate(
    *inputs: Input,
    output: Output,
    test: Annotated[tuple[Path, ...], Parameter(consume_multiple=True)] = (),
    folds: str | None = None,
    groups: Path | None = None,
    threshold: float | None = None,
    background: str | None = None,
    regression: bool = False,
    epsilon: float | None = None,
    methods: Methods = Methods(),
    labels: Labels = Labels(),
    training: Training = Training(),
    resources: Resources = Resources(),
) -> None:
    """Compare methods by cross-validation or on a test set, and write a report.

    With no method named, it compares the default SVM with a nearest-neighbour baseline.

    Parameters
    ----------
    inputs
        FASTA or Stockholm files, or folders of them; - is standard input.
    output
        The folder for the report, figures and tables.
    test
        Files or folders to test on, in place of cross-validation. Name the training inputs before this option.
    folds
        The number of folds (5), or a table of ids and fixed folds.
    groups
        A table of ids and groups that no fold may split, such as MMseqs2's cluster table.
    threshold
        Without --groups, sequences more alike than this share a fold: 0.35, or about 40% identity in proteins.
        1 keeps only equal sequences together.
    background
        A class that stands for everything else, and gets no figures of its own. A name such as "neg" implies it.
    regression
        The labels are numbers to predict. Take them from --labels or --label-pattern.
    epsilon
        In regression, errors up to this many standard deviations of the targets cost nothing: 0.1.
    """
    from strkernels.classifier.regressor import EPSILON
    from strkernels.evaluation import cross_validation
    from strkernels.evaluation.methods import alphabet_of
    from strkernels.evaluation.regression import evaluate_regression
    from strkernels.kernels.likeness import GROUPING_THRESHOLD
    from strkernels.report.folder import check_folder

    compare: Callable[..., Any] = cross_validation.evaluate
    named, arguments = methods.named(), methods.arguments(training)
    if regression:
        others = {name: getattr(methods, name) for name in ("transductive", "scores", "tune", "grid")}
        refuse_unused("to regression", loss=training.loss, background=background, **others)
        arguments = {name: arguments[name] for name in ("C", "alphabet", "seed")}
        compare = partial(evaluate_regression, epsilon=EPSILON if epsilon is None else epsilon)
    else:
        refuse_unused("without --regression", epsilon=epsilon)
        arguments["background"] = background
    data, *held_out = labels.read_sets([inputs, test] if test else [inputs], training.alphabet or alphabet_of(named))
    if not regression:
        data.require_classes()
    files = [file for part in (data, *held_out) for file in part.files]
    check_folder(output, [*files, *methods.scores, groups, folds])
    with resources.in_use() as progress:
        evaluation = compare(
            data.records,
            data.labels,
            named,
            test=(held_out[0].records, held_out[0].labels) if held_out else None,
            folds=int(folds) if folds and folds.removeprefix("-").isdecimal() else folds,
            groups=groups,
            threshold=GROUPING_THRESHOLD if threshold is None else threshold,
            **running(resources, progress),
            **arguments,
        )
        options: dict[str, Any] = {"output": output, "test": test, "folds": folds, "groups": groups}
        options |= {"threshold": threshold, "background": background, "regression": regression, "epsilon": epsilon}
        progress("Writing the report", 0)
        command = command_line("evaluate", inputs, methods, labels, training, **options)
        evaluation.write(output, inputs=files, command=command)
    show(evaluation, output)
