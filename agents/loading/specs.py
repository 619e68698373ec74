"""What a user gives as an agent, as one typed value."""

import abc
import contextlib
import copy
import dataclasses
import functools
import hashlib
import json
import os
import re
import sys
import uuid
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast

from twod_env import InputError, Rules
from twod_env.checks import brief, explaining, flag, nearest, one_of, whole_number
from twod_env.game import Agent, checked_rules
from twod_env.json_data import as_json_data
from twod_env.notes import warn
from twod_env.records import user_path

from ..players.mixture import MixedAgent, chances_of
from ..players.policy_agent import agent_playing
from ..storage.run_folder import MODEL_FILE, POLICY_FILE, RUN_FILE
from ..usercode.adapter import UserAgent
from ..usercode.code import Code, Program, literals
from .built_in import BUILT_IN, SHIPPED, champion_of, check_champion_many, original_of, row_of, shipped
from .checkpoints import read_agent
from .sb3_zip import is_model, policy_of_model

MIX = re.compile(r"\s*mix\s*(\(.*)", re.DOTALL | re.IGNORECASE)


def load(
    agent: object,
    rules: Rules | None = None,
    seed: int = 0,
    *,
    sample: bool | None = None,
    illegal: str = "raise",
    trust_code: bool = False,
) -> Agent:
    """Make an agent with `choose(game)` and `act(games)`.

    Args:
        agent: The name of a bot or a shipped agent; the path of a run folder, a `.safetensors` policy or a
            stable-baselines3 `.zip`; `module:name`, `file.py:name` or `file.py:make("literal")`; `mix("a", "b")`; or
            such an object, class, function, model or `Mixture` itself.
        rules: Those that it will play under. By default a policy's own, else `Rules()`.
        seed: Of the agent's own randomness, if it has any.
        sample: Whether a trained policy samples its actions, or plays the most likely one. By default it samples
            under sealed exits alone.
        illegal: With "pass", a bad answer of your own agent plays PASS and counts in its `illegal_answers`.
        trust_code: Let a run whose network is a user's own class import the file that it names.

    Raises:
        InputError: There is no such agent, its file is damaged, it does not fit the rules, or it needs `trust_code`.
    """
    rules, seed = None if rules is None else checked_rules(rules), whole_number("the seed", seed, 0)
    made = parse(agent, trust_code).make(rules)
    if rules is not None:
        made.check_rules(rules)
    one_of("illegal", illegal, ("raise", "pass"))
    for member in made.members:
        member.prepare(rules, None if sample is None else flag("sample", sample))
        if illegal == "pass":
            member.forgive_illegal_answers()
    made.reseed(seed)
    return made


def parse(agent: object, trust_code: bool = False) -> "Spec":
    """It reads no file and runs no code. A spec stays as it is."""
    if isinstance(agent, Spec):
        return agent
    if isinstance(agent, Mixture):
        return Mixed.of(agent.agents, agent.weights, trust_code)
    if isinstance(agent, MixedAgent):
        return dataclasses.replace(Mixed.of(agent.members, agent.chances), name=agent.name)
    if not isinstance(agent, str | os.PathLike):
        return FromObject(str(getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__)), agent)
    if isinstance(agent, str):
        if row_of(name := agent.strip().lower())[0] in BUILT_IN:
            return BuiltIn(name)
        is_path = os.path.exists(user_path(agent))  # noqa: PTH110 (never raises)
        if not is_path and (mix := MIX.fullmatch(agent)):
            members, keywords = literals(mix[1].strip())
            for keyword in keywords:
                one_of("keyword of mix", keyword, ["weights"])
            if not all(isinstance(member, str) for member in members):
                raise InputError('mix takes names in quotes, as in mix("odds", "runs/a", weights=[2, 1])')
            return Mixed.of(members, keywords.get("weights"), trust_code)
        if not is_path and (code := Code.parse(agent)):
            return FromCode(agent, code)
    return FromFile(os.fspath(agent), user_path(agent).resolve(), flag("trust_code", trust_code))


