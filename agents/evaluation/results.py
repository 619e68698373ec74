"""What evaluations return. Every result records the rules, seed and versions that made it."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from twod_env import Rules

from ..runs import versions
from .costs import Decision
from .statistics import Interval

_OPTIONAL = ("adjusted_share", "adjusted_difference", "adjusted_elo", "adjusted_ci95", "judge")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Result:
    rules: Rules
    versions: dict[str, str] = dataclasses.field(default_factory=versions, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data, the rules and versions last."""
        fields = _plain(dataclasses.asdict(self))
        return {key: fields[key] for key in sorted(fields, key=lambda key: key in ("rules", "versions"))}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None or key not in _OPTIONAL}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if value in (math.inf, -math.inf) else value  # An interval's open end; JSON has no infinity.


@dataclasses.dataclass(frozen=True, kw_only=True)
class MatchResult(Result):
    """How one agent did. A win is a lone win, and a tie counts its share in `win_share`.

    `opponent` names the agent in all other seats, or in a line-up the others in seat order. The last three
    fields are set by `luck_adjusted=True`: the share less the luck of the dice, and who measured that luck.
    """

    agent: str
    opponent: str
    games: int
    win_share: float
    ci95: Interval
    wins: int
    ties: int
    losses: int
    mean_score: float
    par: float
    sampled: bool
    seed: int
    adjusted_share: float | None = None
    adjusted_ci95: Interval | None = None
    judge: str | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """The first candidate's win share less the second's, against one opponent on the same dice."""

    first: MatchResult
    second: MatchResult
    difference: float
    ci95: Interval
    seed: int
    adjusted_difference: float | None = None
    adjusted_ci95: Interval | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rating:
    agent: str
    elo: float
    ci95: Interval
    adjusted_elo: float | None = None
    adjusted_ci95: Interval | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tournament(Result):
    """A round robin: each pairing from both sides, and the ratings from best to worst."""

    matches: tuple[MatchResult, ...]
    ratings: tuple[Rating, ...]
    seed: int

    def share(self, agent: str, opponent: str) -> float:
        """An entry of the cross table."""
        return {(match.agent, match.opponent): match.win_share for match in self.matches}[agent, opponent]


@dataclasses.dataclass(frozen=True, kw_only=True)
class ExactResult(Result):
    """What the best response takes from an agent, starting `lead` points ahead of it.

    `by_seat` is its share from seat 0 and from seat 1, and `best_response_share` their mean.
    The true share is within `truncation_error` of it.
    """

    agent: str
    best_response_share: float
    by_seat: tuple[float, float]
    lead: int
    truncation_error: float
    sampled: bool = False


@dataclasses.dataclass(frozen=True, kw_only=True)
class Grade(Result):
    """What an agent's decisions cost it in a game against the judge, in the judge's opinion and in win share.

    `by_window` and `by_action` each sum to `gap`, the second by the action that the agent took. `costliest` has
    its worst decisions, each with `cost`, `game`, `action`, `values` and `snapshot`.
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


def best_estimate(match: MatchResult) -> tuple[float, Interval]:
    """The luck-adjusted share and its interval if they were measured, else the plain ones."""
    if match.adjusted_share is None or match.adjusted_ci95 is None:
        return match.win_share, match.ci95
    return match.adjusted_share, match.adjusted_ci95


def share_name(matches: Sequence[MatchResult]) -> str:
    """What `best_estimate` gives for these."""
    return "win share" if matches[0].adjusted_share is None else "luck-adjusted share"
