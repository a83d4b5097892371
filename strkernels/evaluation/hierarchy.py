"""Remote-homology tasks from labels such as SCOP's c.47.1.10, as Jaakkola et al. (2000) set them."""

import numpy as np

from strkernels.evaluation.splits import Split
from strkernels.messages import examples
from svm_core.errors import InputError

_FEWEST_TESTED, _FEWEST_TRAINED = 5, 10


def hierarchy_splits(labels: list[str], wanted: list[str], seed: int) -> list[Split]:
    """A split for each family, which must be found from the rest of its superfamily: its label less the last level.

    Negatives come from other superfamilies, or where labels have four levels from other folds. They go to training or
    test as whole families, in about the proportions of the positives. Small families are used only if `wanted`.
    """
    names, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    # Dots may be part of a name, as in channels/Kv1.1.
    mark = "/" if any("/" in name for name in names) else "."
    levels = [name.split(mark) for name in names.tolist()]
    if odd := [own for own in levels if len(own) != len(levels[0]) or len(own) < 2]:
        raise InputError(
            "each label must give a superfamily and a family, as a.1.1.2 or kinases/PKA does, in as many levels as "
            f"the others: {mark.join(odd[0])!r} does not"
        )
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"no sequence has the label {examples(unknown)}: the labels are {examples(names.tolist())}")
    parents = np.array([mark.join(own[:-1]) for own in levels])
    folds = np.array([mark.join(own[:-2]) for own in levels]) if len(levels[0]) > 3 else parents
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
            places = np.flatnonzero(training), np.flatnonzero(tested)
            splits.append(Split(name, *places, 1 * kin[numbers], class_count=2, background=0))
    if not splits:
        raise InputError(
            f"no family can be held out: one needs {_FEWEST_TESTED} members and {_FEWEST_TRAINED} more in its "
            "superfamily (or one of each, if it is named), and two families outside its fold"
        )
    return splits
