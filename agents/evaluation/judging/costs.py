"""What decisions cost, in a judge's opinion: the value of its own move less that of the move made (regret)."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from twod_env import Games, Rules
from twod_env.core import Doubles, Ints
from twod_env.game import hide_sealed_answers, states_of

from ...players.capabilities import Judge, value_noise
from ..results import WINDOWS, Decision

KEPT_DECISIONS = 6


def judged_moves(judge: Any, games: Games) -> tuple[Doubles, Doubles, Ints]:
    """The judge's action values; the value of its own play, against which a cost is measured; and its own move.

    The best of several noisy values is too high, and would blame everyone, the judge too. So a judge with noise is
    held to the move that it makes. A single cost can then be below 0, but their sum is about the share that is lost.
    """
    values = judge.action_values(games)
    if not value_noise(judge):
        return values, np.nanmax(values, axis=1), np.nanargmax(values, axis=1)
    chances = judge.probabilities(games)
    return values, np.nansum(chances * values, axis=1), chances.argmax(axis=1)


def costliest(decisions: Iterable[Decision]) -> list[Decision]:
    return sorted(decisions, key=lambda decision: (-decision.cost, decision.game))[:KEPT_DECISIONS]


@dataclasses.dataclass
class Costs:
    """The costs of one agent's decisions in a block.

    Attributes:
        by_game: Their sum in each game.
        by_kind: Their sum by [window, action taken].
    """

    by_game: Doubles
    by_kind: Doubles
    worst: list[Decision]


class CostMeter:
    """Follows a block's games, and grades the first agent of its line-up."""

    def __init__(self, judge: Judge, rules: Rules, numbers: Ints) -> None:
        self._judge, self._numbers = judge, numbers
        self.costs = Costs(np.zeros(len(numbers)), np.zeros((len(WINDOWS), rules.num_actions)), [])

    def watch(self, place: int, slots: Ints, games: Games, actions: Ints) -> None:
        if place:
            return
        games = hide_sealed_answers(games)
        (values, own, _), found, names = judged_moves(self._judge, games), self.costs, games.rules.action_names
        costs = own - values[np.arange(len(actions)), actions]
        found.by_game[slots] += costs
        np.add.at(found.by_kind, (states_of(games)["phase"], actions), costs)
        least = found.worst[-1].cost if len(found.worst) == KEPT_DECISIONS else value_noise(self._judge)
        for row in np.argsort(-costs, kind="stable")[: min(KEPT_DECISIONS, (costs > least).sum())]:
            decision = Decision(
                cost=float(costs[row]),
                game=int(self._numbers[slots[row]]),
                action=names[actions[row]],
                values={names[action]: float(values[row, action]) for action in games[row].legal_actions()},
                snapshot=games[row].snapshot(),
            )
            found.worst = costliest([*found.worst, decision])
