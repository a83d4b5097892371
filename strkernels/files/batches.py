"""Records from many files, a batch at a time, with progress."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TypeVar

from strkernels.files.fasta import count_records, stream_fasta
from strkernels.sequences.records import Record
from svm_core.parallel import Progress

_BATCH_CELLS, _FEWEST_LETTERS, _MOST_LETTERS, _MOST_RECORDS = 2e10, 20_000, 2_000_000, 20_000
Batch = TypeVar("Batch")


def in_batches(
    files: Sequence[Path], *, text: bool, against: int, stage: str, progress: Progress | None
) -> Iterator[list[Record]]:
    """Batches of a second or two of work, each letter of which is compared with `against` others.

    They do not depend on the clock, so a rerun meets the same ones, and finds their tiles in a work folder.
    """
    total = sum(map(count_records, files)) if progress and all(file.is_file() for file in files) else 0
    batch, letters, done, limit = [], 0, 0, min(max(_BATCH_CELLS / max(against, 1), _FEWEST_LETTERS), _MOST_LETTERS)
    for record in chain.from_iterable(stream_fasta(file, text=text) for file in files):
        batch.append(record)
        letters += len(record.sequence)
        if letters >= limit or len(batch) >= _MOST_RECORDS:
            yield batch
            batch, letters, done = [], 0, done + len(batch)
            if progress and total:
                progress(stage, min(done / total, 1))
    if batch:
        yield batch


@contextmanager
def spooled(batches: Iterable[Batch], look: Callable[[Batch], None]) -> Iterator[Iterator[Batch]]:
    """Show every batch to `look`, then give them all again from a temporary file, so that memory stays flat."""
    with tempfile.TemporaryFile() as spool:
        count = 0
        for batch in batches:
            look(batch)
            pickle.dump(batch, spool)
            count += 1
        spool.seek(0)
        yield (pickle.load(spool) for _ in range(count))
