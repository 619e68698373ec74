"""The luck of the dice, in a judge's opinion: a control variate, as in AIVAT.

A throw's luck is the judge's value after it, less the mean of that same value over all its outcomes. So its
expectation is 0 whatever the judge thinks, and a result less all luck has the same expectation as the result.
"""

from typing import Any

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import Doubles, Ints, States, batch_kernel, due_faces
from twod_env.game import new_states, positions_of, states_of

from ...players.capabilities import Judge, value_noise

_AT_ONCE = 1024  # throws, each with up to 21 children
_MOVES_AHEAD = 32  # at most, however many jokers are held


def _values_ahead(judge: Any, positions: Positions, moves: int) -> Doubles:
    """The judge's values once it has played on in every seat, up to the next throw or for so many moves.

    A critic is least sure who is about to bank or to play a joker. Playing that out in the last round nearly halves
    the noise that is left. In earlier rounds it costs more time than it saves.
    """
    if not moves or not (positions.to_act >= 0).any():
        return judge.values(positions)
    _, distinct, copies = np.unique(positions.keys(), return_index=True, return_inverse=True)
    positions = positions[distinct]
    rules = positions.rules
    deciding = (positions.to_act >= 0) & (states_of(positions)["round_number"] == rules.rounds - 1)
    values = np.empty((len(positions), rules.num_players))
    if deciding.any():
        games = Games(positions[deciding])
        values[deciding] = _values_ahead(judge, games.play(judge.probabilities(games).argmax(axis=1)), moves - 1)
    if not deciding.all():
        values[~deciding] = judge.values(positions[~deciding])
    return values[copies]


def luck_of_throws(judge: Judge, due: Positions, faces: Ints) -> Doubles:
    """Throws x seats. `faces` has two for each throw, of which a reroll uses the first."""
    low, high = faces.min(axis=1), faces.max(axis=1)
    outcomes = np.where(due.dice_due == 1, faces[:, 0] - 1, (low - 1) * (14 - low) // 2 + high - low)
    luck = np.empty((len(due), due.rules.num_players))
    # A judge that searches has looked ahead already, and a sealed window has no one move to play.
    moves = _MOVES_AHEAD if value_noise(judge) and not due.rules.sealed_exits else 0
    for start in range(0, len(due), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        children = due[part].expand()
        values = _values_ahead(judge, children.positions, moves)
        first = np.flatnonzero(np.diff(children.parents, prepend=-1))
        luck[part] = values[first + outcomes[part]] - np.add.reduceat(values * children.probabilities[:, None], first)
    return luck


@batch_kernel
def _due_faces(states: States, keys: Ints, faces: Ints) -> None:
    for index in range(len(states)):
        faces[index, 0], faces[index, 1] = due_faces(states[index], keys[index])


class LuckMeter:
    """Follows a block's games, and sums each seat's luck. Throws wait until there are enough to judge at once."""

    def __init__(self, judge: Judge, rules: Rules, keys: Ints) -> None:
        self._judge, self._rules, self._keys = judge, rules, keys
        self._luck = np.zeros((len(keys), rules.num_players))
        self._waiting: list[tuple[Ints, States, Ints]] = []
        self._follow(np.arange(len(keys)), positions_of(rules, new_states(rules, len(keys))))

    def watch(self, _place: int, slots: Ints, games: Games, actions: Ints) -> None:
        self._follow(slots, games.play(actions))
        if sum(len(slots) for slots, _, _ in self._waiting) >= _AT_ONCE:
            self.luck()

    def luck(self) -> Doubles:
        """Games x seats, so far."""
        if self._waiting:
            slots, states, faces = (
                np.concatenate(each, dtype=each[0].dtype) for each in zip(*self._waiting, strict=True)
            )
            np.add.at(self._luck, slots, luck_of_throws(self._judge, positions_of(self._rules, states), faces))
            self._waiting.clear()
        return self._luck

    def _follow(self, slots: Ints, positions: Positions) -> None:
        """Throw the same dice that the games are about to, up to their next decisions."""
        while (due := positions.dice_due > 0).any():
            slots, positions, faces = slots[due], positions[due], np.empty((due.sum(), 2), np.int64)
            _due_faces(states_of(positions), self._keys[slots], faces)
            self._waiting.append((slots, states_of(positions), faces))
            positions = positions.throw(faces)
