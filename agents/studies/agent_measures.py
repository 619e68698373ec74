"""What a study can measure of each agent by itself, after the matches: exact answers, exploitability and the gap."""

import abc
from collections.abc import Sequence

from twod_env import Rules
from twod_env.game import Agent

from ..analysis.exploitability import best_response, measure_exploitation, ways_of_playing
from ..analysis.exploiters import Target
from ..analysis.grades import Costs, possible_gaps
from ..analysis.judges import load_judge
from ..analysis.results import Grade
from ..loading.spec import Spec
from ..matches.match import Match, play_match
from ..matches.results import note_illegal_answers
from ..matches.seating import against_copies
from ..search.response import plays_alike
from ..solver.agent_choices import banking_model
from .entrants import Entrant
from .runner import StudyRunner
from .seeds import Measurement


class AgentMeasure(abc.ABC):
    """One figure for each agent. The constructor raises `InputError` for an agent that cannot be measured."""

    @abc.abstractmethod
    def measure(self, entrant: Entrant, runner: StudyRunner) -> None:
        """Add the entrant's result to the runner's list of such results, and its figure to `runner.seeds`."""


class ExactAnswers(AgentMeasure):
    """What the exact best response takes from each agent."""

    def __init__(self, entrants: Sequence[Entrant], rules: Rules) -> None:
        for entrant in entrants:
            banking_model(entrant.agent, rules)  # It refuses an agent that has no exact answer, before any game.

    def measure(self, entrant: Entrant, runner: StudyRunner) -> None:
        rules = runner.settings.rules
        for agent in ways_of_playing(entrant.agent, rules):
            result = best_response(agent, rules, progress=runner.settings.progress).result
            runner.exact.append(result)
            note_illegal_answers(result.agent, result.illegal_answers)
            name = "best response takes, if it samples" if result.sampled else "best response takes"
            share = Measurement(result.best_response_share)
            runner.seeds.add(entrant.group_name, name, entrant.agent.name, share, possible=(0.5, 1.0))


class Exploiters(AgentMeasure):
    """What the local best response takes from copies of each agent."""

    def __init__(self, entrants: Sequence[Entrant], rules: Rules, judge_spec: Spec | None) -> None:
        self._judge = load_judge(judge_spec, rules, needs_values=True, must_be_quick=True)
        self._targets = {entrant: Target(entrant.spec, entrant.agent, rules) for entrant in entrants}

    def measure(self, entrant: Entrant, runner: StudyRunner) -> None:
        exploiter = self._targets[entrant].exploiter(self._judge, runner.settings.progress)
        result = measure_exploitation(entrant.agent, exploiter, self._judge, runner.settings, entrant.seed_index)
        runner.exploited.append(result)
        note_illegal_answers(result.agent, result.illegal_answers)
        name = "exploiter's gain, a lower bound"
        gain = Measurement(result.gain, result.ci95)
        runner.seeds.add(entrant.group_name, name, entrant.agent.name, gain, possible=(-1.0, 1.0))


class Grades(AgentMeasure):
    """Each agent's gap, from a match against the judge. If the study plays that match anyway, it is played only once.

    Args:
        judge_spec: What the judge was made from, or None for the default judge.
    """

    def __init__(self, judge: Agent, judge_spec: Spec | None, rules: Rules) -> None:
        self._judge = judge
        self._judge_identity = judge.name if judge_spec is None else judge_spec.identity()
        self._rules = rules
        self._from_matches: dict[Entrant, Grade] = {}

    def costs_against(self, opponent: Entrant) -> Costs | None:
        """A measure that grades a match against this opponent, if the opponent is the judge. Otherwise None."""
        if opponent.agent.samples != self._judge.samples:
            return None
        is_judge = opponent.spec.identity() == self._judge_identity or plays_alike(opponent.agent, self._judge)
        return Costs(self._judge, self._rules) if is_judge else None

    def keep(self, entrant: Entrant, grade: Grade) -> None:
        """Keep a grade that one of the study's own matches gave."""
        self._from_matches[entrant] = grade

    def measure(self, entrant: Entrant, runner: StudyRunner) -> None:
        grade = self._from_matches.pop(entrant, None) or self._play_the_judge(entrant, runner)
        runner.grades.append(grade)
        note_illegal_answers(grade.agent, grade.illegal_answers)
        gap = Measurement(grade.gap, grade.ci95)
        runner.seeds.add(entrant.group_name, "gap", entrant.agent.name, gap, possible=possible_gaps(self._judge))

    def _play_the_judge(self, entrant: Entrant, runner: StudyRunner) -> Grade:
        costs = Costs(self._judge, self._rules)
        lineup = against_copies(entrant.agent, self._judge, self._rules)
        match = Match(lineup, runner.settings, [costs], entrant.seed_index)
        play_match(match)
        return costs.grade(match)
