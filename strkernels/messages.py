"""Counts and lists, as messages give them."""

from collections.abc import Callable, Sequence
from typing import Any


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def examples(names: Sequence[Any], most: int = 3, show: Callable[[Any], str] = "{!r:.60}".format) -> str:
    """The first few of `names`, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(show, names[:most])) + rest


def some(names: Sequence[Any]) -> str:
    """As `examples`, without quotes, for a summary."""
    return examples(names, 5, str)
