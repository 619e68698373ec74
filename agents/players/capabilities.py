"""What an agent may offer beside its moves, and how one of these follows from another."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import Doubles, Ints


class Judge(Protocol):
    """An agent that has opinions, in win share."""

    name: str
    rules: Rules | None

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats."""

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, for the seat to act. NaN where an action is illegal."""


def certainly(actions: Ints, rules: Rules) -> Doubles:
    """The probabilities of an agent that takes these actions without fail."""
    return np.eye(rules.num_actions)[actions]


def values_after_actions(values: Callable[[Positions], Doubles], games: Games) -> Doubles:
    """Action values, from a function that values positions."""
    children = games.expand()
    found = np.full((len(games), games.rules.num_actions), np.nan)
    rows, seats = np.arange(len(children.parents)), games.to_act[children.parents]
    found[children.parents, children.actions] = values(children.positions)[rows, seats]
    return found
