"""The names of the files in a run folder, and what can be read from a run without torch."""

import functools
import importlib.metadata
import platform
from pathlib import Path

import twod_env
from twod_env import InputError

from .records import RunRecord, read_record
from .snapshots import files_in_use

RUNS_FOLDER = Path("runs")  # where run folders are made by default

RUN_FILE = "run.json"  # the run's rules, settings and progress
POLICY_FILE = "policy.safetensors"  # the agent as of the latest checkpoint
KEPT_FOLDER = "kept"  # earlier agents, as STEPS.safetensors

# A run is resumed from the checkpoint of its method.
PPO_CHECKPOINT = "checkpoint.zip"
LOOKAHEAD_CHECKPOINT = "checkpoint.safetensors"
MODEL_FILE = "model.zip"  # what stable-baselines3 opens. It is the checkpoint of the method sb3, and our PPO exports it
CHECKPOINTS = (MODEL_FILE, LOOKAHEAD_CHECKPOINT, PPO_CHECKPOINT)
POLICY_MEMBER = "twod/policy.safetensors"  # the policy file inside a checkpoint that is a zip

TENSORBOARD_FOLDER = "tensorboard"
METRICS_FILE = "metrics.jsonl"
CURVE_FILE = "curve.csv"
CURVE_PICTURE = "curve.png"
# Columns of the curve: a value, and the two ends of its interval.
SHARE_COLUMNS = ("win_share", "ci_low", "ci_high")
GAP_COLUMNS = ("gap", "gap_low", "gap_high")


def read_run(folder: Path) -> RunRecord:
    """Read the run.json of a run folder. Raises `InputError` if it is missing or damaged."""
    if not files_in_use().is_file(folder / RUN_FILE):
        raise InputError(f"{folder} is not a run folder: there is no {RUN_FILE} in it")
    return read_record(folder / RUN_FILE, RunRecord)


def run_folder_of(file: Path) -> Path | None:
    """The folder of the run that wrote an agent's file. None if the file is not in a run folder."""
    if file.parent.name == KEPT_FOLDER:
        folder = file.parent.parent
    elif file.name in (POLICY_FILE, *CHECKPOINTS):
        folder = file.parent
    else:
        return None
    return folder if files_in_use().is_file(folder / RUN_FILE) else None


def newest_run() -> Path | None:
    """The run in ./runs whose policy was saved last, or None if there is no run."""
    policies = RUNS_FOLDER.glob(f"*/{POLICY_FILE}")
    newest = max(policies, key=lambda path: path.stat().st_mtime_ns, default=None)
    return None if newest is None else newest.parent


_version_of = functools.cache(importlib.metadata.version)  # Looking up a version takes longer than a short match.


def versions(*extra_libraries: str) -> dict[str, str]:
    """The versions of this package, of Python, and of the libraries that a result depends on."""
    version_by_name = {"twod_env": twod_env.__version__, "python": platform.python_version()}
    for library in ("numpy", "numba", "gymnasium", "pettingzoo", *extra_libraries):
        version_by_name[library] = _version_of(library)
    return version_by_name