@dataclasses.dataclass(frozen=True)
class Spec(abc.ABC):
    """`name` is what the user called it. `str()` spells it so that it is found from any folder."""

    name: str

    @property
    def parts(self) -> tuple["Spec", ...]:
        """The members of a mixture, or else itself."""
        return (self,)

    def has(self, kind: type["Spec"]) -> bool:
        return any(isinstance(part, kind) for part in self.parts)

    @property
    def trained(self) -> Agent | None:
        """The agent, if it has rules of its own. Others are made to fit the rules."""
        return None

    @abc.abstractmethod
    def make(self, rules: Rules | None) -> Agent:
        """A new agent."""

    def identity(self) -> object:
        """Equal for two spellings of one agent, such as a run and a link to it."""
        return str(self)

    def digest(self) -> str:
        """Of its files. A built-in agent never changes, so its name will do."""
        return str(self)

    def own_name(self, rules: Rules) -> str:
        """For a record: a shipped agent by its own name, however it was spelled."""
        return str(self)

    def __str__(self) -> str:
        return self.name

    def __getstate__(self) -> dict[str, Any]:
        """Without what was read, since a worker reads for itself."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}


@dataclasses.dataclass(frozen=True)
class BuiltIn(Spec):
    @property
    def trained(self) -> Agent | None:
        return shipped(self.name) if BUILT_IN[row_of(self.name)[0]] is SHIPPED else None

    def make(self, rules: Rules | None) -> Agent:
        row, numbers = row_of(self.name)
        made = maker(self.name, rules, *numbers) if (maker := BUILT_IN[row]) else shipped(self.name)
        if rules is not None and made.name in ("champion-many", "champion-search"):
            check_champion_many(made, rules)
        made.name = self.name
        return made

    def own_name(self, rules: Rules) -> str:
        return champion_of(rules) if self.name == "champion" else self.name


@dataclasses.dataclass(frozen=True)
class FromFile(Spec):
    """It is read once, so its rules and weights are one file's even while a run goes on."""

    path: Path
    trust_code: bool

    @functools.cached_property
    def file(self) -> Path:
        path, cannot = self.path, f"cannot load {self.name}"
        # stable-baselines3 adds .zip to a name without a suffix, and keeps any other name as it is.
        if (zipped := Path(f"{path}.zip")).is_file() and not (path.is_file() or (path / POLICY_FILE).exists()):
            return zipped
        if path.is_dir() and self.name:
            if not (path / POLICY_FILE).exists():
                reason = "it has no checkpoint yet" if (path / RUN_FILE).exists() else "it is not a run folder"
                raise InputError(f"{cannot}: {reason} (there is no {POLICY_FILE} in it)")
            return path / POLICY_FILE
        if path.suffix.lower() in (".safetensors", ".zip") or (path.is_file() and zipfile.is_zipfile(path)):
            return path
        if path.suffix == ".py":
            raise InputError(f"name the agent inside the file too, as in {self.name}:MyAgent")
        if path.is_file():
            raise InputError(f"{cannot}: a checkpoint is a run folder, a .safetensors policy or a .zip")
        if len(Path(self.name).parts) > 1:
            raise InputError(f"{cannot}: there is no such file or folder")
        raise InputError(
            f"unknown agent {brief(self.name)}.{nearest(self.name, [name.replace('N', '20') for name in BUILT_IN])} "
            f"Give one of {', '.join(BUILT_IN)}, a checkpoint's path, or file.py:name"
        )

    @functools.cached_property
    def trained(self) -> Agent:
        agent = read_agent(self.file, self.trust_code)
        agent.name = self.name
        return agent

    def make(self, rules: Rules | None) -> Agent:
        return copy.copy(self.trained)

    def identity(self) -> object:
        file = self.file
        if file.name == MODEL_FILE and file.with_name(POLICY_FILE).exists():
            file = file.with_name(POLICY_FILE)
        return (file.stat().st_dev, file.stat().st_ino) if file.exists() and file.stat().st_ino else file

    def digest(self) -> str:
        return digest_of([self.file])

    def own_name(self, rules: Rules) -> str:
        with contextlib.suppress(InputError, OSError):  # One that a record names may be gone.
            return original_of(self.file) or str(self)
        return str(self)

    def __str__(self) -> str:
        return str(self.path)


@dataclasses.dataclass(frozen=True)
class FromCode(Spec):
    code: Code

    def make(self, rules: Rules | None) -> Agent:
        return self._agent(self.code.run(), rules, uuid.uuid4())

    def _agent(self, program: Program, rules: Rules | None, load_id: object) -> Agent:
        thing, remake = self.code.value_in(program), functools.partial(self._in_another_process, rules, load_id)
        if is_model(thing):
            return FromObject(self.name, thing).make(rules)
        return UserAgent(self.name, thing, checked_rules(rules), program.neighbours.importable, remake)

    def _in_another_process(self, rules: Rules | None, load_id: object) -> Agent:
        return self._agent(_run_once(self.code, load_id), rules, load_id)

    def digest(self) -> str:
        return digest_of(self.code.files())

    def __str__(self) -> str:
        return str(self.code)


@functools.lru_cache(maxsize=16)
def _run_once(code: Code, _load_id: object) -> Program:
    """A worker is sent an agent with each block of games, and runs its file for the first."""
    return code.run()


@dataclasses.dataclass(frozen=True, eq=False)
class FromObject(Spec):
    """An object, a class, a function or a model."""

    thing: Any

    @functools.cached_property
    def trained(self) -> Agent | None:
        if is_model(self.thing):
            with explaining(f"cannot use {self.name}"):
                return agent_playing(self.name, policy_of_model(self.thing))
        # Only the answers of our own agents may go to compiled code unchecked.
        is_ours = type(self.thing).__module__.partition(".")[0] == __name__.partition(".")[0]
        return self.thing if is_ours and isinstance(self.thing, Agent) else None

    def make(self, rules: Rules | None) -> Agent:
        return copy.copy(self.trained) if self.trained else UserAgent(self.name, self.thing, checked_rules(rules))

    def identity(self) -> object:
        return id(self.thing)


