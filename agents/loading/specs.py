"""One spelling for every agent."""

import contextlib
import copy
import dataclasses
import filecmp
import functools
import hashlib
import itertools
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from twod_env import InputError, Rules
from twod_env.checks import brief, explaining, flag, nearest, one_of, warn, whole_number
from twod_env.core import VARIANTS
from twod_env.game import Agent, checked_rules
from twod_env.records import PathLike, user_path

from ..players.bots import HOLD, ODDS, RANDOM, TACTICIAN, Bot
from ..players.capabilities import weights_of
from ..players.code import anchored, files_behind, import_code, names_code, own_modules
from ..players.custom import CustomAgent
from ..players.own_network import OWN_NETWORK_FORMAT, read_own_network
from ..players.policy import PolicyAgent, PortablePolicy
from ..players.rollout import Rollout
from ..search.agent import LookaheadAgent
from ..search.network import LOOKAHEAD_FORMAT, ValueNetwork
from ..solver.solution import Perfect
from ..storage.run_folder import POLICY_FILE, RUN_FILE
from ..storage.weights import read_checkpoint, unpack_weights
from .sb3_zip import is_model, load_zip, policy_of_model

BASELINES = ("random", "hold20", "odds", "tactician")
_SHIPPED_FOLDER = Path(__file__).parents[1] / "pretrained"
SHIPPED = None

# Every built-in name, with what makes its agent from the name as it was given, the rules and the N of the name.
# A SHIPPED agent is the file of that name in pretrained/.
BUILT_IN: dict[str, Callable[..., Agent] | None] = {
    "random": lambda name, rules: Bot(name, RANDOM),
    "holdN": lambda name, rules, n: Bot(name, HOLD, n),
    "odds": lambda name, rules: Bot(name, ODDS),
    "tactician": lambda name, rules: Bot(name, TACTICIAN),
    "rollout": lambda name, rules: Rollout(name),
    "rolloutN": lambda name, rules, n: Rollout(name, n),
    "perfect": lambda name, rules: Perfect(rules),
    "ppo-2p": SHIPPED,
    "ppo-3p": SHIPPED,
    "ppo-4p": SHIPPED,
    "ppo-nojokers": SHIPPED,
    "champion": lambda name, rules: _champion(name, checked_rules(rules)),
    "champion-2p": SHIPPED,
    "champion-many": SHIPPED,
}
# These came after the first release, when a user's folder may already have had the name. So a path wins over them.
_LATER_NAMES = re.compile(r"champion(-[2-8]p|-many)?")


class Shipped(str):
    """The name of a shipped agent, which no path of that name wins over."""


def load(
    agent: object,
    rules: Rules | None = None,
    seed: int = 0,
    *,
    sample: bool = False,
    illegal: str = "raise",
    trust_code: bool = False,
) -> Agent:
    """Make an agent with `choose(game)` and `act(games)`.

    Args:
        agent: The name of a bot or a shipped agent; the path of a run folder, a `.safetensors` policy or a
            stable-baselines3 `.zip`; `module:name`, `file.py:name` or `file.py:make("literal")`; or such an object,
            class, function or model itself.
        rules: Those that it will play under. By default a policy's own, else `Rules()`.
        seed: Of the agent's own randomness, if it has any.
        sample: A trained policy samples its actions instead of playing the most likely one.
        illegal: With "pass", a bad answer of your own agent plays PASS and counts in its `illegal_answers`.
        trust_code: Let a run whose network is a user's own class import the file that it names.

    Raises:
        InputError: There is no such agent, its file is damaged, it does not fit the rules, or it needs `trust_code`.
    """
    return Loader(trust_code).load(agent, rules, seed, sample=sample, illegal=illegal)


