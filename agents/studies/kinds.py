"""The kinds of study. Each class decides who plays whom, and sums up those matches.

A new kind is a subclass of `Kind` with an entry in `KINDS`, at the end of this file. `OneTable` is a short example.
"""

import abc
import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from typing import ClassVar

from twod_env import InputError, Rules
from twod_env.checks import brief
from twod_env.game import Agent

from ..analysis.luck import LuckListener
from ..loading.fingerprints import fingerprint
from ..matches.intervals import Sample
from ..matches.match import block_size_for, play_blocks, play_match, play_matches
from ..matches.results import MatchResult, best_estimate, share_name
from ..matches.seating import against_copies
from ..output.progress import ProgressBar
from .agent_measures import Grades
from .entrants import Entrant
from .payoffs import Cell, Lineup, Payoffs, lineups_of
from .ratings import Rating, bradley_terry
from .results import Comparison, Tournament
from .reuse import kept_cells
from .runner import StudyMatch, StudyRunner
from .seeds import Measurement


@dataclasses.dataclass(frozen=True)
class Field:
    """Who takes part in a study, and how they are to be seated. The flags are those of `Study`.

    Attributes:
        entrants: The agents that are being evaluated.
        opponents: The agents of `against`. It is empty unless the kind of study `takes_opponents`.
    """

    rules: Rules
    entrants: list[Entrant]
    opponents: list[Entrant]
    both_ways: bool
    shuffle: bool
    reuse: Payoffs | None

    @property
    def agents(self) -> list[Agent]:
        return [entrant.agent for entrant in self.entrants]

    @property
    def names(self) -> list[str]:
        return [entrant.agent.name for entrant in self.entrants]


class Kind(abc.ABC):
    """One kind of study. Its constructor raises `InputError` for a field that it cannot play.

    Attributes:
        takes_opponents: The entrants play the agents of `against`. Otherwise that argument is refused.
        takes_seed_groups: A label may stand for several training seeds, and gets their means. Otherwise such a label
            is refused.
    """

    takes_opponents: ClassVar[bool] = False
    takes_seed_groups: ClassVar[bool] = False

    def __init__(self, field: Field) -> None:
        self.field = field

    @abc.abstractmethod
    def play(self, runner: StudyRunner, grades: Grades | None) -> None:
        """Make each `StudyMatch`, play it, and hand it to `runner.record`, which keeps its results and gives them back.

        Args:
            grades: A kind may ignore this. It is there so that a match against the judge can be graded as it is
                played. Any entrant that is not graded here plays the judge afterwards.
        """


class SeparateMatches(Kind):
    """Each agent plays one match against each opponent."""

    takes_opponents = True
    takes_seed_groups = True

    def play(self, runner: StudyRunner, grades: Grades | None) -> None:
        for entrant, opponent in itertools.product(self.field.entrants, self.field.opponents):
            self._play_against(entrant, opponent, runner, grades)
            if self.field.both_ways:
                self._play_the_other_way(entrant, opponent, runner)

    def _play_against(self, entrant: Entrant, opponent: Entrant, runner: StudyRunner, grades: Grades | None) -> None:
        costs = grades.costs_against(opponent) if grades else None
        lineup = against_copies(entrant.agent, opponent.agent, self.field.rules)
        match = StudyMatch(runner, lineup, dice_index=entrant.seed_index, extra_measure=costs)
        play_match(match)
        (result,) = runner.record(match)
        if grades and costs:
            grades.keep(entrant, costs.grade(match))
        _count_share(runner, entrant, result, f"against {opponent.agent.name}")

    def _play_the_other_way(self, entrant: Entrant, opponent: Entrant, runner: StudyRunner) -> None:
        lineup = against_copies(opponent.agent, entrant.agent, self.field.rules)
        match = StudyMatch(runner, lineup, dice_index=entrant.seed_index)
        play_match(match)
        (result,) = runner.record(match)
        _count_share(runner, entrant, result, f"of {opponent.agent.name} against it")


