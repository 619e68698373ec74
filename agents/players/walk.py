"""Values a position by playing on to the next throw of the dice, where a critic is surest of its values.

The luck adjustment, grades, reviews, `champion-search` and the local best response all value positions this way.
A line is one sequence of moves from the position. Lines branch where a seat has several likely moves.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import EXIT, STATE, Bools, Doubles, Ints, States
from twod_env.game import games_of, hide_sealed_answers, positions_of, states_of

from .probabilities import ProbabilityFunction
from .sealed_kernels import reopen_windows
from .walk_kernels import LINE, NO_MOVE, Lines, back_up, extend_lines

#: Gives positions x seats: each seat's expected share of the win.
ValueFunction = Callable[[Positions], Doubles]
#: Gives games x actions. It is also told each game's origin: the index of the position that the walk came from.
WeightsByOrigin = Callable[[Games, Ints], Doubles]

DEFAULT_LINES = 50  # enough to follow seats that sample along every line with a chance above 2%
_MOST_MOVES = 48  # on one line, however many jokers are held
_LINES_AT_ONCE = 65_536


def in_sealed_window(positions: Positions) -> Bools:
    """Whether each position is in an exit window whose answers are sealed."""
    return (states_of(positions)["phase"] == EXIT) & positions.rules.sealed_exits


@dataclasses.dataclass(frozen=True)
class Walk:
    """How the seats play on to the next throw, and what values the positions in which they stop.

    Attributes:
        values: Values the position at the end of each line.
        weights: Gives each move of the seat to act a weight, such as its probability.
        lines: The most lines from one position. A line goes on with the move of the highest weight. It also branches
            into each other move that keeps the product of its weights above 1 / lines.
        margin: With None, a position's value is the mean of its moves' values, by their weights. With a number, the
            seat to act takes its best move, by backward induction, and the move of the highest weight counts this
            much more in that choice. Sealed answers are always averaged.
        first_seat_weights: The weights for the seat that is to act at the start, if it plays unlike the others.
        rival_weights: The weights for all the other seats, if they depend on which position the walk came from, as
            they do for a seat that has learned about its rivals in each game.
    """

    values: ValueFunction
    weights: ProbabilityFunction
    lines: int = DEFAULT_LINES
    margin: float | None = None
    first_seat_weights: ProbabilityFunction | None = None
    rival_weights: WeightsByOrigin | None = None

    def from_positions(self, positions: Positions) -> Doubles:
        """Positions x seats: the value of each position."""
        return self._walk_from(positions[:], np.arange(len(positions)), NO_MOVE)

    def after_moves(self, games: Games) -> Doubles:
        """Games x actions x seats: the value of each move for every seat. NaN where an action is illegal."""
        rows, actions = np.nonzero(games.action_masks())
        values = np.full((len(games), games.rules.num_actions, games.rules.num_players), np.nan)
        values[rows, actions] = self._walk_from(games[rows], rows, actions)
        return values

    def action_values(self, games: Games) -> Doubles:
        """Games x actions: the value of each move for the seat to act. NaN where an action is illegal."""
        return self.after_moves(games)[np.arange(len(games)), :, games.to_act]

    def _walk_from(self, starts: Positions, origins: Ints, forced_moves: Ints | int) -> Doubles:
        """Positions x seats, if the seat to act makes its forced move. This changes `starts`, so pass a copy."""
        states = states_of(starts)
        lines = np.zeros(len(starts), LINE)
        lines["first_seat"] = starts.to_act
        lines["forced_move"] = forced_moves
        lines["budget"] = self.lines

        # A sealed window starts again, because nobody knows what has been answered in it.
        is_sealed = in_sealed_window(starts)
        if is_sealed.any():
            reopened = np.empty(is_sealed.sum(), STATE)
            reopen_windows(states[is_sealed], reopened)
            states[is_sealed] = reopened

        values = np.empty((len(states), starts.rules.num_players))
        batch_size = _LINES_AT_ONCE // self.lines
        for first in range(0, len(states), batch_size):
            batch = slice(first, first + batch_size)
            values[batch] = self._walk_batch(starts.rules, states[batch], lines[batch], origins[batch])
        return values

    def _walk_batch(self, rules: Rules, states: States, lines: Lines, origins: Ints) -> Doubles:
        """Play all lines to their ends, value the ends, and back the values up to the starts.

        The lines advance together, a move at a time, so that a network is asked about many positions at once.
        """
        seats_choose = self.margin is not None
        lines_by_depth = []
        for _ in range(_MOST_MOVES):
            has_mover = states["legal"] != 0
            if not has_mover.any():
                break
            weights = self._weigh_moves(rules, states, lines, origins, has_mover)
            states, lines = extend_lines(states, lines, weights, seats_choose)
            origins = origins[lines["parent"]]
            lines_by_depth.append(lines)

        values = self.values(positions_of(rules, states))
        margin = 0.0 if self.margin is None else self.margin
        for lines in reversed(lines_by_depth):
            values = back_up(lines, values, margin)
        return values

    def _weigh_moves(self, rules: Rules, states: States, lines: Lines, origins: Ints, has_mover: Bools) -> Doubles:
        """Lines x actions. The row of a line that has stopped, or whose move is forced, is 0."""
        is_first_seat = states["polled"] == lines["first_seat"]
        is_forced = is_first_seat & (lines["forced_move"] != NO_MOVE)
        is_free = has_mover & ~is_forced
        weights = np.zeros((len(states), rules.num_actions))

        def fill_in(is_wanted: Bools, weigh: ProbabilityFunction) -> None:
            rows = is_wanted.nonzero()[0]
            if len(rows):
                games = games_of(rules, states.take(rows))
                weights[rows] = weigh(hide_sealed_answers(games))

        rival_weights = self.rival_weights
        if self.first_seat_weights is None and rival_weights is None:
            fill_in(is_free, self.weights)
            return weights

        is_rival = is_free & ~is_first_seat
        if rival_weights is None:
            fill_in(is_rival, self.weights)
        else:
            fill_in(is_rival, lambda games: rival_weights(games, origins[is_rival]))
        fill_in(is_free & is_first_seat, self.first_seat_weights or self.weights)
        return weights
