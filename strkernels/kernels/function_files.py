"""Functions that a user names as ``path/to/file.py:function``."""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from svm_core.errors import InputError

FUNCTION = re.compile(r"(?P<path>.+\.py):(?P<name>[^\W\d]\w*)", re.IGNORECASE | re.DOTALL)
BARE_FUNCTION = r"(?:[A-Za-z]:)?[^\s+*(),=:'\"\[\]]+\.[pP][yY]:[^\W\d]\w*"
"""The form that needs no quotes within an expression."""


class FileFunction:
    """A function from a file. It is sent to a worker by name, and the worker runs the file once."""

    def __init__(self, path: Path, source: bytes, name: str, shown: str) -> None:
        self.path, self._identity = path, (path, source, name, shown)
        self.__name__ = shown if re.fullmatch(BARE_FUNCTION, shown) else repr(shown)
        module = _run(path, source)
        self.jitted: Any = vars(module).get(name)
        """The function itself, for callers that can use it from compiled code if numba made it."""
        if not callable(self.jitted):
            found = [key for key, value in vars(module).items() if getattr(value, "__module__", 0) == module.__name__]
            raise InputError(f"{path} has no function {name!r}; it defines {', '.join(found) or 'none'}")

    def __call__(self, *arguments: Any) -> Any:
        return self.jitted(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return _function, self._identity

    def __repr__(self) -> str:
        return self.__name__


def load_function(reference: str) -> FileFunction:
    """Run the file that `reference` names, as an import would, and return its function."""
    if not (match := FUNCTION.fullmatch(reference)):
        raise InputError(f"name a function as path/to/file.py:function, not {reference!r}")
    try:
        path = Path(match["path"]).expanduser().absolute()
        source = path.read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot read {match['path']}: {getattr(error, 'strerror', None) or error}") from None
    return _function(path, source, match["name"], reference)


@cache
def _function(path: Path, source: bytes, name: str, shown: str) -> FileFunction:
    """One object for one function, since caches of matrices know functions by identity."""
    return FileFunction(path, source, name, shown)


@cache
def _run(path: Path, source: bytes) -> ModuleType:
    module = ModuleType(f"strkernels_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    # Dataclasses and numba look a module up by its name, and the file may import its neighbours.
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} failed as it was loaded: {type(error).__name__}: {error}") from error
    return module
