"""Users' files as text, whatever their compression, encoding and line ends."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeGuard

from charset_normalizer import from_bytes
from charset_normalizer.utils import identify_sig_or_bom
from xopen import xopen

from svm_core.errors import InputError

Source = str | os.PathLike[str]
"""A path, or ``-`` for standard input."""

LARGEST_TABLE = 1 << 30


def uncompressed(path: Path) -> Path:
    """The name without a suffix that stands for compression."""
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst") else path


def is_path(source: object) -> TypeGuard[Source]:
    return isinstance(source, str | os.PathLike)


def source_name(source: object) -> str:
    """How a message names a file, or a table that is given in its place."""
    if not is_path(source):
        return "the table"
    return "standard input" if os.fspath(source) == "-" else os.fspath(source)


@contextmanager
def open_bytes(source: Source) -> Iterator[IO[Any]]:
    """Open a file that may be compressed. A failure to read it becomes an `InputError` that names it."""
    try:
        with xopen(os.fspath(source), "rb", threads=0) as stream:
            yield stream
    except InputError:
        raise
    except Exception as error:  # Each decompressor has error classes of its own.
        raise InputError(f"cannot read {source_name(source)}: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def open_text(source: Source) -> Iterator[IO[str]]:
    """Stream a file of any size as UTF-8, unless its byte-order mark says otherwise."""
    with open_bytes(source) as raw:
        stream = io.BufferedReader(raw)  # type: ignore[type-var]
        yield io.TextIOWrapper(stream, identify_sig_or_bom(stream.peek(4))[0] or "utf-8", errors="replace")


def opening(source: Source) -> str:
    """The start of a file. Nothing is taken from a stream, which can be read only once."""
    if os.fspath(source) == "-" or not Path(source).is_file():
        return ""
    with open_text(source) as stream:
        return stream.read(4096)


def read_bytes(source: Source) -> bytes:
    with open_bytes(source) as stream:
        content = b"".join(islice(iter(lambda: stream.read(1 << 20), b""), (LARGEST_TABLE >> 20) + 1))
    if len(content) > LARGEST_TABLE:
        raise InputError(f"{source_name(source)} holds over 1 GiB, which is the most that is read whole")
    return content


def decode(content: bytes, name: str) -> str:
    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"], threshold=1)
    # The library ranks by language, and so may prefer a code page to valid UTF-8.
    match = (
        matches["utf_8"]
        if any(each.encoding == "utf_8" for each in matches) and b"\0" not in content
        else matches.best()
    )
    if match is None:
        raise InputError(f"{name} is not text: save it as UTF-8")
    return str(match)


def read_text(source: Source) -> str:
    return decode(read_bytes(source), source_name(source))