class Loader:
    """Loads the agents of one piece of work. It reads a checkpoint once, so its rules and weights are one file's."""

    def __init__(self, trust_code: bool = False) -> None:
        self.trust_code = flag("trust_code", trust_code)
        self._read: dict[str, Agent] = {}

    def open(self, agent: object) -> Any:
        """A checkpoint as its agent, and anything else as it is, since that is made to fit the rules."""
        if is_model(agent):
            return _wrap(type(agent).__name__, agent, None)
        name = built_in_name(agent)
        if not isinstance(agent, str | os.PathLike) or is_code(agent) or (name and BUILT_IN[_row(name)[0]]):
            return agent
        if not name and (place := portable_spelling(os.fspath(agent))) not in self._read:
            self._read[place] = _read_agent(checkpoint_file(agent), self.trust_code)
        opened = copy.copy(_read_shipped(name) if name else self._read[place])
        opened.name = name or os.fspath(agent)
        return opened

    def load(
        self, agent: object, rules: Rules | None = None, seed: int = 0, *, sample: bool = False, illegal: str = "raise"
    ) -> Agent:
        seed = whole_number("the seed", seed, 0)
        made = _make(self.open(agent), None if rules is None else checked_rules(rules))
        if rules is not None:
            if weights_of(made) and built_in_name(agent) in ("champion", "champion-many"):
                _check_champion(made, rules)
            made.check_rules(rules)
        if hasattr(made, "sample"):
            made.sample |= sample
        if one_of("illegal", illegal, ("raise", "pass")) == "pass" and hasattr(made, "illegal_answers"):
            made.illegal_answers = made.illegal_answers or 0
        made.reseed(seed)
        return made

    def trained_rules(self, agent: object) -> Rules | None:
        opened = self.open(agent)
        return opened.rules if _is_ours(opened) else None

    def rules_for(self, rules: Rules | None, agents: Iterable[object], **changes: Any) -> Rules:
        """The given rules, or else those that the agents were trained on, with `changes` on top."""
        if rules is not None:
            return checked_rules(rules)
        found: dict[Rules, str] = {}
        agents = list(agents)
        trained = [agent for agent in map(self.open, agents) if _is_ours(agent) and agent.rules is not None]
        if any(agent.plays_any_size for agent in trained):  # It joins the others' table.
            sizes = {agent.rules.num_players for agent in trained if not agent.plays_any_size}
            changes = {"num_players": sizes.pop(), **changes} if len(sizes) == 1 else changes
        for agent in trained:
            found.setdefault(Rules.from_dict({**vars(agent.rules), **changes}), agent.name)
        if len(found) > 1:
            (one, first), (other, second), *_ = found.items()
            raise InputError(f"{first} is for {one}, but {second} is for {other}. Say which rules to play")
        plain = {"jokers": ()} if "perfect" in map(built_in_name, agents) else {}
        return next(iter(found), Rules.from_dict({**plain, **changes}))


def _is_ours(agent: object) -> bool:
    """Whether its answers may go to compiled code unchecked."""
    return isinstance(agent, Agent) and type(agent).__module__.startswith(f"{__name__.partition('.')[0]}.")


def _make(agent: Any, rules: Rules | None) -> Agent:
    if _is_ours(agent):
        return copy.copy(agent)
    if not isinstance(agent, str):
        return _wrap(name_of(agent), agent, rules)
    if (name := built_in_name(agent)) is None:
        with own_modules(agent):
            return _wrap(agent, import_code(agent), rules, anchored(agent))
    row, numbers = _row(name)
    return cast(Callable[..., Agent], BUILT_IN[row])(name, rules, *numbers)


def name_of(agent: object) -> str:
    """A spelling as it was given, or an object's own name."""
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent)
    return str(getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__))


def _wrap(name: str, thing: object, rules: Rules | None, spelling: str | None = None) -> Agent:
    if not is_model(thing):
        return CustomAgent(name, thing, checked_rules(rules), spelling)
    with explaining(f"cannot use {name}"):
        return PolicyAgent(name, policy_of_model(thing))


def _row(name: str) -> tuple[str, list[int]]:
    """Where the table would have this name, and its N if it has one."""
    numbered = None if name in BUILT_IN else re.fullmatch(r"([a-z]+)([0-9]{1,20})", name)
    return (f"{numbered[1]}N", [int(numbered[2])]) if numbered else (name, [])


def built_in_name(agent: object) -> str | None:
    """The name of the bot or shipped agent that this spells, if any."""
    name = agent.strip().lower() if isinstance(agent, str) else ""
    if _row(name)[0] not in BUILT_IN:
        return None
    if _LATER_NAMES.fullmatch(name) and not isinstance(agent, Shipped) and Path(str(agent)).exists():
        warn(f"{agent} is taken to be the path of that name here, and not the shipped agent")
        return None
    return name


def is_code(agent: object) -> bool:
    return isinstance(agent, str) and names_code(agent) and not user_path(agent).exists()


def portable_spelling(agent: str) -> str:
    """The same agent, named so that it is found from any working folder."""
    return built_in_name(agent) or (anchored(agent) if is_code(agent) else str(user_path(agent).resolve()))


def fingerprint(agent: str) -> str:
    """A digest of the files that a spelling names. A built-in agent never changes, so its name will do."""
    if name := built_in_name(agent):
        return name
    digest = hashlib.sha256()
    for file in files_behind(agent) if is_code(agent) else [checkpoint_file(agent)]:
        with file.open("rb") as content:
            hashlib.file_digest(content, lambda: digest)
    return digest.hexdigest()


def shipped_for(rules: Rules) -> str | None:
    """The shipped policy that suits these rules best."""
    name = "ppo-nojokers" if rules.num_players == 2 and not rules.jokers else f"ppo-{rules.num_players}p"
    return name if name in BUILT_IN else None


@functools.cache
def _read_shipped(name: str) -> Agent:
    return _read_agent(_SHIPPED_FOLDER / f"{name}.safetensors")


def champion_of(rules: Rules) -> Shipped:
    return Shipped("champion-2p" if rules.num_players == 2 else "champion-many")


def _champion(name: str, rules: Rules) -> Agent:
    champion = load(champion_of(rules))
    champion.name = name
    return champion


def _check_champion(champion: Agent, rules: Rules) -> None:
    if champion.plays_any_size and rules.num_players == 2:
        raise InputError(f"{champion.name} is for 3 to 8 players. With 2, use champion-2p")
    if champion.plays_any_size and not is_made_for(champion, rules):
        warn(f"{champion.name} was trained on the default rules, so it is weaker under these. {how_to_train(rules)}")


