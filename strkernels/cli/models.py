"""Opening a saved model, with the parts that it cannot hold."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from strkernels.cli.options import Resources
from svm_core.errors import InputError

if TYPE_CHECKING:
    from strkernels.classifier.classifier import SequenceClassifier


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Model:
    """
    Parameters
    ----------
    kernel
        What a model cannot hold: the FILE.py:FUNCTION that it was trained with, or the matrix of these
        sequences against its training set.
    """

    kernel: list[str] | None = None

    def load(self, path: Path, resources: Resources, *outputs: Path | None) -> "SequenceClassifier":
        from strkernels.classifier.given_again import kernel_files, require_complete
        from strkernels.classifier.saving import load
        from strkernels.files.output import refuse_overwriting
        from strkernels.files.text import opening

        if opening(path).startswith(">"):
            raise InputError(f"{path} is FASTA, not a model: name the model first, and then the sequences")
        model = load(path, kernel=self.kernel).set_params(n_jobs=resources.jobs)
        for output in outputs:
            refuse_overwriting(output, [path, *kernel_files(model.kernel_)])
        require_complete(model.kernel_)
        return model
