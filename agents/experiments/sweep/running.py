"""Handing a sweep's jobs to local processes or to a Dask cluster."""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from typing import Any

from twod_env.checks import whole_number
from twod_env.envs import usable_cores

from ...jobs import cluster
from .job import do_job, stop_children
from .planning import Job


@contextlib.contextmanager
def _local(workers: int) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(workers)  # Each thread only waits for its run's process.
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stop_children()
        pool.shutdown()


def executor_for(jobs: Sequence[Job], workers: int | None, scheduler: str | None) -> Any:
    """A context manager that gives the executor."""
    if scheduler is None:
        default = max(1, usable_cores() // max(job.settings.cores for job in jobs))
        return _local(default if workers is None else whole_number("the number of workers", workers, 1, 1024))
    return cluster(scheduler, workers)


def run_jobs(executor: Executor, jobs: Sequence[Job]) -> Iterator[tuple[Job, dict[str, Any]]]:
    """Each job as it ends, with what `do_job` returned, or with {"error": why} if it failed."""
    futures = {executor.submit(do_job, job): job for job in jobs}
    for future in as_completed(futures):
        try:
            outcome = future.result()
        except Exception as error:  # Whatever befalls one run, the others go on.
            outcome = {"error": str(error) or type(error).__name__}
        yield futures[future], outcome
