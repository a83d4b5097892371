"""The one way that loops are compiled: free of the GIL, and cached where a cache is safe."""

import hashlib
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features

# numba's target is not always the host: NUMBA_CPU_NAME and NUMBA_CPU_FEATURES change it.
FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
HARDWARE_BYTES = 64 if "+avx512bw" in FEATURES else 32 if "+avx2" in FEATURES else 16
# LLVM splits vectors that are wider than the hardware's, so any machine can test every width.
REGISTER_BYTES = int(os.environ.get("SVM_CORE_LANE_BYTES") or HARDWARE_BYTES)


@cache
def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256(f"{REGISTER_BYTES} {numba.config.CPU_NAME or get_host_cpu_name()} {FEATURES}".encode())
    for path in sorted({*folder.glob("*.py"), *folder.parent.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        if b"svm_core.compiled" in (source := path.read_bytes()) or path == Path(__file__):
            digest.update(source)
    return digest.hexdigest()[:10]


def compiled(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use. It may call compiled code from its folder, the one above, and this one.

    numba watches only the function's own file, so the cache entry is named after all that it may call, and
    after the CPU, so that the machines of a cluster do not rewrite each other's entries.
    """
    function.__qualname__ += "_" + _fingerprint(Path(inspect.getfile(function)).parent)
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No cache folder is writable.
        dispatcher._cache = _SharedCache(function)
    return dispatcher


class _SharedCache(FunctionCache):
    """What `cache=True` gives, made safe for many jobs on one folder.

    numba numbers its files without a lock, so two jobs that save at once can leave one signature's entry
    pointing at another's code. And a full disk should cost only the cache.
    """

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        with suppress(OSError, EOFError, UnpicklingError):
            found = super().load_overload(signature, target_context)
            if found is not None and tuple(found.signature.args) == tuple(signature):
                return found
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(signature, result)


def inlined(function: Callable[..., Any]) -> Any:
    """Mark a step of a compiled loop, to be merged into its caller."""
    return numba.njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
