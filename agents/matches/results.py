"""What a match gives, and what every result of an evaluation has."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

from twod_env import Rules
from twod_env.notes import warn

from ..output.tables import Tabular, span, without_infinities
from ..storage.run_folder import versions
from .intervals import Interval

_OPTIONAL = ("adjusted_", "judge", "illegal_answers", "opponent_illegal_answers", "notes")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Result(Tabular):
    """What every result of an evaluation has. An interval is a pair (low, high), with 95% confidence.

    Attributes:
        rules: Those of the games.
        versions: Of this package and the libraries that made the result.
        notes: Sentences on all else that bears on the figures.
    """

    rules: Rules
    versions: dict[str, str] = dataclasses.field(default_factory=versions, repr=False)
    notes: tuple[str, ...] = dataclasses.field(default=(), compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data, the rules and versions last."""
        fields = without_infinities(dataclasses.asdict(self, dict_factory=_without_what_is_unset))
        return {key: fields[key] for key in sorted(fields, key=lambda key: key in ("rules", "versions"))}


def _without_what_is_unset(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    if fields[0][0] == "num_players":
        return Rules(**dict(fields)).to_dict()
    return {key: value for key, value in fields if value not in (None, ()) or not key.startswith(_OPTIONAL)}


@dataclasses.dataclass(frozen=True, kw_only=True)
class MatchResult(Result):
    """How one agent did in a match. Shares are from 0 to 1.

    Attributes:
        agent: Its name.
        opponent: The agent in all other seats, or in a line-up the others in seat order.
        games: How many were played.
        win_share: Its mean share of the win. A tie counts its part.
        ci95: The interval of `win_share`.
        wins: Games that it won alone.
        ties: Games whose win it shared.
        losses: The other games.
        mean_score: In points.
        par: The share of an equal player: 1 / players.
        sampled: The policies in it sampled their moves.
        seed: Of the dice.
        adjusted_share: With `luck_adjusted`, the share less the luck of the dice.
        adjusted_ci95: Its interval.
        judge: Who measured that luck.
        illegal_answers: With `illegal="pass"`, the agent's bad answers, if it is your own.
        opponent_illegal_answers: The same for the opponent.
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


def best_estimate(match: MatchResult) -> tuple[float, Interval]:
    """The luck-adjusted share and its interval if they were measured, else the plain ones."""
    if match.adjusted_share is None or match.adjusted_ci95 is None:
        return match.win_share, match.ci95
    return match.adjusted_share, match.adjusted_ci95


def share_name(matches: Sequence[MatchResult]) -> str:
    """What `best_estimate` gives for these."""
    return "win share" if matches[0].adjusted_share is None else "luck-adjusted share"


def sampling(results: Iterable[Any]) -> str:
    """The end of a title."""
    return "; policies sample" if any(result.sampled for result in results) else ""


def adjusted_header(matches: Sequence[MatchResult]) -> tuple[str, ...]:
    return ("luck-adjusted", "95% interval") if matches[0].judge else ()


def adjusted_cells(value: float | None, interval: Interval | None, style: str = ".4f") -> tuple[str, ...]:
    return () if value is None else (f"{value:{style}}", span(interval, style))


def note_illegal_answers(name: str, count: int | None) -> None:
    """Tell the user if some answers of the agent with this name were replaced by PASS."""
    if count:
        warn(f"{name} gave bad answers, which were played as PASS")
