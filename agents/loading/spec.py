"""Specs. A spec says where an agent comes from, and can make that agent any number of times.

| The user gives | `parse` makes a |
|---|---|
| `"odds"`, `"hold20"`, `"ppo-2p"` | `BuiltIn` |
| `"runs/a"`, `"a.safetensors"`, `"model.zip"` | `FromFile` |
| `"mine.py:MyAgent"`, `"package.module:make(3)"` | `FromCode` |
| an object, a class, a function or a model | `FromObject` |
| `'mix("odds", "runs/a")'`, or a `Mixture` | `Mixed` |
"""

import abc
import contextlib
import copy
import dataclasses
import functools
import hashlib
import json
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from twod_env import InputError, Rules
from twod_env.checks import brief, did_you_mean, explaining
from twod_env.game import Agent, checked_rules

from ..players.mixture import MixedAgent, chances_of
from ..players.policy_agent import agent_playing
from ..storage.run_folder import MODEL_FILE, POLICY_FILE, run_folder_of
from ..storage.snapshots import LIVE_FILES, Files, Snapshot, reading_from
from ..usercode.adapter import UserAgent
from ..usercode.code import Code, Program
from .built_in import SHIPPED, built_in_names, champion_of, make_built_in, shipped_agent, shipped_name_of
from .checkpoints import find_checkpoint, read_agent
from .sb3_model import is_sb3_model, policy_of_model

_OUR_PACKAGE = __name__.partition(".")[0]
_CHUNK_BYTES = 2**20


@dataclasses.dataclass(frozen=True)
class Spec(abc.ABC):
    """Where an agent comes from.

    `name` is what the user called the agent, such as "runs/a", and is for tables and messages. `str(spec)` is a
    spelling with absolute paths, which finds the same agent from any folder.
    """

    name: str

    @abc.abstractmethod
    def make(self, rules: Rules | None) -> Agent:
        """Make a new agent. Callers use `load`, which also checks the rules and seeds the agent."""

    @property
    def ready_made(self) -> Agent | None:
        """The agent, if it exists before any rules are chosen, as a trained agent does. It may read a file.

        Use it to look at the agent's `rules` and `training`, and use `load` to get an agent that plays. It is None
        for bots, "champion", a user's own code and mixtures, which are all made to fit the rules.
        """
        return None

    @property
    def members_or_self(self) -> tuple["Spec", ...]:
        """The specs of a mixture's members. For any other spec, a tuple of that spec alone."""
        return (self,)

    @property
    def includes_code(self) -> bool:
        """Whether loading it runs a user's file or module, for itself or for a member of its mixture."""
        return any(isinstance(spec, FromCode) for spec in self.members_or_self)

    @property
    def includes_object(self) -> bool:
        """Whether it, or a member of its mixture, is a live object, which no spelling can find again."""
        return any(isinstance(spec, FromObject) for spec in self.members_or_self)

    def frozen(self, snapshot: Snapshot) -> Self:
        """This spec with its files as they are in the snapshot, so that no later change to them reaches its agents.

        The name and the spelling stay the same. A file that is missing or bad is refused only when it is loaded.
        """
        return self

    def as_typed(self, text: str) -> str:
        """The text of a message, with the agent called by its `name` wherever the text has its absolute path."""
        for spec in self.members_or_self:
            text = text.replace(str(spec), spec.name)
        return text

    def identity(self) -> object:
        """A hashable value that is equal for two spellings of one agent, such as a run and a link to that run."""
        return str(self)

    def digest(self) -> str:
        """A text that changes whenever the agent's files do. For an agent without files, this is its name."""
        return str(self)

    def canonical_name(self, rules: Rules) -> str:
        """The name under which a run records that it used this agent.

        A shipped agent gets its real name, even if it was given as "champion" or as a copy of its file. Any other
        agent gets `str(spec)`.
        """
        return str(self)

    def __str__(self) -> str:
        return self.name

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the fields without the cached properties, since a worker reads the files for itself."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}


