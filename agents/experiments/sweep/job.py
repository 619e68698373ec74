"""Doing one job of a sweep in a process of its own, so that a crash takes no other run with it."""

import contextlib
import csv
import dataclasses
import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path
from typing import Any

import filelock

from twod_env import InputError
from twod_env.checks import MissingExtraError, note_if_it_fails
from twod_env.records import read_json, write_json

from ...evaluation.judging.judges import judge_made_for
from ...evaluation.matches import grade
from ...evaluation.study import Study
from ...loading.specs import Loader, load
from ...storage.migrations import upgraded_run
from ...storage.run_folder import CURVE_FILE, GAP_COLUMNS, RUN_FILE, read_run
from ...training.folder import RunBusyError
from ...training.launch import plan, resume, saved_run, train
from ...training.options import AGENT_SETTINGS, CHANGEABLE, CODE_SETTINGS, INCIDENTAL
from .inputs import check_training_inputs, judged_inputs, record_inputs, results_still_hold
from .planning import Job

RESULTS_FILE, LOG_FILE = "results.json", "log.txt"
Figure = tuple[float, float, float]  # a value, and the ends of its interval
GRADED_GAMES = 4000  # Seeds differ by more than so many games leave open.
_PATIENCE_SECONDS = 60  # for a lost worker's run to save and let go of its folder
_GIVEN_AGAIN = (*CHANGEABLE, *AGENT_SETTINGS, *CODE_SETTINGS)  # to a run that is resumed
_parent_locks: set[filelock.BaseFileLock] = set()


def do_job(job: Job) -> dict[str, Any]:
    """Train, resume or skip the run. Return its win shares, its gap and its curve, or raise InputError."""
    job.folder.mkdir(parents=True, exist_ok=True)
    skipped = _finished_results(job) is not None and results_still_hold(job)
    if not skipped:
        _run_child(job)
    results = _finished_results(job)
    if results is None:
        raise InputError("it ended without results")
    curve = []
    with (
        note_if_it_fails("a run's part of the curves"),
        (job.folder / CURVE_FILE).open(newline="", encoding="utf-8") as file,
    ):
        for row in csv.DictReader(file):
            share, gap = (
                tuple(float(row[key]) for key in keys) if row.get(keys[0]) else None
                for keys in (("win_share", "ci_low", "ci_high"), GAP_COLUMNS)
            )
            curve.append((int(row["steps"]), row["opponent"], share, gap))
    shares = {row["opponent"]: (row["win_share"], *row["ci95"]) for row in results["results"]}
    gaps = [(row["gap"], *row["ci95"]) for row in results.get("grades", ())]
    record = upgraded_run(read_run(job.folder))
    found = {"skipped": skipped, "shares": shares, "gap": gaps[0] if gaps else None, "curve": curve}
    return found | {name: record[name] for name in ("steps", "earlier_steps")}


def stop_children() -> None:
    """Ask every run that this process started to save and stop."""
    for parent_lock in list(_parent_locks):
        parent_lock.release()


def _finished_results(job: Job) -> dict[str, Any] | None:
    if not (job.folder / RUN_FILE).exists():
        return None
    run, wanted = saved_run(job.folder), plan(job.rules, job.settings, loader=Loader(job.trust_code))
    changed = [name for name, value in vars(wanted.settings).items() if value != getattr(run.settings, name, None)]
    if run.rules != job.rules or set(changed) - set(INCIDENTAL):
        raise InputError(f"{job.folder} holds a run with other rules or settings. Move it, or choose another --out")
    check_training_inputs(job)
    with contextlib.suppress(InputError, KeyError, TypeError):  # No usable results: the child makes them again.
        results: dict[str, Any] = read_json(job.folder / RESULTS_FILE)
        terms = [(row["opponent"], row["games"]) for row in results["results"]]
        if read_run(job.folder)["finished"] and terms == [(name, job.games) for name in job.against]:
            return results
    return None


def _run_child(job: Job) -> None:
    # Else a child on Windows writes its log in cp1252, and one of a Dask worker spends a third of its time in malloc.
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    environment.pop("MALLOC_TRIM_THRESHOLD_", None)
    parent_lock = filelock.FileLock(job.folder / f".parent-{uuid.uuid4().hex}", thread_local=False)
    command = [
        sys.executable,
        "-m",
        "twod_agents.experiments.sweep.job",
        json.dumps(job.to_dict()),
        parent_lock.lock_file,
    ]
    with parent_lock, (job.folder / LOG_FILE).open("ab") as log:
        _parent_locks.add(parent_lock)
        status = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)
    _parent_locks.discard(parent_lock)
    Path(parent_lock.lock_file).unlink(missing_ok=True)
    if status < 0:
        raise InputError(f"it was killed by {signal.Signals(-status).name}")
    if status:
        lines = (job.folder / LOG_FILE).read_text("utf-8", "replace").strip().splitlines()
        raise InputError(lines[-1] if lines else f"it ended with status {status}")


def _stop_with_parent(parent_lock: str) -> None:
    """The parent holds this lock until it wants us to stop, or dies. Waiting on a pipe can hang imports on Windows."""
    filelock.FileLock(parent_lock).acquire(poll_interval=0.2)
    signal.raise_signal(signal.SIGTERM)


def _work(job: Job) -> None:
    for agent in job.against:
        load(agent, job.rules, trust_code=job.trust_code)
    record_inputs(job, None)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            if not (job.folder / RUN_FILE).exists():
                done = train(job.rules, job.settings, job.folder, trust_code=job.trust_code)
            else:
                settings = plan(job.rules, job.settings, loader=Loader(job.trust_code)).settings
                again = {name: value for name, value in vars(settings).items() if name in _GIVEN_AGAIN}
                done = resume(job.folder, trust_code=job.trust_code, **again)
            break
        except RunBusyError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)
    if not done.finished:
        raise InputError(f"it was stopped at step {done.steps:,}")
    # Each seed has its own dice, so that the interval across seeds takes in the luck of the games too.
    judged, learned, seed = judged_inputs(job), done.agent, job.settings.seed
    findings = Study([learned], job.against, job.rules, games=job.games, seed=seed, trust_code=job.trust_code).run()
    if (judge := judge_made_for(Loader(), job.rules)) is not None:
        graded = grade(learned, judge, job.rules, games=min(job.games, GRADED_GAMES), seed=seed)
        findings = dataclasses.replace(findings, grades=(graded,))
    write_json(job.folder / RESULTS_FILE, findings.to_dict())
    record_inputs(job, judged)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, args=[sys.argv[2]], daemon=True).start()
    try:
        _work(Job.from_dict(json.loads(sys.argv[1])))
    except (InputError, OSError, MissingExtraError) as error:
        sys.exit(str(error))
