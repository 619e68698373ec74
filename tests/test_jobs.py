"""The job runner, where workers grow, are missing or lose their scheduler."""

import os
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pytest
from distributed import LocalCluster
from helpers import wait_until

from twod_agents.jobs import run_jobs
from twod_env import InputError
from twod_env.notes import Note


@pytest.fixture
def scheduler():
    """A scheduler without workers, in a process that a test may kill. Gives the process and the address."""
    options = ["--host", "127.0.0.1", "--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if "Scheduler at:" in line)
            yield process, line.split()[-1]
        finally:
            process.kill()


@pytest.mark.slow
def test_a_worker_that_grows_after_its_first_job_is_kept_without_a_warning(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_MEMORY_LEAK_SIZE", "1e6")  # So the test needs no 300 MB.

    def grow(megabytes):
        if megabytes:
            sys.ballast = b"x" * megabytes * 10**6
            time.sleep(1.1)  # loky looks at the memory once a second.
        return os.getpid()

    with warnings.catch_warnings(record=True) as caught, run_jobs(grow, [0, 20, 0], workers=1) as finished:
        processes = {future.result() for _, future in finished}
    assert len(processes) == 1
    assert not [warning for warning in caught if "leak" in str(warning.message)]


@pytest.mark.parametrize("in_order", [False, True])
def test_a_cluster_without_workers_is_reported_and_is_left_without_waiting(in_order, monkeypatch):
    monkeypatch.setattr("twod_agents.jobs.supervisors.time", ClockThatMustNotSleep)
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=0, **options) as cluster:
        with (
            warnings.catch_warnings(action="error", category=Note),
            pytest.raises(Note, match="no worker"),
            run_jobs(abs, [1, 2], 1, cluster.scheduler_address, in_order) as finished,
        ):
            next(finished)
        wait_until(lambda: not cluster.scheduler.tasks)


class ClockThatMustNotSleep:
    monotonic = time.monotonic

    @staticmethod
    def sleep(_seconds):
        pytest.fail("the runner waits for a job that has not begun")


@pytest.mark.slow
def test_a_lost_scheduler_is_an_input_error_and_the_running_job_saves_its_work(scheduler):
    process, address = scheduler

    def work(job):
        if job == "endless":
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(Path("saved").touch()))
            Path("begun").touch()
            for _ in range(1800):  # Python hears the signal between two sleeps.
                time.sleep(0.1)

    options = ["--host", "127.0.0.1", "--nthreads", "2", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as worker, warnings.catch_warnings(action="ignore"):
        try:
            with run_jobs(work, ["endless", "quick"], 1, address) as finished:
                assert next(finished)[0] == "quick"
                wait_until(Path("begun").exists)
                process.kill()
                with pytest.raises(InputError, match="lost the Dask scheduler"):
                    next(finished)
            wait_until(Path("saved").exists)
        finally:
            worker.terminate()
