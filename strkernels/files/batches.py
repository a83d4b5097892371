"""Records from many files, a batch at a time, with progress."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from strkernels.files.fasta import count_records, stream_fasta
from strkernels.sequences.records import Record
from svm_core.parallel import Progress

_FIRST_LETTERS, _MOST_LETTERS, _MOST_RECORDS = 20_000, 4_000_000, 20_000
_BATCH_SECONDS = 1.0


def in_batches(files: Sequence[Path], *, text: bool, stage: str, progress: Progress | None) -> Iterator[list[Record]]:
    """Batches grow until the caller takes about a second over each, so results flow steadily at any speed."""
    total = sum(map(count_records, files)) if progress and all(file.is_file() for file in files) else 0
    batch, letters, done, limit = [], 0, 0, _FIRST_LETTERS
    for record in chain.from_iterable(stream_fasta(file, text=text) for file in files):
        batch.append(record)
        letters += len(record.sequence)
        if letters >= limit or len(batch) >= _MOST_RECORDS:
            started = time.monotonic()
            yield batch
            if time.monotonic() - started < _BATCH_SECONDS:
                limit = min(2 * limit, _MOST_LETTERS)
            batch, letters, done = [], 0, done + len(batch)
            if progress and total:
                progress(stage, min(done / total, 1))
    if batch:
        yield batch
