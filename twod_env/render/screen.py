"""The render modes of the single-game environments. Drawing code is imported on first use."""

from collections.abc import Sequence
from typing import Any

import gymnasium

from ..checks import need_extra, one_of
from ..table import Table

RENDER_MODES = ("ansi", "rgb_array", "human")
FRAMES_PER_SECOND = 2


class Screen:
    """Follows a table, and shows it with the last things that happened."""

    def __init__(self, mode: str | None) -> None:
        self._mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        if mode in ("rgb_array", "human"):
            need_extra("render", "pygame")
        self._table: Table | None = None
        self._window: Any = None

    def show(self, table: Table, names: Sequence[str], frames_per_second: float) -> Any:
        if self._mode is None:
            gymnasium.logger.warn("render() does nothing without a render_mode")
            return None
        from .story import Narrator

        if table is not self._table:
            self._table, self._narrator = table, Narrator(table.game.rules, table.start, names)
        for move in table.moves()[len(self._narrator.moves) :]:
            self._narrator.follow(move)
        if self._mode == "ansi":
            from .text import draw_text

            return draw_text(*self._narrator.scene())
        from .picture import draw_picture
        from .window import Window

        frame = draw_picture(*self._narrator.scene())
        if self._mode == "rgb_array":
            return frame
        self._window = self._window or Window()
        self._window.show(frame, frames_per_second)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None}
