"""Works out the value of each move by looking one move ahead, with a function that values positions.

An answer in a sealed exit window needs more care, because its value depends on answers that the seat cannot see.
"""

from typing import NamedTuple

import numpy as np

from twod_env import Games, InputError, Rules
from twod_env.core import STATE, Doubles
from twod_env.game import games_of, positions_of, states_of

from .probabilities import ProbabilityFunction
from .sealed_kernels import ANSWERS, CELLS, close_windows, reopen_windows, solve_windows
from .walk import ValueFunction, in_sealed_window


class WeighedActions(NamedTuple):
    """What one move of lookahead finds in a batch of games.

    Attributes:
        values: Games x actions, in win share for the seat to act. NaN where an action is illegal.
        bank_chances: For each game that is a matrix game (a sealed window of two players who are both in), the
            chance that the seat to act banks in the equilibrium. NaN for every other game.
    """

    values: Doubles
    bank_chances: Doubles


def check_searchable(rules: Rules) -> None:
    """Raise `InputError` if a function that values positions is not enough to value moves under these rules."""
    if rules.sealed_exits and rules.num_players > 2:
        raise InputError(
            "a search by values plays sealed exits with 2 players only, since among more a sealed window "
            "has many equilibria and no one value"
        )


def weigh_actions(
    values: ValueFunction, games: Games, probabilities: ProbabilityFunction | None = None
) -> WeighedActions:
    """Value each legal action of each game by the position that it leads to.

    With two players, a sealed answer is valued against the other seat's mix in the equilibrium of the window. With
    more players there is no single equilibrium, so the other seats are taken to answer with `probabilities`.

    Raises:
        InputError: The games have sealed exits and more than two players, and no `probabilities` are given.
    """
    rules = games.rules
    if probabilities is None:
        check_searchable(rules)
    action_values = np.full((len(games), rules.num_actions), np.nan)
    bank_chances = np.full(len(games), np.nan)

    seats_in = np.bitwise_count(states_of(games)["in_round"])
    is_simultaneous = in_sealed_window(games) & (seats_in > 1)
    ordinary_games = games
    if is_simultaneous.any():
        ordinary_games = games[~is_simultaneous]
        windows = games[is_simultaneous]
        if rules.num_players > 2 and probabilities is not None:
            action_values[is_simultaneous, :ANSWERS] = _expect_other_answers(values, windows, probabilities)
        else:
            solved = _solve_matrix_games(values, windows)
            action_values[is_simultaneous, :ANSWERS] = solved.values
            bank_chances[is_simultaneous] = solved.bank_chances

    if not is_simultaneous.all():
        children = ordinary_games.expand()
        rows = np.flatnonzero(~is_simultaneous)[children.parents]
        child_values = values(children.positions)
        action_values[rows, children.actions] = child_values[np.arange(len(rows)), games.to_act[rows]]
    return WeighedActions(action_values, bank_chances)


def _solve_matrix_games(values: ValueFunction, games: Games) -> WeighedActions:
    """Solve sealed windows of two seats. The values have two columns, for staying and for banking."""
    closed_windows = np.empty(CELLS * len(games), STATE)
    close_windows(states_of(games), closed_windows)
    shares_of_seat_0 = values(positions_of(games.rules, closed_windows))[:, 0]
    cells = shares_of_seat_0.reshape(-1, CELLS).copy()  # The kernel is compiled for contiguous arrays.

    bank_chances = np.empty(len(games))
    answer_values = np.empty((len(games), ANSWERS))
    solve_windows(cells, games.to_act, bank_chances, answer_values)
    return WeighedActions(answer_values, bank_chances)


def _expect_other_answers(values: ValueFunction, games: Games, probabilities: ProbabilityFunction) -> Doubles:
    """Games x 2: the values of staying and of banking, averaged over all the ways in which the others may answer.

    Each window is opened again and answered seat by seat. A branch is one sequence of the answers so far.
    """
    answer_values = np.zeros((len(games), ANSWERS))

    # Each of these arrays has an entry for each branch.
    states = np.empty(len(games), STATE)
    reopen_windows(states_of(games), states)
    rows = np.arange(len(games))  # the game that the branch belongs to
    chances = np.ones(len(games))  # the chance of the other seats' answers
    mover_answers = np.zeros(len(games), np.int64)  # the answer of the seat whose moves are being valued
    seats_to_ask = np.bitwise_count(states["in_round"]).astype(np.int64)

    while len(rows):
        branches = games_of(games.rules, states)
        children = branches.expand()
        parents = children.parents
        mover_answered = (branches.to_act == games.to_act[rows])[parents]
        answer_chances = probabilities(branches)[parents, children.actions]

        rows = rows[parents]
        chances = chances[parents] * np.where(mover_answered, 1, answer_chances)
        mover_answers = np.where(mover_answered, children.actions, mover_answers[parents])
        seats_to_ask = seats_to_ask[parents] - 1

        is_closed = (seats_to_ask == 0) & (chances > 0)
        if is_closed.any():
            closed_rows = rows[is_closed]
            closed_values = values(children.positions[is_closed])
            shares = closed_values[np.arange(len(closed_rows)), games.to_act[closed_rows]]
            np.add.at(answer_values, (closed_rows, mover_answers[is_closed]), chances[is_closed] * shares)

        is_open = (seats_to_ask > 0) & (chances > 0)
        states = states_of(children.positions[is_open])
        rows = rows[is_open]
        chances = chances[is_open]
        mover_answers = mover_answers[is_open]
        seats_to_ask = seats_to_ask[is_open]
    return answer_values
