"""What a judge advises in one position, for hints, the tutor and reviews."""

import dataclasses
import math
from typing import Self

from twod_env import Game, Games, Rules
from twod_env.core import Doubles
from twod_env.game import Agent

from ..search.window import WindowSearch

# How many lines of play the search follows after each move. Nearly always these are all the lines that matter, so
# that a hint agrees with the review of the same position.
_ADVISED_LINES = 256
_LEAST_MISTAKE = 0.01  # A smaller cost is not worth a person's attention.
_ROUNDING_ERROR = 1e-9


@dataclasses.dataclass(frozen=True)
class Opinion:
    """What a judge thinks of each move in one position.

    Attributes:
        shares: For each legal action, the mover's share of the win after it.
    """

    shares: dict[int, float]

    @classmethod
    def from_action_values(cls, action_values: Doubles) -> Self:
        """The opinion in one row of an agent's `action_values`, where NaN marks an illegal action."""
        shares = {action: share for action, share in enumerate(action_values.tolist()) if not math.isnan(share)}
        return cls(shares)

    @property
    def best(self) -> list[int]:
        """The actions that give nothing away."""
        return [action for action in self.shares if self.loss(action) <= _ROUNDING_ERROR]

    def loss(self, action: int) -> float:
        """The win share that the action gives away, compared with the best action."""
        return max(self.shares.values()) - self.shares[action]


def adviser_of(judge: Agent, rules: Rules) -> Agent:
    """The agent whose values people are shown: the judge itself, or a search on top of the judge's values.

    A policy's critic is noisy, so its values of one position and the next do not fit each other. Under the search they
    do. The search also values a sealed answer where more than two seats answer at once.
    """
    is_noisy = judge.value_noise > 0
    has_many_sealed_answers = rules.sealed_exits and rules.num_players > 2
    if judge.offers_values and (is_noisy or has_many_sealed_answers):
        return WindowSearch(judge.name, judge, _ADVISED_LINES)
    return judge


def opinion_of(judge: Agent, game: Game) -> Opinion:
    """The judge's opinion of the moves of the seat that is to act in the game."""
    adviser = adviser_of(judge, game.rules)
    action_values = adviser.action_values(Games([game]))
    return Opinion.from_action_values(action_values[0])


def least_mistake(judge: Agent) -> float:
    """The least cost that is pointed out as a mistake. A smaller cost is trivial, or may be the judge's own error."""
    return max(_LEAST_MISTAKE, judge.value_noise)
