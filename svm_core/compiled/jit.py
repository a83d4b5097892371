"""The one way that loops are compiled: free of the GIL, and cached where a cache is safe."""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.codegen import get_host_cpu_features

# numba's target is not always the host: NUMBA_CPU_NAME and NUMBA_CPU_FEATURES change it.
FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
HARDWARE_BYTES = 64 if "+avx512bw" in FEATURES else 32 if "+avx2" in FEATURES else 16
# LLVM splits vectors that are wider than the hardware's, so any machine can test every width.
REGISTER_BYTES = int(os.environ.get("SVM_CORE_LANE_BYTES") or HARDWARE_BYTES)


@cache
def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256(str(REGISTER_BYTES).encode())
    for path in sorted({*folder.glob("*.py"), *folder.parent.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        if b"svm_core.compiled" in (source := path.read_bytes()) or path == Path(__file__):
            digest.update(source)
    return digest.hexdigest()[:10]


def compiled(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use. It may call compiled code from its folder, the one above, and this one.

    numba watches only the function's own file, so the cache entry is named after all that it may call.
    """
    function.__qualname__ += "_" + _fingerprint(Path(inspect.getfile(function)).parent)
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No cache folder is writable.
        return numba.njit(**options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Mark a step of a compiled loop, to be merged into its caller."""
    return numba.njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
