"""What evaluations return. Every result records the rules, seed and versions that made it."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

from twod_env import Rules
from twod_env.core import PHASES, THROW

from ..output.tables import ResultTable, Tabular, plain, span
from ..storage.run_folder import versions
from .stats import Interval

WINDOWS = PHASES[:THROW]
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
        fields = plain(dataclasses.asdict(self, dict_factory=_without_what_is_unset))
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


@dataclasses.dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """Two candidates against one opponent, on the same dice.

    Attributes:
        first: The first candidate's match.
        second: The second's.
        difference: The first's win share less the second's.
        ci95: Its interval, from the differences game by game.
        seed: Of the dice.
        adjusted_difference: With `luck_adjusted`, the same less the luck of the dice.
        adjusted_ci95: Its interval.
    """

    first: MatchResult
    second: MatchResult
    difference: float
    ci95: Interval
    seed: int
    adjusted_difference: float | None = None
    adjusted_ci95: Interval | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rating:
    """An agent's Bradley-Terry rating in a tournament.

    Attributes:
        agent: Its name.
        elo: On the Elo scale, with a mean of 0 over the agents.
        ci95: From the profile likelihood, scaled for ties, with one imagined game in each end's direction. An end is
            infinite (null in JSON) where the games give no bound. It covers the noise of the games alone.
        adjusted_elo: With `luck_adjusted`, the rating from luck-adjusted shares.
        adjusted_ci95: Its interval.
    """

    agent: str
    elo: float
    ci95: Interval
    adjusted_elo: float | None = None
    adjusted_ci95: Interval | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tournament(Result):
    """A round robin.

    Attributes:
        matches: Each pairing, from both sides.
        ratings: From best to worst.
        seed: Of the dice. Each pairing has its own.
    """

    matches: tuple[MatchResult, ...]
    ratings: tuple[Rating, ...]
    seed: int

    parts = ("ratings", "matches")

    def _tables(self) -> list[ResultTable]:
        names = [rating.agent for rating in self.ratings]
        shares = {(match.agent, match.opponent): f"{best_estimate(match)[0]:.3f}" for match in self.matches}
        cross = [[one, *(shares.get((one, other), "-") for other in names)] for one in names]
        ratings = [
            (r.agent, f"{r.elo:+.0f}", span(r.ci95, "+.0f"), *adjusted_cells(r.adjusted_elo, r.adjusted_ci95, "+.0f"))
            for r in self.ratings
        ]
        header = ("agent", "rating", "95% interval", *adjusted_header(self.matches))
        how = sampling(self.matches)
        title = f"Cross table: the row's {share_name(self.matches)} against the column{how}"
        return [
            ResultTable(title, ["agent", *names], cross),
            ResultTable(f"Bradley-Terry ratings on the Elo scale, with a mean of 0{how}", header, ratings),
        ]

    def share(self, agent: str, opponent: str) -> float:
        """The plain win share of `agent` against `opponent`. Raises KeyError for a name that did not play."""
        return {(match.agent, match.opponent): match.win_share for match in self.matches}[agent, opponent]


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
