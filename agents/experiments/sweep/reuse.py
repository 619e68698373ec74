"""What a job can take over from an earlier sweep in the same folder: its run, and the results of evaluating that run.

Both are taken over only if the files that went into them are unchanged. run.json has the digests of what the run was
trained with, and inputs.json has the digests of the agents that results.json is about.
"""

from pathlib import Path

from twod_env import InputError
from twod_env.records import write_json

from ...loading.load import load
from ...loading.parsing import parse
from ...loading.spec import BuiltIn, Spec
from ...storage.records import ResultsRecord, RunRecord, SweepInputsRecord, read_record
from ...storage.run_folder import POLICY_FILE, RUN_FILE, read_run
from ...studies.findings import Findings
from ...training.common_settings import INCIDENTAL_SETTINGS
from ...training.resuming import read_saved_plan
from ...training.run import Run
from .job import RESULTS_FILE, Job

_INPUTS_FILE = "inputs.json"


def saved_run(run: Run) -> RunRecord | None:
    """Give the record of the run that is in this run's folder, or None if there is none yet.

    Raises:
        InputError: The folder holds another run, or a file that the run was trained with has changed since.
    """
    if not (run.folder / RUN_FILE).exists():
        return None
    record = read_run(run.folder)
    _refuse_another_run(run, record)
    _refuse_changed_inputs(run, record)
    return record


def _refuse_another_run(run: Run, record: RunRecord) -> None:
    saved = read_saved_plan(record, run.folder, type(run.settings))
    saved_values = saved.settings.field_values()
    differing = {name for name, value in run.settings.field_values().items() if value != saved_values[name]}
    if saved.rules != run.rules or differing.difference(INCIDENTAL_SETTINGS):
        raise InputError(f"{run.folder} holds a run with other rules or settings. Move it, or choose another --out")


def _refuse_changed_inputs(run: Run, record: RunRecord) -> None:
    # A run of an early release has its digests in inputs.json, and not in its own record.
    saved_digests = _read_inputs(run.folder).met | record.inputs
    for spelling, saved_digest in saved_digests.items():
        if spelling in run.input_digests and run.input_digests[spelling] != saved_digest:
            advice = "Move that run, or choose another --out"
            raise InputError(f"{spelling} has changed since {run.folder} began with it. {advice}")


def reusable_results(job: Job) -> ResultsRecord | None:
    """Give the saved results of the job's trained run, if evaluating the run again would give the same."""
    try:
        results = read_record(job.run.folder / RESULTS_FILE, ResultsRecord)
        if _has_all_measures(results, job) and _agents_are_unchanged(job) and _sampled_alike(results, job):
            return results
    except (InputError, KeyError):
        pass  # Results that are missing or damaged are made again.
    return None


def _has_all_measures(results: ResultsRecord, job: Job) -> bool:
    if job.exact and not results.exact:
        return False
    if job.exploit and not results.exploited:
        return False
    played = [(row["opponent"], row["games"]) for row in results.results]
    wanted = [(str(spec), job.games) for spec in job.against]
    return played == wanted


def _agents_are_unchanged(job: Job) -> bool:
    if any(spec.includes_code for spec in job.against):
        return False  # A user's code may read any file, so it is always played again.
    saved_digests = _read_inputs(job.run.folder).judged
    if not saved_digests:  # An early release kept none, but built-in agents never change.
        return all(isinstance(spec, BuiltIn) for spec in job.against)
    return saved_digests == evaluated_digests(job)


def _sampled_alike(results: ResultsRecord, job: Job) -> bool:
    saved = [row["sampled"] for row in results.results]
    return saved == [_would_sample(job.run, opponent) for opponent in job.against]


def _would_sample(run: Run, opponent: Spec) -> bool:
    """Tell whether any policy would sample its moves in the run's match against this opponent."""
    if run.settings.policies_sample is not None:
        return run.settings.policies_sample
    return run.rules.sealed_exits and load(opponent, run.rules).samples


def evaluated_digests(job: Job) -> dict[str, str]:
    """Give the digests of all agents in the job's evaluation: the opponents, and the trained agent itself."""
    digests = {str(spec): spec.digest() for spec in job.against}
    digests[POLICY_FILE] = parse(job.run.folder).digest()
    return digests


def save_results(folder: Path, findings: Findings, digests: dict[str, str]) -> None:
    """Write a run's results, with the `evaluated_digests` that were taken before its games were played."""
    (folder / RESULTS_FILE).unlink(missing_ok=True)  # So that no crash leaves the old results with new digests.
    inputs = SweepInputsRecord(met=_read_inputs(folder).met, judged=digests)
    write_json(folder / _INPUTS_FILE, inputs.to_dict())
    write_json(folder / RESULTS_FILE, findings.to_dict())


def _read_inputs(folder: Path) -> SweepInputsRecord:
    path = folder / _INPUTS_FILE
    return read_record(path, SweepInputsRecord) if path.exists() else SweepInputsRecord()
