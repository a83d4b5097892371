"""What could flatter an evaluation: test sequences that are like, or the same as, training sequences."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from strkernels.evaluation.splits import Split
from svm_core.gram.batch import distinct
from svm_core.gram.normalization import normalize_in_place
from svm_core.gram_cache import Matrix
from svm_core.kernels.expansions import row_blocks


def closest_likeness(raw: Matrix, splits: list[Split]) -> np.ndarray:
    """Each test sequence's greatest normalised value with a training sequence of its split."""
    selves, found = raw.diagonal(), []
    for split in splits:
        for rows in row_blocks(len(split.test), 4 * len(split.training)):
            block = raw[np.ix_(split.test[rows], split.training)]
            normalize_in_place(block, selves[split.test[rows]], selves[split.training])
            found.append(block.max(axis=1))
    return np.concatenate(found)


def repeated_in_training(strings: list[str], splits: list[Split]) -> list[np.ndarray]:
    """For each split, whether each test sequence also occurs among its training sequences."""
    same = distinct(strings)[1]
    return [np.isin(same[split.test], same[split.training]) for split in splits]


def repeat_notes(strings: list[str], splits: list[Split]) -> list[str]:
    repeated = np.concatenate(repeated_in_training(strings, splits))
    text = (
        f"{repeated.sum():,} of {len(repeated):,} test sequences also occur in training, which flatters every method."
    )
    return [text] if repeated.any() else []


def conflicting_duplicates(strings: list[str], ids: list[str], labels: list[str]) -> list[list[tuple[str, str]]]:
    """The ids and labels of each sequence that occurs under several labels."""
    copies = defaultdict(list)
    for text, name, label in zip(strings, ids, labels, strict=True):
        copies[text].append((name, label))
    return [own for text, own in copies.items() if text and len({label for _, label in own}) > 1]


def checksum(*columns: Iterable[str]) -> str:
    """SHA-256 of the data as it was read, which holds for input that came from no file."""
    lines = ("\t".join(cells) + "\n" for cells in zip(*columns, strict=True))
    return hashlib.sha256("".join(lines).encode(errors="replace")).hexdigest()
