"""The value of each move, worked out from a function that values positions."""

from collections.abc import Callable

import numpy as np

from twod_env import Games, InputError, Positions, Rules
from twod_env.core import EXIT, STATE, Doubles
from twod_env.game import games_of, positions_of, states_of

from .sealed_kernels import CELLS, close_windows, reopen_windows, solve_windows

_NO_SEARCH = (
    "a search by values plays sealed exits with 2 players only, since among more a sealed window "
    "has many equilibria and no one value"
)


def weigh_actions(
    values: Callable[[Positions], Doubles], games: Games, probabilities: Callable[[Games], Doubles] | None = None
) -> tuple[Doubles, Doubles]:
    """Action values, from a function that values positions; and the chance of banking in each matrix game, else NaN.

    In a sealed window an answer is valued against the other seat's mix in the equilibrium, and not against "stays".
    With more seats there is no one equilibrium, so the others are taken to answer with these `probabilities`.
    """
    rules, states = games.rules, states_of(games)
    if probabilities is None:
        check_searchable(rules)
    found, chances = np.full((len(games), rules.num_actions), np.nan), np.full(len(games), np.nan)
    together = (states["phase"] == EXIT) & (np.bitwise_count(states["in_round"]) > 1) & rules.sealed_exits
    if together.any() and rules.num_players > 2 and probabilities is not None:
        found[together, :2] = _against_answers(values, games[together], probabilities)
    elif together.any():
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


def _against_answers(
    values: Callable[[Positions], Doubles], games: Games, probabilities: Callable[[Games], Doubles]
) -> Doubles:
    """Games x 2: the values of staying and of banking, over every way in which the other seats may answer."""
    states, found = np.empty(len(games), STATE), np.zeros((len(games), 2))
    reopen_windows(states_of(games), states)
    rows, chances, own = np.arange(len(games)), np.ones(len(games)), np.zeros(len(games), np.int64)
    unasked = np.bitwise_count(states["in_round"]).astype(np.int64)
    while len(rows):
        asked = games_of(games.rules, states)
        is_own, children = asked.to_act == games.to_act[rows], asked.expand()
        parents, answers = children.parents, children.actions
        chances = chances[parents] * np.where(is_own[parents], 1, probabilities(asked)[parents, answers])
        rows, own, unasked = rows[parents], np.where(is_own[parents], answers, own[parents]), unasked[parents] - 1
        if (closed := (unasked == 0) & (chances > 0)).any():
            shares = values(children.positions[closed])[np.arange(closed.sum()), games.to_act[rows[closed]]]
            np.add.at(found, (rows[closed], own[closed]), chances[closed] * shares)
        going = (unasked > 0) & (chances > 0)
        states = states_of(children.positions[going])
        rows, chances, own, unasked = rows[going], chances[going], own[going], unasked[going]
    return found


def check_searchable(rules: Rules) -> None:
    if rules.sealed_exits and rules.num_players > 2:
        raise InputError(_NO_SEARCH)
