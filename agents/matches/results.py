"""The result of a match, and the base class of all results of an evaluation."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from twod_env import Rules
from twod_env.notes import warn

from ..output.result_data import NOT_STORED, result_as_json
from ..output.tabular import Tabular
from ..storage.run_folder import versions
from .intervals import Interval

# `to_dict` leaves out a field whose name starts with one of these, unless the field is set. A field that only a
# `Measure` fills in belongs here, or it is written as null in the results of every study that did not ask for it.
_OPTIONAL_FIELDS = ("adjusted_", "judge", "illegal_answers", "opponent_illegal_answers", "notes")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Result(Tabular):
    """What every result of an evaluation has. An interval is a pair (low, high), with 95% confidence.

    Attributes:
        rules: The rules that the games were played under.
        versions: The versions of this package and of the libraries that made the result.
        notes: Sentences on anything else that bears on the figures.
    """

    rules: Rules
    versions: dict[str, str] = dataclasses.field(default_factory=versions, repr=False)
    notes: tuple[str, ...] = dataclasses.field(default=(), compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON data, with the rules and the versions last."""
        data = result_as_json(self, _OPTIONAL_FIELDS)
        for key in ("rules", "versions"):
            data[key] = data.pop(key)
        return data


@dataclasses.dataclass(frozen=True, kw_only=True)
class MatchResult(Result):
    """How one agent did in a match. Shares are from 0 to 1.

    Attributes:
        agent: The agent's name.
        opponent: The name of the agent in all other seats. In a line-up, the names of the others in seat order.
        games: How many games were played.
        win_share: The agent's mean share of the win. Seats that tie split the win evenly.
        ci95: The interval of `win_share`.
        wins: The games that the agent won alone.
        ties: The games whose win it shared.
        losses: The other games.
        mean_score: The agent's mean score, in points.
        par: The share of an equal player: 1 / players.
        sampled: Whether the policies in the match sampled their moves.
        seed: The seed of the dice.
        adjusted_share: With `luck_adjusted`, the share less the luck of the dice.
        adjusted_ci95: The interval of `adjusted_share`.
        judge: The name of the agent that measured that luck.
        illegal_answers: How many of the agent's answers were bad, and were played as PASS. They are counted for a
            model that was trained without masks, and with `illegal="pass"` for your own agent.
        opponent_illegal_answers: The same count for the opponent.
        score_margin: The margin of error of `mean_score`, which decides how many of its digits a table shows.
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
    score_margin: float = dataclasses.field(default=0.0, repr=False, compare=False, metadata=NOT_STORED)

    def _margin_of(self, field: str) -> float | None:
        return self.score_margin if field == "mean_score" else None


def best_estimate(match: MatchResult) -> tuple[float, Interval]:
    """The luck-adjusted share and its interval if luck was measured, and otherwise the plain share and its interval."""
    if match.adjusted_share is None or match.adjusted_ci95 is None:
        return match.win_share, match.ci95
    return match.adjusted_share, match.adjusted_ci95


def share_name(matches: Sequence[MatchResult]) -> str:
    """The name of the share that `best_estimate` gives for these matches."""
    return "win share" if matches[0].adjusted_share is None else "luck-adjusted share"


def note_illegal_answers(name: str, count: int | None) -> None:
    """Tell the user if some answers of the agent with this name were replaced by PASS."""
    if count:
        warn(f"{name} gave bad answers, which were played as PASS")


def note_illegal_answers_in(match: MatchResult) -> None:
    """Give that note for the agent of a match, and for its opponent."""
    note_illegal_answers(match.agent, match.illegal_answers)
    note_illegal_answers(match.opponent, match.opponent_illegal_answers)
