"""Running jobs in worker processes, on this machine or on the machines of a Dask cluster.

`run_jobs` gives each job to a supervisor, which is a thread here or a Dask task on the cluster. The supervisor borrows
a worker process, sends it the job, and waits. A worker has one job at a time, so a crash takes no other job with it.
Every worker works in the caller's folder.
"""

from .running import MAX_WORKERS, run_jobs, worker_count

__all__ = ["MAX_WORKERS", "run_jobs", "worker_count"]
