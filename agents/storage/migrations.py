"""Runs and sweeps that earlier releases saved, as this one reads them."""

from collections.abc import Mapping
from typing import Any

# What their PPO did, in settings that it did not have. Only the optimiser is the new learner's.
_THEN: dict[str, Any] = {"network": "mlp", "sample": False, "weight_decay": 0.0, "optimizer": "soap"}
# The defaults of the first release, whose sweeps did not record them.
FIRST_DEFAULTS: dict[str, Any] = _THEN | {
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


def upgraded_run(record: Mapping[str, Any]) -> dict[str, Any]:
    """A run.json of any version, as the newest has it."""
    if record["version"] >= 3 or record.get("method", "ppo") != "ppo":
        return {"earlier_steps": 0, **record}
    settings = {**(FIRST_DEFAULTS if record["version"] == 1 else _THEN), **record["settings"]}
    return {**record, "method": "ppo", "settings": settings, "earlier_steps": record["steps"]}


def upgraded_defaults(kept: Mapping[str, Any] | None) -> dict[str, Any]:
    """Each method's defaults in a sweep's defaults.json, or in a sweep that began before there was one."""
    if kept is None:
        return {"ppo": FIRST_DEFAULTS}
    if kept["version"] == 1 and isinstance(kept.get("ppo"), dict):
        return {**kept, "ppo": _THEN | kept["ppo"]}
    return dict(kept)


def was_a_default(method: str, name: str, value: object) -> bool:
    """Whether a program or a sweep may hold this value without ever having chosen it."""
    return method == "ppo" and name in ("hidden", "network") and FIRST_DEFAULTS[name] == value


def change_of_learner(earlier_steps: int) -> str:
    return (
        f"its first {earlier_steps:,} steps were learned by an earlier release's PPO, and the rest by this one's, "
        "so it compares with runs of neither"
    )
