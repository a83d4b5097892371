"""Notes, tables and progress bars. Only results go to standard output."""

import re
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_SECONDS = 30


def plain(text: object) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return _CONTROL.sub("?", str(text))


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


def unscorable_lines(notes: Counter[str]) -> list[str]:
    return [f"Unscorable ({count:,}): each {reason}." for reason, count in notes.most_common()]


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first column is text, and the rest are figures."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(name, justify="right" if place else "left", overflow="fold") for place, name in enumerate(header))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(f"{cell:.3f}" if isinstance(cell, float) else plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
        yield


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """A progress callback that draws a bar for the stage in hand. A log gets a line now and then instead."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console, last_line = Console(stderr=True), time.monotonic()
    bars = Progress(
        console=console, transient=True, redirect_stdout=sys.stdout.isatty(), disable=not console.is_terminal
    )
    task = bars.add_task("Starting", total=None)

    def show(stage: str, share: float) -> None:
        nonlocal last_line
        if share == 0:
            bars.reset(task)
        bars.update(task, description=escape(plain(stage)), completed=share, total=1)
        if not console.is_terminal and time.monotonic() - last_line > _LOG_SECONDS:
            last_line = time.monotonic()
            note(f"{stage}: {share:.0%}")

    with bars:
        yield show


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say why a first run pauses."""
    from numba.core import event

    class Notice(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                note("Compiling for this machine. Later runs start faster.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
