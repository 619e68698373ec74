"""Matches, line-ups, comparisons and tournaments."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, whole_number
from twod_env.game import Agent

from ..loading import Loader
from ..output.progress import progress_bar
from .blocks import Block, Outcomes, Series, block_size, play_blocks
from .results import Comparison, MatchResult, Rating, Tournament
from .statistics import Sample, bradley_terry

DEFAULT_GAMES = 20_000
MAX_GAMES = 1_000_000_000
MAX_WORKERS = 256


class _Tally:
    """The running results of one agent of a line-up."""

    def __init__(self, lineup: Sequence[Agent], place: int) -> None:
        self.lineup, self.place = lineup, place
        self.shares = Sample()
        self.wins = self.losses = self.points = 0

    def add(self, outcomes: Outcomes) -> None:
        shares = outcomes.shares[:, self.place]
        self.shares.add(shares)
        self.wins += int((shares == 1).sum())
        self.losses += int((shares == 0).sum())
        self.points += int(outcomes.scores[:, self.place].sum())

    def result(self, rules: Rules, seed: int) -> MatchResult:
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
        )


@dataclasses.dataclass
class MatchRunner:
    """Plays line-ups on fixed terms. `record` is shown the line-up and the outcomes of every block.

    `played` keeps every series, so that its games can be played again and watched.
    """

    rules: Rules
    games: int
    seed: int
    workers: int
    progress: bool
    record: Callable[[Sequence[Agent], Outcomes], None] | None = None
    played: list[Series] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        self.games = whole_number("the number of games", self.games, 1, MAX_GAMES)
        self.seed = whole_number("the seed", self.seed, 0)
        self.workers = whole_number("the number of workers", self.workers, 1, MAX_WORKERS)

    def against(self, agent: Agent, opponent: Agent) -> list[Agent]:
        return [agent, *[opponent] * (self.rules.num_players - 1)]

    def match(self, agent: Agent, opponent: Agent) -> MatchResult:
        return self._tally(self.against(agent, opponent), places=1)[0].result(self.rules, self.seed)

    def lineup(self, agents: Sequence[Agent]) -> list[MatchResult]:
        if len(agents) != self.rules.num_players:
            raise InputError(f"a line-up for {self.rules.num_players} players needs as many agents, not {len(agents)}")
        return [tally.result(self.rules, self.seed) for tally in self._tally(agents, len(agents))]

    def compare(self, first: Agent, second: Agent, opponent: Agent) -> Comparison:
        lineups = [self.against(candidate, opponent) for candidate in (first, second)]
        tallies, differences = [_Tally(lineup, 0) for lineup in lineups], Sample(low=-1.0)
        for one, other in self._play(lineups, 1, 0):
            tallies[0].add(one)
            tallies[1].add(other)
            differences.add(one.shares[:, 0] - other.shares[:, 0])
        results = [tally.result(self.rules, self.seed) for tally in tallies]
        return Comparison(
            first=results[0],
            second=results[1],
            difference=differences.mean,
            ci95=differences.interval(),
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
        matches = [side.result(self.rules, self.seed) for sides in tallies.values() for side in sides]
        return Tournament(
            matches=tuple(sorted(matches, key=lambda match: names.index(match.agent))),
            ratings=tuple(sorted(ratings, key=lambda rating: -rating.elo)),
            rules=self.rules,
            seed=self.seed,
        )

    def _tally(self, lineup: Sequence[Agent], places: int, first: int = 0) -> list[_Tally]:
        tallies = [_Tally(lineup, place) for place in range(places)]
        for (outcomes,) in self._play([lineup], places, first):
            for tally in tallies:
                tally.add(outcomes)
        return tallies

    def _play(self, lineups: Sequence[Sequence[Agent]], places: int, first: int) -> Iterator[tuple[Outcomes, ...]]:
        """Block by block, the outcomes of each line-up on the same dice."""
        size = block_size(itertools.chain(*lineups))
        series = [
            Series(Block(tuple(each), self.rules, self.seed, first, self.games), size, places) for each in lineups
        ]
        self.played += series
        rounds = zip(*(each.blocks() for each in series), strict=True)
        title = " against ".join(dict.fromkeys(agent.name for agent in lineups[0]))
        with (
            progress_bar(title, self.games, self.progress) as advance,
            contextlib.closing(play_blocks(itertools.chain.from_iterable(rounds), self.workers)) as played,
        ):
            for together in zip(*[played] * len(lineups), strict=True):
                if self.record is not None:
                    for lineup, outcomes in zip(lineups, together, strict=True):
                        self.record(lineup, outcomes)
                advance(together[0].numbers[-1] + 1 - first)
                yield together


def listed(agents: Iterable[object]) -> list[object]:
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise InputError(f"agents must be a list, not {brief(agents)}")
    if not (agents := list(agents)):
        raise InputError("the list of agents is empty")
    return agents


def _prepare(
    agents: Sequence[object], rules: Rules | None, games: int, seed: int, workers: int, progress: bool, **changes: Any
) -> tuple[MatchRunner, list[Agent]]:
    loader = Loader()
    runner = MatchRunner(loader.rules_for(rules, agents, **changes), games, seed, workers, progress)
    return runner, [loader.load(agent, runner.rules) for agent in agents]


def evaluate(
    agent: object,
    against: object = "odds",
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
) -> MatchResult:
    """Play `agent` in one seat, rotating, against `against` in all the others.

    Args:
        agent, against: Anything that `load` takes.
        rules: By default those that the agents were trained on, else `Rules()`.
        games: All are played to the end.
        seed: Of the dice and of the agents' own randomness.
        workers: Processes to play in. The result does not depend on it.
        progress: Show a bar on a terminal.
    """
    runner, agents = _prepare([agent, against], rules, games, seed, workers, progress)
    return runner.match(*agents)


def play_lineup(
    agents: Iterable[object],
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
) -> list[MatchResult]:
    """Seat one agent in each seat, rotate the table from game to game, and give each one's result."""
    agents = listed(agents)
    runner, loaded = _prepare(agents, rules, games, seed, workers, progress, num_players=len(agents))
    return runner.lineup(loaded)


def compare(
    first: object,
    second: object,
    against: object = "odds",
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
) -> Comparison:
    """Play two candidates against one opponent on the same dice and seats, and give their difference."""
    runner, agents = _prepare([first, second, against], rules, games, seed, workers, progress)
    return runner.compare(*agents)


def tournament(
    agents: Iterable[object],
    rules: Rules | None = None,
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    workers: int = 1,
    progress: bool = True,
) -> Tournament:
    """Play a two-player round robin of `games` games a pairing, and rate the agents."""
    runner, loaded = _prepare(listed(agents), rules, games, seed, workers, progress)
    return runner.tournament(loaded)
