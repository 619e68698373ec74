"""Finding the file of a trained agent, and reading the agent from it.

`find_checkpoint` decides which paths are accepted, and `read_agent` picks the reader:

| The file | What it holds |
|---|---|
| `.safetensors` with a `PolicyRecord` | A policy with one of our networks |
| `.safetensors` with an `OwnNetworkRecord` | A policy whose network is a user's own class |
| `.safetensors` with a `LookaheadRecord` | The value network of a look-ahead agent |
| A zip, whatever its suffix | A model of stable-baselines3, or a checkpoint of one of our runs |

A new kind of file needs a case in both functions. Its reader gives a `Policy`, which `agent_playing` makes an agent.
"""

import zipfile
from pathlib import Path
from typing import Any

from twod_env import InputError
from twod_env.checks import explaining
from twod_env.game import Agent
from twod_env.notes import warn

from ..players.policy import PortablePolicy
from ..players.policy_agent import agent_playing
from ..storage.layers import Tensors
from ..storage.records import LookaheadRecord, OwnNetworkRecord
from ..storage.run_folder import POLICY_FILE, RUN_FILE, read_run, run_folder_of
from ..storage.weight_files import read_checkpoint, unpack_weights
from ..usercode.code import Code, locate_file
from ..usercode.network import OwnNetworkPolicy
from .sb3_zip import policy_of_zip


def find_checkpoint(path: Path, spelling: str) -> Path | None:
    """The file to read for a path that a user gave as an agent. None if the spelling does not look like a path.

    Args:
        path: The absolute path of a run folder or of a file.
        spelling: That path as the user wrote it, for messages.
    """
    # stable-baselines3 adds .zip to a name without a suffix, and keeps any other name as it is.
    zipped = Path(f"{path}.zip")
    if zipped.is_file() and not path.is_file() and not (path / POLICY_FILE).exists():
        return zipped
    if path.is_dir() and spelling:  # An empty spelling has the working folder as its path.
        return _policy_file_in(path, spelling)
    if path.suffix.lower() in (".safetensors", ".zip"):
        return path
    if path.is_file() and zipfile.is_zipfile(path):
        return path

    if path.suffix == ".py":
        raise InputError(f"name the agent inside the file too, as in {spelling}:MyAgent")
    if path.is_file():
        raise InputError(f"cannot load {spelling}: a checkpoint is a run folder, a .safetensors policy or a .zip")
    if len(Path(spelling).parts) > 1:
        raise InputError(f"cannot load {spelling}: there is no such file or folder")
    return None


def _policy_file_in(folder: Path, spelling: str) -> Path:
    if (folder / POLICY_FILE).exists():
        return folder / POLICY_FILE
    is_run = (folder / RUN_FILE).exists()
    reason = "it has no checkpoint yet" if is_run else "it is not a run folder"
    raise InputError(f"cannot load {spelling}: {reason} (there is no {POLICY_FILE} in it)")


def read_agent(file: Path, trust_code: bool = False) -> Agent:
    """Read the agent in a safetensors file or a zip, and name it after the file.

    No code is run, unless the agent's network is a user's own class and `trust_code` allows importing it.
    """
    name = file.stem
    with explaining(f"cannot load {file}"):
        is_zip = file.suffix.lower() != ".safetensors"  # stable-baselines3 saves a zip under any suffix.
        if is_zip:
            return agent_playing(name, policy_of_zip(file))
        tensors, metadata = unpack_weights(read_checkpoint(file))
        if LookaheadRecord.is_format_of(metadata):
            return _lookahead_agent(name, tensors, metadata)
        if OwnNetworkRecord.is_format_of(metadata):
            return agent_playing(name, _own_network_policy(file, tensors, metadata, trust_code))
        policy = PortablePolicy.from_weights(tensors, metadata)
    if policy.may_be_transposed():
        warn(
            f"{file} was written by hand and has a square layer, which plays nonsense unless it is stored as inputs "
            "x outputs. twod_agents.save_policy writes a file that is checked against your module"
        )
    return agent_playing(name, policy)


def _lookahead_agent(name: str, tensors: Tensors, metadata: Any) -> Agent:
    # Imported here, so that other agents load no search.
    from ..search.lookahead import LookaheadAgent
    from ..search.network import ValueNetwork

    return LookaheadAgent(name, ValueNetwork.from_weights(tensors, metadata))


def _own_network_policy(file: Path, tensors: Tensors, metadata: Any, trust_code: bool) -> OwnNetworkPolicy:
    """Import the user's class that the file names, and give a new network of that class the file's weights."""
    spelling = OwnNetworkRecord.from_dict(metadata).network
    if not trust_code:
        raise InputError(
            f"its network is the Python code {spelling}. If you trust that, add --trust-code (trust_code=True)"
        )
    code = _find_network_code(file, spelling)
    program = code.run()
    network_class = code.value_in(program)
    metadata = metadata | {"network": str(code)}
    policy = OwnNetworkPolicy.from_weights(tensors, metadata, network_class, program.neighbours.importable)
    policy.check_as_saved(tensors)
    return policy


def _find_network_code(file: Path, spelling: str) -> Code:
    """Find the code of a policy's network. The policy file spells it without folders, and its run has the full path."""
    run_folder = run_folder_of(file)
    if run_folder is not None:
        spelling = str(read_run(run_folder).settings.get("network"))
    code = Code.parse(spelling)
    if code is None:
        raise InputError("it does not name its network")
    return locate_file(code, run_folder or file.parent)
