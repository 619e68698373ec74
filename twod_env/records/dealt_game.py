"""A game that throws its own dice, and can tell all its moves afterwards."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..game import Game
from ..game.game import play_keyed, state_array
from .kernels import read_due_faces, write_rewards
from .notation import action_move, starting_game, throw_move

_NO_ACTION = -1  # With this, `play_keyed` only throws.


def keyed_faces(game: Game, key: int) -> tuple[int, ...]:
    """The faces of the throw that is due in the game with this key."""
    return read_due_faces(state_array(game), key)[: game.dice_due]


def _throw_scripted(game: Game, key: int, script: list[int]) -> tuple[int, ...]:
    """Make the throw that is due, and return its faces. They are taken off `script`, and are keyed once it runs out."""
    count = game.dice_due
    faces = (*script[:count], *keyed_faces(game, key))[:count]
    del script[:count]
    game.throw(*faces)
    return faces


@dataclasses.dataclass
class _Transcript:
    """A second copy of a game, which follows the real game in order to write down its moves."""

    game: Game
    script: list[int]
    moves: list[str] = dataclasses.field(default_factory=list)
    num_actions: int = 0


class DealtGame:
    """A game that throws its own dice, so that it always stands at a decision or at its end.

    Args:
        game: The game to play, which is not copied.
        key: The key of the game's dice.
        script: Faces that the dice show, one by one, before the keyed dice take over.
        start: The snapshot that `game` was made from, or None if it is a new game.
    """

    def __init__(self, game: Game, key: int, script: Sequence[int] = (), start: dict[str, Any] | None = None) -> None:
        self.game = game
        self.key = key
        self.start = start
        self._whole_script = tuple(script)
        self._script_left = list(script)
        self._actions: list[int] = []
        self._transcript: _Transcript | None = None
        starting_scores = start["scores"] if start else [0] * game.rules.num_players
        self._paid_scores = np.array(starting_scores, np.int64)
        self._throw_while_due()

    def play(self, action: int) -> int | None:
        """Take an action that is known to be legal, throw the dice that follow, and return the seat to act."""
        self._actions.append(action)
        if not self._script_left:
            return play_keyed(self.game, action, self.key)
        self.game.play(action)
        return self._throw_while_due()

    def rewards(self, for_points: bool) -> list[float]:
        """Each seat's reward since the last call: for its points, or else for the win once the game is over."""
        rewards = np.empty(len(self._paid_scores))
        write_rewards(state_array(self.game), for_points, self._paid_scores, rewards)
        return rewards.tolist()

    def moves(self) -> list[str]:
        """Every move so far. The throws are worked out again here, so that `play` need not spend time on them."""
        if self._transcript is None:
            self._transcript = _Transcript(starting_game(self.game.rules, self.start), list(self._whole_script))
        transcript = self._transcript
        game = transcript.game
        while game.dice_due or transcript.num_actions < len(self._actions):
            if game.dice_due:
                faces = _throw_scripted(game, self.key, transcript.script)
                transcript.moves.append(throw_move(*faces))
            else:
                action = self._actions[transcript.num_actions]
                transcript.moves.append(action_move(game.to_act, action))
                game.play(action)
                transcript.num_actions += 1
        return transcript.moves

    def _throw_while_due(self) -> int | None:
        while self._script_left and self.game.dice_due:
            _throw_scripted(self.game, self.key, self._script_left)
        return play_keyed(self.game, _NO_ACTION, self.key)
