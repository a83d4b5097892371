"""`strkernels demo`."""

import shlex
from pathlib import Path

from strkernels.cli import classify, descriptions
from strkernels.cli.comparing import show
from strkernels.cli.options import Output, Resources
from strkernels.cli.repeating import command_line
from strkernels.cli.terminal import note

_EVERY = 4


def demo(*, output: Output = Path("strkernels-demo"), resources: Resources = Resources()) -> None:
    """Train on ten bundled Pfam families, classify held-out domains, and write an evaluation report.

    Parameters
    ----------
    output
        The folder for the model, the results and the report.
    """
    from strkernels.classifier.batch_run import classify_files
    from strkernels.classifier.classifier import SequenceClassifier
    from strkernels.demo import demo_families
    from strkernels.evaluation.cross_validation import evaluate
    from strkernels.evaluation.methods import Method, baseline
    from strkernels.files.output import new_folder
    from strkernels.files.tables import read_table
    from strkernels.sequences.alphabets import PROTEIN

    data = demo_families()
    note(f"Holding out every {_EVERY}th of {len(data.records)} Pfam domains, and training on the rest.")
    records, labels = list(data.records), list(data.labels)
    held_out, truth = records[::_EVERY], labels[::_EVERY]
    del records[::_EVERY], labels[::_EVERY]
    with new_folder(output) as folder, resources.in_use() as progress:
        model = SequenceClassifier(n_jobs=resources.jobs).fit(records, labels, progress=progress)
        model.save(folder / "demo.model")
        entries = (f">{record.id} {label}\n{record.sequence}\n" for record, label in zip(held_out, truth, strict=True))
        (folder / "held-out.fasta").write_text("".join(entries))
        tally = classify_files(model, folder / "held-out.fasta", folder / "held-out.tsv", progress=progress)
        table = read_table(folder / "held-out.tsv")
        given = [row.cells[table.column("label")] for row in table.rows[1:]]
        # Grouping computes the Smith-Waterman matrix anyway, so these cost almost nothing more.
        methods = [baseline(PROTEIN), Method("Spectrum(k=3)"), Method("SmithWaterman", name="SVM Smith-Waterman")]
        evaluation = evaluate(data.records, data.labels, methods, n_jobs=resources.jobs, progress=progress)
        progress("Writing the report", 0)
        evaluation.write(folder, inputs=data.files, command=command_line("demo", [], output=output))
    for line in (*descriptions.summary(model), *classify.summary(tally)):
        note(line)
    right = sum(label == wanted for label, wanted in zip(given, truth, strict=True))
    print(f"{right} of {len(truth)} held-out domains got the right label.", flush=True)
    note(f"Try your own proteins: strkernels classify {shlex.quote(str(output / 'demo.model'))} proteins.fasta\n")
    show(evaluation, output)
