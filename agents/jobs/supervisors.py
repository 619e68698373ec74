"""Where the supervisors of jobs run: in threads of this process, or as tasks on a Dask cluster."""

import contextlib
import logging
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol

from twod_env import InputError
from twod_env.extras import need_extra
from twod_env.notes import Note, formatting_notes_plainly

from .workers import SECONDS_TO_SAVE, Job, Outcome, supervise

_CLIENT_LOG = logging.getLogger("distributed.client")
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2  # The cluster is asked so often whether the jobs that were told to stop have ended.


class Supervisors(Protocol):
    """Runs a supervisor for each job that it is given."""

    def submit(self, work: Callable[[Job], Outcome], job: Job) -> Future[Outcome]: ...

    def check(self) -> None:
        """Raise `InputError` if the jobs can no longer end, and tell the user if they are held up."""

    def stop_jobs(self) -> None:
        """Drop the jobs that have not begun, and wait for the others to save their work and stop."""

    def close(self) -> None: ...


class LocalSupervisors:
    """Supervisors in threads of this process, as many as there are workers."""

    def __init__(self, workers: int) -> None:
        self._threads = futures.ThreadPoolExecutor(workers)
        self._stop = threading.Event()

    def submit(self, work: Callable[[Job], Outcome], job: Job) -> Future[Outcome]:
        return self._threads.submit(supervise, work, job, Path.cwd(), self._stop)

    def check(self) -> None:
        """Threads are always there, so nothing can be wrong."""

    def stop_jobs(self) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)

    def close(self) -> None:
        self._threads.shutdown()


class ClusterSupervisors:
    """Supervisors as tasks on the Dask cluster whose scheduler has this address."""

    def __init__(self, address: str) -> None:
        distributed = need_extra("cluster", "distributed")
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address = address
        self._executor = self._client.get_executor()
        self._name = f"twod-{uuid.uuid4().hex}"  # It tells our tasks and our event from those of other clients.
        self._stop = distributed.Event(self._name, self._client)
        self._has_told_of_no_workers = False
        # A client that has lost its scheduler logs tracebacks, where our one line says enough.
        _CLIENT_LOG.addFilter(self._is_connected)

    def submit(self, work: Callable[[Job], Outcome], job: Job) -> Future[Outcome]:
        key = f"{self._name}-{uuid.uuid4().hex}"
        folder = Path.cwd()
        stop = _ClusterStop(self._stop)
        with self._reaching_scheduler():
            future: Future[Outcome] = self._executor.submit(supervise, work, job, folder, stop, key=key)
        return future

    def check(self) -> None:
        with self._reaching_scheduler():
            has_workers = bool(self._client.nthreads())
        if not has_workers and not self._has_told_of_no_workers:
            self._has_told_of_no_workers = True
            advice = f"Start one with: dask worker {self._address}"
            # Not `warn`, which would keep the note with the results.
            with formatting_notes_plainly():
                warnings.warn(f"the cluster has no worker yet, so the jobs wait. {advice}", Note, stacklevel=1)

    def stop_jobs(self) -> None:
        deadline = time.monotonic() + 2 * SECONDS_TO_SAVE
        # Without their scheduler, the supervisors stop by themselves.
        with contextlib.suppress(InputError), self._reaching_scheduler():
            self._stop.set()
            while self._is_any_job_running() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        """Leave the cluster, which then forgets the jobs that have not begun."""
        self._client.close()
        _CLIENT_LOG.removeFilter(self._is_connected)

    def _is_connected(self, _record: logging.LogRecord | None = None) -> bool:
        return bool(self._client.status == "running")

    def _is_any_job_running(self) -> bool:
        # Only a task that has begun has a call stack. One that waits behind another user's tasks has none.
        for stacks_by_task in self._client.call_stack().values():
            if any(str(task).startswith(self._name) for task in stacks_by_task):
                return True
        return False

    @contextlib.contextmanager
    def _reaching_scheduler(self) -> Iterator[None]:
        """Turn the loss of the scheduler, before the block or inside it, into an `InputError`."""
        lost = InputError(
            f"lost the Dask scheduler at {self._address}. Once it is back, run the command again to go on"
        )
        if not self._is_connected():
            raise lost
        try:
            yield
        except Exception as error:
            # Dask has many errors for a closed connection, and not all of them are an OSError.
            if isinstance(error, OSError) or not self._is_connected():
                raise lost from None
            raise


class _ClusterStop:
    """A `distributed.Event` that also counts as set once it cannot be reached, so that the job still saves its work."""

    def __init__(self, event: Any) -> None:
        self._event = event

    def is_set(self) -> bool:
        try:
            # Asking a scheduler that is gone would take half a minute, for which the job would keep its folder locked.
            is_connected = self._event.client.status == "running"
            return not is_connected or bool(self._event.is_set())
        except Exception:  # Dask has many errors for a closed connection.
            return True
