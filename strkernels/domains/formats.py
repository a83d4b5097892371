"""Domains as a table or as GFF3."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any
from urllib.parse import quote

from strkernels.domains.scanner import Annotation
from strkernels.files.output import write_rows
from strkernels.files.text import Source

COLUMNS = ("id", "start", "end", "label", "score", "probability", "nearest")


def annotation_writer(stream: IO[str], name: Source | None, gff: bool | None) -> Callable[[Sequence[Annotation]], None]:
    """A function that writes each batch. The header waits for the first, so that bad input leaves no output."""
    if gff is None:
        gff = name is not None and bool(re.search(r"\.gff3?(\.\w+)?$", os.fspath(name), re.IGNORECASE))
    header = ["##gff-version 3\n" if gff else "\t".join(COLUMNS) + "\n"]

    def write(annotations: Sequence[Annotation]) -> None:
        stream.write(header.pop() if header else "")
        if gff:
            stream.writelines(_gff_lines(annotations))
        else:
            write_rows(
                stream,
                (
                    (a.id, d.start, d.end, d.label, d.score, d.probability, d.nearest)
                    for a in annotations
                    for d in a.domains
                ),
            )
        stream.flush()

    return write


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