@dataclasses.dataclass(frozen=True)
class Mixed(Spec):
    """A mixture among its members is replaced by its own members."""

    members: tuple[Spec, ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, agents: object, weights: Any = None, trust_code: bool = False) -> "Mixed":
        if not isinstance(agents, list | tuple):
            raise InputError(f"the members of a mixture must be a list, not {brief(agents)}")
        if not agents:
            raise InputError("a mixture needs at least one member")
        weights = [1] * len(agents) if weights is None else as_json_data(weights)
        if not isinstance(weights, list) or len(weights) != len(agents):
            raise InputError(f"a mixture of {len(agents)} needs a list of as many weights, not {brief(weights)}")
        for weight in weights:
            if isinstance(weight, bool) or not (isinstance(weight, int | float) and abs(weight) <= sys.float_info.max):
                raise InputError(f"a mixture's weights must be finite numbers, not {brief(weight)}")
            if weight < 0:
                raise InputError(f"a mixture's weights cannot be negative, as {weight} is")
        if not any(weights):
            raise InputError("a mixture's weights cannot all be 0")
        members, shares = list[Spec](), list[float]()
        for spec, weight in zip((parse(agent, trust_code) for agent in agents), map(float, weights), strict=True):
            members += spec.parts
            shares += [weight * chance for chance in chances_of(spec.weights)] if isinstance(spec, Mixed) else [weight]
        return cls(_mix([member.name for member in members], shares), tuple(members), tuple(shares))

    @property
    def parts(self) -> tuple[Spec, ...]:
        return self.members

    def make(self, rules: Rules | None) -> Agent:
        return MixedAgent(self.name, [member.make(rules) for member in self.members], chances_of(self.weights))

    def identity(self) -> object:
        return tuple(member.identity() for member in self.members), self.weights

    def digest(self) -> str:
        return hashlib.sha256(_mix([member.digest() for member in self.members], self.weights).encode()).hexdigest()

    def __str__(self) -> str:
        return _mix([*map(str, self.members)], self.weights)


def _mix(names: Iterable[str], weights: Sequence[float]) -> str:
    words = [repr(name) if '"' in name else json.dumps(name, ensure_ascii=False) for name in names]
    if len(set(weights)) > 1:
        words.append(f"weights=[{', '.join(repr(abs(weight)).removesuffix('.0') for weight in weights)}]")
    return f"mix({', '.join(words)})"


class Mixture(MixedAgent):
    """A population as one agent. A member is drawn for each game and seat, from the seed, and plays it to the end.

    Each member hears only of its own games. `str()` gives the spelling, as in `mix("odds", "runs/a", weights=[2, 1])`.

    Args:
        agents: A list of anything that `load` takes. Training needs names or paths, which a run can record.
        weights: How often each is drawn, in any scale. By default all alike.

    Raises:
        InputError: There is no member, or the weights are negative, not finite, all 0 or not one for each.
    """

    def __init__(self, agents: Sequence[object], weights: Sequence[float] | None = None) -> None:
        spec = Mixed.of(agents, weights)
        self.agents, self.weights = tuple(agents), as_json_data(weights)
        if not spec.has(FromObject):
            self.twod_spelling = str(spec)  # for an environment's saved spec
        super().__init__(spec.name, (), chances_of(spec.weights))

    def check_rules(self, rules: Rules) -> None:
        """If it is asked for a move without `load`, its members are made for the first rules that it meets."""
        self._members = self._members or load(self, rules, int(self._random.integers(2**62))).members
        super().check_rules(rules)

    def __str__(self) -> str:
        return str(parse(self))


def digest_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            hashlib.file_digest(content, lambda: digest)
    return digest.hexdigest()


def rules_for(specs: Iterable[Spec], rules: Rules | None = None, **changes: Any) -> Rules:
    """The given rules, or else those that the agents were trained on, with `changes` on top."""
    if rules is not None:
        return checked_rules(rules)
    specs = [part for spec in specs for part in spec.parts]
    trained = [agent for spec in specs if (agent := spec.trained) and agent.rules]
    sizes = {cast(Rules, agent.rules).num_players for agent in trained if not agent.plays_any_size}
    if len(sizes) == 1:  # One that plays at any size joins the others' table.
        changes = {"num_players": sizes.pop(), **changes}
    # A model that does not say its rules takes those of the others.
    knowing = [agent for agent in trained if not agent.training.get("rules_unknown")]
    found = {Rules.from_dict(vars(agent.rules) | changes): agent.name for agent in knowing}
    if len(found) > 1:
        (one, first), (other, second), *_ = found.items()
        raise InputError(f"{first} is for {one}, but {second} is for {other}. Say which rules to play")
    needed = {"jokers": ()} if BuiltIn("perfect") in specs else {}
    rules = next(iter(found), Rules.from_dict(needed | changes))
    for agent in trained:
        if agent not in knowing and changes.keys() <= {"num_players"}:
            warn(f"{agent.name} does not say which rules it was trained on. If not on {rules}, name the rules")
    return rules
