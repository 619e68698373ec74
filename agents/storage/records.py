"""The schema of each file that is read again. `rules` is always the fields of `Rules`."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from twod_env.checks import explaining
from twod_env.records import Record, read_json

from . import migrations
from .migrations import Data

Count = Annotated[int, msgspec.Meta(ge=0)]
Kind = TypeVar("Kind", bound=Record)
# Those of a spelling's own path, which ends where the name of code begins, and of a path among its arguments.
_FOLDERS = re.compile(r"""(^|["'])(?:[A-Za-z]:)?[/\\](?:(?:(?!\.py:|["'][,)]).)*[/\\])?""", re.DOTALL)


def read_record(path: Path, kind: type[Kind]) -> Kind:
    data = read_json(path)
    with explaining(f"cannot read {path}"):
        return kind.from_dict(data)


def without_folders(data: Any) -> Any:
    """JSON data in which each absolute path is cut down to its last name, for a file that people publish."""
    if isinstance(data, dict):
        return {key: without_folders(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [without_folders(value) for value in data]
    return _FOLDERS.sub(r"\1.../", data) if isinstance(data, str) else data


class AgentRecord(Record, kw_only=True):
    """The metadata of an agent's safetensors file. `training` is free for a writer to fill."""

    rules: Data
    training: Data = {}

    def __post_init__(self) -> None:
        self.training = migrations.training(self.training)


class NetworkRecord(AgentRecord, kw_only=True):
    observation_version: int
    network: str = "mlp"
    table_sizes: tuple[int, ...] = ()
    critic: str | None = None
    greedy: bool = False


class PolicyRecord(NetworkRecord, tag="twod-policy", kw_only=True):
    """`stacks` names the tensors that belong to the policy, if not all do."""

    version: int = 2
    activation: str
    stacks: list[str] | msgspec.UnsetType = msgspec.UNSET

    migrated = staticmethod(migrations.policy)


class OwnNetworkRecord(NetworkRecord, tag="twod-own-network"):
    """Its `network` spells a user's class."""


class LookaheadRecord(AgentRecord, tag="twod-lookahead", kw_only=True):
    jokers_ahead: int
    softness: Annotated[float, msgspec.Meta(ge=0, le=1)]


class Progress(msgspec.Struct):
    """How far a run has come. `seconds` are of learning alone, without the curve and the checkpoints."""

    steps: Count = 0
    updates: Count = 0
    seconds: float = 0.0
    curve: list[Data] = []


class CheckpointRecord(Record, tag="twod-checkpoint", kw_only=True):
    """`pool` counts the past selves."""

    version: int = 3
    progress: Progress
    pool: Count


class LookaheadCheckpointRecord(Record, tag="twod-lookahead-checkpoint", kw_only=True):
    rules: Data
    hidden: tuple[int, ...]
    progress: Progress


class RunRecord(Record, tag="twod-run", kw_only=True):
    """`inputs` has a digest of each agent and each piece of code that the settings name, by its spelling.

    `unsaved_callback` names a callback that was given as an object, which no file can restore.
    """

    version: int = 4
    rules: Data
    finished: bool
    stopped_early: bool = False
    seconds: float
    notes: list[str] = []
    unsaved_callback: str | None = None
    method: str
    steps: Count
    met: list[str]
    starts: list[str] = []
    settings: Data
    inputs: dict[str, str] = {}
    versions: dict[str, str] = {}

    migrated = staticmethod(migrations.run)


class ResultsRecord(Record, tag="twod-results", kw_only=True, omit_defaults=True):
    """The entries of its lists have the fields of the result classes."""

    rules: Data
    seed: int
    versions: dict[str, str]
    results: list[Data]
    comparisons: list[Data] = []
    ratings: list[Data] = []
    payoffs: Data = {}
    exact: list[Data] = []
    exploited: list[Data] = []
    grades: list[Data] = []
    groups: list[Data] = []
    differences: list[Data] = []
    notes: list[str] = []


class DistanceRecord(Record, tag="twod-distance", kw_only=True):
    distance: float
    ci95: tuple[float, float] | None
    illegal_answers: int
    notes: list[str] = []


class SweepRecord(Record, tag="twod-sweep", kw_only=True):
    versions: dict[str, str]
    results: list[Data]
    failed: list[dict[str, str]]
    notes: list[str]


class SweepDefaultsRecord(Record, tag="twod-sweep-defaults", kw_only=True):
    version: int = 3
    methods: dict[str, dict[str, Any]]

    migrated = staticmethod(migrations.sweep_defaults)


class SweepInputsRecord(Record, tag="twod-sweep-inputs", kw_only=True):
    """Digests of the agents that a run's results are of. `met` has those of a run whose own record has no `inputs`."""

    met: dict[str, str] = {}
    judged: dict[str, str] | None = None
