"""One spelling for every agent."""

import copy
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from twod_env import Rules
from twod_env.agent import Agent
from twod_env.checks import brief, nearest, whole_number
from twod_env.files import user_path
from twod_env.rules import CAP, checked_rules

from . import bots
from .custom import CustomAgent, anchored, import_agent, names_code
from .policy import Policy, PolicyAgent, check_players
from .runs import POLICY_FILE, RUN_FILE
from .sb3_zip import load_zip
from .search import DEFAULT_PLAYOUTS, MAX_PLAYOUTS, Rollout
from .solver.solution import Perfect

BASELINES = ("random", "hold20", "odds", "tactician")
SHIPPED = ("ppo-2p", "ppo-3p", "ppo-4p", "ppo-nojokers")
_NAMES = (*BASELINES, "rollout", "perfect", *SHIPPED)
_KINDS = {"random": bots.RANDOM, "odds": bots.ODDS, "tactician": bots.TACTICIAN}


def load(agent: object, rules: Rules | None = None, seed: int = 0, *, sample: bool = False) -> Agent:
    """Make an agent with `choose(game)` and `act(games)`.

    Args:
        agent: The name of a bot or a shipped agent; the path of a run folder, a `.safetensors` policy or a
            MaskablePPO `.zip`; `module:name` or `file.py:name`; or such an object, class or function itself.
        rules: Those that it will play under. By default a policy's own, else `Rules()`.
        seed: Of the agent's own randomness, if it has any.
        sample: A trained policy samples its actions instead of playing the most likely one.
    """
    seed = whole_number("the seed", seed, 0)
    made = _make(agent, None if rules is None else checked_rules(rules))
    if isinstance(made, PolicyAgent):
        check_players(made.name, made.policy, rules or made.policy.rules)
        made.sample |= sample
    made.reseed(seed)
    return made


def _make(agent: object, rules: Rules | None) -> Agent:
    if isinstance(agent, Agent) and type(agent).__module__.startswith(f"{__package__}."):
        return copy.copy(agent)
    if not isinstance(agent, str | os.PathLike):
        name = getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__)
        return CustomAgent(str(name), agent, checked_rules(rules))
    name = built_in_name(agent)
    if name is not None and name not in SHIPPED:
        return _bot(name, rules)
    spelling = name or os.fspath(agent)
    if is_code(agent):
        return import_agent(spelling, checked_rules(rules), spelling)
    return PolicyAgent(spelling, load_policy(agent))


def _bot(name: str, rules: Rules | None) -> Agent:
    if name in _KINDS:
        return bots.Bot(name, _KINDS[name])
    if name.startswith("hold"):
        return bots.Bot(name, bots.HOLD, whole_number("the N of holdN", int(name[4:]), 0, CAP))
    if name.startswith("rollout"):
        playouts = int(name[7:] or DEFAULT_PLAYOUTS)
        return Rollout(name, whole_number("the N of rolloutN", playouts, 1, MAX_PLAYOUTS))
    return Perfect(rules)


def built_in_name(agent: object) -> str | None:
    """The name of the bot or shipped agent that this spells, if any. Names win over folders."""
    name = agent.strip().lower() if isinstance(agent, str) else ""
    return name if name in _NAMES or re.fullmatch(r"(hold|rollout)[0-9]{1,20}", name) else None


def is_code(agent: object) -> bool:
    return isinstance(agent, str) and names_code(agent) and not user_path(agent).exists()


def portable_spelling(agent: str) -> str:
    """The same agent, named so that it is found from any working folder."""
    return built_in_name(agent) or (anchored(agent) if is_code(agent) else str(user_path(agent).resolve()))


def load_policy(agent: str | os.PathLike[str]) -> Policy:
    name = built_in_name(agent)
    if name in SHIPPED:
        return Policy.load(Path(__file__).parent / "pretrained" / f"{name}.safetensors")
    if name is not None or is_code(agent):
        raise ValueError(f"{agent} is not a trained policy")
    path = user_path(agent)
    if path.is_dir() and os.fspath(agent):
        if not (path / POLICY_FILE).exists():
            reason = "it has no checkpoint yet" if (path / RUN_FILE).exists() else "it is not a run folder"
            raise ValueError(f"cannot load {agent}: {reason} (there is no {POLICY_FILE} in it)")
        return Policy.load(path / POLICY_FILE)
    if path.suffix.lower() == ".safetensors":
        return Policy.load(path)
    if path.suffix.lower() == ".zip":
        return load_zip(path)
    if path.suffix == ".py":
        raise ValueError(f"name the agent inside the file too, as in {agent}:MyAgent")
    if path.is_file():
        raise ValueError(f"cannot load {agent}: a checkpoint is a run folder, a .safetensors policy or a .zip")
    if len(path.parts) > 1:
        raise ValueError(f"cannot load {agent}: there is no such file or folder")
    raise ValueError(
        f"unknown agent {brief(os.fspath(agent))}.{nearest(agent, _NAMES)} "
        f"Give one of {', '.join(_NAMES)}, a checkpoint's path, or file.py:name"
    )


def trained_rules(agent: object) -> Rules | None:
    """The rules that an agent was made for, if it was made for any."""
    if isinstance(agent, PolicyAgent):
        return agent.policy.rules
    if isinstance(agent, Agent):
        return getattr(agent, "rules", None)
    if isinstance(agent, str | os.PathLike) and built_in_name(agent) in (None, *SHIPPED) and not is_code(agent):
        return load_policy(agent).rules
    return None


def shipped_for(rules: Rules) -> str | None:
    """The shipped agent that suits these rules best."""
    name = "ppo-nojokers" if rules.num_players == 2 and not rules.jokers else f"ppo-{rules.num_players}p"
    return name if name in SHIPPED else None


def rules_for(rules: Rules | None, agents: Iterable[object], **changes: Any) -> Rules:
    """The given rules, or else those that the agents were trained on, with `changes` on top."""
    if rules is not None:
        return checked_rules(rules)
    found: dict[Rules, object] = {}
    agents = list(agents)
    for agent in agents:
        if (trained := trained_rules(agent)) is not None:
            found.setdefault(Rules.from_dict({**vars(trained), **changes}), agent)
    if len(found) > 1:
        (one, first), (other, second), *_ = found.items()
        raise ValueError(f"{first} is for {one}, but {second} is for {other}. Say which rules to play")
    plain = {"jokers": ()} if "perfect" in map(built_in_name, agents) else {}
    return next(iter(found), Rules.from_dict({**plain, **changes}))
