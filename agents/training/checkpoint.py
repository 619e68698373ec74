"""The checkpoint: one stable-baselines3 zip that also holds all else that resuming needs.

Being one file, it is replaced in one step, and a run can never be left with halves of two checkpoints.
"""

import dataclasses
import io
import json
import zipfile
from pathlib import Path
from typing import Any

from twod_env.files import check_format, write_file

from ..policy import Policy
from ..sb3_zip import POLICY_MEMBER, read_members, read_tensors

CHECKPOINT_VERSION = 1
_STATE_MEMBER = "twod/state.json"


@dataclasses.dataclass
class Progress:
    """How far a run has come. `seconds` counts learning alone, without the curve and the checkpoints."""

    steps: int = 0
    updates: int = 0
    seconds: float = 0.0
    curve: list[dict[str, Any]] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    progress: Progress
    policy: Policy
    pool: list[Policy]
    optimizer: dict[str, Any]


def save_checkpoint(path: Path, model: io.BytesIO, progress: Progress, policy: Policy, pool: list[Policy]) -> None:
    state = {
        "format": "twod-checkpoint",
        "version": CHECKPOINT_VERSION,
        "progress": vars(progress),
        "pool": len(pool),
    }
    with zipfile.ZipFile(model, "a") as archive:
        archive.writestr(_STATE_MEMBER, json.dumps(state))
        archive.writestr(POLICY_MEMBER, policy.to_bytes())
        for index, past in enumerate(pool):
            archive.writestr(f"twod/pool/{index}.safetensors", past.to_bytes())
    write_file(path, model.getvalue())


def load_checkpoint(path: Path) -> Checkpoint:
    try:
        members = read_members(path)
        state = check_format(json.loads(members[_STATE_MEMBER]), "checkpoint", CHECKPOINT_VERSION)
        return Checkpoint(
            Progress(**state["progress"]),
            Policy.from_bytes(members[POLICY_MEMBER]),
            [Policy.from_bytes(members[f"twod/pool/{index}.safetensors"]) for index in range(state["pool"])],
            read_tensors(members["policy.optimizer.pth"]),
        )
    except (KeyError, TypeError) as error:
        raise ValueError(f"cannot resume from {path}: it is no checkpoint of a twod run ({error})") from None
    except ValueError as error:
        raise ValueError(f"cannot resume from {path}: {error}") from None
