"""The run folder, as far as it can be read without torch."""

import functools
import importlib.metadata
import platform
from pathlib import Path
from typing import Any

import twod_env
from twod_env import InputError
from twod_env.checks import check_format, explaining
from twod_env.records import read_json

RUN_VERSION = 3
RUNS_FOLDER = Path("runs")
RUN_FILE = "run.json"
POLICY_FILE = "policy.safetensors"
MODEL_FILE = "model.zip"
LOOKAHEAD_CHECKPOINT = "checkpoint.safetensors"
OWN_NETWORK_CHECKPOINT = "checkpoint.zip"
CHECKPOINTS = (MODEL_FILE, LOOKAHEAD_CHECKPOINT, OWN_NETWORK_CHECKPOINT)
KEPT_FOLDER = "kept"
TENSORBOARD_FOLDER = "tensorboard"
CURVE_FILE = "curve.csv"
CURVE_PICTURE = "curve.png"
GAP_COLUMNS = ("gap", "gap_low", "gap_high")  # of the curve


def read_run(folder: Path) -> dict[str, Any]:
    if not (folder / RUN_FILE).exists():
        raise InputError(f"{folder} is not a run folder: there is no {RUN_FILE} in it")
    data = read_json(folder / RUN_FILE)
    with explaining(f"cannot read {folder / RUN_FILE}"):
        return check_format(data, "run", RUN_VERSION)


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
