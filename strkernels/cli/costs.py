"""Saying what a long run will cost, before it starts."""

from collections.abc import Sequence
from typing import Any

from strkernels.cli.options import Resources
from strkernels.cli.terminal import note

# Smaller sets are done in seconds by any built-in kernel.
_FEW_LETTERS, _FEW_SEQUENCES = 300_000, 3000
_WORTH_SAYING, _HOURS = 10, 7200


def is_quick(kernel: Any, sequences: list[Any]) -> bool:
    """Whether the matrix is sure to take seconds at most, and to need nothing but the sequences."""
    from strkernels.kernels.base import SequenceKernel
    from strkernels.sequences.records import as_strings

    small = len(sequences) < _FEW_SEQUENCES and sum(map(len, as_strings(sequences))) < _FEW_LETTERS
    return small and all(isinstance(leaf, SequenceKernel) and not leaf.learns for leaf in kernel.leaves())


def announce(kernels: Sequence[Any], records: list[Any], alphabet: str, resources: Resources) -> None:
    """`kernels` have their alphabets filled in. They are not copied, so fitted ones need none of their files."""
    from strkernels.classifier.screening import screen
    from strkernels.sequences.alphabets import Alphabet
    from svm_core.cost import estimate
    from svm_core.kernels.tiled import TiledKernel
    from svm_core.memory import readable

    letters = Alphabet.named(alphabet)
    # Kernels that differ only in normalising share a matrix.
    for kernel in {repr(own.unnormalized() if isinstance(own, TiledKernel) else own): own for own in kernels}.values():
        if is_quick(kernel, records):
            continue
        cost = estimate(kernel, screen(kernel, letters, records)[0], n_jobs=resources.jobs, memory=resources.memory)
        if cost.seconds > _WORTH_SAYING or cost.disk:
            disk = f" and {readable(cost.disk)} of disk" if cost.disk else ""
            note(
                f"{kernel!r} should take about {_duration(cost.seconds)}, with {readable(cost.memory)} of memory{disk}."
            )
        if cost.seconds > _HOURS:
            quick = "--kernel fast, " if letters.name == "protein" else ""
            note(f'Quicker choices: {quick}--kernel "Landmarks({kernel!r}, 2000)", or a cluster with --scheduler.')


def _duration(seconds: float) -> str:
    for unit, size in ("days", 86400), ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"
