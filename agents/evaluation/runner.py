"""Playing line-ups block by block, summing up what happens, and saving each result as it comes."""

import collections
import contextlib
import dataclasses
import itertools
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, cast

import numpy as np

from twod_env import Replay
from twod_env.checks import warn
from twod_env.game import Agent

from ..jobs import run_jobs
from ..output.progress import ProgressBar
from ..players.capabilities import Judge, value_noise
from .blocks import WATCHED_BLOCKS, Block, Habits, Outcomes, play_block
from .findings import Findings
from .judging import Suspect, check_gap, costliest, decisions
from .payoffs import Payoffs, lineups_of
from .report.folder import StudyFiles
from .results import WINDOWS, Comparison, Exploited, Grade, MatchResult, Rating, Tournament
from .stats import Sample, bradley_terry

MAX_GAMES = 1_000_000_000
_QUICK_SAVE = 0.1  # seconds


def _adjusted(what: str, sample: Sample) -> dict[str, Any]:
    return {f"adjusted_{what}": sample.bounded(sample.mean), "adjusted_ci95": sample.interval()} if sample.count else {}


class _Tally:
    """The running results of one agent of a line-up."""

    def __init__(self, whole: Block, place: int) -> None:
        self.whole, self.agent, self.place = whole, whole.lineup[place], place
        self.shares, self.adjusted = Sample(), Sample()
        self.wins = self.losses = self.points = 0
        self.illegal: dict[str, Any] = {}
        self.habits, self.replays = Habits(whole.reference), list[tuple[int, Replay]]()
        self.gaps = Sample(low=-1.0 if value_noise(whole.cost_judge) else 0.0)
        self.by_kind, self.worst = np.zeros((len(WINDOWS), whole.rules.num_actions)), list[Suspect]()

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
        if outcomes.habits:
            self.habits.add(outcomes.habits[self.place])
        self.replays = [*self.replays, *outcomes.replays[self.place]][: self.whole.replay_count]
        if costs := outcomes.costs:
            self.gaps.add(costs.by_game)
            self.by_kind, self.worst = self.by_kind + costs.by_kind, costliest([*self.worst, *costs.worst])

    def result(self) -> MatchResult:
        lineup, games, judge = self.whole.lineup, self.shares.count, self.whole.luck_judge
        others = [each.name for each in (*lineup[self.place + 1 :], *lineup[: self.place])]
        return MatchResult(
            agent=self.agent.name,
            opponent=others[0] if len(set(others)) == 1 else ", ".join(others),
            games=games,
            win_share=self.shares.mean,
            ci95=self.shares.interval(),
            wins=self.wins,
            ties=games - self.wins - self.losses,
            losses=self.losses,
            mean_score=self.points / games,
            par=1 / len(lineup),
            sampled=any(getattr(each, "sample", False) for each in lineup),
            judge=judge.name if judge else None,
            rules=self.whole.rules,
            seed=self.whole.seed,
            **_adjusted("share", self.adjusted) | self.illegal,
        )

    def grade(self) -> Grade:
        gaps, names, judge = self.gaps, self.whole.rules.action_names, cast(Judge, self.whole.cost_judge)
        graded = Grade(
            agent=self.agent.name,
            judge=judge.name,
            games=gaps.count,
            gap=gaps.mean,
            ci95=gaps.interval() if gaps.low else gaps.skewed_interval(),
            by_window=dict(zip(WINDOWS, (self.by_kind.sum(axis=1) / gaps.count).tolist(), strict=True)),
            by_action=dict(zip(names, (self.by_kind.sum(axis=0) / gaps.count).tolist(), strict=True)),
            costliest=decisions(judge, self.worst),
            sampled=getattr(self.agent, "sample", False),
            illegal_answers=self.illegal.get("illegal_answers"),
            rules=self.whole.rules,
            seed=self.whole.seed,
        )
        check_gap(graded, self.shares)
        return graded


