"""Remote-homology tasks from labels such as SCOP's c.47.1.10, as Jaakkola et al. (2000) set them."""

import re

import numpy as np

from strkernels.evaluation.splits import Split
from svm_core.errors import InputError

_FEWEST_TESTED, _FEWEST_TRAINED = 5, 10
_LAST_LEVEL = re.compile(r"[./][^./]*$")


def hierarchy_splits(labels: list[str], wanted: list[str], seed: int) -> list[Split]:
    """A split for each family, which must be found from the rest of its superfamily: its label less the last level.

    Negatives come from other superfamilies, or where labels have four levels from other folds. They go to training or
    test as whole families, in about the proportions of the positives. Small families are used only if `wanted`.
    """
    for label in (label for label in labels if not _LAST_LEVEL.search(label)):
        raise InputError(f"the label {label!r} must give a superfamily and a family, as a.1.1.2 or kinases/PKA does")
    names, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    parents = np.array([_LAST_LEVEL.sub("", name) for name in names])
    folds = np.array([_LAST_LEVEL.sub("", own) if len(re.findall("[./]", own)) > 1 else own for own in parents])
    order, splits = np.random.default_rng(seed).permutation(len(names)), []
    for family, name in enumerate(names.tolist()):
        kin, others = parents == parents[family], order[folds[order] != folds[family]]
        trained = sizes[kin].sum() - sizes[family]
        enough = name in wanted if wanted else sizes[family] >= _FEWEST_TESTED and trained >= _FEWEST_TRAINED
        if enough and trained and len(others) > 1:
            running = sizes[others].cumsum()
            cut = np.clip(running.searchsorted(running[-1] * sizes[family] / sizes[kin].sum()), 1, len(others) - 1)
            tested = np.isin(numbers, [family, *others[:cut]])
            training = (kin[numbers] | np.isin(numbers, others)) & ~tested
            splits.append(Split(name, np.flatnonzero(training), np.flatnonzero(tested), 1 * kin[numbers], 2, 0))
    if not splits:
        raise InputError(
            f"no family can be held out: one needs {_FEWEST_TESTED} members and {_FEWEST_TRAINED} more in its "
            "superfamily (or one of each, if it is named), and two families outside its fold"
        )
    return splits
