"""Agents at the table: loading them, and letting them move."""

import copy
import importlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from ..checks import InputError
from ..core import Ints
from ..game import Agent, Games, Positions, Rules, Stream, hide_sealed_answers, root_key
from .slots import NOBODY

# Is shown an agent's index, and the slots, games and actions of one of its turns, sealed answers included.
Watcher = Callable[[int, Ints, Games, Ints], None]


class Playable(Protocol):
    """Games in numbered slots, which throw their own dice."""

    def games(self, slots: Ints) -> Games: ...
    def play(self, slots: Ints, actions: Ints) -> None: ...


def let_agents_move(
    playable: Playable,
    slots: Ints,
    agents: Sequence[Agent],
    whose_turn: Callable[[Ints], Ints],
    watch: Watcher | None = None,
) -> None:
    """Play on in these slots until `whose_turn`, which gives an index into `agents` for each, says NOBODY."""
    all_slots = slots
    while len(slots):
        turns = whose_turn(slots)
        for index, agent in enumerate(agents):
            if len(theirs := slots[turns == index]):
                games = playable.games(theirs)
                actions = agent.decide(hide_sealed_answers(games))
                if watch is not None:
                    watch(index, theirs, games, actions)
                playable.play(theirs, actions)
        slots = slots[turns != NOBODY]
    if any(hasattr(agent, "game_over") for agent in agents):
        positions = Positions(playable.games(all_slots))
        tell_the_end(agents, positions[positions.is_over])


def tell_the_end(agents: Iterable[Any], ended: Positions) -> None:
    """Once to each agent that listens, however many seats it holds."""
    for agent in {id(agent): agent for agent in agents if hasattr(agent, "game_over") and len(ended)}.values():
        agent.game_over(ended)


def load_opponents(opponents: object, rules: Rules) -> list[Agent]:
    """One agent for all other seats, or one for each in the order that they sit after the learner."""
    load = importlib.import_module("twod_agents").load  # Only now, because that package imports this one.

    if not isinstance(opponents, list | tuple):
        opponents = ["random" if opponents is None else opponents]
    elif len(opponents) != rules.num_players - 1:
        raise InputError(
            f"opponents must be one agent or a list of {rules.num_players - 1}, not a list of {len(opponents)}"
        )
    # Copies, so that reseeding them leaves the caller's agents alone.
    return [copy.copy(load(opponent, rules)) for opponent in opponents]


def holders_after_the_learner(players: int, opponents: Sequence[Agent]) -> list[int]:
    """Who holds each seat from the learner's on, as an index into `opponents`."""
    return [NOBODY, *(place % len(opponents) for place in range(players - 1))]


def reseed_opponents(opponents: Sequence[Agent], seed: int | None) -> None:
    for index, opponent in enumerate(opponents):
        opponent.reseed(root_key(seed, Stream.AGENTS, index))
