"""The base class of the environments that play one game at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import logger

from ..checks import InputError, brief, one_of, whole_number
from ..core import PASS
from ..core.dice import subkey
from ..extras import need_extra
from ..game import Game, Stream, checked_history, root_key
from ..game.game import checked_action, refusal
from ..records import Narrator, Replay
from ..records.dealt_game import DealtGame
from ..records.notation import starting_game
from ..render import draw_text, picture_of
from .copying import CopiedWhole
from .guard import NOT_RESET, Guard
from .illegal_actions import IllegalActionReporter
from .keywords import pays_points, read_rules

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 2}


class SingleGameEnv(CopiedWhole):
    """Keeps one game at a time, with its dice, its record and its rendering."""

    metadata: dict[str, Any]

    def _set_up(
        self, reward: str, illegal_action: str, render_mode: str | None, history: int, rules: dict[str, Any]
    ) -> None:
        """Read the keywords that all these environments have. A subclass's `__init__` calls this first."""
        self.rules = read_rules(rules)
        self.history = checked_history(history)
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        # "rgb_array" is not checked here, because stable-baselines3 asks for it whether or not it will draw.
        if render_mode == "human":
            need_extra("render", "pygame")
        self._pays_points = pays_points(reward)
        self._illegal_action_reporter = IllegalActionReporter(illegal_action)
        self._guard = Guard()
        self._names: tuple[str, ...] = ()  # of the players, by seat
        self._dice_root: int | None = None
        self._game_number = -1
        self._dealt: DealtGame | None = None
        self._narrator: Narrator | None = None
        self._window: Any = None

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> DealtGame:
        """Deal game 0 of a seed, or without a seed the next game. A bad seed or option changes nothing.

        Unknown options are ignored, as PettingZoo and Gymnasium require.
        """
        if options is None:
            options = {}
        if not isinstance(options, Mapping):
            raise InputError(f"options must be a dictionary, not {brief(options)}")
        scripted_faces = _checked_faces(options.get("dice"))
        snapshot = options.get("snapshot")
        game = starting_game(self.rules, snapshot)
        if snapshot is not None and game.rules != self.rules:
            raise InputError(f"the snapshot has other rules ({game.rules}) than the environment ({self.rules})")

        if seed is not None or self._dice_root is None:
            self._dice_root = root_key(seed, Stream.DICE)
            self._game_number = 0
        else:
            self._game_number += 1
        self._narrator = None
        start = None if snapshot is None else game.snapshot()
        return DealtGame(game, subkey(self._dice_root, self._game_number), scripted_faces, start)

    def _current_deal(self) -> DealtGame:
        """The game with its dice. Raises RuntimeError before the first reset."""
        if self._dealt is None:
            raise RuntimeError(NOT_RESET)
        return self._dealt

    def _legal_or_pass(self, game: Game, action: object) -> tuple[int, bool]:
        """The action to play, and whether the given action was illegal and has been replaced by PASS."""
        number = checked_action(action, self.rules)
        if number in game.legal_actions():
            return number, False
        self._illegal_action_reporter.report(refusal(game, number))
        return PASS, True

    @property
    def game(self) -> Game:
        """The game in progress, sealed answers included. Copy it before playing on it."""
        return self._current_deal().game

    def replay(self) -> Replay:
        """The game so far, as a `Replay`."""
        dealt = self._current_deal()
        return Replay(self.rules, tuple(dealt.moves()), self._names, dealt.start)

    def render(self) -> Any:
        """Text for "ansi", and height x width x 3 bytes for "rgb_array". "human" draws in a window and gives None."""
        dealt = self._current_deal()
        if self.render_mode is None:
            logger.warn("render() does nothing without a render_mode")
            return None
        scene = self._narrator_of(dealt).scene()
        if self.render_mode == "ansi":
            return draw_text(*scene)
        frame = picture_of(*scene)
        if self.render_mode == "rgb_array":
            return frame
        if self._window is None:
            from ..render.picture import Window  # It needs pygame, which is optional.

            self._window = Window()
        self._window.show(frame, self.metadata["render_fps"])
        return None

    def _narrator_of(self, dealt: DealtGame) -> Narrator:
        """The narrator of this game, after it has caught up with the moves since the last `render`."""
        if self._narrator is None:
            self._narrator = Narrator(self.rules, dealt.start, self._names)
        already_told = len(self._narrator.moves)
        for move in dealt.moves()[already_told:]:
            self._narrator.follow(move)
        return self._narrator

    def close(self) -> None:
        """Close the window, if there is one."""
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        """Leave the window out of copies and pickles."""
        return {**self.__dict__, "_window": None}


def _checked_faces(faces: object) -> list[int]:
    """The reset option "dice" as a list of faces."""
    if faces is None:
        return []
    if not isinstance(faces, list | tuple | np.ndarray):
        raise InputError(f"the option 'dice' must be a list of faces, not {brief(faces)}")
    return [whole_number("a die", face, 1, 6) for face in faces]