@dataclasses.dataclass(frozen=True)
class BuiltIn(Spec):
    """A bot or a shipped agent, by its name in lower case."""

    def make(self, rules: Rules | None) -> Agent:
        return make_built_in(self.name, rules)

    @property
    def ready_made(self) -> Agent | None:
        if self.name in SHIPPED and self.name != "champion":
            return shipped_agent(self.name)
        return None

    def canonical_name(self, rules: Rules) -> str:
        return champion_of(rules) if self.name == "champion" else self.name


@dataclasses.dataclass(frozen=True)
class FromFile(Spec):
    """A trained agent in a run folder or a file. A misspelled name ends up here too, and `file` refuses it.

    The file is read only once, so every agent of this spec has the same weights even while its run is still training.

    Attributes:
        path: The absolute path of the run folder or the file, which need not exist.
        trust_code: Whether a policy whose network is a user's own class may import that class.
        read_from: Where the agent's files are read from, which is the disk unless the spec is `frozen`.
        frozen_file: The `file` that was found when the spec was frozen.
    """

    path: Path
    trust_code: bool
    read_from: Files = dataclasses.field(default=LIVE_FILES, compare=False, repr=False)
    frozen_file: Path | None = dataclasses.field(default=None, compare=False, repr=False)

    @functools.cached_property
    def file(self) -> Path:
        """The file that holds the agent, such as the policy file inside a run folder."""
        file = self.frozen_file or find_checkpoint(self.path, self.name)
        if file is None:
            raise _unknown_agent(self.name)
        return file

    def make(self, rules: Rules | None) -> Agent:
        return copy.copy(self.ready_made)

    @functools.cached_property
    def ready_made(self) -> Agent:
        with reading_from(self.read_from):
            agent = read_agent(self.file, self.trust_code)
        agent.name = self.name
        return agent

    def frozen(self, snapshot: Snapshot) -> Self:
        try:
            file = self.file
        except InputError:
            return self
        part = snapshot.part()
        # A run writes its record last. So a record that is taken first never calls half-trained weights finished.
        with reading_from(part):
            run_folder_of(file)
        part.keep(file)
        return dataclasses.replace(self, read_from=part, frozen_file=file)

    def identity(self) -> object:
        file = self.file
        policy_file = file.with_name(POLICY_FILE)
        is_model_of_a_run = file.name == MODEL_FILE and run_folder_of(file) is not None
        if is_model_of_a_run and policy_file.exists():  # These two files of a run hold the same agent.
            file = policy_file
        if not file.exists():
            return file
        status = file.stat()
        if not status.st_ino:  # Some file systems do not number their files.
            return file
        return status.st_dev, status.st_ino

    def digest(self) -> str:
        return digest_of([self.file], self.read_from)

    def canonical_name(self, rules: Rules) -> str:
        with contextlib.suppress(InputError, OSError):  # A file that an old run names may be gone.
            return shipped_name_of(self.file) or str(self)
        return str(self)

    def __str__(self) -> str:
        return str(self.path)


def _unknown_agent(name: str) -> InputError:
    known_names = built_in_names()
    examples = [known_name.replace("N", "20") for known_name in known_names]
    return InputError(
        f"unknown agent {brief(name)}.{did_you_mean(name, examples)} "
        f"Give one of {', '.join(known_names)}, a checkpoint's path, or file.py:name"
    )


@dataclasses.dataclass(frozen=True)
class FromCode(Spec):
    """An agent in a user's file or module. The file is run anew for each agent that is made."""

    code: Code

    def make(self, rules: Rules | None) -> Agent:
        return self._agent_in(self.code.run(), rules, load_id=uuid.uuid4())

    def _agent_in(self, program: Program, rules: Rules | None, load_id: uuid.UUID) -> Agent:
        """The agent that the code names in a file that has been run. `load_id` tells this load from every other."""
        source = self.code.value_in(program)
        if is_sb3_model(source):
            return FromObject(self.name, source).make(rules)
        remake = functools.partial(self._remake_in_worker, rules, load_id)
        return UserAgent(self.name, source, checked_rules(rules), program.neighbours.importable, remake)

    def _remake_in_worker(self, rules: Rules | None, load_id: uuid.UUID) -> Agent:
        program = _run_once_per_load(self.code, load_id)
        return self._agent_in(program, rules, load_id)

    def frozen(self, snapshot: Snapshot) -> Self:
        return dataclasses.replace(self, code=self.code.frozen(snapshot.part()))

    def digest(self) -> str:
        return digest_of(self.code.files(), self.code.read_from)

    def __str__(self) -> str:
        return str(self.code)


