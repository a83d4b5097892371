"""`strkernels benchmark`."""

from pathlib import Path
from typing import Any

from strkernels.cli.comparing import Methods, running, show
from strkernels.cli.options import Input, Output, Resources, Training
from strkernels.cli.repeating import command_line


def benchmark(
    dataset: Input,
    /,
    *,
    output: Output,
    membership: Path | None = None,
    methods: Methods = Methods(),
    training: Training = Training(),
    resources: Resources = Resources(),
) -> None:
    """Run a remote-homology benchmark, and write a report.

    With no method named, it runs nearest-neighbour Smith-Waterman, and SVMs on the Smith-Waterman, mismatch and
    local-alignment kernels.

    Parameters
    ----------
    dataset
        scop-1.53 or scop40, which are downloaded once or read from the folder STRKERNELS_DATA; or a FASTA file.
    output
        The folder for the report, figures and tables.
    membership
        With a FASTA file, a table with a row for each id and a column for each family: 1 positive training,
        2 negative training, 3 positive test, 4 negative test, 0 unused.
    """
    from strkernels.evaluation import benchmarks
    from strkernels.report.folder import check_folder

    check_folder(output, [dataset, membership, *methods.scores])
    with resources.in_use() as progress:
        options: dict[str, Any] = methods.arguments(training) | running(resources, progress)
        evaluation = benchmarks.benchmark(dataset, methods.named(), membership=membership, **options)
        progress("Writing the report", 0)
        command = command_line("benchmark", [dataset], methods, training, output=output, membership=membership)
        evaluation.write(output, command=command)
    show(evaluation, output)
