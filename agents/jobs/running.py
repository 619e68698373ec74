"""Handing out jobs, and giving them back as they end."""

import contextlib
import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from concurrent.futures import Future
from typing import Generic

from twod_env import InputError
from twod_env.checks import whole_number
from twod_env.envs import usable_cores

from .supervisors import ClusterSupervisors, LocalSupervisors, Supervisors
from .workers import Job, Outcome

MAX_WORKERS = 256
_CHECK_SECONDS = 0.5  # While no job ends, the supervisors are checked so often.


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
    the jobs that are still running, and waits for them. If the scheduler is lost, the iterator raises `InputError`.

    Args:
        workers: How many jobs run at once on this machine.
        scheduler: The address of a Dask scheduler, to run the jobs on its cluster.
        in_order: Give the jobs in their own order, and keep only a few in memory at once. By default all are
            submitted at the start, and each is given as soon as it ends.
    """
    supervisors = LocalSupervisors(workers) if scheduler is None else ClusterSupervisors(scheduler)
    with contextlib.closing(supervisors):
        job_queue = _JobQueue(work, supervisors)
        try:
            if in_order:
                yield job_queue.run_in_order(jobs, max_pending=2 * workers)
            else:
                yield job_queue.run_in_any_order(jobs)
        finally:
            job_queue.stop_pending_jobs()


class _JobQueue(Generic[Job, Outcome]):
    """Submits jobs to the supervisors, and keeps those that have not been given back to the caller yet."""

    def __init__(self, work: Callable[[Job], Outcome], supervisors: Supervisors) -> None:
        self._work = work
        self._supervisors = supervisors
        self._pending: dict[Future[Outcome], Job] = {}  # oldest first

    def run_in_order(self, jobs: Iterable[Job], max_pending: int) -> Iterator[tuple[Job, Future[Outcome]]]:
        for job in jobs:
            self._submit(job)
            if len(self._pending) > max_pending:
                yield self._take_oldest()
        while self._pending:
            yield self._take_oldest()

    def run_in_any_order(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Future[Outcome]]]:
        ended: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
        for job in jobs:
            self._submit(job).add_done_callback(ended.put)
        while self._pending:
            try:
                future = ended.get(timeout=_CHECK_SECONDS)
            except queue.Empty:
                self._supervisors.check()
            else:
                yield self._take(future)

    def stop_pending_jobs(self) -> None:
        if self._pending:
            self._supervisors.stop_jobs()

    def _submit(self, job: Job) -> Future[Outcome]:
        future = self._supervisors.submit(self._work, job)
        self._pending[future] = job
        return future

    def _take_oldest(self) -> tuple[Job, Future[Outcome]]:
        """Wait for the oldest pending job to end, and give it with its future."""
        future = next(iter(self._pending))
        while not futures.wait([future], _CHECK_SECONDS).done:
            self._supervisors.check()
        return self._take(future)

    def _take(self, future: Future[Outcome]) -> tuple[Job, Future[Outcome]]:
        if future.cancelled():  # Nothing here cancels a job, so the supervisors have given it up.
            self._supervisors.check()
            raise InputError("the cluster dropped the jobs, perhaps in a restart. Run the command again to go on")
        return self._pending.pop(future), future
