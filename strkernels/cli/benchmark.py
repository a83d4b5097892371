"""`strkernels benchmark`."""

from pathlib import Path

from strkernels.cli.comparing import Methods, running, show
from strkernels.cli.labels import Labels
from strkernels.cli.options import Input, Output, Resources, Training
from strkernels.cli.repeating import command_line


def benchmark(
    dataset: Input,
    /,
    *,
    output: Output,
    membership: Path | None = None,
    family: tuple[str, ...] = (),
    methods: Methods = Methods(),
    labels: Labels = Labels(),
    training: Training = Training(),
    resources: Resources = Resources(),
) -> None:
    """Run a remote-homology benchmark, and write a report.

    With no method named, it runs nearest-neighbour Smith-Waterman, and SVMs on the Smith-Waterman, mismatch and
    local-alignment kernels.

    Parameters
    ----------
    dataset
        scop-1.53 or scop40, which are downloaded once or read from the folder STRKERNELS_DATA. Or a FASTA file,
        with labels such as c.47.1.10 or kinases/PKA: each family is then sought from the rest of its superfamily.
    output
        The folder for the report, figures and tables.
    membership
        In place of labels, a table with a row for each id and a column for each family: 1 positive training,
        2 negative training, 3 positive test, 4 negative test, 0 unused.
    family
        Run only this family. May be repeated.
    """
    from strkernels.evaluation import benchmarks
    from strkernels.report.folder import check_folder

    check_folder(output, [dataset, membership, labels.labels, *methods.scores])
    data = None if labels == Labels() else labels.read((dataset,), training.alphabet)
    with resources.in_use() as progress:
        evaluation = benchmarks.benchmark(
            data.records if data else dataset,
            methods.named(),
            labels=data and data.labels,
            membership=membership,
            families=family,
            **methods.arguments(training),
            **running(resources, progress),
        )
        progress("Writing the report", 0)
        options = {"output": output, "membership": membership, "family": family}
        command = command_line("benchmark", [dataset], methods, labels, training, **options)
        evaluation.write(output, inputs=data.files if data else (), command=command)
    show(evaluation, output)