def _count_share(runner: StudyRunner, entrant: Entrant, result: MatchResult, whose: str) -> None:
    """Count a match's share towards the mean of the entrant's group. `whose` ends the name of that mean."""
    share, interval = best_estimate(result)
    measure = f"{share_name([result])} {whose}"
    runner.seeds.add(entrant.group_name, measure, entrant.agent.name, Measurement(share, interval))


class OneTable(Kind):
    """All agents sit at one table, with a seat each."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        players = field.rules.num_players
        if len(field.entrants) != players:
            raise InputError(f"a line-up for {players} players needs as many agents, not {len(field.entrants)}")

    def play(self, runner: StudyRunner, grades: Grades | None) -> None:
        match = StudyMatch(runner, self.field.agents, all_get_results=True, shuffle=self.field.shuffle)
        play_match(match)
        runner.record(match)


class PairedMatches(Kind):
    """Two agents play each opponent on the same dice and seats, and their shares are compared game by game."""

    takes_opponents = True

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        if len(field.entrants) != 2:
            raise InputError(f"a comparison needs exactly two agents, not {len(field.entrants)}")

    def play(self, runner: StudyRunner, grades: Grades | None) -> None:
        for opponent in self.field.opponents:
            runner.comparisons.append(self._compare(opponent.agent, runner))
            runner.save()
        firsts = [comparison.first for comparison in runner.comparisons]
        seconds = [comparison.second for comparison in runner.comparisons]
        runner.results = firsts + seconds  # They were recorded by opponent, and are shown by agent.

    def _compare(self, opponent: Agent, runner: StudyRunner) -> Comparison:
        rules = self.field.rules
        first, second = (StudyMatch(runner, against_copies(agent, opponent, rules)) for agent in self.field.agents)
        differences, adjusted = _play_side_by_side(first, second)
        first_result, second_result = runner.record(first, second)
        return Comparison(
            first=first_result,
            second=second_result,
            difference=differences.mean,
            ci95=differences.interval(),
            adjusted_difference=adjusted.bounded(adjusted.mean) if adjusted.count else None,
            adjusted_ci95=adjusted.interval() if adjusted.count else None,
            rules=rules,
            seed=runner.settings.seed,
        )


def _play_side_by_side(first: StudyMatch, second: StudyMatch) -> tuple[Sample, Sample]:
    """Play two matches on the same dice, a block of each in turn.

    Gives the first's share less the second's in each game: plain, and luck-adjusted if luck is measured.
    """
    settings = first.settings
    size = block_size_for([*first.lineup, *second.lineup])
    blocks = itertools.chain.from_iterable(zip(first.blocks(size), second.blocks(size), strict=True))
    differences = Sample(low=-1.0)
    adjusted_differences = Sample(low=-1.0)
    with (
        ProgressBar(first.label, settings.games, settings.progress) as bar,
        contextlib.closing(play_blocks(blocks, settings.workers)) as outcomes,
    ):
        while first.games_played < settings.games:
            of_first = next(outcomes)
            of_second = next(outcomes)
            first.add(of_first)
            second.add(of_second)
            bar.advance_to(first.games_played)

            differences.add(of_first.shares[:, 0] - of_second.shares[:, 0])
            if first.luck is not None:
                first_luck = of_first.reports[LuckListener]
                second_luck = of_second.reports[LuckListener]
                adjusted = of_first.shares - first_luck - of_second.shares + second_luck
                adjusted_differences.add(adjusted[:, 0])
    return differences, adjusted_differences


class EveryLineup(Kind):
    """Every line-up of the agents plays a match, which gives the payoffs of the empirical game."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.lineups = lineups_of(len(field.entrants), field.rules.num_players)
        self._fingerprints = tuple(fingerprint(entrant.spec, entrant.agent) for entrant in field.entrants)

    def play(self, runner: StudyRunner, grades: Grades | None) -> None:
        cells: dict[Lineup, Cell] = {}
        if self.field.reuse is not None:
            cells = kept_cells(self.field.reuse, self.field.names, self._fingerprints)
        for cell in cells.values():
            runner.keep(cell.results)

        dice_indices = self.dice_for_missing_lineups(cells)
        for lineup, match in zip(dice_indices, self.play_lineups(runner, dice_indices), strict=True):
            cells[lineup] = Cell(tuple(runner.record(match)), dice_indices[lineup])

        runner.results = [result for lineup in self.lineups for result in cells[lineup].results]
        runner.payoffs = Payoffs(
            agents=tuple(self.field.names),
            matches=tuple(runner.results),
            rules=self.field.rules,
            seed=runner.settings.seed,
            fingerprints=self._fingerprints,
            dice_indices=tuple(cells[lineup].dice_index for lineup in self.lineups),
        )

    def dice_for_missing_lineups(self, cells: Mapping[Lineup, Cell]) -> dict[Lineup, int]:
        """An index of dice for each line-up that has no cell. No two share one, so that results are independent."""
        taken = {cell.dice_index for cell in cells.values()}
        free = (dice_index for dice_index in itertools.count() if dice_index not in taken)
        return {lineup: next(free) for lineup in self.lineups if lineup not in cells}

    def play_lineups(self, runner: StudyRunner, dice_indices: Mapping[Lineup, int]) -> Iterator[StudyMatch]:
        """Play these line-ups with these dice, and give each match as it ends."""
        agents = self.field.agents
        matches = (
            StudyMatch(runner, [agents[index] for index in lineup], dice_index, all_get_results=True)
            for lineup, dice_index in dice_indices.items()
        )
        return play_matches(matches, len(dice_indices), runner.settings, "round robin")


