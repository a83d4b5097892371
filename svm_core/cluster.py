"""Computing on a Dask cluster, through joblib's back end for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from svm_core.errors import InputError

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 300


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send tiles to the workers of the scheduler at `address`. It only connects, and opens no port itself."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask: in the checkout, run pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS) if address.strip() else None
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    if client is None:  # Dask would take an empty address as a wish for a cluster of its own.
        raise InputError("the scheduler's address is empty")
    with client, parallel_config(backend="dask", wait_for_workers_timeout=_WORKER_SECONDS):
        yield
