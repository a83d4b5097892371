"""FASTA files, as people really save them.

Biopython's parser would drop the spaces of a text, join comments and glued headers into sequences, and name
no lines, so this reads the lines itself.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice
from typing import IO, NamedTuple

from strkernels.files.text import Source, open_bytes, open_text, source_name
from strkernels.sequences.alphabets import is_prose, residues
from strkernels.sequences.records import Record
from svm_core.errors import InputError

LONGEST_RECORD = 50_000_000
_MOST_TITLE_LINES = 20
_SNIFFED_RECORDS, _SNIFFED_LETTERS = 100, 100_000
_POSITION = re.compile(r"^[ \t]*\d+\s+(?=[A-Za-z])|(?<=[A-Za-z*])\s+\d+[ \t]*$", re.MULTILINE)
_CHUNK, _BOUNDARY, _TRAILING = 1 << 18, re.compile(r"\n[ \t\ufeff]*>"), " \t\n\x1a"
_UPPER_CASE = re.sub(rb"[^A-Z>]", b"?", bytes(range(256)).upper())
_COMMENT = re.compile(r"^[ \t]*[;#].*", re.MULTILINE)
# In lower case, it takes a short word before a longer one, which blocks of residues never have.
_WORDS = re.compile(r"^([A-Z][a-z]+|[a-z ]{0,80}\b[a-z]{1,2}(?= [a-z]{3}))( [a-z0-9]+)+\.?$", re.MULTILINE)
_LOOKALIKES = {
    r"@": "FASTQ; convert it to FASTA",
    r"LOCUS\s": "a GenBank entry; convert it to FASTA",
    r"ID   ": "an EMBL or UniProt text entry; download it as FASTA",
    r"CLUSTAL|MUSCLE|#NEXUS": "an alignment in another format; save it as FASTA",
    r"PK\x03\x04": "a zip archive, such as a model, a spreadsheet or a Word document",
    r"\{\\rtf": "rich text; save it as plain text",
    r"(?i)<(!doctype|html|\?xml)": "a web page, perhaps from a failed download",
    r".*\x00": "a binary file",
    r".*[\t,;]": "a table; sequences must be FASTA, and a table of their labels goes after --labels",
    r"[A-Za-z*]{8,}$": "bare sequences; put a '>name' line above each",
}


def read_fasta(source: Source, *, text: bool | None = None) -> list[Record]:
    """Read every record of a FASTA file, in order.

    Parameters
    ----------
    source : str or path
        It may be compressed (gzip, bzip2, xz or Zstandard). ``-`` is standard input.
    text : bool, optional
        Whether the records are text, to be kept as written. Otherwise they are put in upper case, without
        spaces, position numbers, alignment gaps or a final ``*``. Left out, the first records decide.
    """
    return list(stream_fasta(source, text=text))


def stream_fasta(source: Source, *, text: bool | None = None) -> Iterator[Record]:
    """`read_fasta`, a record at a time."""
    return chain.from_iterable(_record_batches(source, text))


class _Entries(NamedTuple):
    """The line number, header and body of each of some records."""

    numbers: list[int]
    headers: list[str]
    bodies: list[str]


def _record_batches(source: Source, text: bool | None) -> Iterator[Iterator[Record]]:
    name = source_name(source)
    with open_text(source) as stream:
        batches = _entries(stream, name)
        first, headers, bodies = _opening(batches)
        if len(bodies) > 1 and not any(bodies) and all("\t" in header for header in headers):
            raise InputError(
                f"{name} is not FASTA: it looks like a table; put each sequence on the line below its name"
            )
        longest_lines = (max(_COMMENT.sub("", body).split(">")[0].split("\n"), key=len) for body in bodies)
        prose = is_prose(list(longest_lines)) if text is None else text
        for entries in chain(first, batches):
            sequences = map(_as_text, entries.bodies) if prose else _all_as_residues(entries, name)
            ids = [header.split(None, 1)[0] if header else "" for header in entries.headers]
            yield map(Record, ids, entries.headers, sequences, [f"{name}, line {n}" for n in entries.numbers])


def _opening(batches: Iterator[_Entries]) -> tuple[list[_Entries], list[str], list[str]]:
    """The batches that hold enough records to tell what the file is, and those records' headers and bodies."""
    taken, headers, bodies, letters = [], [], [], 0
    for batch in batches:
        taken.append(batch)
        for header, body in zip(batch.headers, batch.bodies, strict=True):
            headers.append(header)
            bodies.append(body.rstrip(_TRAILING))
            if (letters := letters + len(body)) > _SNIFFED_LETTERS or len(bodies) == _SNIFFED_RECORDS:
                return taken, headers, bodies
    return taken, headers, bodies


