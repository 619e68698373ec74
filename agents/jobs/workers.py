"""Worker processes, and the supervisor that sees one job through in one of them."""

import collections
import contextlib
import dataclasses
import functools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from pathlib import Path
from typing import Any, Protocol, TypeVar

from twod_env import InputError

SECONDS_TO_SAVE = 60  # A job that is asked to stop has so long to save its work.
_IDLE_SECONDS = 20  # A worker's process ends after so long without a job.
_POLL_SECONDS = 0.2  # A supervisor looks so often whether it should stop its job.
# loky takes a worker that grows after its first job for a leak, but ours do so by importing torch.
_NO_LEAK_CHECK = {"LOKY_MAX_MEMORY_LEAK_SIZE": str(sys.maxsize)}

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


class StopEvent(Protocol):
    """Tells all supervisors to stop, be they threads of this process or tasks on a cluster."""

    def is_set(self) -> bool: ...


def supervise(work: Callable[[Job], Outcome], job: Job, folder: Path, stop: StopEvent) -> Outcome:
    """Run one job in a worker process and wait for its outcome. The job is stopped if the event is set meanwhile."""
    if stop.is_set():
        raise ChildProcessError("it was stopped before it began")
    if not folder.is_dir():
        raise InputError(f"a worker cannot see the working folder {folder}. Run the command in one that all share")
    with _borrowed_worker(folder) as worker:
        future = worker.pool.submit(work, job)
        while not futures.wait([future], _POLL_SECONDS).done:
            if stop.is_set():
                worker.dismiss()
                futures.wait([future], SECONDS_TO_SAVE)
                raise ChildProcessError("it was stopped")
        try:
            return future.result()
        except pickle.PicklingError:
            advice = "Name it as file.py:name, or drop --workers"
            raise InputError(f"an agent cannot be pickled for a worker. {advice}") from None
        except futures.BrokenExecutor as error:
            advice = "perhaps for lack of memory, or by an agent that crashed. Try fewer --workers"
            raise ChildProcessError(f"a worker process was killed, {advice}") from error


@dataclasses.dataclass(frozen=True)
class _Inheritance:
    """What a worker takes over from its parent when it starts. A worker is reused only while all this is unchanged."""

    folder: Path
    environment: dict[str, str]
    import_path: list[str]


class _Worker:
    """One worker process. It sends itself SIGTERM once it is dismissed, or once its parent has died.

    It notices both in the same way: the parent's end of a pipe closes.
    """

    def __init__(self, inheritance: _Inheritance) -> None:
        import loky  # Imported here, so that a command without workers starts sooner.

        self.inheritance = inheritance
        multiprocessing.current_process().daemon = False  # A Dask worker is a daemon, which may have no children.
        worker_end, self._parent_end = multiprocessing.Pipe(duplex=False)
        start = functools.partial(_start_worker, inheritance.folder, worker_end)
        # Not loky's reusable pool, which the caller's own program may be using.
        self.pool = loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=start, env=_NO_LEAK_CHECK)
        self.idle_since = time.monotonic()

    def dismiss(self) -> None:
        """Ask the process to stop its job and end."""
        self._parent_end.close()


def _start_worker(folder: Path, pipe: Any) -> None:
    """Set up a new worker process. This runs inside that process."""
    os.chdir(folder)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which says when to stop.
    threading.Thread(target=_terminate_once_closed, args=(pipe,), daemon=True).start()


def _terminate_once_closed(pipe: Any) -> None:
    with contextlib.suppress(EOFError, OSError):
        pipe.recv()  # Nothing is ever sent, so this waits until the parent's end closes.
    while True:  # A job may catch SIGTERM to save its work. The first signal that is not caught ends the process.
        signal.raise_signal(signal.SIGTERM)
        time.sleep(1)


_idle_workers: collections.deque[_Worker] = collections.deque()  # shared by the supervisors of one process


@contextlib.contextmanager
def _borrowed_worker(folder: Path) -> Iterator[_Worker]:
    """Lend an idle worker, or a new one. If the job fails, the worker is killed and not used again."""
    # Dask sets this variable. A worker that inherits it spends a third of its training time on managing memory.
    os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)
    inheritance = _Inheritance(folder, dict(os.environ), list(sys.path))
    worker = _take_idle_worker(inheritance)
    if worker is None:
        worker = _Worker(inheritance)
    try:
        yield worker
    except BaseException:
        worker.pool.shutdown(kill_workers=True)
        raise
    worker.idle_since = time.monotonic()
    _idle_workers.append(worker)


def _take_idle_worker(inheritance: _Inheritance) -> _Worker | None:
    """An idle worker with this inheritance, if there is one. Out-of-date workers found on the way are shut down."""
    while True:
        try:
            worker = _idle_workers.pop()  # Looking first would not be safe, since other threads pop too.
        except IndexError:
            return None
        # loky warns of a leak if a job arrives just as the process ends for want of one.
        may_end_soon = time.monotonic() - worker.idle_since > _IDLE_SECONDS / 2
        if worker.inheritance == inheritance and not may_end_soon:
            return worker
        worker.pool.shutdown()
