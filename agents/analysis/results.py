"""What grading an agent and exploiting it give."""

import dataclasses
from typing import Any

from twod_env.core import PHASES, THROW

from ..matches.intervals import Interval
from ..matches.results import Result

WINDOWS = PHASES[:THROW]


@dataclasses.dataclass(frozen=True, kw_only=True)
class ExactResult(Result):
    """What the best response takes from an agent. Beyond 0.5, that is the agent's exploitability.

    Attributes:
        agent: Its name.
        best_response_share: The responder's win share, as the mean of `by_seat`.
        by_seat: Its share from seat 0 and from seat 1.
        lead: The points by which the responder led as the game started.
        truncation_error: The true share is within this of the one given.
        sampled: The agent was judged as it samples.
        illegal_answers: With `illegal="pass"`, the bad answers of your own agent, which count as PASS.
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
        agent: Its name.
        gain: The exploiter's luck-adjusted share, less par.
        ci95: Its interval.
        judge: Who valued the exploiter's moves, and measured the luck.
        games: How many were played.
        sampled: The agent is a policy that sampled its moves.
        seed: Of the dice.
        illegal_answers: With `illegal="pass"`, the bad answers of your own agent, which were played as PASS.
    """

    agent: str
    gain: float
    ci95: Interval
    judge: str
    games: int
    sampled: bool
    seed: int
    illegal_answers: int | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Decision:
    """One move of an agent, as the judge saw it.

    Attributes:
        cost: The win share that it gave away.
        game: The number of its game under the seed.
        action: The name of the action taken.
        values: The judge's win share after each legal action, by its name.
        snapshot: The position, for `Game.from_snapshot`.
    """

    cost: float
    game: int
    action: str
    values: dict[str, float]
    snapshot: dict[str, Any]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Grade(Result):
    """What an agent's decisions cost it against the judge, in the judge's opinion and in win share.

    Attributes:
        agent: Its name.
        judge: The judge's name.
        games: How many were played.
        gap: The mean sum of its costs in a game.
        ci95: The gap's interval. Where no cost is negative it comes from a gamma distribution, after Fay and Feuer,
            and allows for one more game with a cost of 1. Otherwise it is made like that of a share.
        by_window: The gap, split by the window of each decision.
        by_action: The gap, split by the action that the agent took.
        costliest: Its six worst decisions.
        sampled: The agent is a policy that sampled its moves.
        seed: Of the dice.
        illegal_answers: With `illegal="pass"`, the bad answers of your own agent, which were graded as PASS.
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
