"""The results of grading an agent and of exploiting it."""

import dataclasses
from typing import Any

from twod_env.core import PHASES, THROW

from ..matches.intervals import Interval
from ..matches.results import Result
from ..output.digits import margin_of

WINDOWS = PHASES[:THROW]  # the names of the phases in which a seat decides, which are the keys of `Grade.by_window`


@dataclasses.dataclass(frozen=True, kw_only=True)
class ExactResult(Result):
    """What the best response takes from an agent. The part beyond 0.5 is the agent's exploitability.

    Attributes:
        agent: The agent's name.
        best_response_share: The responder's win share, as the mean of `by_seat`.
        by_seat: The responder's share from seat 0 and from seat 1.
        lead: The points by which the responder led as the game started.
        truncation_error: The true share differs from `best_response_share` by less than this.
        sampled: Whether the agent is a policy that sampled its moves.
        illegal_answers: How many of the agent's answers were bad and were played as PASS, or None if they were not
            counted.
    """

    agent: str
    best_response_share: float
    by_seat: tuple[float, float]
    lead: int
    truncation_error: float
    sampled: bool = False
    illegal_answers: int | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Exploited(Result):
    """What the local best response takes from a table of copies of an agent: a lower bound on its exploitability.

    Attributes:
        agent: The agent's name.
        gain: The exploiter's luck-adjusted win share, less the 1 / players of an equal player. Lower is better for the
            agent.
        ci95: The interval of `gain`.
        at_most: For a mixture in a solved game, an exact upper bound: the mean of its members' exploitabilities, by
            their weights. Otherwise None. A single agent's exploitability itself is given by `best_response`.
        judge: The name of the agent that valued the exploiter's moves, and measured the luck.
        games: How many games were played.
        sampled: Whether the agent is a policy that sampled its moves.
        seed: The seed of the dice.
        illegal_answers: How many of the agent's answers were bad and were played as PASS, or None if they were not
            counted.
    """

    agent: str
    gain: float
    ci95: Interval
    at_most: float | None = None
    judge: str
    games: int
    sampled: bool
    seed: int
    illegal_answers: int | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Decision:
    """One move of an agent, as the judge saw it.

    Attributes:
        cost: The win share that the move gave away.
        game: The number of the move's game, among the games of the seed.
        action: The name of the action taken.
        values: The judge's win share after each legal action, by the action's name.
        snapshot: The position, for `Game.from_snapshot`.
    """

    cost: float
    game: int
    action: str
    values: dict[str, float]
    snapshot: dict[str, Any]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Grade(Result):
    """The win share that an agent's decisions gave away against a judge, in that judge's opinion.

    Attributes:
        agent: The agent's name.
        judge: The judge's name.
        games: How many games were played.
        gap: The agent's regret: the sum of the costs of its decisions in a game, as a mean over the games.
        ci95: The gap's interval. Where no cost is negative it comes from a gamma distribution, after Fay and Feuer, and
            allows for one more game with a cost of 1. Otherwise it is computed in the same way as the interval of a win
            share.
        by_window: The gap, split by the window of each decision.
        by_action: The gap, split by the action that the agent took.
        costliest: The agent's six worst decisions.
        sampled: Whether the agent is a policy that sampled its moves.
        seed: The seed of the dice.
        illegal_answers: How many of the agent's answers were bad and were graded as PASS, or None if they were not
            counted.
    """

    agent: str
    judge: str
    games: int
    gap: float
    ci95: Interval
    by_window: dict[str, float]
    by_action: dict[str, float]
    costliest: tuple[Decision, ...] = dataclasses.field(repr=False)
    sampled: bool
    seed: int
    illegal_answers: int | None = None

    def _margin_of(self, field: str) -> float | None:
        is_part_of_gap = field.startswith(("by_window", "by_action"))
        return margin_of(self.gap, self.ci95) if is_part_of_gap else None
