"""The schema of each stored file. docs/formats.md describes the formats for users.

A record's field has the name of its key in the file, so renaming a field changes the format. A field called `rules`
always holds `Rules.to_dict()`. `migrated` brings the data of an earlier version up to date before it is checked.
"""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec

from twod_env.checks import explaining
from twod_env.records import Record

from . import migrations
from .migrations import JsonObject
from .snapshots import files_in_use

Count = Annotated[int, msgspec.Meta(ge=0)]
AnyRecord = TypeVar("AnyRecord", bound=Record)

# The folders of an absolute path in a spelling such as /home/me/net.py:make("/data/weights.npz").
_ABSOLUTE_FOLDERS = re.compile(
    r"""
    (^|["'])                     # The path starts the text, or follows the opening quote of an argument.
    (?:[A-Za-z]:)?[/\\]          # It begins at a root, with or without a drive.
    (?:
        (?:(?!\.py:|["'][,)]).)*  # It does not run on into the name of code, or past a closing quote.
        [/\\]                    # Its folders end with its last separator.
    )?
    """,
    re.DOTALL | re.VERBOSE,
)


def read_record(path: Path, record_type: type[AnyRecord]) -> AnyRecord:
    """Read a JSON file as a record of this type. Raises `InputError` if it is damaged, newer or of another format."""
    data = files_in_use().read_json(path)
    with explaining(f"cannot read {path}"):
        return record_type.from_dict(data)


