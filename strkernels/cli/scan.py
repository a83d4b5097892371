"""`strkernels scan`."""

from pathlib import Path

from strkernels.cli.models import Model
from strkernels.cli.options import Input, OptionalOutput, Resources
from strkernels.cli.terminal import note, unscorable_lines
from strkernels.messages import counted


def scan(
    model: Path,
    /,
    *inputs: Input,
    output: OptionalOutput = None,
    gff: bool = False,
    html: Path | None = None,
    e_value: float = 0.005,
    fdr: float | None = None,
    given: Model = Model(),
    resources: Resources = Resources(),
) -> None:
    """Find each domain in whole proteins, and say where it is.

    Parameters
    ----------
    model
        A file from `train`, on domains of protein families.
    inputs
        FASTA files, or folders of them; - is standard input.
    output
        The file to write, in place of standard output: GFF3 if its name says so, and otherwise a table.
    gff
        Write GFF3 whatever the name.
    html
        Also draw the proteins on this page.
    e_value
        The false domains to allow for each protein, whatever its length.
    fdr
        Also hold the expected share of false domains to this, such as 0.05.
    """
    from strkernels.domains.runs import scan_files

    classifier = given.load(model, resources, output, html)
    with resources.in_use() as progress:
        tally = scan_files(
            classifier, inputs, output, gff=gff or None, html=html, e_value=e_value, fdr=fdr, progress=progress
        )
    note(
        f"{counted(tally.domains, 'domain')} in {counted(tally.proteins, 'protein')}; "
        f"{tally.without_domain:,} with no domain."
    )
    for line in unscorable_lines(tally.notes):
        note(line)
    if tally.domains:
        note(f"Expect about {tally.expected_false:,.1f} of the {counted(tally.domains, 'domain')} to be false.")
