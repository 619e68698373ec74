"""Files of earlier versions, as the newest version has them. docs/formats.md says what each version changed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .weights import read_tensors

Data = dict[str, Any]

# What the PPO of runs 1 and 2 did, in settings that it did not have. Only the optimiser is today's.
_UNSAID: Data = {"network": "mlp", "sample": False, "weight_decay": 0.0, "optimizer": "soap"}
# The defaults of a sweep that has runs but no defaults.json.
FIRST_DEFAULTS: Data = _UNSAID | {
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


def training(record: Data) -> Data:
    """A record of training. One without `starts` names its start among its settings alone."""
    start = settings.get("init") if isinstance(settings := record.get("settings"), dict) else None
    record = {"starts": [start], **record} if start else dict(record)
    for key in ("met", "starts"):
        if isinstance(record.get(key), list):  # The bare name is from when there was one champion.
            record[key] = ["champion-2p" if name == "champion" else name for name in record[key]]
    return record


def policy(data: Data) -> Data:
    if data["version"] > 1:
        return data
    # Its other keys and tensors meant nothing, and were the writer's to use.
    kept = {key: value for key, value in data.items() if key not in ("network", "table_sizes", "critic")}
    return kept | {"stacks": ["actor", "critic"]}


def run(data: Data) -> Data:
    if data["version"] >= 4 or not isinstance(data.get("settings"), dict):
        return data
    data = {"method": "ppo", **training(data)}
    settings, earlier_steps = data["settings"], data.get("earlier_steps")
    if data["version"] < 3 and data["method"] == "ppo":
        settings, earlier_steps = (FIRST_DEFAULTS if data["version"] == 1 else _UNSAID) | settings, data.get("steps")
    if settings.get("minutes"):  # Its steps were no limit then.
        settings = settings | {"steps": None}
    notes = []
    if earlier_steps and isinstance(earlier_steps, int):
        notes.append(
            f"its first {earlier_steps:,} steps were learned by an earlier release's PPO, and any later ones by "
            "this one's. The two learners do not compare"
        )
    return data | {"settings": settings, "notes": notes}


def ppo_checkpoint(path: Path) -> Path:
    """Before version 3, the checkpoint of our own networks was the run's model.zip."""
    return path if path.exists() or not path.with_name("model.zip").exists() else path.with_name("model.zip")


def learner_state(members: Mapping[str, bytes]) -> Data:
    """Version 2 of the checkpoint has the optimiser alone, and version 1 nothing of this learner."""
    if "twod/optimizer.pt" not in members:
        return {}
    saved = read_tensors(members["twod/optimizer.pt"])
    return {"optimizer": saved["optimizer"], "optimizer_updates": saved["updates"]}


def sweep_defaults(data: Data) -> Data:
    if data["version"] == 1 and isinstance(data.get("ppo"), dict):
        data = data | {"ppo": _UNSAID | data["ppo"]}
    if data["version"] < 3:
        return {"format": data["format"], "methods": {key: data[key] for key in data.keys() - {"format", "version"}}}
    return data
