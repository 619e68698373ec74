"""The render modes of the single-game environments. Drawing code is imported on first use."""

from collections.abc import Sequence
from typing import Any

import gymnasium

from ..checks import need_extra, one_of
from ..game import Game
from ..moves import make_move
from ..table import Table

RENDER_MODES = ("ansi", "rgb_array", "human")
FRAMES_PER_SECOND = 2
RECENT_EVENTS = 4


class Screen:
    """Follows a table, and shows it with the last things that happened."""

    def __init__(self, mode: str | None) -> None:
        self._mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        if mode in ("rgb_array", "human"):
            need_extra("render", "pygame" if mode == "human" else "PIL")
        self._table: Table | None = None
        self._window: Any = None

    def show(self, table: Table, names: Sequence[str]) -> Any:
        if self._mode is None:
            gymnasium.logger.warn("render() does nothing without a render_mode")
            return None
        scene = (table.game.snapshot(), names, self._follow(table, names))
        if self._mode == "ansi":
            from .text import draw_text

            return draw_text(*scene)
        from .picture import draw_picture

        frame = draw_picture(*scene)
        if self._mode == "rgb_array":
            return frame
        if self._window is None:
            from .window import Window

            self._window = Window(FRAMES_PER_SECOND)
        self._window.show(frame)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def _follow(self, table: Table, names: Sequence[str]) -> list[str]:
        from .story import tell
        from .words import seat_names

        if table is not self._table:
            self._table, self._told = table, 0
            self._game = Game(table.game.rules) if table.start is None else Game.from_snapshot(table.start)
            self._events: list[str] = []
        for move in table.moves()[self._told :]:
            before = self._game.snapshot()
            make_move(self._game, move)
            told = tell(before, move, self._game.snapshot(), seat_names(before, names))
            self._events = [*self._events, *told][-RECENT_EVENTS:]
            self._told += 1
        return self._events

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None}