def without_folders(data: Any) -> Any:
    """A copy of JSON data in which every absolute path is cut down to `.../name`, for a file that people publish."""
    if isinstance(data, dict):
        return {key: without_folders(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [without_folders(value) for value in data]
    if isinstance(data, str):
        return _ABSOLUTE_FOLDERS.sub(r"\1.../", data)
    return data


class AgentRecord(Record, kw_only=True):
    """The metadata that every agent's safetensors file has.

    Attributes:
        training: What the writer of the file says about how the agent was trained. No key is required.
    """

    rules: JsonObject
    training: JsonObject = {}

    def __post_init__(self) -> None:
        self.training = migrations.upgrade_training(self.training)


class NetworkRecord(AgentRecord, kw_only=True):
    """The metadata of a policy, whatever its network.

    Attributes:
        observation_version: The version of the observations that the network reads.
        network: The name of one of our architectures, or the spelling of a user's class.
        table_sizes: All the numbers of players that the policy was trained for, if there were several.
        critic: What the network's values mean: "shares", "rewards" or "points". None if they were not trained.
        greedy: The actor gives action values and not logits, so there is nothing to sample from.
        history: How many decisions of each other seat the network reads. It is unset if the network reads none.
    """

    # The first version of the format that has `history`. A policy without a history is written as the version before,
    # which earlier releases read. They refuse a policy with a history, which they would play without one.
    history_version: ClassVar[int]

    observation_version: int
    network: str = "mlp"
    table_sizes: tuple[int, ...] = ()
    critic: str | None = None
    greedy: bool = False
    history: int | msgspec.UnsetType = msgspec.UNSET

    @classmethod
    def migrated(cls, data: JsonObject) -> JsonObject:
        if data["version"] >= cls.history_version:
            return data
        return {
            key: value for key, value in data.items() if key != "history"
        }  # A writer may have used it for anything.

    def to_dict(self) -> JsonObject:
        data = super().to_dict()
        if not self.history:
            data["version"] = self.history_version - 1
        return data


class PolicyRecord(NetworkRecord, tag="twod-policy", kw_only=True):
    """The metadata of a policy with one of our own architectures.

    Attributes:
        stacks: The names of the stacks of layers that belong to the policy. It is unset if all in the file do.
    """

    history_version = 3

    version: int = 3
    activation: str
    stacks: list[str] | msgspec.UnsetType = msgspec.UNSET

    @classmethod
    def migrated(cls, data: JsonObject) -> JsonObject:
        return migrations.upgrade_policy(super().migrated(data))


class OwnNetworkRecord(NetworkRecord, tag="twod-own-network", kw_only=True):
    """The metadata of a policy whose network is a user's own class. Its `network` is the spelling of that class."""

    history_version = 2

    version: int = 2


class LookaheadRecord(AgentRecord, tag="twod-lookahead", kw_only=True):
    """The metadata of a look-ahead agent's value network, with the two settings of its search."""

    jokers_ahead: int
    softness: Annotated[float, msgspec.Meta(ge=0, le=1)]


class Progress(msgspec.Struct):
    """How far a run has come.

    Attributes:
        seconds: The time spent on learning, without measuring the curve and saving checkpoints.
        curve: The points of the learning curve so far.
    """

    steps: Count = 0
    updates: Count = 0
    seconds: float = 0.0
    curve: list[JsonObject] = []


class CheckpointRecord(Record, tag="twod-checkpoint", kw_only=True):
    """The record inside a checkpoint that is a zip.

    Attributes:
        pool: How many earlier versions of the policy the checkpoint holds, as opponents for self-play.
    """

    version: int = 3
    progress: Progress
    pool: Count


class LookaheadCheckpointRecord(Record, tag="twod-lookahead-checkpoint", kw_only=True):
    """The metadata of the look-ahead method's checkpoint. `hidden` has the widths of the hidden layers."""

    rules: JsonObject
    hidden: tuple[int, ...]
    progress: Progress


class RunRecord(Record, tag="twod-run", kw_only=True):
    """A run folder's run.json.

    Attributes:
        stopped_early: The user's callback ended the run.
        notes: Warnings about the run, which are repeated whenever its agent is evaluated.
        unsaved_callback: The name of a callback that was given as an object, which no file can restore.
        curve_names: The opponents of the learning curve as they were typed. `settings` has their whole paths.
        steps: How many steps the run has taken so far.
        revisions: The revisions of the method's learning that took those steps, oldest first. There are several only
            if the run was resumed by a release that learns otherwise. revisions.py lists them.
        met: The names of the opponents that the agent has trained against.
        starts: The names of the agents that its weights descend from, through `--init`.
        inputs: The digest of each agent and each piece of code that the settings name, by its spelling.
        versions: The version of each library that the run depends on.
    """

    version: int = 4
    rules: JsonObject
    finished: bool
    stopped_early: bool = False
    seconds: float
    notes: list[str] = []
    unsaved_callback: str | None = None
    curve_names: list[str] = []
    method: str
    steps: Count
    revisions: list[int] = []
    met: list[str]
    starts: list[str] = []
    settings: JsonObject
    inputs: dict[str, str] = {}
    versions: dict[str, str] = {}

    migrated = staticmethod(migrations.upgrade_run)


class ResultsRecord(Record, tag="twod-results", kw_only=True, omit_defaults=True):
    """What `evaluate.py --json` writes. The entries of its lists have the fields of the result classes."""

    rules: JsonObject
    seed: int
    versions: dict[str, str]
    results: list[JsonObject]
    comparisons: list[JsonObject] = []
    ratings: list[JsonObject] = []
    payoffs: JsonObject = {}
    exact: list[JsonObject] = []
    exploited: list[JsonObject] = []
    grades: list[JsonObject] = []
    groups: list[JsonObject] = []
    differences: list[JsonObject] = []
    notes: list[str] = []


class DistanceRecord(Record, tag="twod-distance", kw_only=True):
    """A file of the benchmark's cache, with the score of one agent on one task."""

    distance: float
    ci95: tuple[float, float] | None
    illegal_answers: int
    notes: list[str] = []


class SweepRecord(Record, tag="twod-sweep", kw_only=True):
    """A sweep's sweep.json, with the results of its runs and the reasons for those that failed."""

    versions: dict[str, str]
    results: list[JsonObject]
    failed: list[dict[str, str]]
    notes: list[str]


class SweepDefaultsRecord(Record, tag="twod-sweep-defaults", kw_only=True):
    """A sweep's defaults.json, with the default settings of each method as they were when the sweep began.

    Attributes:
        methods: Each method's defaults. A default that depends on the run is None.
        cases: Each method's table of those other defaults, by the name of the case in which they hold.
    """

    version: int = 4
    methods: dict[str, dict[str, Any]]
    cases: dict[str, dict[str, dict[str, Any]]]

    migrated = staticmethod(migrations.upgrade_sweep_defaults)


class SweepInputsRecord(Record, tag="twod-sweep-inputs", kw_only=True):
    """The inputs.json of a run in a sweep, by which the sweep notices that an agent has changed since.

    Attributes:
        met: The digests of the agents that the run trained with. It serves only if run.json has no `inputs`.
        judged: The digests of the run's policy and of its opponents, as they were when its results were measured.
        release: The digest of the release that measured those results.
    """

    met: dict[str, str] = {}
    judged: dict[str, str] | None = None
    release: str | None = None
