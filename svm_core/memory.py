"""How much memory a piece of work may take."""

import math
import re
from numbers import Real
from pathlib import Path

import psutil

from svm_core.errors import InputError

Memory = int | float | str | None
"""Bytes, a size such as "2GB" or "512MiB", or None for a safe share of what is free."""

_SHARE = 0.5
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)
_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def budget(memory: Memory = None) -> int:
    """`memory` in bytes. GB is 10⁹ and GiB is 2³⁰; None gives half of `available`.

    Examples
    --------
    >>> budget("2GB"), budget("1.5 KiB"), budget(4096)
    (2000000000, 1536, 4096)
    """
    if memory is None:
        return int(_SHARE * available())
    size = float(memory) if isinstance(memory, Real) and not isinstance(memory, bool) else math.nan
    if isinstance(memory, str) and (match := _SIZE.fullmatch(memory)):
        size = float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index((match[2] or " ").lower())
    if not 1 <= size < math.inf:
        raise InputError(f"memory must be a number of bytes or a size such as '2GB' or '512MiB', not {memory!r}")
    return int(size)


def in_use() -> int:
    """Bytes that this process holds now."""
    return psutil.Process().memory_info().rss


def available() -> int:
    """Bytes that this process can still take: what the machine has free, within any container's or job's limit."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available, *(limit - used.rss for limit in _group_limits())]
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(limit - used.vms)
    return max(min(room), 0)


def _group_limits() -> list[int]:
    """The limits of this process's Linux control groups and their ancestors, in version 1 or 2."""
    files = []
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in group, *group.parents:
            if not controllers:
                files.append(_GROUPS / folder / "memory.max")
            elif "memory" in controllers.split(","):
                files.append(_GROUPS / "memory" / folder / "memory.limit_in_bytes")
    return [int(text) for file in files if file.exists() and (text := file.read_text().strip()).isdigit()]


def readable(size: float) -> str:
    """A number of bytes for a message, in a form that `budget` reads back.

    Examples
    --------
    >>> readable(28.8e9)
    '28.8 GB'
    """
    power = min(int(math.log10(max(size, 1)) // 3), 4)
    return f"{round(size / 1000**power, 1):g} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"