class RoundRobin(EveryLineup):
    """Every pair of agents plays a match, and the agents are rated. More than two seats give payoffs instead."""

    def __init__(self, field: Field) -> None:
        names = field.names
        if len(names) < 2 or len(set(names)) < len(names):
            raise InputError(f"a round robin needs two or more agents with different names, not {brief(names)}")
        super().__init__(field)

    def play(self, runner: StudyRunner, grades: Grades | None) -> None:
        if self.field.rules.num_players > 2:  # There is no ladder then: A can beat Bs while B beats As.
            super().play(runner, grades)
            return
        shares: dict[tuple[int, int], Sample] = {}
        adjusted_shares: dict[tuple[int, int], Sample] = {}
        matches = self.play_lineups(runner, self.dice_for_missing_lineups({}))
        for (first, second), match in zip(self.lineups, matches, strict=True):
            runner.record(match)
            shares[first, second] = match.tallies[0].shares
            if match.luck is not None:
                adjusted_shares[first, second] = match.luck.adjusted_shares[0]

        names = self.field.names
        runner.results.sort(key=lambda result: names.index(result.agent))
        runner.tournament = Tournament(
            matches=tuple(runner.results),
            ratings=_ratings(names, shares, adjusted_shares),
            rules=self.field.rules,
            seed=runner.settings.seed,
        )
        runner.save()


def _ratings(
    names: list[str], shares: dict[tuple[int, int], Sample], adjusted_shares: dict[tuple[int, int], Sample]
) -> tuple[Rating, ...]:
    """From best to worst, given the first agent's shares in each pairing. `adjusted_shares` is empty without luck."""
    plain = bradley_terry(len(names), shares)
    ratings = [Rating(agent=name, elo=elo, ci95=ci95) for name, (elo, ci95) in zip(names, plain, strict=True)]
    if adjusted_shares:
        for index, (elo, ci95) in enumerate(bradley_terry(len(names), adjusted_shares)):
            ratings[index] = dataclasses.replace(ratings[index], adjusted_elo=elo, adjusted_ci95=ci95)
    ratings.sort(key=lambda rating: -(rating.elo if rating.adjusted_elo is None else rating.adjusted_elo))
    return tuple(ratings)


class NoMatches(Kind):
    """The agents play no matches. They are only graded or exploited."""

    def play(self, runner: StudyRunner, grades: Grades | None) -> None:
        pass


# By the `kind` argument of `Study`.
KINDS: dict[str, type[Kind]] = {
    "matches": SeparateMatches,
    "tournament": RoundRobin,
    "payoffs": EveryLineup,
    "lineup": OneTable,
    "compare": PairedMatches,
    "grades": NoMatches,
    "exploited": NoMatches,
}
