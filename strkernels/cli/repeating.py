"""The command line that a report gives for repeating its run."""

import dataclasses
import shlex
from collections.abc import Iterator, Sequence
from typing import Any


def command_line(name: str, inputs: Sequence[Any], *groups: Any, **options: Any) -> str:
    """A command that repeats this run, quoted for a shell."""
    for group in groups:
        options |= dataclasses.asdict(group)
    return shlex.join(["strkernels", name, *map(str, inputs), *_words(options)])


def _words(options: dict[str, Any]) -> Iterator[str]:
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, tuple) else [given]:
            if value is True:
                yield flag
            elif value is not None and value is not False:
                yield from [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
