"""An agent's chances of making each move, for those who play against a model of it."""

import functools
from collections.abc import Callable

import numpy as np

from twod_env import Games, InputError
from twod_env.core import Doubles
from twod_env.game import Agent, games_of, states_of
from twod_env.notes import warn

from .probabilities import one_hot

Chances = Callable[[Games], Doubles]  # games x actions
DEVIATIONS = 6  # from what is expected, which chance does not explain


def _moves(agent: Agent, games: Games) -> Doubles:
    return one_hot(agent.act(games), games.rules)


def stated_chances(agent: Agent) -> Chances:
    """Its probabilities, or else its moves."""
    return agent.probabilities if agent.offers_probabilities else functools.partial(_moves, agent)


def probed_chances(agent: Agent, games: Games, cannot: str) -> Chances:
    """Refuse an agent whose play depends on more than the position, as far as these games show.

    One that is known to be random, and offers no probabilities, gives a sample of its moves.
    """
    if memory := memory_of(agent):
        raise InputError(f"{cannot}: {memory}")
    chances, is_offered = stated_chances(agent), agent.offers_probabilities
    if agent.is_random and not is_offered:
        return chances
    played = _moves(agent, games)
    first = chances(games) if is_offered else played
    if is_untrue := not _could_come_from(played, first):
        chances, first = functools.partial(_moves, agent), played
    renumbered = games_of(games.rules, states_of(games), np.random.default_rng(0).permutation(games.ids))
    if not np.allclose(chances(renumbered), first, 0, 1e-6):
        if is_offered and not is_untrue:
            raise InputError(f"{cannot}: its probabilities() depend on a game's id or on what it has seen before")
        lack = "its probabilities() are not those of its moves" if is_offered else "it offers no probabilities()"
        raise InputError(
            f"{cannot}: its play is random, or depends on a game's id or on what it has seen before, and {lack}"
        )
    if is_untrue:
        warn(f"the probabilities() of {agent.name} are not those of its moves, so it is judged by its moves")
    return chances


def _could_come_from(played: Doubles, chances: Doubles) -> bool:
    """Whether it makes each move, and its likeliest one, about as often as its chances say."""
    likeliest = np.arange(len(chances)), chances.argmax(axis=1)
    played, chances = (np.column_stack([each, each[likeliest]]) for each in (played, chances))
    misses, spread = played - chances, np.sqrt((chances * (1 - chances)).sum(axis=0) + 1)
    return bool(abs(misses).max() < 1 and (abs(misses.sum(axis=0)) < DEVIATIONS * spread).all())


def memory_of(agent: Agent) -> str | None:
    """Why its play may depend on more than the position, as the end of a sentence about it. None if nothing says so."""
    if agent.members != (agent,):
        return "it is a mixture, and the best response to one needs a memory of which member has shown itself"
    if agent.watches or agent.hears_game_over:
        method = "watch" if agent.watches else "game_over"
        return f"its play may depend on what it remembers of a game, since it has {method}()"
    return None
