"""The local best response (Lisý and Bowling, 2017): an exploiter that needs no training."""

from collections.abc import Callable

from twod_env import Games, Rules
from twod_env.core import Doubles, Ints
from twod_env.game import Agent

from ..players.memo import Memo
from ..players.probe import stated_chances
from ..players.walk import Walk
from .window import best_moves

_ROUNDING = 1e-9


def plays_alike(one: Agent, other: Agent) -> bool:
    """Whether these are two copies of one trained agent, which both sample or both do not."""
    weights, samples = one.model, one.samples
    return weights is not None and weights is other.model and samples == other.samples


class LocalResponse(Agent):
    """It tries each move and plays on to the next throw, where it asks the judge for its share.

    On the way the other seats move by the rival's `chances`, and its own as the judge would. It leaves the judge's
    move only for more than half the judge's noise. The benchmark is scored against it, so its play never changes.
    """

    rules: Rules

    def __init__(self, rival: Agent, chances: Callable[[Games], Doubles], judge: Agent, rules: Rules) -> None:
        self.name, self.rules = f"local best response to {rival.name}", rules
        self._rival, self._judge = rival, judge
        self._memos = values, theirs, own = Memo(judge.values), Memo(chances), Memo(stated_chances(judge))
        self._own = own
        self._walk = Walk(values, own) if plays_alike(rival, judge) else Walk(values, theirs, own_weights=own)

    def check_rules(self, rules: Rules) -> None:
        self._rival.check_rules(rules)
        self._judge.check_rules(rules)

    def reseed(self, seed: int) -> None:
        self._rival.reseed(seed)
        self._judge.reseed(seed)
        for memo in self._memos:
            memo.forget()

    def decide(self, games: Games) -> Ints:
        margin = self._judge.value_noise / 2 + _ROUNDING
        return best_moves(self._walk.action_values(games), self._own(games).argmax(axis=1), margin)
