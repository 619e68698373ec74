"""Playing on from a position to the next throw, where a critic is surest of its values.

The luck adjustment, grades, reviews, `champion-search` and the local best response all value positions this way.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import Games, Positions, Rules
from twod_env.core import EXIT, STATE, Bools, Doubles, Ints, States, batch_kernel, is_sealed, play
from twod_env.game import games_of, hide_sealed_answers, positions_of, states_of

from .sealed_kernels import reopen_windows

LINES = 50  # that follow seats which sample: all but those with a chance below 2%
_MOST_MOVES = 48  # on one line, however many jokers are held
_LINES_AT_ONCE = 65_536
_NONE = -1
_LINE_FIELDS = [
    ("seat", "i8"),  # that was to act at the line's start
    ("move", "i8"),  # that this seat must make when it is next asked, if any
    ("reach", "f8"),  # the lines that it may still branch into
    ("parent", "i8"),  # the line that it was one move ago. The rest is about that move
    ("weight", "f8"),
    ("is_usual", "?"),
    ("chooser", "i8"),  # the seat that takes the best of the parent's moves, unless they are averaged
]
_LINE = np.dtype((np.record, np.dtype(_LINE_FIELDS, align=True)))
Lines = NDArray[Any]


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
        return self._from(positions[:], _NONE)

    def after_moves(self, games: Games) -> Doubles:
        """Games x actions x seats. NaN where an action is illegal."""
        rows, actions = np.nonzero(games.action_masks())
        found = np.full((len(games), games.rules.num_actions, games.rules.num_players), np.nan)
        found[rows, actions] = self._from(games[rows], actions)
        return found

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, for the seat to act."""
        return self.after_moves(games)[np.arange(len(games)), :, games.to_act]

    def _from(self, copies: Positions, moves: Ints | int) -> Doubles:
        """A sealed window starts again, because nobody knows what has been answered."""
        rules, states, lines = copies.rules, states_of(copies), np.zeros(len(copies), _LINE)
        lines["seat"], lines["move"], lines["reach"] = copies.to_act, moves, self.lines
        if (sealed := in_sealed_window(copies)).any():
            reopen_windows(states[sealed], reopened := np.empty(sealed.sum(), STATE))
            states[sealed] = reopened
        found, step = np.empty((len(states), rules.num_players)), _LINES_AT_ONCE // self.lines
        for part in (slice(start, start + step) for start in range(0, len(states), step)):
            found[part] = self._walk(rules, states[part], lines[part])
        return found

    def _walk(self, rules: Rules, states: States, lines: Lines) -> Doubles:
        """All lines advance together, so that a network is asked about many positions at once."""
        levels = list[Lines]()
        while len(levels) < _MOST_MOVES and (asked := states["legal"] != 0).any():
            weights, is_own = np.zeros((len(states), rules.num_actions)), states["polled"] == lines["seat"]
            free = asked & ~(is_own & (lines["move"] != _NONE))
            sides = [(self.weights, free & ~is_own), (self.own_weights, free & is_own)] if self.own_weights else []
            for weigh, theirs in sides or [(self.weights, free)]:
                if len(rows := theirs.nonzero()[0]):
                    weights[rows] = weigh(hide_sealed_answers(games_of(rules, states.take(rows))))
            states, lines = _branch(states, lines, weights, self.margin is not None)
            levels.append(lines)
        values = self.values(positions_of(rules, states))
        for lines in reversed(levels):
            values = _backed_up(lines, values, self.margin or 0.0)
        return values


@batch_kernel
def _branch(states: States, lines: Lines, weights: Doubles, is_search: bool) -> tuple[States, Lines]:
    """The lines one move further. One that has stopped stays as it is."""
    room = len(lines)
    for parent in range(len(lines)):
        for action in range(weights.shape[1]):
            room += int(weights[parent, action] * lines[parent].reach > 1)
    children, longer, count = np.empty(room, STATE), np.empty(room, _LINE), 0
    for parent in range(len(lines)):
        state, line = states[parent], lines[parent]
        is_bound = line.move != _NONE and state.polled == line.seat
        usual = line.move if is_bound else weights[parent].argmax()
        for action in range(weights.shape[1]):
            if action == usual or weights[parent, action] * line.reach > 1:
                children[count], longer[count] = state, line
                child = longer[count]
                child.parent, child.is_usual = parent, action == usual
                child.weight = 1.0 if is_bound or not state.legal else weights[parent, action]
                child.reach, child.move = line.reach * child.weight, _NONE if is_bound else line.move
                child.chooser = state.polled if is_search and not is_sealed(state) else _NONE
                if state.legal:
                    play(children[count], action)
                count += 1
    return children[:count], longer[:count]


@batch_kernel
def _backed_up(lines: Lines, values: Doubles, margin: float) -> Doubles:
    """The parents' values: the best of their children's for the chooser, or the weighted mean where none chooses."""
    parents = lines[-1].parent + 1
    found, totals, best = np.zeros((parents, values.shape[1])), np.zeros(parents), np.full(parents, -1.0)
    for index in range(len(lines)):
        line = lines[index]
        kept, weight = 1.0, line.weight
        if line.chooser != _NONE:
            worth = values[index, line.chooser] + margin * line.is_usual
            kept, weight = (0.0, 1.0) if worth > best[line.parent] else (1.0, 0.0)
            best[line.parent] = max(best[line.parent], worth)
        totals[line.parent] = kept * totals[line.parent] + weight
        part = weight / totals[line.parent]
        for seat in range(values.shape[1]):
            found[line.parent, seat] += (values[index, seat] - found[line.parent, seat]) * part
    return found
