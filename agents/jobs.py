"""Running jobs in worker processes, on this machine or on the machines of a Dask cluster.

`run_jobs` gives each job to a supervisor, which is a thread here or a Dask task on the cluster. The supervisor borrows
a worker process, sends it the job, and waits. A worker has one job at a time, so a crash takes no other job with it.
Every worker works in the caller's folder.
"""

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
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from twod_env import InputError
from twod_env.checks import whole_number
from twod_env.envs import usable_cores
from twod_env.extras import need_extra

MAX_WORKERS = 256
_IDLE_SECONDS = 10  # A worker's process ends after so long without a job.
_SECONDS_TO_SAVE = 60  # A job that is asked to stop has so long to save its work.
_POLL_SECONDS = 0.2  # A supervisor looks so often whether it should stop its job.

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


class _StopEvent(Protocol):
    """Tells all supervisors to stop: a `threading.Event` on this machine, or a `distributed.Event` on a cluster."""

    def set(self) -> object: ...

    def is_set(self) -> bool: ...


def worker_count(workers: int | None, scheduler: str | None = None, cores_each: int = 1) -> int:
    """Check the number of workers that a user asked for. None means as many as fit, with `cores_each` for each."""
    if workers is None:
        return max(1, usable_cores() // cores_each)
    if scheduler is not None:
        raise InputError("--workers counts local processes, and a cluster brings its own. Drop one of the two")
    return whole_number("the number of workers", workers, 1, MAX_WORKERS)


@contextlib.contextmanager
def run_jobs(
    work: Callable[[Job], Outcome],
    jobs: Iterable[Job],
    workers: int,
    scheduler: str | None = None,
    in_order: bool = False,
) -> Iterator[Iterator[tuple[Job, Future[Outcome]]]]:
    """Call `work(job)` for each job in a worker process, and give each job with its finished future.

        with run_jobs(work, jobs, workers=4) as finished:
            for job, future in finished:
                print(job, future.result())

    The future of a job whose worker was lost raises `ChildProcessError`. Leaving the context early sends SIGTERM to
    the jobs that are still running, and waits for them.

    Args:
        workers: How many jobs run at once on this machine.
        scheduler: The address of a Dask scheduler, to run the jobs on its cluster.
        in_order: Give the jobs in their own order, and keep only a few in memory at once. By default all are
            submitted at the start, and each is given as soon as it ends.
    """
    with _supervisors(workers, scheduler) as (executor, stop):
        queue = _JobQueue(work, executor, stop)
        try:
            if in_order:
                yield queue.run_in_order(jobs, max_pending=2 * workers)
            else:
                yield queue.run_in_any_order(jobs)
        finally:
            queue.stop_pending_jobs()


class _JobQueue(Generic[Job, Outcome]):
    """Submits jobs to the supervisors, and keeps those that have not been given back to the caller yet."""

    def __init__(self, work: Callable[[Job], Outcome], executor: futures.Executor, stop: _StopEvent) -> None:
        self._work = work
        self._executor = executor
        self._stop = stop
        self._pending: dict[Future[Outcome], Job] = {}  # oldest first

    def run_in_order(self, jobs: Iterable[Job], max_pending: int) -> Iterator[tuple[Job, Future[Outcome]]]:
        for job in jobs:
            self._submit(job)
            if len(self._pending) > max_pending:
                yield self._take_oldest()
        while self._pending:
            yield self._take_oldest()

    def run_in_any_order(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Future[Outcome]]]:
        for job in jobs:
            self._submit(job)
        for future in futures.as_completed(list(self._pending)):
            yield self._pending.pop(future), future

    def stop_pending_jobs(self) -> None:
        if self._pending:
            self._stop.set()
            futures.wait(self._pending, 2 * _SECONDS_TO_SAVE)

    def _submit(self, job: Job) -> None:
        future = self._executor.submit(_supervise, self._work, job, Path.cwd(), self._stop)
        self._pending[future] = job

    def _take_oldest(self) -> tuple[Job, Future[Outcome]]:
        """Wait for the oldest pending job to end, and give it with its future."""
        future = next(iter(self._pending))
        futures.wait([future])
        return self._pending.pop(future), future


@contextlib.contextmanager
def _supervisors(workers: int, scheduler: str | None) -> Iterator[tuple[futures.Executor, _StopEvent]]:
    """Give an executor to run the supervisors on, and an event that reaches all of them."""
    if scheduler is None:
        with futures.ThreadPoolExecutor(workers) as threads:
            yield threads, threading.Event()
        return
    distributed = need_extra("cluster", "distributed")
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        executor = client.get_executor(pure=False)
        stop = distributed.Event(f"twod-stop-{uuid.uuid4().hex}", client)
        yield executor, stop


def _supervise(work: Callable[[Job], Outcome], job: Job, folder: Path, stop: _StopEvent) -> Outcome:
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
                futures.wait([future], _SECONDS_TO_SAVE)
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
        self.pool = loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=start)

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
    _idle_workers.append(worker)


def _take_idle_worker(inheritance: _Inheritance) -> _Worker | None:
    """An idle worker with this inheritance, if there is one. Out-of-date workers found on the way are shut down."""
    while True:
        try:
            worker = _idle_workers.pop()  # Looking first would not be safe, since other threads pop too.
        except IndexError:
            return None
        if worker.inheritance == inheritance:
            return worker
        worker.pool.shutdown()
