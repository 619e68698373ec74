"""Grading an agent by what its decisions cost.

A decision's cost (its regret) is the value of the judge's own move, less the value of the move that was made. An
agent's gap is the sum of its costs in a game, averaged over games against the judge.
"""

import dataclasses
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from twod_env import Game, Games, InputError, Rules
from twod_env.core import Doubles, Ints
from twod_env.envs import Slots
from twod_env.game import Agent, hide_sealed_answers, states_of

from ..matches.intervals import Interval, Sample
from ..matches.listening import Listener, Measure, Moves, Outcomes
from ..matches.match import Match
from ..players.probabilities import one_hot
from ..players.walk import Walk
from .advice import opinion_of
from .results import WINDOWS, Decision, Grade

_KEPT_DECISIONS = 6


class ContradictedError(InputError):
    """The graded games contradict their judge, so its gap cannot be trusted."""


class _CostlyMove(NamedTuple):
    cost: float
    game_number: int
    action: int
    position: Game


@dataclasses.dataclass
class BlockCosts:
    """The costs of one agent's decisions in a block.

    Attributes:
        by_game: Their sum in each game.
        by_window_and_action: Their sum by the window of the decision and the action that was taken.
        costliest: The worst few decisions, worst first.
    """

    by_game: Doubles
    by_window_and_action: Doubles
    costliest: list[_CostlyMove]


class Costs(Measure):
    """The costs of the first agent's decisions, in a match whose other seats the judge holds."""

    def __init__(self, judge: Agent, rules: Rules) -> None:
        self._judge = judge
        low, high = possible_gaps(judge)
        self._gaps = Sample(low, high)
        self._by_window_and_action = np.zeros((len(WINDOWS), rules.num_actions))
        self._costliest: list[_CostlyMove] = []

    def new_listeners(self) -> list[Listener[Any]]:
        return [CostListener(self._judge)]

    def add(self, outcomes: Outcomes) -> None:
        costs: BlockCosts = outcomes.reports[CostListener]
        self._gaps.add(costs.by_game)
        self._by_window_and_action += costs.by_window_and_action
        self._costliest = _worst_of([*self._costliest, *costs.costliest])

    def grade(self, match: Match) -> Grade:
        """The grade, once the match that this measured is over. Raises `ContradictedError` if its result disagrees."""
        agent = match.lineup[0]
        rules = match.settings.rules
        games = self._gaps.count
        by_window = self._by_window_and_action.sum(axis=1) / games
        by_action = self._by_window_and_action.sum(axis=0) / games
        costs_may_be_negative = self._gaps.low < 0
        grade = Grade(
            agent=agent.name,
            judge=self._judge.name,
            games=games,
            gap=self._gaps.mean,
            ci95=self._gaps.interval() if costs_may_be_negative else self._gaps.skewed_interval(),
            by_window=dict(zip(WINDOWS, by_window.tolist(), strict=True)),
            by_action=dict(zip(rules.action_names, by_action.tolist(), strict=True)),
            costliest=_as_advised(self._judge, self._costliest),
            sampled=agent.samples,
            illegal_answers=match.tallies[0].illegal_answers,
            rules=rules,
            seed=match.settings.seed,
        )
        check_gap(grade, match.tallies[0].shares)
        return grade


class CostListener(Listener[BlockCosts]):
    """Asks the judge what each decision of the line-up's first agent costs."""

    def __init__(self, judge: Agent) -> None:
        self._judge = judge
        self.hears_round_by_round = judge.judges_by_round

    def begin(self, slots: Slots) -> None:
        self._game_numbers = slots.numbers
        self._costs = BlockCosts(np.zeros(len(slots.all)), np.zeros((len(WINDOWS), slots.rules.num_actions)), [])

    def hear(self, moves: Moves) -> None:
        if moves.agent_index != 0:
            return
        games = hide_sealed_answers(moves.games)
        costs = costs_of(self._judge, games, moves.actions)
        windows = states_of(games)["phase"]
        self._costs.by_game[moves.rows] += costs
        np.add.at(self._costs.by_window_and_action, (windows, moves.actions), costs)
        self._keep_costliest(moves, games, costs)

    def report(self, outcomes: Outcomes) -> BlockCosts:
        return self._costs

    def _keep_costliest(self, moves: Moves, games: Games, costs: Doubles) -> None:
        kept = self._costs.costliest
        cost_to_beat = kept[-1].cost if len(kept) == _KEPT_DECISIONS else 0
        count = min(_KEPT_DECISIONS, (costs > cost_to_beat).sum())
        for index in np.argsort(-costs, kind="stable")[:count]:
            game_number = int(self._game_numbers[moves.rows[index]])
            kept.append(_CostlyMove(costs[index], game_number, int(moves.actions[index]), games[index]))
        self._costs.costliest = _worst_of(kept)


