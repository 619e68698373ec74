"""The local best response (Lisý and Bowling, 2017): an exploiter that needs no training."""

from twod_env import Games, Rules
from twod_env.core import Doubles, Ints
from twod_env.game import Agent

from ..players.memo import Memo
from ..players.probabilities import ProbabilityFunction
from ..players.probe import stated_chances
from ..players.walk import Walk
from .window import best_moves

_ROUNDING = 1e-9  # A gain this small is rounding, even to a judge without noise.


def plays_alike(one: Agent, other: Agent) -> bool:
    """Whether these are two copies of one trained agent, which both sample or both do not."""
    shares_network = one.model is not None and one.model is other.model
    return shares_network and one.samples == other.samples


def moves_beyond_the_judge(action_values: Doubles, judge_chances: Doubles, judge: Agent) -> Ints:
    """The judge's likeliest move in each game, unless another is better by more than half the judge's noise."""
    margin = judge.value_noise / 2 + _ROUNDING
    return best_moves(action_values, judge_chances.argmax(axis=1), margin)


class LocalResponse(Agent):
    """Tries each move and plays on to the next throw, where it asks a judge for its share of the win.

    On the way, the other seats move as the rival would, and its own seat moves as the judge would. It plays the
    judge's move unless another is better by more than half the judge's noise. The benchmark is scored against this
    agent, so its play never changes.

    Args:
        rival: The agent to exploit, which is taken to hold all the other seats.
        rival_chances: Gives the rival's chance of making each move.
        judge: An agent with `values`.
        rules: The rules to play under.
    """

    rules: Rules

    def __init__(self, rival: Agent, rival_chances: ProbabilityFunction, judge: Agent, rules: Rules) -> None:
        self.name = f"local best response to {rival.name}"
        self.rules = rules
        self._rival = rival
        self._judge = judge
        self._judge_values = Memo(judge.values)
        self._judge_chances = Memo(stated_chances(judge))
        self._rival_chances = Memo(rival_chances)
        if plays_alike(rival, judge):
            self._walk = Walk(self._judge_values, self._judge_chances)
        else:
            self._walk = Walk(self._judge_values, self._rival_chances, first_seat_weights=self._judge_chances)

    def check_rules(self, rules: Rules) -> None:
        self._rival.check_rules(rules)
        self._judge.check_rules(rules)

    def reseed(self, seed: int) -> None:
        self._rival.reseed(seed)
        self._judge.reseed(seed)
        self._judge_values.forget()
        self._judge_chances.forget()
        self._rival_chances.forget()

    def decide(self, games: Games) -> Ints:
        action_values = self._walk.action_values(games)
        return moves_beyond_the_judge(action_values, self._judge_chances(games), self._judge)
