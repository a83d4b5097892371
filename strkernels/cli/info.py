"""`strkernels info`."""

from pathlib import Path

from strkernels.cli.terminal import plain, print_table
from strkernels.cli.train import summary


def info(model: Path, /) -> None:
    """Describe a saved model.

    Parameters
    ----------
    model
        A file from `train`.
    """
    import numpy as np

    from strkernels.classifier.saving import load

    classifier = load(model)
    print(plain("\n".join(summary(classifier))))
    print(f"The solver stopped {classifier.violation_.max():.1e} from optimal.\n")
    classes = classifier.training_.classes
    support = np.diff(classifier.coefficients_.indptr) > 0
    counts = np.bincount(classes).tolist(), np.bincount(classes[support], minlength=len(classifier.classes_)).tolist()
    print_table(("class", "sequences", "support vectors"), zip(map(str, classifier.classes_), *counts, strict=True))
