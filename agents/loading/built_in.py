"""The bots and the shipped agents, by name."""

import copy
import dataclasses
import filecmp
import functools
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from twod_env import InputError, Rules
from twod_env.core import VARIANTS
from twod_env.game import Agent, checked_rules
from twod_env.notes import warn

from ..players.bot_kernels import HOLD, ODDS, RANDOM, TACTICIAN
from ..players.bots import Bot, RolloutBot
from .checkpoints import read_agent

BASELINES = ("random", "hold20", "odds", "tactician")
_SHIPPED_FOLDER = Path(__file__).parents[1] / "pretrained"
SHIPPED = None

# Every built-in name, with what makes its agent from the name as it was given, the rules and the N of the name.
# A SHIPPED agent is the file of that name in pretrained/, or a search over one.
BUILT_IN: dict[str, Callable[..., Agent] | None] = {
    "random": lambda name, rules: Bot(name, RANDOM),
    "holdN": lambda name, rules, n: Bot(name, HOLD, n),
    "odds": lambda name, rules: Bot(name, ODDS),
    "tactician": lambda name, rules: Bot(name, TACTICIAN),
    "rollout": lambda name, rules: RolloutBot(name),
    "rolloutN": lambda name, rules, n: RolloutBot(name, n),
    "perfect": lambda name, rules: _perfect(rules),
    "ppo-2p": SHIPPED,
    "ppo-3p": SHIPPED,
    "ppo-4p": SHIPPED,
    "ppo-nojokers": SHIPPED,
    "champion": lambda name, rules: shipped(champion_of(checked_rules(rules))),
    "champion-2p": SHIPPED,
    "champion-many": SHIPPED,
    "champion-search": SHIPPED,
}


def row_of(name: str) -> tuple[str, tuple[int, ...]]:
    """Where the table would have this name, and its N if it has one."""
    numbered = None if name in BUILT_IN else re.fullmatch(r"([a-z]+)([0-9]{1,20})", name)
    return (f"{numbered[1]}N", (int(numbered[2]),)) if numbered else (name, ())


def _perfect(rules: Rules | None) -> Agent:
    from ..solver.solution import Perfect  # only now, so that other agents load no solver

    return Perfect(rules)


def shipped(name: str) -> Agent:
    return copy.copy(_read_shipped(name))


@functools.cache
def _read_shipped(name: str) -> Agent:
    if name == "champion-search":
        from ..search.window import WindowSearch  # only now, so that other agents load no search

        return WindowSearch(name, shipped("champion-many"))
    return read_agent(_SHIPPED_FOLDER / f"{name}.safetensors")


def original_of(file: Path) -> str | None:
    """The name of the shipped agent that this file is a copy of."""
    files = _SHIPPED_FOLDER.glob("*.safetensors")
    return next((each.stem for each in files if filecmp.cmp(file, each, shallow=False)), None)


def shipped_for(rules: Rules) -> str | None:
    """The shipped policy that suits these rules best."""
    name = "ppo-nojokers" if rules.num_players == 2 and not rules.jokers else f"ppo-{rules.num_players}p"
    return name if name in BUILT_IN else None


def champion_of(rules: Rules) -> str:
    return "champion-2p" if rules.num_players == 2 else "champion-many"


def check_champion_many(champion: Agent, rules: Rules) -> None:
    if rules.num_players == 2:
        raise InputError(f"{champion.name} is for 3 to 8 players. With 2, use champion-2p")
    if not is_made_for(champion, rules):
        warn(f"{champion.name} was trained on the default rules, so it is weaker under these. {how_to_train(rules)}")


def is_made_for(agent: Agent, rules: Rules) -> bool:
    """One that plays at any size gets a note of its own about that."""
    size: dict[str, Any] = {"num_players": rules.num_players} if agent.plays_any_size else {}
    return agent.rules is None or dataclasses.replace(agent.rules, **size) == rules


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
