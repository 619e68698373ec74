"""The run folder, as far as it can be read without torch."""

import functools
import importlib.metadata
import platform
from pathlib import Path

import twod_env
from twod_env import InputError

from .records import RunRecord, read_record

RUNS_FOLDER = Path("runs")
RUN_FILE = "run.json"
POLICY_FILE = "policy.safetensors"
MODEL_FILE = "model.zip"
POLICY_MEMBER = "twod/policy.safetensors"  # in a checkpoint that is a zip
LOOKAHEAD_CHECKPOINT = "checkpoint.safetensors"
PPO_CHECKPOINT = "checkpoint.zip"
CHECKPOINTS = (MODEL_FILE, LOOKAHEAD_CHECKPOINT, PPO_CHECKPOINT)
KEPT_FOLDER = "kept"
TENSORBOARD_FOLDER = "tensorboard"
METRICS_FILE = "metrics.jsonl"
CURVE_FILE = "curve.csv"
CURVE_PICTURE = "curve.png"
SHARE_COLUMNS = ("win_share", "ci_low", "ci_high")  # of the curve
GAP_COLUMNS = ("gap", "gap_low", "gap_high")


def read_run(folder: Path) -> RunRecord:
    if not (folder / RUN_FILE).exists():
        raise InputError(f"{folder} is not a run folder: there is no {RUN_FILE} in it")
    return read_record(folder / RUN_FILE, RunRecord)


def run_folder_of(file: Path) -> Path | None:
    """The run that wrote this agent's file, if it still lies there."""
    if file.parent.name == KEPT_FOLDER:
        file = file.parent.with_name(POLICY_FILE)
    return file.parent if file.name in (POLICY_FILE, *CHECKPOINTS) and file.with_name(RUN_FILE).exists() else None


def newest_run() -> Path | None:
    """The run in ./runs whose policy was saved last."""
    policies = RUNS_FOLDER.glob(f"*/{POLICY_FILE}")
    newest = max(policies, key=lambda path: path.stat().st_mtime_ns, default=None)
    return None if newest is None else newest.parent


_version_of = functools.cache(importlib.metadata.version)  # Looking one up takes longer than a short match.


def versions(*extra: str) -> dict[str, str]:
    """The versions of everything that a result depends on."""
    libraries = ("numpy", "numba", "gymnasium", "pettingzoo", *extra)
    found = {name: _version_of(name) for name in libraries}
    return {"twod_env": twod_env.__version__, "python": platform.python_version(), **found}
