"""Gram matrices as files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from strkernels.files.output import new_file, new_text, write_rows
from strkernels.files.text import Source


def write_matrix(path: Source | None, gram: np.ndarray, row_ids: Sequence[str], column_ids: Sequence[str]) -> None:
    """Write NumPy's format if the name ends in ``.npy``, and otherwise a table with ids."""
    if path is not None and Path(path).suffix.lower() == ".npy":
        with new_file(path) as draft, draft.open("wb") as file:
            np.save(file, gram)
        return
    with new_text(path) as stream:
        write_rows(stream, [["id", *column_ids]])
        for name, row in zip(row_ids, gram, strict=True):
            write_rows(stream, [[name, *map(repr, row.tolist())]])
