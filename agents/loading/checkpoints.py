"""From the file of a trained agent to that agent."""

from pathlib import Path

from twod_env import InputError
from twod_env.checks import explaining
from twod_env.game import Agent
from twod_env.notes import warn

from ..players.policy import PortablePolicy
from ..players.policy_agent import agent_playing
from ..storage.records import LookaheadRecord, OwnNetworkRecord
from ..storage.run_folder import read_run, run_folder_of
from ..storage.weights import read_checkpoint, unpack_weights
from ..usercode.code import Code, found_again
from ..usercode.network import OwnNetworkPolicy
from .sb3_zip import load_zip


def read_agent(file: Path, trust_code: bool = False) -> Agent:
    with explaining(f"cannot load {file}"):
        if file.suffix.lower() != ".safetensors":
            return agent_playing(file.stem, load_zip(file))
        tensors, about = unpack_weights(read_checkpoint(file))
        if LookaheadRecord.is_format_of(about):
            from ..search.network import ValueNetwork  # only now, so that other agents load no search
            from ..search.search import LookaheadAgent

            return LookaheadAgent(file.stem, ValueNetwork.from_weights(tensors, about))
        if OwnNetworkRecord.is_format_of(about):
            code = _network_of(file, OwnNetworkRecord.from_dict(about).network, trust_code)
            program = code.run()
            own = OwnNetworkPolicy.from_weights(
                tensors, about | {"network": str(code)}, code.value_in(program), program.neighbours.importable
            )
            own.check_as_saved(tensors)
            return agent_playing(file.stem, own)
        policy = PortablePolicy.from_weights(tensors, about)
    if policy.may_be_transposed():
        warn(
            f"{file} was written by hand and has a square layer, which plays nonsense unless it is stored as inputs "
            "x outputs. twod_agents.save_policy writes a file that is checked against your module"
        )
    return agent_playing(file.stem, policy)


def _network_of(file: Path, spelling: str, trust_code: bool) -> Code:
    """A policy names its class without a folder. The record of its run has the whole path."""
    if not trust_code:
        raise InputError(
            f"its network is the Python code {spelling}. If you trust that, add --trust-code (trust_code=True)"
        )
    if run := run_folder_of(file):
        spelling = str(read_run(run).settings.get("network"))
    if (code := Code.parse(spelling)) is None:
        raise InputError("it does not name its network")
    return found_again(code, run or file.parent)
