"""The agents that have a name of their own: the bots, and the trained agents that ship with the package."""

import copy
import filecmp
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from twod_env import InputError, Rules
from twod_env.game import Agent, checked_rules

from ..players.bot_kernels import HOLD, ODDS, RANDOM, TACTICIAN
from ..players.bots import Bot, RolloutBot
from .checkpoints import read_agent
from .suitability import note_other_rules


class BotRequest(NamedTuple):
    """What a bot is made from.

    Attributes:
        name: The name that was asked for, such as "hold20".
        number: The number at the end of that name, such as 20. It is 0 if the name has none.
        rules: The rules that the bot will play under, if they are known yet.
    """

    name: str
    number: int
    rules: Rules | None


def _make_perfect(request: BotRequest) -> Agent:
    from ..solver.perfect import Perfect  # Imported here, so that other agents load no solver.

    return Perfect(request.rules)


# To add a bot, add a row with its name in lower case and a function that makes it.
# An N after a word of letters stands for any whole number, so the row "holdN" serves "hold20", but not "hold".
# The number may have up to 20 digits, so the bot must check its range.
BOTS: dict[str, Callable[[BotRequest], Agent]] = {
    "random": lambda request: Bot(request.name, RANDOM),
    "holdN": lambda request: Bot(request.name, HOLD, request.number),
    "odds": lambda request: Bot(request.name, ODDS),
    "tactician": lambda request: Bot(request.name, TACTICIAN),
    "rollout": lambda request: RolloutBot(request.name),
    "rolloutN": lambda request: RolloutBot(request.name, request.number),
    "perfect": _make_perfect,
}

# To ship a trained agent, put NAME.safetensors in the folder pretrained/, and add NAME here.
# A search over a shipped agent has no file, and needs a branch in `_load_shipped` in its place.
SHIPPED = (
    "ppo-2p",
    "ppo-3p",
    "ppo-4p",
    "ppo-nojokers",
    "champion",  # has no file: it stands for champion-2p or champion-many, by the number of players
    "champion-2p",
    "champion-many",
    "champion-search",  # has no file: it is a search over champion-many
)
# The shipped agents that play by champion-many's network, and so refuse a game of two players.
_CHAMPIONS_OF_MANY = ("champion-many", "champion-search")
_SHIPPED_FOLDER = Path(__file__).parents[1] / "pretrained"

# The opponents that an agent is evaluated against when none are named.
BASELINES = ("random", "hold20", "odds", "tactician")


def built_in_names() -> list[str]:
    """The names of all bots and shipped agents, with an N where a name takes a number."""
    return [*BOTS, *SHIPPED]


def is_built_in(name: str) -> bool:
    """Whether a name in lower case is the name of a bot or of a shipped agent."""
    row, _ = _bot_row_and_number(name)
    return row in BOTS or name in SHIPPED


def make_built_in(name: str, rules: Rules | None) -> Agent:
    """Make the bot or the shipped agent of this name."""
    if name in SHIPPED:
        agent = _shipped_agent_under(name, rules)
    else:
        row, number = _bot_row_and_number(name)
        make_bot = BOTS[row]
        agent = make_bot(BotRequest(name, number, rules))
    agent.name = name
    return agent


def _bot_row_and_number(name: str) -> tuple[str, int]:
    """Split "hold20" into its key in `BOTS` and its number: ("holdN", 20). "odds" gives ("odds", 0)."""
    numbered = re.fullmatch(r"(?P<word>[a-z]+)(?P<number>[0-9]{1,20})", name)
    if name in BOTS or numbered is None:
        return name, 0
    return f"{numbered['word']}N", int(numbered["number"])


def _shipped_agent_under(name: str, rules: Rules | None) -> Agent:
    """The shipped agent that a name stands for under these rules."""
    if name == "champion":
        name = champion_of(checked_rules(rules))
    agent = shipped_agent(name)
    if rules is not None and name in _CHAMPIONS_OF_MANY:
        _check_champion_of_many(agent, rules)
    return agent


def _check_champion_of_many(champion: Agent, rules: Rules) -> None:
    """Refuse a game of two players, and see that other rules than the champion was trained on get their note."""
    if rules.num_players == 2:
        raise InputError(f"{champion.name} is for 3 to 8 players. With 2, use champion-2p")
    if champion.model is None:  # A search has no network of its own, by which `load` would know that it was trained.
        note_other_rules(champion, rules)


def shipped_agent(name: str) -> Agent:
    """A new copy of a shipped agent. The name may be any in `SHIPPED` but "champion"."""
    return copy.copy(_load_shipped(name))


@functools.cache
def _load_shipped(name: str) -> Agent:
    """Read a shipped agent from its file, or build it if it is a search. A process does this once for each name."""
    if name == "champion-search":
        from ..search.window import WindowSearch  # Imported here, so that other agents load no search.

        return WindowSearch(name, shipped_agent("champion-many"))
    return read_agent(_SHIPPED_FOLDER / f"{name}.safetensors")


def shipped_name_of(file: Path) -> str | None:
    """The name of the shipped agent that this file is a copy of, or None if it is a copy of none."""
    for shipped_file in _SHIPPED_FOLDER.glob("*.safetensors"):
        if filecmp.cmp(file, shipped_file, shallow=False):
            return shipped_file.stem
    return None


def shipped_policy_for(rules: Rules) -> str | None:
    """The name of the shipped PPO policy that suits these rules best. None if none has their number of players."""
    if rules.num_players == 2 and not rules.jokers:
        return "ppo-nojokers"
    name = f"ppo-{rules.num_players}p"
    return name if name in SHIPPED else None


def champion_of(rules: Rules) -> str:
    """The name of the shipped agent that "champion" stands for under these rules."""
    return "champion-2p" if rules.num_players == 2 else "champion-many"
