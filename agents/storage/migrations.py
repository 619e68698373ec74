"""Bringing the files of earlier versions up to date. docs/formats.md says what each version changed.

Each `upgrade_` function takes the JSON data of any version, and returns that data as the newest version would have it.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .weight_files import read_tensors

JsonObject = dict[str, Any]

# Settings that PPO did not have yet in versions 1 and 2 of run.json, with the values that say what it did then.
# The optimiser is the exception: such a run goes on with the present one.
_LATER_PPO_SETTINGS: JsonObject = {"network": "mlp", "sample": False, "weight_decay": 0.0, "optimizer": "soap"}
# PPO's defaults in version 1 of run.json. They are also the defaults of a sweep that has runs but no defaults.json.
FIRST_DEFAULTS: JsonObject = _LATER_PPO_SETTINGS | {
    "luck": "keep",
    "steps": 16_000_000,
    "hidden": (64, 64),
    "batch_size": 2048,
    "learning_rate": 3e-3,
    "envs": 2048,
    "rollout_steps": 32,
    "epochs": 1,
    "gae_lambda": 0.7,
    "advantage_floor": 0.15,
    "entropy": 0.05,
    "final_entropy": 0.0,
    "max_grad_norm": 0.5,
}
# PPO's defaults that depend on the run, as they were until version 4 of a sweep's defaults.json began to record them.
# This is a copy on purpose: it must stay as it is when the present defaults change.
_FIRST_PPO_CASES: JsonObject = {
    "any_run": {
        "hidden": (128, 96, 64),
        "learning_rate": 8e-3,
        "entropy": 0.3,
        "weight_decay": 0.05,
        "rollout_steps": 24,
        "batch_size": 4096,
    },
    "seats": {"rollout_steps": 16, "batch_size": 2048},
    "mixing_game": {"hidden": (64, 64), "learning_rate": 2e-3, "entropy": 0.17, "weight_decay": 0.5},
}


def upgrade_training(training: JsonObject) -> JsonObject:
    """Upgrade what a run or an agent's file says about its training. This part has no version of its own."""
    training = dict(training)
    settings = training.get("settings")
    if isinstance(settings, dict) and settings.get("init"):  # Before `starts`, only this setting named the start.
        training = {"starts": [settings["init"]], **training}
    for key in ("met", "starts"):
        names = training.get(key)
        if isinstance(names, list):  # The bare name "champion" is from when there was only one.
            training[key] = ["champion-2p" if name == "champion" else name for name in names]
    return training


def upgrade_policy(data: JsonObject) -> JsonObject:
    """Upgrade the metadata of a policy file."""
    if data["version"] > 1:
        return data
    # In version 1 these keys, and all stacks but two, meant nothing to us. A writer may have used them for anything.
    later_keys = ("network", "table_sizes", "critic")
    upgraded = {key: value for key, value in data.items() if key not in later_keys}
    upgraded["stacks"] = ["actor", "critic"]
    return upgraded


def upgrade_run(data: JsonObject) -> JsonObject:
    """Upgrade a run.json."""
    version = data["version"]
    data = {"revisions": _revisions_of_earlier_run(data), **data}
    if version >= 4 or not isinstance(data.get("settings"), dict):
        return data
    data = {"method": "ppo", **upgrade_training(data)}
    settings = data["settings"]

    # The PPO of versions 1 and 2 was another learner. Version 3 records how many of its steps that learner took.
    earlier_steps = data.get("earlier_steps")
    if version < 3 and data["method"] == "ppo":
        missing_settings = FIRST_DEFAULTS if version == 1 else _LATER_PPO_SETTINGS
        settings = missing_settings | settings
        earlier_steps = data.get("steps")
    if settings.get("minutes"):  # Before version 4, a run with a limit of time ignored its limit of steps.
        settings = settings | {"steps": None}

    notes = []
    if earlier_steps and isinstance(earlier_steps, int):
        notes.append(
            f"its first {earlier_steps:,} steps were learned by an earlier release's PPO, and any later ones by "
            "this one's. The two learners do not compare"
        )
    return data | {"settings": settings, "notes": notes}


def _revisions_of_earlier_run(data: JsonObject) -> list[int]:
    """The revisions of learning in a run.json that does not record them. They follow from the version of the file."""
    version = data["version"]
    method = data.get("method", "ppo")
    if method == "sb3":
        return [1] if version < 4 else [2]
    if method != "ppo" or version < 3:
        return [1]
    if version == 3:
        return [1, 2] if data.get("earlier_steps") else [2]
    began_earlier = "learned by an earlier release's PPO" in str(data.get("notes"))
    return [1, 3] if began_earlier else [3]


def upgrade_sweep_defaults(data: JsonObject) -> JsonObject:
    """Upgrade a sweep's defaults.json."""
    version = data["version"]
    if version >= 4:
        return data
    cases = {"ppo": _FIRST_PPO_CASES}
    if version == 3:
        return data | {"cases": cases}
    # Before version 3, each method was a key at the top.
    methods = {key: data[key] for key in data.keys() - {"format", "version"}}
    if version == 1 and isinstance(methods.get("ppo"), dict):
        methods["ppo"] = _LATER_PPO_SETTINGS | methods["ppo"]
    return {"format": data["format"], "methods": methods, "cases": cases}


def ppo_checkpoint(path: Path) -> Path:
    """The file to resume our PPO from: `path`, or else the model.zip that was the checkpoint before version 3."""
    old_path = path.with_name("model.zip")
    if not path.exists() and old_path.exists():
        return old_path
    return path


def learner_state(members: Mapping[str, bytes]) -> dict[str, Any]:
    """What the members of a checkpoint from before version 3 hold of our PPO's state.

    Version 2 has only the optimiser. Version 1 has nothing that the present learner can use.
    """
    if "twod/optimizer.pt" not in members:
        return {}
    saved = read_tensors(members["twod/optimizer.pt"])
    return {"optimizer": saved["optimizer"], "optimizer_updates": saved["updates"]}