def count_records(path: Source) -> int:
    """About how many records a file has, quickly, for a progress bar. It gives up, with 0, past a gigabyte."""
    with open_bytes(path) as stream:
        counts = [chunk.count(b">") for chunk in islice(iter(lambda: stream.read(1 << 20), b""), 1000)]
    return sum(counts) if len(counts) < 1000 else 0


def _entries(stream: IO[str], name: str) -> Iterator[_Entries]:
    """A chunk at a time, which is many times as quick as a line or a record at a time."""
    # The bound on a line's length keeps a file without line ends from filling memory.
    lines = iter(lambda: stream.readline(LONGEST_RECORD + 1), "")
    number, header = _first_header(((n, line.lstrip("\ufeff").strip()) for n, line in enumerate(lines, 1)), name)
    pending = header + "\n"
    while True:
        # Chunks grow with a long record, so that it is searched a few times only.
        chunk = stream.read(max(_CHUNK, len(pending)))
        *complete, pending = _BOUNDARY.split(pending + chunk)
        if found := complete if chunk else [*complete, pending]:
            *numbers, number = accumulate([entry.count("\n") + 1 for entry in found], initial=number)
            parts = [entry.partition("\n") for entry in found]
            bodies = [part[2] for part in parts]
            longest = bodies.index(max(bodies, key=len))
            _check_size(bodies[longest], name, numbers[longest])
            yield _Entries(numbers, [part[0].strip() for part in parts], bodies)
        if not chunk:
            return
        _check_size(pending, name, number)


def _check_size(text: str, name: str, number: int) -> None:
    if len(text) > LONGEST_RECORD and max(len(text) - text.count("\n"), len(text) // 2) > LONGEST_RECORD:
        raise InputError(f"{name}, line {number}: this record has over {LONGEST_RECORD:,} letters; split it")


def _first_header(lines: Iterable[tuple[int, str]], name: str) -> tuple[int, str]:
    """Skip a title, but never anything that could be a sequence."""
    above: list[tuple[int, str]] = []
    for number, line in lines:
        if line[:1] == ">":
            for place, title in above:
                if re.fullmatch(r"[A-Z*.-]{8,}|[a-z*.-]{15,}", title):
                    raise InputError(f"{name}, line {place}: this sequence has no '>name' line above it")
            return number, line[1:].strip()
        if line.upper().startswith("# STOCKHOLM"):
            raise InputError(f"{name} is not FASTA: it looks like a Stockholm alignment")
        if line[:1] not in ";#" or line.startswith("#NEXUS") or "\0" in line:
            above.append((number, line[:200]))
        if "\0" in line:  # No title holds this, and any binary file may have a line that begins with '>'.
            break
        # A quality line of FASTQ may begin with '>'.
        if len(above) > _MOST_TITLE_LINES or (len(above) == 3 and above[0][1][0] + line[:1] == "@+") or number > 10**5:
            break
    if not above:
        raise InputError(f"{name} is empty: it has no FASTA records")
    number, line = above[0]
    kind = next((kind for pattern, kind in _LOOKALIKES.items() if re.match(pattern, line)), None)
    hint = f"it looks like {kind}" if kind else f"line {number} is {line!r:.50}, where a '>name' line should be"
    raise InputError(f"{name} is not FASTA: {hint}")


def _as_text(body: str) -> str:
    return " ".join(filter(None, map(str.strip, body.rstrip(_TRAILING).split("\n"))))


def _all_as_residues(entries: _Entries, name: str) -> Iterable[str]:
    """Bodies of nothing but letters, as nearly all are, are cleaned together."""
    joined = ">".join(entries.bodies).encode().translate(_UPPER_CASE, b"\n").decode()
    if "?" not in joined and len(sequences := joined.split(">")) == len(entries.bodies):
        return sequences
    return (
        _as_residues(body.rstrip(_TRAILING), name, n) for body, n in zip(entries.bodies, entries.numbers, strict=True)
    )


def _as_residues(body: str, name: str, start: int) -> str:
    if (joined := body.replace("\n", "").encode()).isalpha():  # Bytes are checked several times as quickly.
        return joined.upper().decode()
    # A comment leaves an empty line, to keep the count. In a text it is part of the text.
    if ">" in (body := _COMMENT.sub("", body)):
        number = start + 1 + body.count("\n", 0, body.index(">"))
        raise InputError(
            f"{name}, line {number}: a '>' stands inside a sequence. Were two files joined without a line break?"
        )
    if words := _WORDS.search(body):
        number = start + 1 + body.count("\n", 0, words.start())
        raise InputError(
            f"{name}, line {number}: {words.group()!r:.50} looks like a note, not residues: begin it with ';'"
        )
    return residues(_POSITION.sub("", body))
