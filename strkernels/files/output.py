"""Writing results so that a failed run leaves what was there before."""

import csv
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from xopen import xopen

from strkernels.files.text import Source, uncompressed
from svm_core.errors import InputError

PLOT_SUFFIXES = ".png", ".svg", ".pdf"

_Entry = TypeVar("_Entry")
_FORMULA = re.compile(r"\s*[=+\-@]")
_HARMLESS = re.compile(r"[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)?")


@contextmanager
def _draft(place: Path, shown: Source) -> Iterator[Path]:
    """A scratch folder within `place`, so that moving out of it is atomic."""
    folder = place / f".strkernels-{secrets.token_hex(6)}"
    try:
        folder.mkdir()
        yield folder
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(shown)}: {error.strerror or error}") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _target(path: Source) -> Path | None:
    """The file to replace, behind any link; None for a device or pipe, which is written directly."""
    if Path(path).is_dir():
        raise InputError(f"cannot write {os.fspath(path)}: it is a folder")
    return None if Path(path).exists() and not Path(path).is_file() else Path(path).resolve()


def _install(draft: Path, target: Path) -> None:
    with draft.open("rb+") as written:
        os.fsync(written.fileno())
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


@contextmanager
def new_file(path: Source) -> Iterator[Path]:
    """A path to write to, which replaces `path` if the block succeeds. Enter it before long work, to fail early."""
    if (target := _target(path)) is None:
        yield Path(path)
        return
    with _draft(target.parent, path) as folder:
        yield folder / target.name
        _install(folder / target.name, target)


@contextmanager
def new_folder(path: Source, outdated: str | None = None) -> Iterator[Path]:
    """A folder to write to, whose files move into `path` if the block succeeds.

    Other files there are kept, unless their path within it matches the regular expression `outdated`.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_dir():
        raise InputError(f"cannot write to the folder {os.fspath(path)}: a file has that name")
    with _draft(next(place for place in (target, *target.parents) if place.exists()), path) as folder:
        yield folder
        written = sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
        for name in written:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            _install(folder / name, target / name)
        for file in (*target.glob("*"), *target.glob("*/*")) if outdated else ():
            name = file.relative_to(target)
            if name not in written and re.fullmatch(outdated or "", name.as_posix()) and file.is_file():
                file.unlink()


@contextmanager
def new_text(path: Source | None) -> Iterator[IO[str]]:
    """A text stream to `path`, compressed if its name says so, or to standard output for None or ``-``."""
    if path is None or os.fspath(path) == "-":
        yield sys.stdout
        return
    with new_file(path) as draft, xopen(draft, "wt", encoding="utf-8", newline="", threads=0) as stream:
        yield stream


def check_writable(path: Source | None) -> None:
    """Fail now, before long work, if `path` could not be written."""
    if path is not None and os.fspath(path) != "-" and (target := _target(path)):
        with _draft(target.parent, path):
            pass


def check_plot_name(path: Source) -> None:
    if Path(path).suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"cannot tell the format of the plot {path}: end its name with {', '.join(PLOT_SUFFIXES)}")


def save_plot(figure: Any, path: Source, **options: Any) -> None:
    with new_file(path) as draft:
        figure.savefig(draft, format=Path(path).suffix[1:], **options)


def refuse_overwriting(output: Source | None, inputs: Iterable[Source | None]) -> None:
    if output is not None and Path(output).is_file():
        for source in inputs:
            if source is not None and Path(source).exists() and Path(source).samefile(output):
                raise InputError(f"the output {os.fspath(output)} is also an input: choose another name")


def as_cell(value: Any) -> str:
    """A value as a table shows it. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, float | np.floating):
        return f"{value:.6g}"
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def separator_for(path: Source | None) -> str:
    """Commas for a name that ends in .csv, and otherwise tabs."""
    suffix = uncompressed(Path(path or "-")).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"cannot write {path} as a workbook: name it .csv or .tsv, which spreadsheets open")
    return "," if suffix == ".csv" else "\t"


def write_rows(stream: IO[str], rows: Iterable[Sequence[Any]], separator: str) -> None:
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(map(as_cell, row) for row in rows)


@contextmanager
def new_batches(
    path: Source | None, header: _Entry, put: Callable[[IO[str], Iterable[_Entry]], None]
) -> Iterator[Callable[[Iterable[_Entry]], None]]:
    """A function that writes each batch. The header waits for the first, so that bad input leaves no output."""
    waiting = [header]
    with new_text(path) as stream:

        def write(entries: Iterable[_Entry]) -> None:
            put(stream, chain(waiting, entries))
            waiting.clear()
            stream.flush()

        yield write


def new_table(
    path: Source | None, header: Sequence[Any]
) -> AbstractContextManager[Callable[[Iterable[Sequence[Any]]], None]]:
    return new_batches(path, header, partial(write_rows, separator=separator_for(path)))


def write_table(path: Source | None, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with new_table(path, header) as write:
        write(rows)
