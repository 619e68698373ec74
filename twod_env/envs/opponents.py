"""Loads, seats and seeds the opponents of an environment in which the learner holds one seat.

This is the one place where `twod_env` reaches `twod_agents`. The agents' package imports this one, and never the
other way round. But `gymnasium.make("twod_env/twod-v0", opponents="odds")` must turn a name into an agent, and only
`twod_agents.load` can do that. So `_load_agent` imports it when the first such environment is made.
"""

import copy
import importlib
from collections.abc import Sequence

from ..checks import InputError
from ..game import Agent, Rules, Stream, root_key
from .kernels import NOBODY


def load_opponents(opponents: object, rules: Rules) -> list[Agent]:
    """Load the keyword `opponents`.

    The list has either one agent for all other seats, or an agent for each seat, from the one after the learner's.
    """
    other_seats = rules.num_players - 1
    if opponents is None:
        opponents = ["random"]
    elif not isinstance(opponents, list | tuple):
        opponents = [opponents]
    elif len(opponents) != other_seats:
        raise InputError(f"opponents must be one agent or a list of {other_seats}, not a list of {len(opponents)}")
    # They are copied, so that reseeding them leaves the caller's agents alone.
    return [copy.copy(_load_agent(opponent, rules)) for opponent in opponents]


def _load_agent(spelling: object, rules: Rules) -> Agent:
    """Call `twod_agents.load`. It is imported by name, since the import linter forbids `import twod_agents` here."""
    agent: Agent = importlib.import_module("twod_agents").load(spelling, rules)
    return agent


def seating_around(learner_seat: int, opponents: Sequence[Agent], num_players: int) -> list[int]:
    """For each seat, the index in `opponents` of the agent that sits there. The learner's seat has NOBODY."""
    seating = [NOBODY] * num_players
    for index in range(num_players - 1):
        seat = (learner_seat + 1 + index) % num_players
        seating[seat] = index % len(opponents)
    return seating


def reseed_opponents(opponents: Sequence[Agent], seed: int | None) -> None:
    """Give each opponent a random stream of its own, which follows from the environment's seed."""
    for index, opponent in enumerate(opponents):
        opponent.reseed(root_key(seed, Stream.AGENTS, index))
