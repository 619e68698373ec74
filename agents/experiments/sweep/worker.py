"""Doing one job of a sweep: train, resume or skip its run, and then evaluate the run."""

import contextlib
import dataclasses
import traceback
from collections.abc import Iterator
from pathlib import Path

from twod_env import InputError
from twod_env.notes import collecting_notes, warn

from ...analysis.grades import ContradictedError
from ...analysis.judges import judge_made_for
from ...analysis.results import Exploited, Grade
from ...loading.load import load
from ...loading.spec import FromFile, Spec
from ...storage.records import ResultsRecord, RunRecord, read_record
from ...storage.run_folder import read_run
from ...studies.findings import Findings
from ...studies.shortcuts import GameOptions, exploit, grade
from ...studies.study import Study
from ...training.launch import continue_run, start_run
from ...training.run import Run
from .job import RESULTS_FILE, Job, Outcome
from .reuse import evaluated_digests, has_ended, reusable_results, save_results, saved_run

_LOG_FILE = "log.txt"
# When a cluster loses a worker, that worker's run needs a moment to save and to let go of its folder.
_LOCK_WAIT_SECONDS = 60


def do_job(job: Job) -> Outcome:
    """Do what is left of a job. This runs in a worker's process, and prints to the run's log.txt."""
    folder = job.run.folder
    record = saved_run(job.run)
    is_trained = False
    if record is not None and has_ended(record, folder):
        is_trained = True
        results = reusable_results(job)
        if results is not None:
            return Outcome(skipped=True, run=record, results=results)

    with _printing_to_log(folder):
        for spec in job.against:
            load(spec, job.run.rules)  # An opponent that does not fit these rules fails the job before it trains.
        if not is_trained:
            _train(job.run, record)
        digests = evaluated_digests(job)
        save_results(folder, _evaluate(job), digests)
    return Outcome(skipped=False, run=read_run(folder), results=read_record(folder / RESULTS_FILE, ResultsRecord))


@contextlib.contextmanager
def _printing_to_log(folder: Path) -> Iterator[None]:
    """Append all that is printed, and the traceback of any error, to the log in this folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with (
        (folder / _LOG_FILE).open("a", buffering=1, encoding="utf-8") as log,
        contextlib.redirect_stdout(log),
        contextlib.redirect_stderr(log),
    ):
        try:
            yield
        except Exception:
            traceback.print_exc()
            raise


def _train(run: Run, record: RunRecord | None) -> None:
    """Start the run, or resume it if it has a saved `record`."""
    if record is None:
        result = start_run(run, run.folder)
    else:
        resumed = dataclasses.replace(
            run, notes=record.notes, earlier_steps=record.steps, earlier_revisions=record.revisions
        )
        result = continue_run(resumed, wait_seconds=_LOCK_WAIT_SECONDS)
    if result.stopped_by is not None:
        raise InputError(f"it was stopped at step {result.steps:,}")


def _evaluate(job: Job) -> Findings:
    """Play the job's matches, and measure the trained agent's gap and exploitability.

    Each seed has its own dice, so that the interval across seeds takes in the luck of the games too.
    """
    run = job.run
    trained = _trained_agent(job)
    sample = run.settings.policies_sample
    judged_options = GameOptions(games=job.judged_games, seed=job.seed, sample=sample)

    notes: list[str] = []
    with collecting_notes(notes):
        study = Study([trained], job.against, run.rules, games=job.games, exact=job.exact, seed=job.seed, sample=sample)
        findings = study.run()
        exploited = _exploited(trained, run, judged_options) if job.exploit else ()
        grades = _grades(trained, run, judged_options)
    return dataclasses.replace(findings, exploited=exploited, grades=grades, notes=tuple(notes))


def _trained_agent(job: Job) -> Spec:
    """Give the spec of the job's trained agent. If its network is a user's own, that is the frozen code."""
    folder = job.run.folder.resolve()
    network = job.run.user_code.network.spec
    if network is None:
        return FromFile(job.trained_name, folder, trust_code=False)
    # The code is trusted, since the sweep itself names it.
    return FromFile(job.trained_name, folder, trust_code=True, read_from=network.code.read_from)


def _exploited(trained: Spec, run: Run, options: GameOptions) -> tuple[Exploited, ...]:
    """Measure what a local best response takes. Its notes are dropped, since the findings have them all."""
    result = exploit(trained, None, run.rules, **options)
    return (dataclasses.replace(result, notes=()),)


def _grades(trained: Spec, run: Run, options: GameOptions) -> tuple[Grade, ...]:
    """Measure the gap. There is none if the rules have no judge, or if the games contradict the judge."""
    try:
        judge = judge_made_for(run.rules)
        if judge is None:
            return ()
        result = grade(trained, judge, run.rules, **options)
    except ContradictedError as error:
        warn(str(error))
        return ()
    return (dataclasses.replace(result, notes=()),)
