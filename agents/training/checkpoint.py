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
from ..storage.weight_files import read_checkpoint, read_members, with_members

_STATE_MEMBER = "twod/state.json"
_POOL_MEMBER = "twod/pool/{}.safetensors"


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """A checkpoint that has been read.

    Attributes:
        path: The zip that it was read from.
        version: The version of the format that it was written in.
        progress: How far the run had come.
        policy: The content of the policy's safetensors file.
        pool: The content of such a file for each past self.
        members: The content of every file in the zip, by name.
    """

    path: Path
    version: int
    progress: Progress
    policy: bytes
    pool: list[bytes]
    members: dict[str, bytes]


def save_checkpoint(
    path: Path,
    progress: Progress,
    policy: Policy,
    pool: Sequence[Policy],
    model: bytes,
    learner_members: Mapping[str, bytes],
) -> None:
    """Write the checkpoint, and then the policy's own file beside it, which only repeats a part of the checkpoint.

    Args:
        path: Where to write the zip.
        progress: How far the run has come.
        policy: The present policy.
        pool: The past selves.
        model: A zip of stable-baselines3's to add our files to, or empty bytes for a zip of our files alone.
        learner_members: Further files for the zip, by name, such as the optimiser's state.
    """
    record = CheckpointRecord(progress=progress, pool=len(pool))
    members = {
        _STATE_MEMBER: json.dumps(record.to_dict()).encode(),
        POLICY_MEMBER: policy.to_bytes(),
        **learner_members,
    }
    for index, past_self in enumerate(pool):
        members[_POOL_MEMBER.format(index)] = past_self.to_bytes()
    write_file(path, with_members(model, members))
    write_file(path.with_name(POLICY_FILE), members[POLICY_MEMBER])


def load_checkpoint(path: Path) -> Checkpoint:
    with resuming_from(path):
        members = read_members(read_checkpoint(path))
        state = parse_json(members[_STATE_MEMBER], "its state")
        record = CheckpointRecord.from_dict(state)
        pool = [members[_POOL_MEMBER.format(index)] for index in range(record.pool)]
        return Checkpoint(path, state["version"], record.progress, members[POLICY_MEMBER], pool, members)


@contextlib.contextmanager
def resuming_from(path: Path) -> Iterator[None]:
    """Turn any error from using a damaged or foreign checkpoint into one line that names the file."""
    with explaining(f"cannot resume from {path}"):
        try:
            yield
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"it is no checkpoint of this twod run ({error})") from None
