"""Moves as text: `3-5` is a roll, `4` a reroll, and `1:bank` an action of seat 1."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..checks import InputError, brief, one_of
from ..core import ACTION_NAMES
from ..game import Game, Rules

_THROW = re.compile(r"([0-9])(?:-([0-9]))?")
_ACTION = re.compile(r"([0-9]):(\w+)")


class Move(NamedTuple):
    """The parts of a written move.

    Attributes:
        faces: The faces of a throw. Empty for an action.
        seat: The seat that takes an action. None for a throw.
        action_name: The name of an action, such as "bank". Empty for a throw.
    """

    faces: tuple[int, ...]
    seat: int | None
    action_name: str


def starting_game(rules: Rules, start: Mapping[str, Any] | None) -> Game:
    """The game with which a record of moves begins: the snapshot `start`, or a new game if that is None."""
    return Game(rules) if start is None else Game.from_snapshot(start)


def throw_move(*faces: int) -> str:
    """Write a throw as a move, such as "3-5"."""
    return "-".join(map(str, faces))


def action_move(seat: int | None, action: int) -> str:
    """Write a seat's action as a move, such as "1:bank"."""
    return f"{seat}:{ACTION_NAMES[action]}"


def parse_move(move: object) -> Move:
    """Split a written move into its parts. Only its form is checked, and not whether a game would allow it."""
    if isinstance(move, str):
        throw = _THROW.fullmatch(move)
        if throw:
            faces = tuple(int(face) for face in throw.groups() if face)
            return Move(faces, None, "")
        action = _ACTION.fullmatch(move)
        if action:
            return Move((), int(action[1]), action[2])
    raise InputError(f'{brief(move)} is no move. Moves look like "3-5", "4" or "1:bank"')


def make_move(game: Game, move: object) -> None:
    """Make a written move in the game. Raises `InputError` if the move is illegal or names the wrong seat."""
    faces, seat, action_name = parse_move(move)
    if faces:
        game.throw(*faces)
        return
    if game.to_act not in (seat, None):
        raise InputError(f"seat {game.to_act} is to act, not seat {seat}")
    one_of("action", action_name, game.rules.action_names)
    game.play(ACTION_NAMES.index(action_name))
