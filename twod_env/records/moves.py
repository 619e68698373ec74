"""The written form of moves: `3-5` is a roll, `4` a reroll, and `1:bank` an action of seat 1."""

import re
from collections.abc import Mapping
from typing import Any

from ..checks import InputError, brief, one_of
from ..core import ACTION_NAMES
from ..game import Game, Rules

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
