"""The part that the two single-game environments share."""

from typing import Any

from ..actions import checked_action, refusal
from ..game import Game
from ..render.screen import Screen
from ..replay import Replay
from ..rules import PASS
from ..table import Dealer, Table
from .options import IllegalActions, pays_points, read_rules

NOT_RESET = "call reset() before using the environment"


class HostedGame:
    """One game at a time, with its dice, its record and its rendering."""

    metadata: dict[str, Any]

    def _host(self, reward: str, illegal_action: str, render_mode: str | None, rules: dict[str, Any]) -> None:
        self.rules = read_rules(rules)
        self.render_mode = render_mode
        self._pays_points = pays_points(reward)
        self._illegal = IllegalActions(illegal_action)
        self._screen = Screen(render_mode)
        self._dealer = Dealer(self.rules)
        self._table: Table | None = None
        self._names: tuple[str, ...] = ()

    def _live_table(self) -> Table:
        if self._table is None:
            raise RuntimeError(NOT_RESET)
        return self._table

    @property
    def game(self) -> Game:
        """The game in progress. Copy it before playing on it."""
        return self._live_table().game

    def replay(self) -> Replay:
        """The game so far."""
        table = self._live_table()
        return Replay(self.rules, tuple(table.moves()), self._names, table.start)

    def render(self) -> Any:
        return self._screen.show(self._live_table(), self._names, self.metadata["render_fps"])

    def close(self) -> None:
        self._screen.close()

    def _legal_or_pass(self, game: Game, action: object) -> tuple[int, bool]:
        """The action to play, and whether the one given was illegal."""
        number = checked_action(action, self.rules)
        if number in game._legal:
            return number, False
        self._illegal.report(refusal(game.snapshot(), number, game.legal_actions()))
        return PASS, True