def possible_gaps(judge: Agent) -> Interval:
    """The range in which a gap lies. Only a judge with noise can find that a move costs less than nothing."""
    return (-1.0, 1.0) if judge.value_noise else (0.0, 1.0)


def costs_of(judge: Agent, games: Games, actions: Ints) -> Doubles:
    """What each of these actions costs the seat that takes it, in win share.

    A judge without noise compares the action with its best one. A judge with noise compares it with the move that
    the judge itself would make, because the best of several noisy values is too high and would blame everyone, the
    judge included. A single cost can then be below 0, but the sum of the costs is about the share that is lost.
    """
    if not judge.value_noise:
        values = judge.action_values(games)
        return np.nanmax(values, axis=1) - values[np.arange(len(games)), actions]

    weights = judge.probabilities(games) - one_hot(actions, games.rules)
    differs = np.count_nonzero(weights, axis=1) > 0
    costs = np.zeros(len(games))
    if differs.any():
        values = _values_as_it_plays_on(judge, games[differs])
        costs[differs] = np.nansum(weights[differs] * values, axis=1)
    return costs


def _values_as_it_plays_on(judge: Agent, games: Games) -> Doubles:
    """Games x actions: the value of each move, if the judge then plays all seats up to the next throw."""
    if judge.offers_values:
        return Walk(judge.values, judge.probabilities).action_values(games)
    return judge.action_values(games)


def check_gap(grade: Grade, shares: Sample) -> None:
    """Refuse a gap that is far from the share which the agent really lost in the same games.

    By chance alone that happens less than once in 10,000 times.
    """
    lost = 1 / grade.rules.num_players - shares.mean
    share_low, share_high = shares.interval()
    gap_low, gap_high = grade.ci95
    share_margin = (share_high - share_low) / 2
    gap_margin = gap_high - grade.gap if lost > grade.gap else grade.gap - gap_low
    margin = share_margin + gap_margin
    if abs(grade.gap - lost) > margin + max(abs(lost) / 2, margin):
        raise ContradictedError(
            f"no gap is given, since the games contradict the judge {grade.judge}: by its values {grade.agent} gives "
            f"away {grade.gap:.3f}, but it lost {lost:.3f} ± {share_margin:.3f} against it. A judge needs long "
            "training by self-play, under the same rules. Name another with --judge, or measure with --luck-adjusted"
        )


def _worst_of(moves: Iterable[_CostlyMove]) -> list[_CostlyMove]:
    """The few costliest moves. Of two that cost the same, the one from the earlier game comes first."""
    ranked = sorted(moves, key=lambda move: (-move.cost, move.game_number))
    return ranked[:_KEPT_DECISIONS]


def _as_advised(judge: Agent, moves: Iterable[_CostlyMove]) -> tuple[Decision, ...]:
    """The moves with the values that a hint or a review would show. A move that these values clear is left out."""
    decisions = []
    for move in moves:
        opinion = opinion_of(judge, move.position)
        names = move.position.rules.action_names
        decision = Decision(
            cost=opinion.loss(move.action),
            game=move.game_number,
            action=names[move.action],
            values={names[action]: share for action, share in opinion.shares.items()},
            snapshot=move.position.snapshot(),
        )
        if decision.cost > judge.value_noise:
            decisions.append(decision)
    decisions.sort(key=lambda decision: -decision.cost)
    return tuple(decisions)
