"""`strkernels explain`."""

from pathlib import Path

from strkernels.cli.models import Model
from strkernels.cli.options import Input, Output, Resources
from strkernels.cli.terminal import note
from strkernels.messages import counted


def explain(
    model: Path,
    fasta: Input,
    /,
    *,
    output: Output,
    label: str | None = None,
    variants: Path | None = None,
    top: int = 10,
    given: Model = Model(),
    resources: Resources = Resources(),
) -> None:
    """Show what each residue, k-mer and training sequence adds to a score.

    Parameters
    ----------
    model
        A file from `train`.
    fasta
        The sequences to explain; - is standard input.
    output
        The folder for the tables and plots.
    label
        The class to explain. Left out, it is each sequence's best.
    variants
        Score these against the sequences of FASTA instead, paired by id or by order.
    top
        How many training sequences to list for each.
    """
    import strkernels as sk
    from strkernels.explanation.files import MOST_PLOTS, write_explanations, write_variants
    from strkernels.files.output import new_folder

    classifier = given.load(model, resources)
    text = classifier.alphabet_ == "text"
    records = sk.read_fasta(fasta, text=text)
    # An earlier explanation may have left tables that this model does not give.
    outdated = r"(kmers|changes)\.tsv" if variants is None and (output / "residues.tsv").exists() else None
    with new_folder(output, outdated) as folder, resources.in_use() as progress:
        if variants is not None:
            write_variants(sk.score_variants(classifier, records, sk.read_fasta(variants, text=text), label), folder)
        else:
            write_explanations(classifier, sk.explain(classifier, records, label, top=top, progress=progress), folder)
        names = sorted(file.name for file in folder.iterdir())
    plotted = f" The first {MOST_PLOTS} are plotted." if variants is None and len(records) > MOST_PLOTS else ""
    note(f"Wrote {', '.join(names)} in {output}, for {counted(len(records), 'sequence')}.{plotted}")
