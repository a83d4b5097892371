"""`strkernels gram`."""

from typing import Literal

from strkernels.cli.costs import announce
from strkernels.cli.options import Input, OptionalOutput, Resources
from strkernels.cli.terminal import note
from strkernels.sequences.alphabets import is_text


def gram(
    rows: Input,
    columns: Input | None = None,
    /,
    *,
    output: OptionalOutput = None,
    kernel: str = "auto",
    alphabet: str | None = None,
    format: Literal["tsv", "npy", "libsvm"] | None = None,
    check: bool = False,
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
        A table with ids, unless the name ends in .npy or .libsvm; then the ids go to a second file, OUTPUT.ids.
    kernel
        An expression such as "Mismatch(k=5, m=1)", or FILE.py:FUNCTION.
    alphabet
        protein, dna, text, or the letters themselves. Left out, the sequences decide.
    format
        The format to write, whatever the name.
    check
        Try both orders of every pair, and report whether the matrix is symmetric and meets Mercer's condition.
    """
    from strkernels.classifier.defaults import choose_kernel, named_alphabet
    from strkernels.classifier.given_again import kernel_files
    from strkernels.files.fasta import read_fasta
    from strkernels.files.matrices import choose_format, write_matrix
    from strkernels.files.output import check_writable, refuse_overwriting
    from strkernels.sequences.records import as_ids
    from svm_core.errors import InputError
    from svm_core.kernels.mercer import check_mercer
    from svm_core.memory import budget, readable

    refuse_overwriting(output, [rows, columns])
    check_writable(output)
    format_to_write = choose_format(output, format)
    if check and columns is not None:
        raise InputError("--check needs a square matrix, so give one FASTA file")
    text = is_text(alphabet or named_alphabet(kernel))
    first = read_fasta(rows, text=text)
    second = first if columns is None else read_fasta(columns, text=text)
    chosen, letters = choose_kernel(kernel, second, alphabet)
    refuse_overwriting(output, kernel_files(chosen))
    note(f"Alphabet: {letters.name}. Kernel: {chosen!r}.")
    if resources.memory and (needed := 8 * len(first) * len(second)) > budget(resources.memory):
        raise InputError(f"this matrix needs {readable(needed)}: raise --memory, or give the rows in parts")
    with resources.in_use() as progress:
        if columns is None:
            announce([chosen], first, letters.name, resources)
        # Against a copy, no triangle is mirrored.
        against = list(second) if check else second
        matrix = chosen.fit(second, n_jobs=resources.jobs)(first, against, n_jobs=resources.jobs, progress=progress)
    write_matrix(output, matrix, as_ids(first), as_ids(second), format=format_to_write)
    if check:
        note(check_mercer(matrix).report(as_ids(first)))