class MatchRunner:
    """Plays line-ups on fixed terms, each game once.

    Args:
        terms: A block without a line-up, whose count is the games of a match, and which says what listens to them.
        notes: Those of the findings. The caller adds to them.

    Attributes:
        found: What there is so far of each field of `Findings`.
        habits: By the name of each agent that has a result.
    """

    def __init__(self, terms: Block, workers: int, progress: bool, files: StudyFiles, notes: list[str]) -> None:
        self._terms, self._workers, self._progress, self._files, self._notes = terms, workers, progress, files, notes
        self.rules, self.seed, self.games = terms.rules, terms.seed, terms.count
        self.found: dict[str, Any] = collections.defaultdict(tuple, results=())
        self.habits: dict[str, Habits] = collections.defaultdict(lambda: Habits(terms.reference))
        self._next_save = 0.0

    def findings(self, unfinished_because: str | None = None) -> Findings:
        more = [f"this evaluation is unfinished, because {unfinished_because}"] if unfinished_because else []
        return Findings(rules=self.rules, seed=self.seed, notes=(*self._notes, *more), **self.found)

    def record(self, part: str, *results: Any) -> None:
        self.found[part] += results
        for result in results:
            for whose, count in (("agent", "illegal_answers"), ("opponent", "opponent_illegal_answers")):
                if getattr(result, count, None):
                    warn(f"{getattr(result, whose)} gave bad answers, which were played as PASS")
        self._save()

    def _save(self) -> None:
        """Once there are so many results that saving is slow, it takes a tenth of the time at most."""
        if (began := time.monotonic()) >= self._next_save:
            self._files.save(self.findings("it was still running when this was saved"))
            self._next_save = began + 10 * max(time.monotonic() - began - _QUICK_SAVE, 0)

    def _against(self, agent: Agent, opponent: Agent, turn: int = 0, **more: Any) -> Block:
        """Each `turn` has games of its own."""
        lineup = (agent, *[opponent] * (self.rules.num_players - 1))
        return dataclasses.replace(self._terms, lineup=lineup, first=turn * self.games, **more)

    def match(self, agent: Agent, opponent: Agent, turn: int, judge: Agent | None = None) -> Grade | None:
        """With `judge`, who is that opponent, the same games also give the agent's grade."""
        (tally,) = self._finish(self._play([self._against(agent, opponent, turn, cost_judge=judge)]))
        return tally.grade() if judge else None

    def grade(self, agent: Agent, judge: Agent, turn: int) -> Grade:
        return self._aside(agent, judge, turn, luck_judge=None, cost_judge=judge).grade()

    def exploit(self, agent: Agent, exploiter: Agent, judge: Agent, turn: int) -> Exploited:
        tally, par = self._aside(exploiter, agent, turn, luck_judge=judge), 1 / self.rules.num_players
        low, high = tally.adjusted.interval()
        return Exploited(
            agent=agent.name,
            gain=tally.adjusted.bounded(tally.adjusted.mean) - par,
            ci95=(low - par, high - par),
            judge=judge.name,
            games=self.games,
            sampled=getattr(agent, "sample", False),
            illegal_answers=tally.illegal.get("opponent_illegal_answers"),
            rules=self.rules,
            seed=self.seed,
        )

    def _aside(self, agent: Agent, opponent: Agent, turn: int, **judges: Any) -> _Tally:
        """A match that gets no result, rows or replays of its own."""
        whole = self._against(agent, opponent, turn, counts_habits=False, replay_count=0, **judges)
        return self._play([whole], is_aside=True)[0]

    def lineup(self, agents: Sequence[Agent]) -> None:
        self._finish(self._play([dataclasses.replace(self._terms, lineup=tuple(agents), places=len(agents))]))

    def compare(self, first: Agent, second: Agent, opponent: Agent) -> None:
        differences, adjusted = Sample(low=-1.0), Sample(low=-1.0)

        def pair(one: Outcomes, other: Outcomes) -> None:
            differences.add(one.shares[:, 0] - other.shares[:, 0])
            if one.luck is not None and other.luck is not None:
                adjusted.add((one.shares - one.luck - other.shares + other.luck)[:, 0])

        self._finish(self._play([self._against(candidate, opponent) for candidate in (first, second)], pair))
        comparison = Comparison(
            first=self.found["results"][-2],
            second=self.found["results"][-1],
            difference=differences.mean,
            ci95=differences.interval(),
            **_adjusted("difference", adjusted),
            rules=self.rules,
            seed=self.seed,
        )
        self.record("comparisons", comparison)

    def _round_robin(self, agents: Sequence[Agent]) -> Iterator[tuple[Any, list[_Tally]]]:
        """Each line-up has games of its own, because the ratings' intervals take them as independent."""
        lineups, terms = lineups_of(len(agents), self.rules.num_players), self._terms
        matches = (
            [
                dataclasses.replace(
                    terms, lineup=(*(agents[i] for i in each),), first=turn * self.games, places=len(each)
                )
            ]
            for turn, each in enumerate(lineups)
        )
        with contextlib.closing(self._play_each(matches, "round robin", len(lineups))) as played:
            yield from zip(lineups, map(self._finish, played), strict=True)

    def payoffs(self, agents: Sequence[Agent]) -> None:
        collections.deque(self._round_robin(agents), maxlen=0)
        names, matches = tuple(agent.name for agent in agents), self.found["results"]
        self.found["payoffs"] = Payoffs(agents=names, matches=matches, rules=self.rules, seed=self.seed)

    def tournament(self, agents: Sequence[Agent]) -> None:
        names, tallies = [agent.name for agent in agents], dict(self._round_robin(agents))
        rated = bradley_terry(len(agents), {pair: sides[0].shares for pair, sides in tallies.items()})
        ratings = [Rating(agent=name, elo=elo, ci95=ci95) for name, (elo, ci95) in zip(names, rated, strict=True)]
        if self._terms.luck_judge:
            rated = bradley_terry(len(agents), {pair: sides[0].adjusted for pair, sides in tallies.items()})
            ratings = [
                dataclasses.replace(rating, adjusted_elo=elo, adjusted_ci95=ci95)
                for rating, (elo, ci95) in zip(ratings, rated, strict=True)
            ]
        ratings.sort(key=lambda rating: -(rating.elo if rating.adjusted_elo is None else rating.adjusted_elo))
        self.found["results"] = matches = tuple(sorted(self.found["results"], key=lambda r: names.index(r.agent)))
        self.found["tournament"] = Tournament(matches=matches, ratings=tuple(ratings), rules=self.rules, seed=self.seed)
        self._save()

    def _finish(self, tallies: list[_Tally]) -> list[_Tally]:
        for tally in tallies:
            self.habits[tally.agent.name].add(tally.habits)
        self.record("results", *(tally.result() for tally in tallies))
        for tally in tallies:
            lineup = tally.whole.lineup
            self._files.add_replays(tally.agent, lineup[(tally.place + 1) % len(lineup)], tally.replays)
            tally.replays.clear()
        return tallies

    def _play(
        self, wholes: Sequence[Block], pair: Callable[..., None] | None = None, is_aside: bool = False
    ) -> list[_Tally]:
        label = " against ".join(dict.fromkeys(agent.name for agent in wholes[0].lineup))
        (tallies,) = self._play_each([wholes], label, 1, pair, is_aside)
        return tallies

    def _play_each(
        self,
        matches: Iterable[Sequence[Block]],
        label: str,
        count: int,
        pair: Callable[..., None] | None = None,
        is_aside: bool = False,
    ) -> Generator[list[_Tally], None, None]:
        """Play so many matches in blocks, which the workers take without a pause between matches.

        The line-ups of one match have the same dice. `pair` is shown the outcomes of those side by side.
        """

        def begin(wholes: Sequence[Block]) -> tuple[list[list[_Tally]], range]:
            size = min(filter(None, (agent.block_size for whole in wholes for agent in whole.lineup)), default=4096)
            tallies = [[_Tally(whole, place) for place in range(whole.places)] for whole in wholes]
            return tallies, range(0, self.games, size)

        ahead, behind = itertools.tee(map(begin, matches))
        blocks = (
            dataclasses.replace(
                own[0].whole,
                first=own[0].whole.first + start,
                count=min(starts.step, self.games - start),
                counts_habits=own[0].whole.counts_habits and start < WATCHED_BLOCKS * starts.step,
                replay_count=own[0].whole.replay_count - min(len(tally.replays) for tally in own),
            )
            for tallies, starts in ahead
            for start in starts
            for own in tallies
        )
        with (
            ProgressBar(label, count * self.games, self._progress) as bar,
            contextlib.closing(_play_blocks(blocks, self._workers)) as played,
        ):
            for done, (tallies, starts) in enumerate(behind):
                for start in starts:
                    together = [next(played) for _ in tallies]
                    bar.advance_to(done * self.games + min(start + starts.step, self.games))
                    for own, outcomes in zip(tallies, together, strict=True):
                        for tally in own:
                            tally.add(outcomes)
                        if not is_aside:
                            self._files.add_games(own[0].whole.lineup, outcomes)
                    if pair is not None:
                        pair(*together)
                yield [tally for own in tallies for tally in own]


def _play_blocks(blocks: Iterable[Block], workers: int) -> Generator[Outcomes, None, None]:
    """The outcomes of the blocks, in order, with only a few in memory at once."""
    if workers == 1:
        yield from map(play_block, blocks)
        return
    with run_jobs(play_block, blocks, workers, in_order=True) as played:
        yield from (future.result() for _, future in played)
