"""One game with its dice and its record: what the single-game environments are built on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import dice
from .checks import brief, whole_number
from .compiler import kernel
from .dice import Stream, root_key, subkey
from .engine import States
from .game import Game
from .moves import action_move, starting_game, throw_move
from .rules import Rules


@kernel
def _faces(states: States, key: int) -> tuple[int, int]:
    return dice.faces(states[0], key)


def keyed_faces(game: Game, key: int) -> tuple[int, ...]:
    """The faces of the throw that is due in the game with this key."""
    return _faces(game._states, key)[: game.dice_due]


def _throw_scripted(game: Game, key: int, script: list[int]) -> tuple[int, ...]:
    faces = (*script[: game.dice_due], *keyed_faces(game, key))[: game.dice_due]
    del script[: game.dice_due]
    game.throw(*faces)
    return faces


class Table:
    """A game that throws its own dice: the faces of `script` first, then keyed ones."""

    def __init__(self, game: Game, key: int, script: Sequence[int] = (), start: dict[str, Any] | None = None) -> None:
        self.game, self.key, self.start = game, key, start
        self._whole_script = tuple(script)
        self._script = list(script)
        self._actions: list[int] = []
        self._record: tuple[Game, list[int], list[str]] | None = None
        self._recorded = 0
        self._throw_while_due()

    def play(self, action: int) -> None:
        """Take an action that is known to be legal, and go on to the next decision or the end."""
        self._actions.append(action)
        if self._script:
            self.game.play(action)
            self._throw_while_due()
        else:
            self.game._play_on(action, self.key)

    def _throw_while_due(self) -> None:
        while self._script and self.game.dice_due:
            _throw_scripted(self.game, self.key, self._script)
        self.game._play_on(-1, self.key)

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


class Dealer:
    """Numbers an environment's games: a seed starts game 0, and each later reset the next one."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.game_number = -1
        self._root: int | None = None

    def deal(self, seed: int | None, options: Mapping[str, Any] | None) -> Table:
        """The next game. Bad options change nothing, and unknown ones are ignored as the APIs ask."""
        game, script, start = self._read(options) if options is not None else (Game(self.rules), [], None)
        if seed is not None or self._root is None:
            self._root, self.game_number = root_key(seed, Stream.DICE), -1
        self.game_number += 1
        return Table(game, subkey(self._root, self.game_number), script, start)

    def _read(self, options: Mapping[str, Any]) -> tuple[Game, list[int], dict[str, Any] | None]:
        if not isinstance(options, Mapping):
            raise ValueError(f"options must be a dictionary, not {brief(options)}")
        faces = options.get("dice")
        if not isinstance(faces, list | tuple | np.ndarray | None):
            raise ValueError(f"the option 'dice' must be a list of faces, not {brief(faces)}")
        script = [] if faces is None else [whole_number("a die", face, 1, 6) for face in faces]
        if options.get("snapshot") is None:
            return Game(self.rules), script, None
        game = Game.from_snapshot(options["snapshot"])
        if game.rules != self.rules:
            raise ValueError(f"the snapshot has other rules ({game.rules}) than the environment ({self.rules})")
        return game, script, game.snapshot()
