"""Running tasks on whichever joblib back end is active."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from numbers import Integral
from typing import Any, Literal, TypeVar

from joblib import Parallel, cpu_count, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from svm_core.errors import InputError

Result = TypeVar("Result")
Preference = Literal["threads", "processes", "shared memory"]
"""The first two give way to a back end that the user configured; the last does not."""
Progress = Callable[[str, float], None]
"""Called with the name of a stage of work, and the share of it that is done."""


def reporter(progress: Progress | None, stage: str) -> Callable[[float], None]:
    """A function that passes the share done on to `progress`, if there is one."""
    return lambda share: progress(stage, share) if progress else None


def worker_count(n_jobs: int | None) -> int:
    """Workers for `n_jobs`: -1 is all cores, and None is one unless `joblib.parallel_config` says otherwise."""
    if not isinstance(n_jobs, Integral | None) or n_jobs == 0 or abs(n_jobs or 1) > 10**6:
        raise InputError(f"the number of jobs cannot be {n_jobs!r:.30}: give 1 or more, or -1 for all cores")
    return effective_n_jobs(n_jobs)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread, so that `n_jobs` alone says how many cores are used."""
    return _thread_pools().limit(limits=1, user_api="blas")


def _dask_client() -> Any:
    return getattr(get_active_backend()[0], "client", None)


def on_cluster(value: Any) -> Any:
    """A handle that tasks may pass for `value`, if joblib's back end is Dask; otherwise None.

    It is a task's result, not scattered data, so the scheduler can make it again if its worker dies.
    """
    client = _dask_client()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client and client.submit(pickle.loads, pickle.dumps(value), pure=False)


def _numbered(number: int, function: Callable[..., Result], arguments: tuple[Any, ...]) -> tuple[int, Result]:
    return number, function(*arguments)


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    prefer: Preference = "threads",
) -> Iterator[tuple[int, Result]]:
    """Yield the number of each task with `function(*task)`, in the order that they finish."""
    workers = min(worker_count(n_jobs), len(tasks))
    if workers > 1 and prefer == "shared memory" and _dask_client():
        workers = min(workers, cpu_count())
    if workers <= 1:
        yield from (_numbered(number, function, task) for number, task in enumerate(tasks))
        return
    calls = [delayed(_numbered)(number, function, task) for number, task in enumerate(tasks)]
    hints = {"require": "sharedmem"} if prefer == "shared memory" else {"prefer": prefer}
    if get_active_backend(**hints)[0].supports_return_generator:
        results = Parallel(workers, batch_size=1, return_as="generator_unordered", **hints)(calls)
        try:
            yield from iter(partial(next, results, None), None)
        finally:
            # Stopping early, as on Ctrl-C, is no cause for joblib's advice about unused results.
            with warnings.catch_warnings(action="ignore"):
                results.close()
        return
    # Rounds keep a back end that returns only whole lists from holding every result at once.
    with Parallel(workers, **hints) as parallel:
        for start in range(0, len(calls), 4 * workers):
            yield from parallel(calls[start : start + 4 * workers])