def is_made_for(agent: Agent, rules: Rules) -> bool:
    """One that plays at any size gives a note of its own about that."""
    size: dict[str, Any] = {"num_players": rules.num_players} if agent.plays_any_size else {}
    return agent.rules is None or dataclasses.replace(agent.rules, **size) == rules


def own_names(spellings: Iterable[str], tables: Iterable[Rules]) -> list[str]:
    """For a record: a copy of a shipped agent by that agent's name, and `champion` by the name that it stands for.

    Records with the bare name come from releases that had `champion-2p` alone.
    """
    champions = [*map(str, dict.fromkeys(map(champion_of, tables)))]
    return [name for each in spellings for name in (champions if each == "champion" else [shipped_name(each)])]


def shipped_name(spelling: str) -> str:
    """The name of the shipped agent that this file is a copy of, or else the spelling as it is."""
    with contextlib.suppress(InputError, OSError, ValueError):
        if not (built_in_name(spelling) or is_code(spelling)):
            theirs = checkpoint_file(spelling)
            for file in _SHIPPED_FOLDER.glob("*.safetensors"):
                if filecmp.cmp(theirs, file, shallow=False):
                    return file.stem
    return spelling


def starts_of(training: Mapping[str, Any]) -> list[str]:
    """Every agent that these weights descend from by `--init`, given their record of training.

    A record from before there was such a list names one start, whose own record is read if it is still there.
    """
    starts: list[str] = []
    while not isinstance(training.get("starts"), list):
        settings = training.get("settings")
        if not isinstance(start := isinstance(settings, dict) and settings.get("init"), str) or start in ("", *starts):
            return starts
        starts.append(start)
        try:
            training = weights_of(Loader().open(start)).training
        except (InputError, ImportError, OSError, AttributeError):
            return starts
    return [*starts, *map(str, training["starts"])]


def how_to_train(rules: Rules) -> str:
    """A sentence with the command that trains a judge for these rules: a look-ahead agent for two, and PPO for more."""
    flags = {"--players": rules.num_players, "--rounds": rules.rounds, "--jokers": ",".join(rules.jokers) or "none"}
    changed = [rules.num_players != Rules.num_players, rules.rounds != Rules.rounds, rules.jokers != Rules.jokers]
    words = [f"{flag} {value}" for flag, value in itertools.compress(flags.items(), changed)]
    for name in VARIANTS:
        if getattr(rules, name) != getattr(Rules, name):
            words.append(f"--{'' if getattr(rules, name) else 'no-'}{name.replace('_', '-')}")
    command = "python train.py --method lookahead" if rules.num_players == 2 else "python train.py"
    return f"Train one with `{' '.join([command, *words])}`"


def _read_agent(path: Path, trust_code: bool = False) -> Agent:
    with explaining(f"cannot load {path}"):
        if path.suffix.lower() != ".safetensors":
            return PolicyAgent(path.stem, load_zip(path))
        tensors, about = unpack_weights(read_checkpoint(path))
        kind = about.get("format") if isinstance(about, dict) else None
        if kind == LOOKAHEAD_FORMAT:
            return LookaheadAgent(path.stem, ValueNetwork.from_weights(tensors, about))
        if kind == OWN_NETWORK_FORMAT:
            return PolicyAgent(path.stem, read_own_network(tensors, about, path.parent, trust_code))
        policy = PortablePolicy.from_weights(tensors, about)
    if policy.may_be_transposed():
        warn(
            f"{path} was written by hand and has a square layer, which plays nonsense unless it is stored as inputs "
            "x outputs. twod_agents.save_policy writes a file that is checked against your module"
        )
    return PolicyAgent(path.stem, policy)


def checkpoint_file(agent: PathLike) -> Path:
    path = user_path(agent)
    # stable-baselines3 adds .zip to a name without a suffix, and keeps any other name as it is.
    if (zipped := Path(f"{path}.zip")).is_file() and not (path.is_file() or (path / POLICY_FILE).exists()):
        return zipped
    if path.is_dir() and os.fspath(agent):
        if not (path / POLICY_FILE).exists():
            reason = "it has no checkpoint yet" if (path / RUN_FILE).exists() else "it is not a run folder"
            raise InputError(f"cannot load {agent}: {reason} (there is no {POLICY_FILE} in it)")
        return path / POLICY_FILE
    if path.suffix.lower() in (".safetensors", ".zip") or (path.is_file() and zipfile.is_zipfile(path)):
        return path
    if path.suffix == ".py":
        raise InputError(f"name the agent inside the file too, as in {agent}:MyAgent")
    if path.is_file():
        raise InputError(f"cannot load {agent}: a checkpoint is a run folder, a .safetensors policy or a .zip")
    if len(path.parts) > 1:
        raise InputError(f"cannot load {agent}: there is no such file or folder")
    names = [name.replace("N", "20") for name in BUILT_IN]
    raise InputError(
        f"unknown agent {brief(os.fspath(agent))}.{nearest(agent, names)} "
        f"Give one of {', '.join(BUILT_IN)}, a checkpoint's path, or file.py:name"
    )
