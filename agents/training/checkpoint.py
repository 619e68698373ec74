"""A policy's checkpoint: one zip, whose folder twod/ holds all that resuming needs.

Being one file, it is replaced in one step, and a run can never be left with halves of two checkpoints.
"""

import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from twod_env import InputError
from twod_env.checks import explaining
from twod_env.records import parse_json, write_file

from ..players.policy import Policy
from ..storage.records import CheckpointRecord, Progress
from ..storage.run_folder import POLICY_FILE, POLICY_MEMBER
from ..storage.weights import read_checkpoint, read_members, with_members

_STATE_MEMBER, _POOL_MEMBER = "twod/state.json", "twod/pool/{}.safetensors"


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """The policies are as their files hold them, and `members` is the whole zip."""

    path: Path
    version: int
    progress: Progress
    policy: bytes
    pool: list[bytes]
    members: dict[str, bytes]


def save_checkpoint(
    path: Path, progress: Progress, policy: Policy, pool: Sequence[Policy], model: bytes, more: Mapping[str, bytes]
) -> None:
    """Add to `model`, which is a zip or empty. Then write the policy's own file, which only repeats a part of it."""
    state = CheckpointRecord(progress=progress, pool=len(pool)).to_dict()
    members = {_STATE_MEMBER: json.dumps(state).encode(), POLICY_MEMBER: policy.to_bytes(), **more}
    members |= {_POOL_MEMBER.format(index): past.to_bytes() for index, past in enumerate(pool)}
    write_file(path, with_members(model, members))
    write_file(path.with_name(POLICY_FILE), members[POLICY_MEMBER])


@contextlib.contextmanager
def resuming_from(path: Path) -> Iterator[None]:
    with explaining(f"cannot resume from {path}"):
        try:
            yield
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"it is no checkpoint of this twod run ({error})") from None


def load_checkpoint(path: Path) -> Checkpoint:
    with resuming_from(path):
        members = read_members(read_checkpoint(path))
        state = CheckpointRecord.from_dict(data := parse_json(members[_STATE_MEMBER], "its state"))
        pool = [members[_POOL_MEMBER.format(index)] for index in range(state.pool)]
        return Checkpoint(path, data["version"], state.progress, members[POLICY_MEMBER], pool, members)
