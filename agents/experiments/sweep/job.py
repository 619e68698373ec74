"""One job of a sweep, as its worker does it: train, resume or skip the run, and evaluate it."""

import contextlib
import dataclasses
import traceback
from pathlib import Path
from typing import Any

from twod_env import InputError
from twod_env.notes import collecting_notes, warn
from twod_env.records import write_json

from ...analysis.grades import ContradictedError
from ...analysis.judges import judge_made_for
from ...loading.specs import BuiltIn, FromCode, Spec, load, parse
from ...storage.records import ResultsRecord, RunRecord, SweepInputsRecord, read_record
from ...storage.run_folder import POLICY_FILE, RUN_FILE, read_run
from ...studies.shortcuts import exploit, grade
from ...studies.study import Study
from ...training.launch import go_on, start
from ...training.options import INCIDENTAL
from ...training.planning import settings_in
from .planning import Job

RESULTS_FILE, LOG_FILE, _INPUTS_FILE = "results.json", "log.txt", "inputs.json"
JUDGED_GAMES = 4000  # Seeds differ by more than so many games leave open.
_PATIENCE_SECONDS = 60  # for a lost worker's run to save and let go of its folder


@dataclasses.dataclass(frozen=True)
class Outcome:
    skipped: bool
    run: RunRecord
    results: ResultsRecord


def do_job(job: Job) -> Outcome:
    folder = job.run.folder
    saved = _saved_run(job) if (folder / RUN_FILE).exists() else None
    is_trained = saved is not None and (saved.finished or saved.stopped_early) and (folder / POLICY_FILE).exists()
    if saved and is_trained and (results := _results_that_hold(job)):
        return Outcome(True, saved, results)
    folder.mkdir(parents=True, exist_ok=True)
    with (
        (folder / LOG_FILE).open("a", buffering=1, encoding="utf-8") as log,
        contextlib.redirect_stdout(log),
        contextlib.redirect_stderr(log),
    ):
        try:
            for spec in job.against:
                load(spec, job.run.rules)
            if not is_trained:
                _train(job, saved)
            _evaluate(job)
        except Exception:
            traceback.print_exc()
            raise
    return Outcome(False, read_run(folder), read_record(folder / RESULTS_FILE, ResultsRecord))


def _inputs(folder: Path) -> SweepInputsRecord:
    path = folder / _INPUTS_FILE
    return read_record(path, SweepInputsRecord) if path.exists() else SweepInputsRecord()


def _saved_run(job: Job) -> RunRecord:
    """Refuse a run that is not this job's, or that was trained with a file that has changed since."""
    run, record = job.run, read_run(job.run.folder)
    rules, settings = settings_in(record, run.folder, type(run.settings))
    changed = {name for name, value in vars(run.settings).items() if value != getattr(settings, name, None)}
    if rules != run.rules or changed - set(INCIDENTAL):
        raise InputError(f"{run.folder} holds a run with other rules or settings. Move it, or choose another --out")
    for spelling, then in (_inputs(run.folder).met | record.inputs).items():
        if run.inputs.get(spelling, then) != then:
            advice = "Move that run, or choose another --out"
            raise InputError(f"{spelling} has changed since {run.folder} began with it. {advice}")
    return record


def _judged(job: Job) -> dict[str, str]:
    return {str(spec): spec.digest() for spec in job.against} | {POLICY_FILE: parse(job.run.folder).digest()}


def _results_that_hold(job: Job) -> ResultsRecord | None:
    """Code is always played again, since it may read anything."""
    with contextlib.suppress(InputError, KeyError):
        results, judged = read_record(job.run.folder / RESULTS_FILE, ResultsRecord), _inputs(job.run.folder).judged
        holds = [
            [(row["opponent"], row["games"]) for row in results.results] == [(str(s), job.games) for s in job.against],
            bool(results.exact) or not job.exact,
            bool(results.exploited) or not job.exploit,
            not any(spec.has(FromCode) for spec in job.against),
            judged == _judged(job) if judged else all(isinstance(spec, BuiltIn) for spec in job.against),
        ]
        if all(holds) and [row["sampled"] for row in results.results] == [_samples(job, s) for s in job.against]:
            return results
    return None


def _samples(job: Job, opponent: Spec) -> bool:
    """Whether any policy samples in this match. A method with no such setting leaves that to the opponent."""
    if (chosen := getattr(job.run.settings, "sample", None)) is not None:
        return bool(chosen)
    return job.run.rules.sealed_exits and load(opponent, job.run.rules).samples


def _train(job: Job, saved: RunRecord | None) -> None:
    run = job.run
    if saved is None:
        done = start(run, run.folder)
    else:
        done = go_on(dataclasses.replace(run, notes=saved.notes), patience=_PATIENCE_SECONDS)
    if done.stopped_by is not None:
        raise InputError(f"it was stopped at step {done.steps:,}")


def _evaluate(job: Job) -> None:
    """Each seed has its own dice, so that the interval across seeds takes in the luck of the games too."""
    run, judged = job.run, _judged(job)
    learned = parse(run.folder, trust_code=bool(run.named("network")))  # The sweep itself names that code.
    terms: dict[str, Any] = {"seed": run.settings.seed, "sample": getattr(run.settings, "sample", None)}
    against = [dataclasses.replace(spec, name=str(spec)) for spec in job.against]
    with collecting_notes(notes := list[str]()):
        findings = Study([learned], against, run.rules, games=job.games, exact=job.exact, **terms).run()
        terms["games"], more = min(job.games, JUDGED_GAMES), dict[str, Any]()
        if job.exploit:
            more["exploited"] = (dataclasses.replace(exploit(learned, None, run.rules, **terms), notes=()),)
        try:
            if (judge := judge_made_for(run.rules)) is not None:
                more["grades"] = (dataclasses.replace(grade(learned, judge, run.rules, **terms), notes=()),)
        except ContradictedError as error:
            warn(str(error))
    findings = dataclasses.replace(findings, **more, notes=tuple(notes))
    (run.folder / RESULTS_FILE).unlink(missing_ok=True)  # So that no crash leaves the old results with new digests.
    write_json(run.folder / _INPUTS_FILE, SweepInputsRecord(met=_inputs(run.folder).met, judged=judged).to_dict())
    write_json(run.folder / RESULTS_FILE, findings.to_dict())
