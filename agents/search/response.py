"""The local best response (Lisý and Bowling, 2017): an exploiter that needs no training."""

from collections.abc import Callable
from typing import Any

from twod_env import Games, Rules
from twod_env.core import Doubles, Ints
from twod_env.game import Agent

from ..players.capabilities import value_noise
from ..players.probe import stated_chances
from ..players.walk import Memo, Walk
from .window import best_moves, own_shares

_ROUNDING = 1e-9


class LocalResponse(Agent):
    """It tries each move and plays on to the next throw, where it asks the judge for its share.

    On the way the other seats move by the rival's `chances`, and its own as the judge would. It leaves the judge's
    move only for more than half the judge's noise. The benchmark is scored against it, so its play never changes.
    """

    rules: Rules

    def __init__(self, rival: Agent, chances: Callable[[Games], Doubles], judge: Any, rules: Rules) -> None:
        self.name, self.rules = f"local best response to {rival.name}", rules
        self._rival, self._judge = rival, judge
        self._memos = values, theirs, own = Memo(judge.values), Memo(chances), Memo(stated_chances(judge))
        self._walk, self._own = Walk(values, theirs, own_weights=own), own

    def check_rules(self, rules: Rules) -> None:
        self._rival.check_rules(rules)
        self._judge.check_rules(rules)

    def reseed(self, seed: int) -> None:
        self._rival.reseed(seed)
        self._judge.reseed(seed)
        for memo in self._memos:
            memo.forget()

    def decide(self, games: Games) -> Ints:
        shares = own_shares(self._walk.after_moves(games), games)
        return best_moves(shares, self._own(games).argmax(axis=1), value_noise(self._judge) / 2 + _ROUNDING)
