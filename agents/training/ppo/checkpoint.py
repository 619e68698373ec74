"""The checkpoint: one stable-baselines3 zip that also holds all else that resuming needs.

Being one file, it is replaced in one step, and a run can never be left with halves of two checkpoints.
"""

import dataclasses
import io
import json
import zipfile
from pathlib import Path
from typing import Any

from twod_env import InputError
from twod_env.checks import check_format
from twod_env.records import parse_json, write_file

from ...players.policy import Policy
from ...players.sb3_zip import POLICY_MEMBER, read_members, read_tensors
from ...players.weights import read_checkpoint, unpack_weights
from ..folder import Progress

CHECKPOINT_VERSION = 1
_STATE_MEMBER = "twod/state.json"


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
        members = read_members(read_checkpoint(path))
        state = check_format(parse_json(members[_STATE_MEMBER], "its state"), "checkpoint", CHECKPOINT_VERSION)
        return Checkpoint(
            Progress(**state["progress"]),
            Policy.from_weights(*unpack_weights(members[POLICY_MEMBER])),
            [
                Policy.from_weights(*unpack_weights(members[f"twod/pool/{index}.safetensors"]))
                for index in range(state["pool"])
            ],
            read_tensors(members["policy.optimizer.pth"]),
        )
    except (KeyError, TypeError) as error:
        raise InputError(f"cannot resume from {path}: it is no checkpoint of a twod run ({error})") from None
    except InputError as error:
        raise InputError(f"cannot resume from {path}: {error}") from None
