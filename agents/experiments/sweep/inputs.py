"""What a sweep's run and its results were made from, so that neither is reused once one of those has changed."""

from collections.abc import Mapping
from typing import Any

from twod_env import InputError
from twod_env.checks import check_format, explaining
from twod_env.records import read_json, write_json

from ...loading.specs import built_in_name, fingerprint, is_code
from ...storage.run_folder import POLICY_FILE, RUN_FILE
from ...training.launch import code_in
from .planning import Job

_FILE, _VERSION = "inputs.json", 1


def _met(job: Job) -> dict[str, str]:
    code = [spelling for name, spelling in code_in(job.settings).items() if name in ("network", "learner")]
    return {each: fingerprint(each) for each in (*job.settings.agents_met, *job.settings.curve_against, *code)}


def judged_inputs(job: Job) -> dict[str, str]:
    return {agent: fingerprint(agent) for agent in job.against} | {POLICY_FILE: fingerprint(str(job.folder))}


def _recorded(job: Job) -> dict[str, Any]:
    """Runs of the first release have no record."""
    path = job.folder / _FILE
    with explaining(f"cannot read {path}"):
        return check_format(read_json(path), "sweep-inputs", _VERSION) if path.exists() else {}


def record_inputs(job: Job, judged: Mapping[str, str] | None) -> None:
    met = _recorded(job).get("met") if (job.folder / RUN_FILE).exists() else None
    record = {"format": "twod-sweep-inputs", "version": _VERSION, "met": met or _met(job), "judged": judged}
    write_json(job.folder / _FILE, record)


def check_training_inputs(job: Job) -> None:
    then = _recorded(job).get("met", {})
    for agent, now in _met(job).items():
        if then.get(agent, now) != now:
            raise InputError(
                f"{agent} has changed since {job.folder} began with it. Move that run, or choose another --out"
            )


def results_still_hold(job: Job) -> bool:
    """Code is always played again, since it may read anything."""
    if any(map(is_code, job.against)):
        return False
    record = _recorded(job)
    return record["judged"] == judged_inputs(job) if record else all(map(built_in_name, job.against))
