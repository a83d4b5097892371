"""`strkernels demo`."""

from pathlib import Path

from strkernels.cli import classify, train
from strkernels.cli.options import Output, Resources
from strkernels.cli.terminal import note

_EVERY = 4


def demo(*, output: Output = Path("strkernels-demo"), resources: Resources = Resources()) -> None:
    """Train on ten bundled Pfam families, and classify held-out domains.

    Parameters
    ----------
    output
        The folder for the model and the results.
    """
    from strkernels.classifier.batch_run import classify_files
    from strkernels.classifier.classifier import SequenceClassifier
    from strkernels.demo import demo_families
    from strkernels.files.output import new_folder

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
        right = sum(row.label == label for row, label in zip(model.classify(held_out), truth, strict=True))
    for line in (*train.summary(model), *classify.summary(tally)):
        note(line)
    print(f"{right} of {len(truth)} held-out domains got the right label.")
    print(f"Try your own proteins: strkernels classify {output / 'demo.model'} proteins.fasta")
