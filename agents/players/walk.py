"""Playing on from a position to the next throw, where a critic is surest of its values.

The luck adjustment, grades, reviews, `champion-search` and the local best response all value positions this way.
"""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import (
    EXIT,
    STATE,
    Bools,
    Doubles,
    Ints,
    States,
    play_all,
    position_hashes,
)
from twod_env.game import games_of, hide_sealed_answers, positions_of, states_of

from .mixing import reopen_windows

LINES = 50  # that follow seats which sample: all but those with a chance below 2%
_MOST_MOVES = 48  # on one line, however many jokers are held
_LINES_AT_ONCE = 65_536
_REMEMBERED = 1 << 17
_FREE = -1


def in_sealed_window(positions: Positions) -> Bools:
    return (states_of(positions)["phase"] == EXIT) & positions.rules.sealed_exits


@dataclasses.dataclass(frozen=True)
class Walk:
    """How the seats play on, and who values the positions in which they stop.

    Attributes:
        values: Positions x seats.
        weights: Games x actions, each row summing to 1.
        lines: The most from one position. A line goes on with the weightiest move, and branches into each other one
            that keeps the product of its weights above 1 / lines.
        margin: With None, moves are averaged by their weights. Else the seat to act takes its best, by backward
            induction, and the weightiest counts this much more. Sealed answers are always averaged.
        own_weights: Those of the seat that is to act at the start, if it plays otherwise than the rest.
    """

    values: Callable[[Positions], Doubles]
    weights: Callable[[Games], Doubles]
    lines: int = LINES
    margin: float | None = None
    own_weights: Callable[[Games], Doubles] | None = None

    def from_positions(self, positions: Positions) -> Doubles:
        """Positions x seats."""
        return self._from(positions[:], np.full(len(positions), _FREE))

    def after_moves(self, games: Games) -> Doubles:
        """Games x actions x seats. NaN where an action is illegal."""
        rows, actions = np.nonzero(games.action_masks())
        found = np.full((len(games), games.rules.num_actions, games.rules.num_players), np.nan)
        found[rows, actions] = self._from(games[rows], actions)
        return found

    def _from(self, copies: Positions, moves: Ints) -> Doubles:
        """A sealed window starts again, because nobody knows what has been answered."""
        rules, states, seats = copies.rules, states_of(copies), copies.to_act
        if (sealed := in_sealed_window(copies)).any():
            reopen_windows(states[sealed], reopened := np.empty(sealed.sum(), STATE))
            states[sealed] = reopened
        found, step = np.empty((len(states), rules.num_players)), _LINES_AT_ONCE // self.lines
        for part in (slice(start, start + step) for start in range(0, len(states), step)):
            found[part] = self._walk(rules, states[part], seats[part], moves[part])
        return found

    def _walk(self, rules: Rules, states: States, seats: Ints, moves: Ints) -> Doubles:
        """All lines advance together. Each of `seats` makes its move of `moves` when it is first asked."""
        reach, each_action = np.ones(len(states)), np.arange(rules.num_actions)
        ends, levels = list[Any](), list[Any]()
        while len(levels) < _MOST_MOVES and (asked := states["legal"] != 0).any():
            ends.append(states.compress(~asked))
            states, seats, moves, reach = states.compress(asked), seats[asked], moves[asked], reach[asked]
            is_own, weights = states["polled"] == seats, (moves[:, None] == each_action) * 1.0
            free = ~is_own | (moves == _FREE)
            apart = free & is_own & (self.own_weights is not None)
            for weigh, theirs in ((self.weights, free & ~apart), (self.own_weights, apart)):
                if weigh and theirs.any():
                    weights[theirs] = weigh(hide_sealed_answers(games_of(rules, states.compress(theirs))))
            usual = weights.argmax(axis=1)[:, None] == each_action
            rows, actions = np.nonzero(usual | (weights * reach[:, None] > 1 / self.lines))
            weights, choosers = weights[rows, actions], states["polled"].astype(np.int64)
            choosers[in_sealed_window(games_of(rules, states)) | (self.margin is None)] = _FREE
            levels.append((asked, choosers, rows, weights, usual[rows, actions] * (self.margin or 0.0)))
            states, seats, moves = states.take(rows), seats[rows], np.where(free, moves, _FREE)[rows]
            reach = reach[rows] * weights
            play_all(states, actions)
        values = self.values(positions_of(rules, np.concatenate([*ends, states], dtype=STATE)))
        *stopped, found = np.split(values, np.cumsum([len(each) for each in ends], dtype=int))
        for own, (asked, *level) in zip(stopped[::-1], levels[::-1], strict=True):
            going, found = _backed_up(found, *level), np.empty((len(asked), rules.num_players))
            found[asked], found[~asked] = going, own
        return found


def _backed_up(values: Doubles, choosers: Ints, parents: Ints, weights: Doubles, bonuses: Doubles) -> Doubles:
    """The parents' values: the best of their children's for the chooser, or the weighted mean where none chooses."""
    first, seats = np.searchsorted(parents, np.arange(len(choosers))), choosers[parents]
    worth = values[np.arange(len(parents)), seats] + bonuses
    weights = np.where(seats == _FREE, weights, worth == np.maximum.reduceat(worth, first)[parents])
    return np.add.reduceat(values * weights[:, None], first) / np.add.reduceat(weights, first)[:, None]


class Memo:
    """A function of positions that is asked about each only once, for as long as a transposition table holds it.

    The table goes to no other process, and threads take turns at it.
    """

    def __init__(self, function: Callable[[Any], Doubles]) -> None:
        self._function, self._lock = function, threading.Lock()
        self._hashes, self._known = np.full(_REMEMBERED, -1), np.empty((_REMEMBERED, 0))

    def __call__(self, positions: Positions) -> Doubles:
        hashes = position_hashes(states_of(positions), positions.rules.num_players)
        slots = hashes % _REMEMBERED
        with self._lock:
            found, new = self._known[slots], np.flatnonzero(self._hashes[slots] != hashes)
            if len(new):
                _, first, copies = np.unique(hashes[new], return_index=True, return_inverse=True)
                answers = self._function(positions[new[first]])[copies]
                if answers.shape[1] != found.shape[1]:  # They are the first, or are for another number of seats.
                    self._hashes[:], self._known, found = -1, np.empty((_REMEMBERED, answers.shape[1])), answers
                found[new], self._known[slots[new]], self._hashes[slots[new]] = answers, answers, hashes[new]
        return found

    def forget(self) -> None:
        """A network's last digits depend on its batch, so seeded games start with an empty table."""
        with self._lock:
            self._hashes[:] = -1

    def __reduce__(self) -> Any:
        return Memo, (self._function,)
