"""Where work runs: in local processes, or on a Dask cluster."""

import contextlib
import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path

from twod_env import InputError
from twod_env.checks import need_extra


def _start_worker(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops its workers itself.
    os.chdir(folder)


@contextlib.contextmanager
def local_processes(workers: int) -> Iterator[Executor]:
    """They are kept for the next use, unless this one fails."""
    import loky

    pool = loky.get_reusable_executor(workers, initializer=_start_worker, initargs=(Path.cwd(),))
    try:
        yield pool
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, loky.process_executor.TerminatedWorkerError):
            raise ChildProcessError(
                "a worker process was killed, perhaps for lack of memory. Try fewer --workers"
            ) from None
        raise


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
