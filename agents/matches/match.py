"""A match: one line-up plays a fixed number of games, in blocks, and the outcomes are summed up."""

import contextlib
import dataclasses
import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Self, TypeVar

from twod_env import InputError, Rules
from twod_env.checks import whole_number
from twod_env.game import Agent

from ..jobs import run_jobs, worker_count
from ..output.progress import ProgressBar
from .blocks import Block, play_block
from .intervals import Sample
from .listening import Measure, Outcomes
from .results import MatchResult

DEFAULT_GAMES = 20_000
MAX_GAMES = 1_000_000_000
_BLOCK_SIZE_OF_BOTS = 4096  # for a line-up in which no agent asks for a size


@dataclasses.dataclass(frozen=True)
class MatchSettings:
    """What a match needs to know besides who plays. The fields are the arguments of `evaluate` with these names."""

    rules: Rules
    games: int
    seed: int
    workers: int
    progress: bool

    @classmethod
    def checked(cls, rules: Rules, *, games: int, seed: int, workers: int, progress: bool) -> Self:
        """The settings from a user's arguments. Raises `InputError` for a bad one."""
        return cls(
            rules=rules,
            games=whole_number("the number of games", games, 1, MAX_GAMES),
            seed=whole_number("the seed", seed, 0),
            workers=worker_count(workers),
            progress=progress,
        )


@dataclasses.dataclass
class Tally:
    """One agent's totals over the games played so far."""

    shares: Sample = dataclasses.field(default_factory=Sample)
    wins: int = 0
    losses: int = 0
    scores: Sample = dataclasses.field(default_factory=Sample)
    illegal_answers: int | None = None

    def add(self, outcomes: Outcomes, agent_index: int) -> None:
        shares = outcomes.shares[:, agent_index]
        self.shares.add(shares)
        self.wins += int((shares == 1).sum())
        self.losses += int((shares == 0).sum())
        self.scores.add(outcomes.scores[:, agent_index].astype(float))
        self.illegal_answers = _total([self.illegal_answers, outcomes.illegal_answers[agent_index]])


class Match:
    """The games of one line-up. `play_match` plays them, and `result` then tells how an agent did.

    Args:
        lineup: An agent for each seat. The table rotates from game to game.
        measures: Whatever else is to be measured in these games.
        dice_index: Matches with the same index and seed have the same dice. Other indices give independent dice.
        shuffle: The agents take their seats in a random order in each game.

    Attributes:
        tallies: The totals so far, for each agent of the line-up.
    """

    def __init__(
        self,
        lineup: Sequence[Agent],
        settings: MatchSettings,
        measures: Sequence[Measure] = (),
        dice_index: int = 0,
        shuffle: bool = False,
    ) -> None:
        self.lineup = tuple(lineup)
        self.settings = settings
        self.tallies = [Tally() for _ in lineup]
        self._measures = measures
        self._first_game = dice_index * settings.games
        self._shuffle = shuffle

    @property
    def label(self) -> str:
        """What a progress bar calls the match."""
        names = dict.fromkeys(agent.name for agent in self.lineup)
        return " against ".join(names)

    @property
    def games_played(self) -> int:
        return self.tallies[0].shares.count

    def blocks(self, size: int | None = None) -> Iterator[Block]:
        """The match's games, in blocks of `size`. By default that is the size which suits the line-up."""
        size = size or block_size_for(self.lineup)
        for start in range(0, self.settings.games, size):
            listeners = [listener for measure in self._measures for listener in measure.new_listeners()]
            yield Block(
                lineup=self.lineup,
                rules=self.settings.rules,
                seed=self.settings.seed,
                first_game=self._first_game + start,
                games=min(size, self.settings.games - start),
                listeners=listeners,
                shuffle=self._shuffle,
            )

    def add(self, outcomes: Outcomes) -> None:
        """Count the outcomes of the next block."""
        for agent_index, tally in enumerate(self.tallies):
            tally.add(outcomes, agent_index)
        for measure in self._measures:
            measure.add(outcomes)

    def result(self, agent_index: int = 0) -> MatchResult:
        """How this agent of the line-up did."""
        tally = self.tallies[agent_index]
        games = self.games_played
        seats = len(self.lineup)
        rival_indices = [(agent_index + offset) % seats for offset in range(1, seats)]
        rival_names = [self.lineup[index].name for index in rival_indices]
        result = MatchResult(
            agent=self.lineup[agent_index].name,
            opponent=rival_names[0] if len(set(rival_names)) == 1 else ", ".join(rival_names),
            games=games,
            win_share=tally.shares.mean,
            ci95=tally.shares.interval(),
            wins=tally.wins,
            ties=games - tally.wins - tally.losses,
            losses=tally.losses,
            mean_score=tally.scores.mean,
            score_margin=tally.scores.margin(),
            par=1 / seats,
            sampled=any(agent.samples for agent in self.lineup),
            illegal_answers=tally.illegal_answers,
            opponent_illegal_answers=_total(self.tallies[index].illegal_answers for index in rival_indices),
            rules=self.settings.rules,
            seed=self.settings.seed,
        )
        for measure in self._measures:
            result = measure.amend(result, agent_index)
        return result


AnyMatch = TypeVar("AnyMatch", bound=Match)


def play_match(match: Match) -> None:
    """Play all games of the match."""
    for _ in play_matches([match], 1, match.settings, match.label):
        pass


def play_matches(
    matches: Iterable[AnyMatch], count: int, settings: MatchSettings, label: str
) -> Generator[AnyMatch, None, None]:
    """Play `count` matches in order, and give each as it ends. The workers do not pause between two matches."""
    # The workers are handed blocks a little ahead of the match whose outcomes are being added. So if one result
    # decides which match comes next, call `play_match` for each.
    matches_to_play, matches_to_add = itertools.tee(matches)
    blocks = (block for match in matches_to_play for block in match.blocks())
    with (
        ProgressBar(label, count * settings.games, settings.progress) as bar,
        contextlib.closing(play_blocks(blocks, settings.workers)) as outcomes,
    ):
        for finished, match in enumerate(matches_to_add):
            while match.games_played < settings.games:
                match.add(next(outcomes))
                bar.advance_to(finished * settings.games + match.games_played)
            yield match


def play_blocks(blocks: Iterable[Block], workers: int) -> Generator[Outcomes, None, None]:
    """The outcomes of the blocks, in order, with only a few in memory at once."""
    if workers == 1:
        yield from map(play_block, blocks)
        return
    try:
        with run_jobs(play_block, blocks, workers, in_order=True) as jobs:
            for _, future in jobs:
                yield future.result()
    except ChildProcessError as error:  # A worker was lost, which its message explains.
        raise InputError(str(error)) from error


def block_size_for(agents: Iterable[Agent]) -> int:
    """The smallest size of block that any of these agents asks for. Seeded results and the benchmark depend on it."""
    sizes = [agent.block_size for agent in agents if agent.block_size is not None]
    return min(sizes, default=_BLOCK_SIZE_OF_BOTS)


def _total(counts: Iterable[int | None]) -> int | None:
    """The sum of the counts that were taken, or None if none was."""
    taken = [count for count in counts if count is not None]
    return sum(taken) if taken else None
