"""`strkernels gram`."""

from typing import Annotated

from cyclopts import Parameter

from strkernels.cli.options import Input, OptionalOutput, Resources, is_text
from strkernels.cli.terminal import note


def gram(
    rows: Input,
    columns: Annotated[Input | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    output: OptionalOutput = None,
    kernel: str = "auto",
    alphabet: str | None = None,
    resources: Resources = Resources(),
) -> None:
    """Write the Gram matrix of one FASTA file, or of one against another.

    Parameters
    ----------
    rows
        A FASTA file; - is standard input.
    columns
        A second file. Left out, the first is compared with itself.
    output
        NumPy's format if the name ends in .npy, and otherwise a table with ids.
    kernel
        An expression such as "Mismatch(k=5, m=1)".
    alphabet
        protein, dna, text, or the letters themselves. Left out, the sequences decide.
    """
    from strkernels.classifier.defaults import choose_kernel, named_alphabet
    from strkernels.files.fasta import read_fasta
    from strkernels.files.matrices import write_matrix
    from strkernels.files.output import check_writable, refuse_overwriting
    from strkernels.sequences.records import as_ids

    refuse_overwriting(output, [rows, columns])
    check_writable(output)
    text = is_text(alphabet or named_alphabet(kernel))
    first = read_fasta(rows, text=text)
    second = first if columns is None else read_fasta(columns, text=text)
    chosen, letters = choose_kernel(kernel, second, alphabet)
    note(f"Alphabet: {letters.name}. Kernel: {chosen!r}.")
    with resources.in_use() as progress:
        matrix = chosen.fit(second, n_jobs=resources.jobs)(first, second, n_jobs=resources.jobs, progress=progress)
    write_matrix(output, matrix, as_ids(first), as_ids(second))
