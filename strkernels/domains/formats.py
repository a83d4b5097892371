"""Domains as a table or as GFF3."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from strkernels.domains.scanner import Annotation
from strkernels.files.output import new_batches, new_table
from strkernels.files.text import Source, uncompressed

COLUMNS = ("id", "start", "end", "label", "score", "probability", "nearest")


@contextmanager
def annotation_writer(path: Source | None, gff: bool | None) -> Iterator[Callable[[Sequence[Annotation]], None]]:
    """A function that writes each batch, as `new_table` gives for rows."""
    if gff is None:
        gff = uncompressed(Path(path or "-")).suffix.lower() in (".gff", ".gff3")
    if gff:
        with new_batches(path, "##gff-version 3\n", lambda stream, lines: stream.writelines(lines)) as write_lines:
            yield lambda annotations: write_lines(list(_gff_lines(annotations)))
    else:
        with new_table(path, COLUMNS) as write_rows:
            yield lambda annotations: write_rows(_rows(annotations))


def _rows(annotations: Sequence[Annotation]) -> Iterator[Sequence[Any]]:
    for annotation in annotations:
        yield from ((annotation.id, *(getattr(domain, name) for name in COLUMNS[1:])) for domain in annotation.domains)


def _gff_lines(annotations: Sequence[Annotation]) -> Iterator[str]:
    for annotation in annotations:
        # GFF3 allows a few marks more in an id; these would start a formula in a spreadsheet.
        name = re.sub(r"^-", "%2D", quote(annotation.id, safe=":^*$!?|")) or "."
        for d in annotation.domains:
            figures = f"probability={d.probability:.6g};e_value={d.e_value:.3g}"
            about = f"Name={_value(d.label)};{figures};nearest={_value(d.nearest)}"
            yield f"{name}\tstrkernels\tpolypeptide_domain\t{d.start}\t{d.end}\t{d.score:.6g}\t.\t.\t{about}\n"


def _value(text: Any) -> str:
    return re.sub(r"[\x00-\x1f\x7f%;=&,]", lambda match: f"%{ord(match[0]):02X}", str(text))
