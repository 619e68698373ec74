"""What evaluations return. Every result records the rules, seed and versions that made it."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from twod_env import Rules
from twod_env.core import PHASES, THROW

from ..output.rows import Tabular, plain
from ..output.tables import ResultTable, span
from ..runs import versions
from .stats.intervals import Interval

WINDOWS = PHASES[:THROW]
_OPTIONAL = ("adjusted_", "judge", "illegal_answers", "opponent_illegal_answers")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Result(Tabular):
    rules: Rules
    versions: dict[str, str] = dataclasses.field(default_factory=versions, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data, the rules and versions last."""
        fields = plain(dataclasses.asdict(self, dict_factory=_without_what_is_unset))
        return {key: fields[key] for key in sorted(fields, key=lambda key: key in ("rules", "versions"))}


def _without_what_is_unset(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    if fields[0][0] == "num_players":
        return Rules(**dict(fields)).to_dict()
    return {key: value for key, value in fields if value is not None or not key.startswith(_OPTIONAL)}


@dataclasses.dataclass(frozen=True, kw_only=True)
class MatchResult(Result):
    """How one agent did. A win is a lone win, and a tie counts its share in `win_share`.

    `opponent` names the agent in all other seats, or in a line-up the others in seat order.
    `luck_adjusted=True` sets the share less the luck of the dice, and the judge who measured that luck.
    `illegal="pass"` sets the counts of bad answers, for each side that is a user's agent.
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
    illegal_answers: int | None = None
    opponent_illegal_answers: int | None = None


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

    parts = ("ratings", "matches")

    def tables(self) -> list[ResultTable]:
        names = [rating.agent for rating in self.ratings]
        shares = {(match.agent, match.opponent): f"{best_estimate(match)[0]:.3f}" for match in self.matches}
        cross = [[one, *(shares.get((one, other), "-") for other in names)] for one in names]
        ratings = [
            (r.agent, f"{r.elo:+.0f}", span(r.ci95, "+.0f"), *adjusted_cells(r.adjusted_elo, r.adjusted_ci95, "+.0f"))
            for r in self.ratings
        ]
        header = ("agent", "rating", "95% interval", *adjusted_header(self.matches))
        return [
            ResultTable(
                f"Cross table: the row's {share_name(self.matches)} against the column", ["agent", *names], cross
            ),
            ResultTable("Bradley-Terry ratings on the Elo scale, with a mean of 0", header, ratings),
        ]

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
class Decision:
    """One move of an agent, with the judge's value of each legal action by its name."""

    cost: float
    game: int
    action: str
    values: dict[str, float]
    snapshot: dict[str, Any]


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


def adjusted_header(matches: Sequence[MatchResult]) -> tuple[str, ...]:
    return ("luck-adjusted", "95% interval") if matches[0].judge else ()


def adjusted_cells(value: float | None, interval: Interval | None, style: str = ".4f") -> tuple[str, ...]:
    return () if value is None else (f"{value:{style}}", span(interval, style))
