"""Written moves, and a game that throws its own dice and keeps them.

`3-5` is a roll, `4` a reroll, and `1:bank` an action of seat 1.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..checks import InputError, brief, one_of
from ..core import ACTION_NAMES, Doubles, Ints, States, kernel
from ..core.dice import due_faces
from ..core.engine import pay
from ..game import Game, Rules
from ..game.game import play_keyed, state_array

_THROW = re.compile(r"([0-9])(?:-([0-9]))?")
_ACTION = re.compile(r"([0-9]):(\w+)")


def starting_game(rules: Rules, start: Mapping[str, Any] | None) -> Game:
    """Where a record of moves begins: at a snapshot, or else at a new game."""
    return Game(rules) if start is None else Game.from_snapshot(start)


def throw_move(*faces: int) -> str:
    return "-".join(map(str, faces))


def action_move(seat: int | None, action: int) -> str:
    return f"{seat}:{ACTION_NAMES[action]}"


def parse_move(move: object) -> tuple[tuple[int, ...], int | None, str]:
    """A throw as (faces, None, ""), and an action as ((), seat, name)."""
    if isinstance(move, str):
        if throw := _THROW.fullmatch(move):
            return tuple(int(face) for face in throw.groups() if face), None, ""
        if action := _ACTION.fullmatch(move):
            return (), int(action[1]), action[2]
    raise InputError(f'{brief(move)} is no move. Moves look like "3-5", "4" or "1:bank"')


def make_move(game: Game, move: object) -> None:
    faces, seat, name = parse_move(move)
    if faces:
        game.throw(*faces)
    elif game.to_act not in (seat, None):
        raise InputError(f"seat {game.to_act} is to act, not seat {seat}")
    else:
        game.play(ACTION_NAMES.index(one_of("action", name, game.rules.action_names)))


@kernel
def _faces(states: States, key: int) -> tuple[int, int]:
    return due_faces(states[0], key)


@kernel
def _pay(states: States, for_points: bool, paid: Ints, rewards: Doubles) -> None:
    pay(states[0], for_points, paid, rewards)


def keyed_faces(game: Game, key: int) -> tuple[int, ...]:
    """The faces of the throw that is due in the game with this key."""
    return _faces(state_array(game), key)[: game.dice_due]


def _throw_scripted(game: Game, key: int, script: list[int]) -> tuple[int, ...]:
    faces = (*script[: game.dice_due], *keyed_faces(game, key))[: game.dice_due]
    del script[: game.dice_due]
    game.throw(*faces)
    return faces


class DealtGame:
    """A game that throws its own dice: the faces of `script` first, then keyed ones."""

    def __init__(self, game: Game, key: int, script: Sequence[int] = (), start: dict[str, Any] | None = None) -> None:
        self.game, self.key, self.start = game, key, start
        self._whole_script = tuple(script)
        self._script = list(script)
        self._actions: list[int] = []
        self._record: tuple[Game, list[int], list[str]] | None = None
        self._recorded = 0
        self._paid = np.array(start["scores"] if start else [0] * game.rules.num_players, np.int64)
        self._throw_while_due()

    def play(self, action: int) -> int | None:
        """Take an action that is known to be legal, go on to the next decision or the end, and give the seat to act."""
        self._actions.append(action)
        if not self._script:
            return play_keyed(self.game, action, self.key)
        self.game.play(action)
        return self._throw_while_due()

    def rewards(self, for_points: bool) -> list[float]:
        """Each seat's reward since the last call."""
        rewards = np.empty(len(self._paid))
        _pay(state_array(self.game), for_points, self._paid, rewards)
        return rewards.tolist()

    def _throw_while_due(self) -> int | None:
        while self._script and self.game.dice_due:
            _throw_scripted(self.game, self.key, self._script)
        return play_keyed(self.game, -1, self.key)

    def moves(self) -> list[str]:
        """Every move so far. Throws are worked out again here, so that play need not note them."""
        if self._record is None:
            game = starting_game(self.game.rules, self.start)
            self._record = (game, list(self._whole_script), [])
        game, script, moves = self._record
        while game.dice_due or self._recorded < len(self._actions):
            if game.dice_due:
                moves.append(throw_move(*_throw_scripted(game, self.key, script)))
            else:
                moves.append(action_move(game.to_act, self._actions[self._recorded]))
                game.play(self._actions[self._recorded])
                self._recorded += 1
        return moves
