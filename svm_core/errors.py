"""The error for faults that the user can mend, and checks of parameters that raise it."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """A fault in the data or parameters. The message names the cause and, where there is one, the remedy."""


def check_whole(name: str, value: object, *, least: int, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        wanted = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {wanted}, not {value!r}")


def check_number(name: str, value: object, *, zero: bool = False, most: float = math.inf) -> None:
    """Require a finite number above 0, or with `zero` one that is not negative."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and 0 <= number <= most and (zero or number > 0)):
        wanted = ("of 0 or more" if zero else "above 0") + (f" and at most {most:g}" if most < math.inf else "")
        raise InputError(f"{name} must be a finite number {wanted}, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
