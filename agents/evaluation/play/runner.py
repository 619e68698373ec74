"""Playing line-ups block by block, and summing up what happens."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import brief, whole_number
from twod_env.game import Agent

from ...output.progress import progress_bar
from ...players.capabilities import Judge, value_noise
from ..judging.costs import Costs, costliest
from ..results import WINDOWS, Comparison, Decision, Grade, MatchResult, Rating, Tournament
from ..stats.intervals import Sample
from ..stats.ratings import bradley_terry
from .blocks import Block, Outcomes, Series, block_size, play_blocks

MAX_GAMES = 1_000_000_000
MAX_WORKERS = 256


def _adjusted(what: str, sample: Sample) -> dict[str, Any]:
    return {f"adjusted_{what}": sample.bounded(sample.mean), "adjusted_ci95": sample.interval()} if sample.count else {}


class _Tally:
    """The running results of one agent of a line-up."""

    def __init__(self, lineup: Sequence[Agent], place: int) -> None:
        self.lineup, self.place = lineup, place
        self.shares, self.adjusted = Sample(), Sample()
        self.wins = self.losses = self.points = 0
        self.illegal: dict[str, Any] = {}

    def add(self, outcomes: Outcomes) -> None:
        shares = outcomes.shares[:, self.place]
        self.shares.add(shares)
        if outcomes.luck is not None:
            self.adjusted.add(shares - outcomes.luck[:, self.place])
        self.wins += int((shares == 1).sum())
        self.losses += int((shares == 0).sum())
        self.points += int(outcomes.scores[:, self.place].sum())
        for place, count in enumerate(outcomes.illegal):
            if count is not None:
                whose = "illegal_answers" if place == self.place else "opponent_illegal_answers"
                self.illegal[whose] = self.illegal.get(whose, 0) + count

    def result(self, rules: Rules, seed: int, judge: Judge | None) -> MatchResult:
        agent, games = self.lineup[self.place], self.shares.count
        others = [each.name for each in (*self.lineup[self.place + 1 :], *self.lineup[: self.place])]
        return MatchResult(
            agent=agent.name,
            opponent=others[0] if len(set(others)) == 1 else ", ".join(others),
            games=games,
            win_share=self.shares.mean,
            ci95=self.shares.interval(),
            wins=self.wins,
            ties=games - self.wins - self.losses,
            losses=self.losses,
            mean_score=self.points / games,
            par=1 / rules.num_players,
            sampled=getattr(agent, "sample", False),
            rules=rules,
            seed=seed,
            judge=judge.name if judge else None,
            **_adjusted("share", self.adjusted) | self.illegal,
        )


@dataclasses.dataclass
class MatchRunner:
    """Plays line-ups on fixed terms. `record` is shown the line-up and the outcomes of every block.

    `finished` keeps each result as it comes, and `played` its series, to be played again and watched. With a
    `luck_judge`, results are also given less the luck of the dice.
    """

    rules: Rules
    games: int
    seed: int
    workers: int
    progress: bool
    luck_judge: Judge | None = None
    record: Callable[[Sequence[Agent], Outcomes], None] | None = None
    played: list[Series] = dataclasses.field(default_factory=list)
    finished: list[MatchResult] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        self.games = whole_number("the number of games", self.games, 1, MAX_GAMES)
        self.seed = whole_number("the seed", self.seed, 0)
        self.workers = whole_number("the number of workers", self.workers, 1, MAX_WORKERS)

    def against(self, agent: Agent, opponent: Agent) -> list[Agent]:
        return [agent, *[opponent] * (self.rules.num_players - 1)]

    def match(self, agent: Agent, opponent: Agent, turn: int = 0) -> MatchResult:
        """Each `turn` has games of its own."""
        self._tally(self.against(agent, opponent), 1, turn * self.games)
        return self.finished[-1]

    def lineup(self, agents: Sequence[Agent]) -> list[MatchResult]:
        if len(agents) != self.rules.num_players:
            raise InputError(f"a line-up for {self.rules.num_players} players needs as many agents, not {len(agents)}")
        self._tally(agents, len(agents))
        return self.finished[-len(agents) :]

    def compare(self, first: Agent, second: Agent, opponent: Agent) -> Comparison:
        lineups = [self.against(candidate, opponent) for candidate in (first, second)]
        tallies, differences, adjusted = [_Tally(lineup, 0) for lineup in lineups], Sample(low=-1.0), Sample(low=-1.0)
        for one, other in self._play(lineups, 1, 0):
            tallies[0].add(one)
            tallies[1].add(other)
            differences.add(one.shares[:, 0] - other.shares[:, 0])
            if one.luck is not None and other.luck is not None:
                adjusted.add((one.shares - one.luck - other.shares + other.luck)[:, 0])
        results = [tally.result(self.rules, self.seed, self.luck_judge) for tally in tallies]
        self.finished += results
        return Comparison(
            first=results[0],
            second=results[1],
            difference=differences.mean,
            ci95=differences.interval(),
            **_adjusted("difference", adjusted),
            rules=self.rules,
            seed=self.seed,
        )

    def tournament(self, agents: Sequence[Agent]) -> Tournament:
        names = [agent.name for agent in agents]
        if self.rules.num_players != 2:
            raise InputError("a round robin is for 2 players. With more, play a line-up")
        if len(names) < 2 or len(set(names)) < len(names):
            raise InputError(f"a round robin needs two or more agents with different names, not {brief(names)}")
        pairs = itertools.combinations(range(len(agents)), 2)
        # Each pairing has games of its own, because the ratings' intervals take them as independent.
        tallies = {
            (one, other): self._tally([agents[one], agents[other]], 2, first=index * self.games)
            for index, (one, other) in enumerate(pairs)
        }
        rated = bradley_terry(len(agents), {pair: sides[0].shares for pair, sides in tallies.items()})
        ratings = [Rating(agent=name, elo=elo, ci95=ci95) for name, (elo, ci95) in zip(names, rated, strict=True)]
        if self.luck_judge:
            rated = bradley_terry(len(agents), {pair: sides[0].adjusted for pair, sides in tallies.items()})
            ratings = [
                dataclasses.replace(rating, adjusted_elo=elo, adjusted_ci95=ci95)
                for rating, (elo, ci95) in zip(ratings, rated, strict=True)
            ]
        matches = self.finished[-2 * len(tallies) :]
        return Tournament(
            matches=tuple(sorted(matches, key=lambda match: names.index(match.agent))),
            ratings=tuple(
                sorted(
                    ratings, key=lambda rating: -(rating.elo if rating.adjusted_elo is None else rating.adjusted_elo)
                )
            ),
            rules=self.rules,
            seed=self.seed,
        )

    def grade(self, agent: Agent, judge: Agent, turn: int = 0) -> Grade:
        lineup = self.against(agent, judge)
        whole = Block(
            tuple(lineup), self.rules, self.seed, turn * self.games, self.games, cost_judge=cast(Judge, judge)
        )
        gaps = Sample(low=-1.0 if value_noise(judge) else 0.0)
        by_kind, worst = np.zeros((len(WINDOWS), self.rules.num_actions)), list[Decision]()
        for (outcomes,) in self._run(f"grading {agent.name}", [Series(whole, block_size(lineup), 1)]):
            costs = cast(Costs, outcomes.costs)
            gaps.add(costs.by_game)
            by_kind, worst = by_kind + costs.by_kind, costliest([*worst, *costs.worst])
        return Grade(
            agent=agent.name,
            judge=judge.name,
            games=self.games,
            gap=gaps.mean,
            ci95=gaps.interval() if value_noise(judge) else gaps.skewed_interval(),
            by_window=dict(zip(WINDOWS, (by_kind.sum(axis=1) / self.games).tolist(), strict=True)),
            by_action=dict(zip(self.rules.action_names, (by_kind.sum(axis=0) / self.games).tolist(), strict=True)),
            costliest=tuple(worst),
            sampled=getattr(agent, "sample", False),
            rules=self.rules,
            seed=self.seed,
        )

    def _tally(self, lineup: Sequence[Agent], places: int, first: int = 0) -> list[_Tally]:
        tallies = [_Tally(lineup, place) for place in range(places)]
        for (outcomes,) in self._play([lineup], places, first):
            for tally in tallies:
                tally.add(outcomes)
        self.finished += [tally.result(self.rules, self.seed, self.luck_judge) for tally in tallies]
        return tallies

    def _play(self, lineups: Sequence[Sequence[Agent]], places: int, first: int) -> Iterator[tuple[Outcomes, ...]]:
        """Block by block, the outcomes of each line-up on the same dice."""
        size = block_size(itertools.chain(*lineups))
        wholes = [Block(tuple(each), self.rules, self.seed, first, self.games, self.luck_judge) for each in lineups]
        series = [Series(whole, size, places) for whole in wholes]
        for together in self._run(" against ".join(dict.fromkeys(agent.name for agent in lineups[0])), series):
            if self.record is not None:
                for lineup, outcomes in zip(lineups, together, strict=True):
                    self.record(lineup, outcomes)
            yield together
        self.played += [each.unjudged() for each in series]

    def _run(self, title: str, series: Sequence[Series]) -> Iterator[tuple[Outcomes, ...]]:
        rounds = zip(*(each.blocks() for each in series), strict=True)
        with (
            progress_bar(title, self.games, self.progress) as advance,
            contextlib.closing(play_blocks(itertools.chain.from_iterable(rounds), self.workers)) as played,
        ):
            for together in zip(*[played] * len(series), strict=True):
                advance(together[0].numbers[-1] + 1 - series[0].whole.first)
                yield together
