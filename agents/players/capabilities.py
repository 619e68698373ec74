"""What an agent may offer beside its moves, and how one of these follows from another."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from twod_env import Games, InputError, Positions, Rules
from twod_env.core import BANK, EXIT, PASS, STATE, Doubles, Ints
from twod_env.game import positions_of, states_of

from .mixing import CELLS, close_windows, solve_windows

NO_SEARCH = (
    "a search by values plays sealed exits with 2 players only, since among more a sealed window "
    "has many equilibria and no one value"
)


class Judge(Protocol):
    """An agent that has opinions, in win share.

    One whose moves are not those of its best values has `probabilities` and `value_noise` too.
    """

    name: str
    rules: Rules | None

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats."""

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, for the seat to act. NaN where an action is illegal."""


def value_noise(judge: object) -> float:
    """How much of a cost may be this judge's own error. 0 if it plays by its values."""
    return getattr(judge, "value_noise", 0.0)


def weights_of(agent: object) -> Any:
    """The policy or the value network of a trained agent, which has its record of `training`. Else None."""
    return getattr(agent, "policy", None) or getattr(agent, "network", None)


def certainly(actions: Ints, rules: Rules) -> Doubles:
    """The probabilities of an agent that takes these actions without fail."""
    return np.eye(rules.num_actions)[actions]


def banking(chances: Doubles, rules: Rules) -> Doubles:
    """The probabilities of an agent that banks with these chances, and else stays."""
    found = np.zeros((len(chances), rules.num_actions))
    found[:, PASS], found[:, BANK] = 1 - chances, chances
    return found


def weigh_actions(values: Callable[[Positions], Doubles], games: Games) -> tuple[Doubles, Doubles]:
    """Action values, from a function that values positions; and the chance of banking in each matrix game, else NaN.

    In a sealed window an answer is valued against the other seat's mix in the equilibrium, and not against "stays".
    """
    rules, states = games.rules, states_of(games)
    check_searchable(rules)
    found, chances = np.full((len(games), rules.num_actions), np.nan), np.full(len(games), np.nan)
    together = (states["phase"] == EXIT) & (states["in_round"] == 3) & rules.sealed_exits
    if together.any():
        shared = games[together]
        closed, mix, answers = np.empty(CELLS * len(shared), STATE), np.empty(len(shared)), np.empty((len(shared), 2))
        close_windows(states_of(shared), closed)
        cells = values(positions_of(rules, closed))[:, 0].reshape(-1, CELLS).copy()
        solve_windows(cells, shared.to_act, mix, answers)
        chances[together], found[together, :2] = mix, answers
    if not together.all():
        children = (games[~together] if together.any() else games).expand()
        rows = np.flatnonzero(~together)[children.parents]
        found[rows, children.actions] = values(children.positions)[np.arange(len(rows)), games.to_act[rows]]
    return found, chances


def can_search(rules: Rules) -> bool:
    return rules.num_players == 2 or not rules.sealed_exits


def check_searchable(rules: Rules) -> None:
    if not can_search(rules):
        raise InputError(NO_SEARCH)
