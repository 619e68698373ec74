"""Where work runs: in local processes, or on a Dask cluster."""

import contextlib
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from pathlib import Path
from typing import Any, TypeVar

from twod_env import InputError
from twod_env.checks import need_extra

_IDLE_SECONDS = 10
_idle: dict[object, Any] = {}  # the last pool, under all that its workers took from this process
T = TypeVar("T")


@contextlib.contextmanager
def local_processes(workers: int) -> Iterator[Executor]:
    """They are kept for the next use, unless this one fails or this process's surroundings change.

    The pool is our own, since loky's reusable one is shared with the caller.
    """
    import loky

    surroundings = (workers, Path.cwd(), tuple(os.environ.items()), tuple(sys.path))
    pool = _idle.pop(surroundings, None)
    while _idle:
        _idle.popitem()[1].shutdown(wait=False)
    # The parent stops its workers itself, so they ignore Ctrl-C.
    pool = pool or loky.ProcessPoolExecutor(
        workers, timeout=_IDLE_SECONDS, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    with contextlib.suppress(RuntimeError):  # A pool that has lost a worker takes no more work.
        pool.submit(int)
        _idle[surroundings] = pool


@contextlib.contextmanager
def cluster(address: str, workers: int | None) -> Iterator[Executor]:
    if workers is not None:
        raise InputError("--workers counts local processes, and a cluster brings its own. Drop one of the two")
    distributed = need_extra("cluster", "distributed")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


def submit(pool: Executor, function: Any, argument: Any) -> Future[Any]:
    """If the pool has lost a worker already, that is the future's to tell."""
    try:
        return pool.submit(function, argument)
    except BrokenExecutor as error:
        (failed := Future[Any]()).set_exception(error)
        return failed


def result_of(future: Future[T]) -> T:
    """With one line for a worker that was lost, or for work that could not be sent to one."""
    try:
        return future.result()
    except pickle.PicklingError:
        raise InputError(
            "an agent cannot be pickled for a worker. Name it as file.py:name, or drop --workers"
        ) from None
    except Exception as error:
        kind = type(error).__name__
        if kind in ("TerminatedWorkerError", "KilledWorker"):  # of loky, and of Dask
            advice = "perhaps for lack of memory, or by an agent that crashed. Try fewer --workers"
            raise ChildProcessError(f"a worker process was killed, {advice}") from None
        if isinstance(error, BrokenExecutor | CancelledError):
            raise ChildProcessError(f"a worker could not do its work: {kind}: {error}") from None
        raise
