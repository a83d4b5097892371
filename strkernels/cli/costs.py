"""Saying what a long run will cost, before it starts."""

from collections.abc import Sequence
from typing import Any

from strkernels.cli.options import Resources
from strkernels.cli.terminal import note

# Smaller sets are done in seconds by any built-in kernel.
_FEW_LETTERS, _FEW_SEQUENCES = 300_000, 3000
_WORTH_SAYING, _HOURS = 10, 7200


def announce(kernels: Sequence[str], records: list[Any], alphabet: str | None, resources: Resources) -> None:
    from strkernels.classifier.defaults import choose_kernel
    from strkernels.classifier.screening import screen
    from strkernels.kernels.base import SequenceKernel
    from svm_core.cost import estimate
    from svm_core.memory import readable

    small = len(records) < _FEW_SEQUENCES and sum(len(record.sequence) for record in records) < _FEW_LETTERS
    for expression in kernels:
        kernel, letters = choose_kernel(expression, records, alphabet)
        if small and all(isinstance(leaf, SequenceKernel) for leaf in kernel.leaves()):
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
