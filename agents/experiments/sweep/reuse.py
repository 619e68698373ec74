"""What a job can take over from an earlier sweep in the same folder: its run, and the results of evaluating that run.

Both are taken over only if the files that went into them are unchanged. run.json has the digests of what the run was
trained with, and inputs.json has the digests of the agents that results.json is about, and of the release that
measured them.
"""

from pathlib import Path
from typing import Any, NamedTuple

from twod_env import InputError, Rules
from twod_env.records import write_json

from ...loading.parsing import parse
from ...storage.records import ResultsRecord, RunRecord, SweepInputsRecord, read_record
from ...storage.run_folder import POLICY_FILE, RUN_FILE, read_run, versions
from ...studies.findings import Findings
from ...training.common_settings import INCIDENTAL_SETTINGS, CommonSettings
from ...training.resuming import read_saved_plan
from ...training.run import Run
from ..release import release_digest
from .job import RESULTS_FILE, Job

_INPUTS_FILE = "inputs.json"


class Recipe(NamedTuple):
    """All that decides what a run learns, apart from its seed, the contents of its files and the method's revision."""

    method: str
    rules: Rules
    settings: frozenset[tuple[str, Any]]


def recipe_of(rules: Rules, settings: CommonSettings) -> Recipe:
    ignored = ("seed", *INCIDENTAL_SETTINGS)
    values = frozenset((name, value) for name, value in settings.field_values().items() if name not in ignored)
    return Recipe(settings.method, rules, values)


def has_ended(record: RunRecord, folder: Path) -> bool:
    """Tell whether a run needs no more training. One that its callback stopped has ended too."""
    return (record.finished or record.stopped_early) and (folder / POLICY_FILE).exists()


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
    """Refuse a run that another command has started in the folder since this one was planned."""
    saved = read_saved_plan(record, run.folder, type(run.settings))
    if recipe_of(saved.rules, saved.settings) != recipe_of(run.rules, run.settings):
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
        if _has_all_measures(results, job) and _is_of_this_release(results, job) and _agents_are_unchanged(job):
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
    wanted = [(spec.name, job.games) for spec in job.against]
    return played == wanted


def _is_of_this_release(results: ResultsRecord, job: Job) -> bool:
    return results.versions == versions() and _read_inputs(job.run.folder).release == release_digest()


def _agents_are_unchanged(job: Job) -> bool:
    if any(spec.includes_code for spec in job.against):
        return False  # A user's code may read any file, so it is always played again.
    return _read_inputs(job.run.folder).judged == evaluated_digests(job)


def evaluated_digests(job: Job) -> dict[str, str]:
    """Give the digests of all agents in the job's evaluation: the opponents, and the trained agent itself."""
    digests = {str(spec): spec.digest() for spec in job.against}
    digests[POLICY_FILE] = parse(job.run.folder).digest()
    return digests


def save_results(folder: Path, findings: Findings, digests: dict[str, str]) -> None:
    """Write a run's results, with the `evaluated_digests` that were taken before its games were played."""
    met = _read_inputs(folder).met
    # The digests are taken away first, so that no crash leaves results beside the digests of other results.
    write_json(folder / _INPUTS_FILE, SweepInputsRecord(met=met).to_dict())
    write_json(folder / RESULTS_FILE, findings.to_dict())
    write_json(folder / _INPUTS_FILE, SweepInputsRecord(met=met, judged=digests, release=release_digest()).to_dict())


def _read_inputs(folder: Path) -> SweepInputsRecord:
    path = folder / _INPUTS_FILE
    return read_record(path, SweepInputsRecord) if path.exists() else SweepInputsRecord()
