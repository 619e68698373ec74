"""What a judge advises in one position, for hints, the tutor and reviews."""

import dataclasses
import math
from typing import Any

from twod_env import Game, Games, Rules
from twod_env.core import Doubles
from twod_env.game import Agent

from ..search.window import WindowSearch

_ADVISED_LINES = 256  # after each move. Nearly always that is all that matter, and a hint is then what a review shows.
_MISTAKE = 0.01  # the least cost that is worth a person's attention


def adviser_of(judge: Agent, rules: Rules) -> Any:
    """Whose values people are shown. A policy's critic is put under the search, so that its values fit each other."""
    needs_search = judge.value_noise or (rules.sealed_exits and rules.num_players > 2)
    return WindowSearch(judge.name, judge, _ADVISED_LINES) if needs_search and judge.offers_values else judge


@dataclasses.dataclass(frozen=True)
class Opinion:
    """What a judge advises in one position.

    Attributes:
        shares: The mover's share of the win after each legal action.
    """

    shares: dict[int, float]

    @classmethod
    def of(cls, shares: Doubles) -> "Opinion":
        return cls({action: share for action, share in enumerate(shares.tolist()) if not math.isnan(share)})

    @property
    def best(self) -> list[int]:
        return [action for action in self.shares if self.loss(action) <= 1e-9]

    def loss(self, action: int) -> float:
        return max(self.shares.values()) - self.shares[action]


def opinion_of(judge: Agent, game: Game) -> Opinion:
    return Opinion.of(adviser_of(judge, game.rules).action_values(Games([game]))[0])


def least_mistake(judge: Agent) -> float:
    return max(_MISTAKE, judge.value_noise)
