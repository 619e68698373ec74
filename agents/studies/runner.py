"""What one run of a study measures in each match, and the results that it collects and saves as they come.

Nothing is played here. The classes in `kinds` and `agent_measures` play, and hand their results to the `StudyRunner`.
"""

import dataclasses
import time
from collections.abc import Sequence

from twod_env.game import Agent

from ..analysis.habits import HabitCounts, Habits
from ..analysis.luck import Luck
from ..analysis.replays import ReplayChoice, Replays
from ..analysis.results import ExactResult, Exploited, Grade
from ..matches.listening import Measure
from ..matches.match import Match, MatchSettings
from ..matches.results import MatchResult, note_illegal_answers_in
from .findings import Findings
from .payoffs import Payoffs
from .report.files import GameRows, StudyFiles
from .results import Comparison, Tournament
from .seeds import Difference, GroupResult, SeedTally

_QUICK_SAVE_SECONDS = 0.1


@dataclasses.dataclass(frozen=True)
class MatchMeasures:
    """What is measured in every match of a study, besides who wins.

    Attributes:
        luck_judge: The agent that measures the luck of the dice, if that was asked for.
        counts_habits: Whether the agents' habits are counted, for a report.
        habit_reference: The agent that those habits are compared with, if there is one.
        replays: Which games are kept, if any are.
    """

    luck_judge: Agent | None
    counts_habits: bool
    habit_reference: Agent | None
    replays: ReplayChoice | None


class StudyMatch(Match):
    """A match with the measures that its study asks for.

    Args:
        dice_index: Matches with the same index have the same dice. Other indices give independent dice.
        all_get_results: Every agent of the line-up gets a result, and not only the first.
        extra_measure: A measure for this match alone.

    Attributes:
        result_count: How many agents, from the first on, get a result.
        luck, habits, replays: The measures, or None for each that the study does not ask for.
    """

    def __init__(
        self,
        runner: "StudyRunner",
        lineup: Sequence[Agent],
        dice_index: int = 0,
        *,
        all_get_results: bool = False,
        shuffle: bool = False,
        extra_measure: Measure | None = None,
    ) -> None:
        settings = runner.settings
        asked = runner.match_measures
        self.result_count = len(lineup) if all_get_results else 1
        self.luck = Luck(asked.luck_judge, settings.rules) if asked.luck_judge else None
        self.habits = HabitCounts(self.result_count, asked.habit_reference) if asked.counts_habits else None
        self.replays = Replays(self.result_count, asked.replays, settings.seed) if asked.replays else None
        possible_measures = [self.luck, extra_measure, self.habits, self.replays, GameRows(runner.files, lineup)]
        measures = [measure for measure in possible_measures if measure is not None]
        super().__init__(lineup, settings, measures, dice_index, shuffle)


class StudyRunner:
    """Holds all that a study has found so far, in attributes that are named after the fields of `Findings`.

    Attributes:
        notes: The notes of the findings. The caller adds to this list.
        seeds: Each agent's figures by its group, for the means across training seeds.
        habits: The counted habits of each agent that has a result, by its name.
    """

    def __init__(
        self, settings: MatchSettings, match_measures: MatchMeasures, files: StudyFiles, notes: list[str]
    ) -> None:
        self.settings = settings
        self.match_measures = match_measures
        self.files = files
        self.notes = notes
        self.seeds = SeedTally()
        self.habits: dict[str, Habits] = {}
        self._next_save = 0.0

        self.results: list[MatchResult] = []
        self.comparisons: list[Comparison] = []
        self.tournament: Tournament | None = None
        self.payoffs: Payoffs | None = None
        self.exact: list[ExactResult] = []
        self.exploited: list[Exploited] = []
        self.grades: list[Grade] = []
        self.groups: list[GroupResult] = []
        self.differences: list[Difference] = []

    def findings(self, unfinished_because: str | None = None) -> Findings:
        """All that was found so far. If the study is not over, `unfinished_because` ends a note that says so."""
        notes = list(self.notes)
        if unfinished_because:
            notes.append(f"this evaluation is unfinished, because {unfinished_because}")
        return Findings(
            rules=self.settings.rules,
            seed=self.settings.seed,
            notes=tuple(notes),
            results=tuple(self.results),
            comparisons=tuple(self.comparisons),
            tournament=self.tournament,
            payoffs=self.payoffs,
            exact=tuple(self.exact),
            exploited=tuple(self.exploited),
            grades=tuple(self.grades),
            groups=tuple(self.groups),
            differences=tuple(self.differences),
        )

    def record(self, *matches: StudyMatch) -> list[MatchResult]:
        """Keep and save the results, habits and replays of finished matches. Gives the new results."""
        results = [match.result(index) for match in matches for index in range(match.result_count)]
        self.keep(results)
        self.save()
        for match in matches:
            self._keep_habits(match)
            self._save_replays(match)
        return results

    def keep(self, results: Sequence[MatchResult]) -> None:
        """Add these results to the findings, with a note of any bad answers in them."""
        self.results += results
        for result in results:
            note_illegal_answers_in(result)

    def save(self) -> None:
        """Write the results so far. Once they are so many that this is slow, it takes at most a tenth of the time."""
        began = time.monotonic()
        if began < self._next_save:
            return
        self.files.save_unfinished(self.findings("it was still running when this was saved"))
        seconds_too_many = max(time.monotonic() - began - _QUICK_SAVE_SECONDS, 0)
        self._next_save = began + 10 * seconds_too_many

    def _keep_habits(self, match: StudyMatch) -> None:
        if match.habits is None:
            return
        for agent, habits in zip(match.lineup, match.habits.by_agent, strict=False):
            total = self.habits.setdefault(agent.name, Habits(self.match_measures.habit_reference))
            total.add(habits)

    def _save_replays(self, match: StudyMatch) -> None:
        if match.replays is None:
            return
        for agent_index, games in enumerate(match.replays.by_agent):
            next_agent = match.lineup[(agent_index + 1) % len(match.lineup)]
            self.files.add_replays(match.lineup[agent_index], next_agent, games)