@functools.lru_cache(maxsize=16)
def _run_once_per_load(code: Code, _load_id: uuid.UUID) -> Program:
    """Run the code. A worker is sent the agent with every block of games, and must run its file only for the first."""
    return code.run()


@dataclasses.dataclass(frozen=True, eq=False)
class FromObject(Spec):
    """A live object: a loaded agent, a stable-baselines3 model, or a user's own object, class or function."""

    source: Any

    def make(self, rules: Rules | None) -> Agent:
        if self.ready_made is not None:
            return copy.copy(self.ready_made)
        return UserAgent(self.name, self.source, checked_rules(rules))

    @functools.cached_property
    def ready_made(self) -> Agent | None:
        if is_sb3_model(self.source):
            with explaining(f"cannot use {self.name}"):
                return agent_playing(self.name, policy_of_model(self.source))
        # A user's subclass of `Agent` must be wrapped too: only our own answers may go to compiled code unchecked.
        package = type(self.source).__module__.partition(".")[0]
        if package == _OUR_PACKAGE and isinstance(self.source, Agent):
            return self.source
        return None

    def identity(self) -> object:
        return id(self.source)


@dataclasses.dataclass(frozen=True)
class Mixed(Spec):
    """A mixture, of which one member is drawn for each game and seat.

    Attributes:
        members: The specs of the members. No member is a mixture itself.
        weights: How often each member is drawn, in any scale.
    """

    members: tuple[Spec, ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, specs: Sequence[Spec], weights: Sequence[float] | None = None) -> "Mixed":
        """Mix these specs, by default evenly. A mixture among them is replaced by its members, who share its weight."""
        if weights is None:
            weights = [1.0] * len(specs)
        members: list[Spec] = []
        member_weights: list[float] = []
        for spec, weight in zip(specs, weights, strict=True):
            if isinstance(spec, Mixed):
                members += spec.members
                member_weights += [weight * chance for chance in chances_of(spec.weights)]
            else:
                members.append(spec)
                member_weights.append(float(weight))
        name = _spell_mixture([member.name for member in members], member_weights)
        return cls(name, tuple(members), tuple(member_weights))

    def make(self, rules: Rules | None) -> Agent:
        agents = [member.make(rules) for member in self.members]
        return MixedAgent(self.name, agents, chances_of(self.weights))

    @property
    def members_or_self(self) -> tuple[Spec, ...]:
        return self.members

    def frozen(self, snapshot: Snapshot) -> Self:
        return dataclasses.replace(self, members=tuple(member.frozen(snapshot) for member in self.members))

    def identity(self) -> object:
        identities = tuple(member.identity() for member in self.members)
        return identities, self.weights

    def digest(self) -> str:
        digests = [member.digest() for member in self.members]
        text = _spell_mixture(digests, self.weights)
        return hashlib.sha256(text.encode()).hexdigest()

    def __str__(self) -> str:
        return _spell_mixture([str(member) for member in self.members], self.weights)


def _spell_mixture(names: Iterable[str], weights: Sequence[float]) -> str:
    """Write `mix("a", "b", weights=[2, 1])`. The weights are left out if they are all equal."""
    arguments = [_quoted(name) for name in names]
    if len(set(weights)) > 1:
        numbers = [repr(abs(weight)).removesuffix(".0") for weight in weights]  # `abs` turns -0.0 into 0.0.
        arguments.append(f"weights=[{', '.join(numbers)}]")
    return f"mix({', '.join(arguments)})"


def _quoted(name: str) -> str:
    """The name as a Python literal, in double quotes unless it contains some."""
    return repr(name) if '"' in name else json.dumps(name, ensure_ascii=False)


def digest_of(paths: Iterable[Path], read_from: Files = LIVE_FILES) -> str:
    """The SHA-256 of the contents of these files, one after the other."""
    digest = hashlib.sha256()
    for path in paths:
        with read_from.open(path) as file:
            for chunk in iter(functools.partial(file.read, _CHUNK_BYTES), b""):
                digest.update(chunk)
    return digest.hexdigest()
