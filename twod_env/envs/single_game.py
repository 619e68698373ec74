"""The part that the single-game environments share."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..checks import InputError, brief, whole_number
from ..core import PASS
from ..core.dice import subkey
from ..game import Game, Rules, Stream, root_key
from ..game.actions import checked_action, refusal
from ..records import Replay
from ..records.dealt import DealtGame
from .guard import NOT_RESET, CopiedWhole, Guard
from .options import IllegalActions, pays_points, read_rules
from .screen import Screen


class GameSequence:
    """Numbers an environment's games: a seed starts game 0, and each later reset the next one."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.game_number = -1
        self._root: int | None = None

    def deal(self, seed: int | None, options: Mapping[str, Any] | None) -> DealtGame:
        """The next game. Bad options change nothing, and unknown ones are ignored as the APIs ask."""
        game, script, start = self._read(options) if options is not None else (Game(self.rules), [], None)
        if seed is not None or self._root is None:
            self._root, self.game_number = root_key(seed, Stream.DICE), -1
        self.game_number += 1
        return DealtGame(game, subkey(self._root, self.game_number), script, start)

    def _read(self, options: Mapping[str, Any]) -> tuple[Game, list[int], dict[str, Any] | None]:
        if not isinstance(options, Mapping):
            raise InputError(f"options must be a dictionary, not {brief(options)}")
        faces = options.get("dice")
        if not isinstance(faces, list | tuple | np.ndarray | None):
            raise InputError(f"the option 'dice' must be a list of faces, not {brief(faces)}")
        script = [] if faces is None else [whole_number("a die", face, 1, 6) for face in faces]
        if options.get("snapshot") is None:
            return Game(self.rules), script, None
        game = Game.from_snapshot(options["snapshot"])
        if game.rules != self.rules:
            raise InputError(f"the snapshot has other rules ({game.rules}) than the environment ({self.rules})")
        return game, script, game.snapshot()


class SingleGameEnv(CopiedWhole):
    """One game at a time, with its dice, its record and its rendering."""

    metadata: dict[str, Any]

    def _set_up(self, reward: str, illegal_action: str, render_mode: str | None, rules: dict[str, Any]) -> None:
        self.rules = read_rules(rules)
        self.render_mode = render_mode
        self._pays_points = pays_points(reward)
        self._illegal = IllegalActions(illegal_action)
        self._screen = Screen(render_mode)
        self._sequence = GameSequence(self.rules)
        self._dealt: DealtGame | None = None
        self._guard = Guard()
        self._names: tuple[str, ...] = ()

    def _live_game(self) -> DealtGame:
        if self._dealt is None:
            raise RuntimeError(NOT_RESET)
        return self._dealt

    @property
    def game(self) -> Game:
        """The game in progress, sealed answers included. Copy it before playing on it."""
        return self._live_game().game

    def replay(self) -> Replay:
        """The game so far, as a `Replay`."""
        dealt = self._live_game()
        return Replay(self.rules, tuple(dealt.moves()), self._names, dealt.start)

    def render(self) -> Any:
        """Text for "ansi", and height x width x 3 bytes for "rgb_array". "human" draws in a window and gives None."""
        return self._screen.show(self._live_game(), self._names, self.metadata["render_fps"])

    def close(self) -> None:
        """Close the window, if there is one."""
        self._screen.close()

    def _legal_or_pass(self, game: Game, action: object) -> tuple[int, bool]:
        """The action to play, and whether the one given was illegal."""
        number = checked_action(action, self.rules)
        if number in game.legal_actions():
            return number, False
        self._illegal.report(refusal(game.snapshot(), number, game.legal_actions()))
        return PASS, True


@functools.cache
def mask_of(legal: tuple[int, ...], num_actions: int) -> NDArray[np.int8]:
    """The int8 mask of these actions. It is shared, so copy it before handing it out."""
    return np.isin(np.arange(num_actions), legal).astype(np.int8)
