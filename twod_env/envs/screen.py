"""The render modes of the single-game environments. The picture's code is imported on first use."""

from collections.abc import Sequence
from typing import Any

import gymnasium

from ..checks import need_extra, one_of
from ..records import Narrator
from ..records.dealt import DealtGame
from ..render import draw_text, picture_of

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 2}


class Screen:
    """Follows a game, and shows it with the last things that happened."""

    def __init__(self, mode: str | None) -> None:
        self._mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        if mode == "human":  # Not for "rgb_array", which stable-baselines3 asks for whether or not it will draw.
            need_extra("render", "pygame")
        self._dealt: DealtGame | None = None
        self._window: Any = None

    def show(self, dealt: DealtGame, names: Sequence[str], frames_per_second: float) -> Any:
        if self._mode is None:
            gymnasium.logger.warn("render() does nothing without a render_mode")
            return None
        if dealt is not self._dealt:
            self._dealt, self._narrator = dealt, Narrator(dealt.game.rules, dealt.start, names)
        for move in dealt.moves()[len(self._narrator.moves) :]:
            self._narrator.follow(move)
        if self._mode == "ansi":
            return draw_text(*self._narrator.scene())

        frame = picture_of(*self._narrator.scene())
        if self._mode == "rgb_array":
            return frame
        from ..render.picture import Window

        self._window = self._window or Window()
        self._window.show(frame, frames_per_second)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None}
