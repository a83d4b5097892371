"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from strkernels.cli.terminal import compile_notice, progress_bars
from svm_core.errors import InputError

if TYPE_CHECKING:
    from svm_core.parallel import Progress

Input = Path
Output = Annotated[Path, Parameter(name=["--output", "-o"])]
OptionalOutput = Annotated[Path | None, Parameter(name=["--output", "-o"])]


@Parameter(name="*", group="Resources")
@dataclass(frozen=True, kw_only=True)
class Resources:
    """
    Parameters
    ----------
    jobs
        Cores to use; -1 is all of them.
    memory
        The most memory to take, such as 2GB. Left out, half of what the machine or container has free.
    work_dir
        Keep finished work in this folder, and resume from it.
    scheduler
        The address of a Dask scheduler, to compute on its cluster.
    """

    jobs: Annotated[int, Parameter(name=["--jobs", "-j"])] = -1
    memory: str | None = None
    work_dir: Path | None = None
    scheduler: str | None = None

    @contextmanager
    def in_use(self) -> Iterator["Progress"]:
        """Apply these settings, and show progress."""
        from svm_core.cluster import cluster
        from svm_core.gram.resuming import work_dir
        from svm_core.memory import budget

        budget(self.memory)
        with work_dir(self.work_dir), cluster(self.scheduler), progress_bars() as progress, compile_notice():
            yield progress


@Parameter(name="*", group="Training")
@dataclass(frozen=True, kw_only=True)
class Training:
    """
    Parameters
    ----------
    C
        The cost of a unit of slack; inf asks for the hard margin. Given several times, `train` chooses by a bound.
    loss
        Whether C multiplies each slack or its square. Left out, it is the hinge, unless a bound needs the other.
    class_weight
        `balanced` gives each class the same total weight as the rest together.
    alphabet
        protein, dna, text, or the letters themselves. Left out, the training set decides.
    seed
        The seed of folds and other random choices.
    """

    C: Annotated[tuple[float, ...], Parameter(name=["--C", "-C"])] = (10,)
    loss: Literal["hinge", "squared_hinge", "squared-hinge"] | None = None
    class_weight: Literal["balanced", "none"] = "balanced"
    alphabet: str | None = None
    seed: int = 0

    @property
    def cost(self) -> float:
        """C, where there is no choosing by a bound."""
        if len(self.C) > 1:
            raise InputError("give one --C: only a classifier's train chooses by a bound. To tune, use --grid C=1,10")
        return self.C[0]

    @property
    def loss_name(self) -> str | None:
        return self.loss and self.loss.replace("-", "_")

    @property
    def weighting(self) -> str | None:
        """`class_weight` as the library takes it."""
        return None if self.class_weight == "none" else self.class_weight


def refuse_unused(reason: str, **options: Any) -> None:
    """An option that would do nothing is a mistake worth naming."""
    for name, value in options.items():
        if value is not None and value is not False and value != ():
            raise InputError(f"--{name.replace('_', '-')} does not apply {reason}")
