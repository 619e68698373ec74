"""Running jobs in worker processes, on this machine or on the machines of a Dask cluster.

A worker has one job at a time, so a crash takes no other job with it. It works in the caller's folder.
"""

import collections
import contextlib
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
from pathlib import Path
from typing import Any, TypeVar

from twod_env import InputError
from twod_env.checks import whole_number
from twod_env.envs import usable_cores
from twod_env.extras import need_extra

MAX_WORKERS = 256
_IDLE_SECONDS = 10  # after which a worker's process ends
_SECONDS_TO_SAVE = 60  # for a job that is asked to stop
Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def worker_count(workers: int | None, scheduler: str | None = None, cores_each: int = 1) -> int:
    """By default, as many as the cores allow."""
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
) -> Iterator[Iterator[tuple[Job, "futures.Future[Outcome]"]]]:
    """Give each job with its future, as they end. `in_order` keeps their order, and only a few in memory at once.

    The future of a job whose worker was lost raises ChildProcessError. Leaving the context sends SIGTERM to the jobs
    that are still running, and waits for them.
    """
    pending: dict[futures.Future[Outcome], Job] = {}

    def ended() -> Iterator[tuple[Job, futures.Future[Outcome]]]:
        for job in jobs:
            pending[executor.submit(_supervise, work, job, Path.cwd(), stop)] = job
            if in_order and len(pending) > 2 * workers:
                futures.wait([oldest := next(iter(pending))])
                yield pending.pop(oldest), oldest
        for future in [*pending] if in_order else futures.as_completed([*pending]):
            futures.wait([future])
            yield pending.pop(future), future

    with _supervisors(workers, scheduler) as (executor, stop):
        try:
            yield ended()
        finally:
            if pending:
                stop.set()
                futures.wait(pending, 2 * _SECONDS_TO_SAVE)


@contextlib.contextmanager
def _supervisors(workers: int, scheduler: str | None) -> Iterator[tuple[futures.Executor, Any]]:
    """Threads that each wait for a worker, and an event that reaches all of them."""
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
        yield client.get_executor(pure=False), distributed.Event(f"twod-stop-{uuid.uuid4().hex}", client)


def _supervise(work: Callable[[Job], Outcome], job: Job, folder: Path, stop: Any) -> Outcome:
    if stop.is_set():
        raise ChildProcessError("it was stopped before it began")
    if not folder.is_dir():
        raise InputError(f"a worker cannot see the working folder {folder}. Run the command in one that all share")
    with _borrowed_worker(folder) as worker:
        future = worker.pool.submit(work, job)
        while not futures.wait([future], 0.2).done:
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


class _Worker:
    """One process, which gets SIGTERM once it is dismissed or its parent has died."""

    def __init__(self, folder: Path) -> None:
        import loky  # Its reusable pool is shared with the caller, so this is one of our own.

        multiprocessing.current_process().daemon = False  # A Dask worker is one, and could have no children.
        reader, writer = multiprocessing.Pipe(duplex=False)
        self.dismiss = writer.close
        start = functools.partial(_start_worker, folder, reader)
        self.pool = loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=start)


def _start_worker(folder: Path, parent: Any) -> None:
    def watch() -> None:
        with contextlib.suppress(EOFError, OSError):
            parent.recv()
        while True:  # A job may catch it to save its work. The one after that ends the process.
            signal.raise_signal(signal.SIGTERM)
            time.sleep(1)

    os.chdir(folder)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which says when to stop.
    threading.Thread(target=watch, daemon=True).start()


_idle: collections.deque[tuple[object, _Worker]] = collections.deque()


@contextlib.contextmanager
def _borrowed_worker(folder: Path) -> Iterator[_Worker]:
    """One from an earlier job serves again, unless that job failed or what it inherited from us has changed."""
    os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask sets it, and training then spends a third of its time there.
    inherited, worker = (folder, dict(os.environ), [*sys.path]), None
    with contextlib.suppress(IndexError):
        while worker is None:
            then, idle = _idle.pop()
            if then == inherited:
                worker = idle
            else:
                idle.pool.shutdown()
    worker = worker or _Worker(folder)
    try:
        yield worker
    except BaseException:
        worker.pool.shutdown(kill_workers=True)
        raise
    _idle.append((inherited, worker))
