"""Stockholm alignments, as Pfam and Rfam publish them, read as sequences without gaps."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from strkernels.files.text import Source, open_text, opening, source_name
from strkernels.sequences.alphabets import residues
from strkernels.sequences.records import Record
from svm_core.errors import InputError

_MARK = "# STOCKHOLM"


class Alignment(NamedTuple):
    """The records of one alignment, and its ``#=GF ID`` or ``AC``, which may be empty."""

    name: str
    records: list[Record]


def is_stockholm(source: Source) -> bool:
    return opening(source).lstrip("\ufeff \t\r\n").upper().startswith(_MARK)


def read_stockholm(source: Source) -> list[Alignment]:
    """Every alignment of a file, in order."""
    name = source_name(source)
    with open_text(source) as stream:
        lines = ((number, line.lstrip("\ufeff").strip()) for number, line in enumerate(stream, 1))
        return [_parsed(block, f"{name}, line {start}") for start, block in _blocks(lines, name)]


def _blocks(lines: Iterator[tuple[int, str]], name: str) -> Iterator[tuple[int, list[str]]]:
    """Biopython drops the names of alignments and accepts one that is cut short, so they are parted here."""
    start, block = 0, list[str]()
    for number, line in lines:
        if line.upper().startswith(_MARK):
            if start:
                break
            start = number
        elif line == "//" and start:
            yield start, block
            start, block = 0, []
        elif line.strip("\x1a"):
            if not start:
                raise InputError(f"{name}, line {number}: expected '{_MARK} 1.0' at the start of an alignment")
            block.append(line.replace("\t", " "))
    if start:
        raise InputError(f"{name}, line {start}: this alignment has no closing '//'. Is the file cut short?")


def _parsed(block: list[str], origin: str) -> Alignment:
    from Bio import AlignIO

    kept = [line for line in block if line[0] != "#" or re.match(r"#=GS +\S+ +DE +\S", line)]
    try:
        alignment = AlignIO.read(io.StringIO("\n".join([f"{_MARK} 1.0", *kept, "//\n"])), "stockholm")
    except ValueError as error:
        raise InputError(f"{origin}: cannot read this Stockholm alignment: {error}") from None
    records = [
        Record(row.id, " ".join(dict.fromkeys([row.id, row.description])), residues(str(row.seq)), origin)
        for row in alignment
    ]
    names = (match[1] for tag in ("ID", "AC") for line in block if (match := re.match(rf"#=GF +{tag} +(.+)", line)))
    return Alignment(next(names, ""), records)
