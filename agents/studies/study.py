"""`Study` checks its arguments, loads the agents, and hands over to a kind of study and to the agent measures."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import flag, one_of, whole_number
from twod_env.game import Agent
from twod_env.notes import collecting_notes
from twod_env.records import PathLike

from ..analysis.grades import ContradictedError
from ..analysis.judges import load_judge
from ..analysis.replays import REPLAY_OUTCOMES, ReplayChoice
from ..loading.built_in import BASELINES
from ..loading.doubts import note_doubtful_seeds
from ..loading.load import load
from ..loading.parsing import parse
from ..loading.spec import Spec
from ..matches.match import DEFAULT_GAMES, MatchSettings
from ..matches.seating import choose_rules
from ..solver.solvable import is_solvable
from .agent_measures import AgentMeasure, ExactAnswers, Exploiters, Grades
from .entrants import Group, load_entrants, read_groups, told_apart
from .findings import Findings
from .kinds import KINDS, Field
from .payoffs import Payoffs
from .report.files import StudyFiles
from .reuse import check_reusable
from .runner import MatchMeasures, StudyRunner

# The kinds of study that play no matches, and whom the agents play instead, in the words of an error message.
_KINDS_WITHOUT_MATCHES = {"grades": "the judge", "exploited": "their exploiters"}

# The kinds of study that `evaluate.py` has a flag of the same name for.
_KINDS_WITH_FLAGS = ("tournament", "lineup", "compare")


class Study:
    """All that `evaluate.py` can do, from Python. The arguments are that command's flags.

    Making a study checks the arguments and loads the agents, and `run` then plays the games.

    Args:
        agents: A list of agents, each as anything that `load` takes. An entry such as `"ppo=runs/ppo-*"` gives a label
            to all paths that fit the pattern, which then count as the training seeds of one method. You may also give a
            mapping from labels to lists of agents. Different agents with the same name are numbered.
        against: The opponents that each agent plays. By default `random`, `hold20`, `odds` and `tactician`.
        rules: By default the rules that the agents were trained on, else `Rules()`. A dict changes only the fields that
            it names.
        kind: Who plays whom. With "matches", each agent plays each opponent. "tournament", "payoffs", "lineup" and
            "compare" do what the functions `tournament`, `payoffs`, `play_lineup` and `compare` do. "grades" only
            grades the agents, and "exploited" only exploits them. A tournament of more than two players gives payoffs.
        games: How many games each match has. All are played to the end.
        seed: The seed of the dice and of the agents' own randomness.
        workers: How many processes to play in. The results do not depend on it.
        sample: Whether a trained policy samples its moves. By default it samples only under sealed exits.
        exact: Add each agent's exact best response.
        exploit: Add what the local best response takes from each agent. A mixture in a solved game also gets an
            upper bound, `at_most`.
        json: A file for the results, which is written again as each match ends. Earlier results in out.json are
            replaced only when the study has finished. Until then the new ones go into out.unfinished.json.
        report: A new folder for tables and pictures.
        replays: A new folder for saved games.
        replay_count: How many games to save from each match; by default 10.
        replay_outcome: Which games to save: "lost", which is the default, "won", "tied" or "any".
        progress: Show a bar on a terminal.
        grade: Add each agent's gap: the win share that its decisions give away in a game, in the judge's opinion.
        luck_adjusted: Also estimate each win share with the luck of the dice taken out, which needs far fewer games.
        judge: The agent that values positions for `grade`, `exploit` and `luck_adjusted`. By default `perfect` where
            that exists, else the champion.
        illegal: With "pass", a bad answer of your own agent is played as PASS and counted. With "raise" it is an error.
        trust_code: Let a run whose network is a user's own class import the file that defines the class.
        both_ways: After each match, play a second match with the opponent in one seat and the agent in all others.
        shuffle: A line-up sits in a random order in each game, and not always beside the same neighbours.
        reuse: With `kind="payoffs"`, earlier `Payoffs` whose line-ups are not played again. The function `payoffs` has
            the details. This argument has no flag.

    Raises:
        InputError: An agent cannot be loaded or does not fit the rules, a folder is taken, or arguments do not go
            together. Nothing has been played then.
    """

    def __init__(
        self,
        agents: Iterable[object],
        against: Iterable[object] | None = None,
        rules: Rules | Mapping[str, Any] | None = None,
        *,
        kind: str = "matches",
        games: int = DEFAULT_GAMES,
        seed: int = 0,
        workers: int = 1,
        sample: bool | None = None,
        exact: bool = False,
        exploit: bool = False,
        json: PathLike | None = None,
        report: PathLike | None = None,
        replays: PathLike | None = None,
        replay_count: int | None = None,
        replay_outcome: str | None = None,
        progress: bool = True,
        grade: bool = False,
        luck_adjusted: bool = False,
        judge: object = None,
        illegal: str = "raise",
        trust_code: bool = False,
        both_ways: bool = False,
        shuffle: bool = False,
        reuse: Payoffs | None = None,
    ) -> None:
        kind = one_of("kind", kind, KINDS)
        exact = flag("exact", exact)
        grade = flag("grade", grade) or kind == "grades"
        exploit = flag("exploit", exploit) or kind == "exploited"
        luck_adjusted = flag("luck_adjusted", luck_adjusted)
        if judge is not None and not (grade or exploit or luck_adjusted):
            raise InputError("a judge has nothing to do without --grade, --exploit or --luck-adjusted")
        if reuse is not None and kind != "payoffs":
            raise InputError('reuse keeps the line-ups of earlier payoffs, so it needs kind="payoffs"')
        writes_files = (json, report, replays) != (None, None, None)
        _check_kind(
            kind, both_ways=both_ways, shuffle=shuffle, names_opponents=against is not None, writes_files=writes_files
        )
        replay_choice = _replay_choice(replays, replay_count, replay_outcome)
        self._new_files = functools.partial(StudyFiles, json, report, replays)
        self._new_files()  # This writes nothing, but refuses a bad path now. Each `run` makes files of its own.

        groups = _read_agents(kind, agents, trust_code)
        opponent_groups = _read_opponents(kind, against, trust_code)
        judge_spec = None if judge is None else parse(judge, trust_code)
        self._notes = ["the agents sat in a random order in each game"] if shuffle else []
        with collecting_notes(self._notes):
            rules = _rules_of(kind, [*groups, *opponent_groups], rules, judge_spec)
            self._settings = MatchSettings.checked(rules, games=games, seed=seed, workers=workers, progress=progress)
            load_agent = functools.partial(load, rules=rules, sample=sample, illegal=illegal)
            entrants = load_entrants(groups, load_agent)
            opponents = load_entrants(opponent_groups, load_agent)
            if both_ways:  # The opponents get results too, so their names must differ from the agents'.
                opponents = told_apart([*entrants, *opponents])[len(entrants) :]
            self._kind = KINDS[kind](Field(rules, entrants, opponents, both_ways, shuffle, reuse))

            self._judge: Agent | None = None
            if luck_adjusted or grade:
                self._judge = load_judge(judge_spec, rules, needs_values=luck_adjusted, needs_action_values=grade)
            if reuse is not None:
                check_reusable(reuse, self._settings, self._judge if luck_adjusted else None)
            self._grades = Grades(self._judge, judge_spec, rules) if grade and self._judge else None
            self._agent_measures: list[AgentMeasure] = []
            if exact:
                self._agent_measures.append(ExactAnswers(entrants, rules))
            if exploit:
                self._agent_measures.append(Exploiters(entrants, rules, judge_spec))
            if self._grades:
                self._agent_measures.append(self._grades)

            for group in (*groups, *opponent_groups):
                note_doubtful_seeds(group.specs)
            if judge_spec is not None:
                note_doubtful_seeds([judge_spec])

        has_report = report is not None
        self._match_measures = MatchMeasures(
            luck_judge=self._judge if luck_adjusted else None,
            counts_habits=has_report,
            habit_reference=load("perfect", rules) if has_report and is_solvable(rules) else None,
            replays=replay_choice,
        )

    def run(self) -> Findings:
        """Play, and write the files.

        Results and replays are saved as each match ends. If an agent or a worker fails, a file cannot be written or
        Ctrl-C comes, the error that is raised has all that was finished as `findings`.
        """
        files = self._new_files()
        runner = StudyRunner(self._settings, self._match_measures, files, list(self._notes))
        failure: BaseException | None = None
        try:
            with collecting_notes(runner.notes):
                self._play(runner)
            findings = runner.findings()
        except (Exception, KeyboardInterrupt) as error:
            failure = error
            if isinstance(error, ContradictedError):  # The judge's other gaps are no better.
                runner.grades.clear()
            findings = runner.findings(unfinished_because=_cause_of(error))

        try:
            if failure is None:
                files.save_finished(findings)
            else:
                files.save_unfinished(findings)
            files.write_report(findings, runner.habits, self._judge)
        except KeyboardInterrupt as error:
            failure = failure or error
        failure = failure or files.failure
        if failure is not None:
            notes = (*findings.notes, *files.notes_on_side_files())
            failure.findings = dataclasses.replace(findings, notes=notes)  # type: ignore[attr-defined]
            raise failure
        return findings

    def _play(self, runner: StudyRunner) -> None:
        """Play the matches, then measure each agent by itself, and then take the means across seeds."""
        entrants = self._kind.field.entrants
        self._kind.play(runner, self._grades)
        for entrant in entrants:
            for agent_measure in self._agent_measures:
                agent_measure.measure(entrant, runner)
                runner.save()
        has_labels = any(entrant.label for entrant in entrants)
        if has_labels and self._kind.takes_seed_groups:
            runner.groups += runner.seeds.results()
            runner.differences += runner.seeds.differences()


def _check_kind(kind: str, *, both_ways: bool, shuffle: bool, names_opponents: bool, writes_files: bool) -> None:
    """Refuse the arguments that this kind of study has no use for."""
    if flag("both_ways", both_ways) and kind != "matches":
        raise InputError(f"--both-ways is for separate matches. Drop it or {_as_given(kind)}")
    if flag("shuffle", shuffle) and kind != "lineup":
        raise InputError("--shuffle changes who sits next to whom, so it needs --lineup")
    if writes_files and kind in _KINDS_WITHOUT_MATCHES:
        raise InputError("files are about matches. Use grade=True or exploit=True, with another kind")
    if names_opponents and not KINDS[kind].takes_opponents:
        whom = _KINDS_WITHOUT_MATCHES.get(kind, "each other")
        raise InputError(f"with {_as_given(kind)} the agents play {whom}. Drop --against")


def _as_given(kind: str) -> str:
    """How a user asks for this kind of study: by its flag if it has one, and otherwise by the argument in Python."""
    return f"--{kind}" if kind in _KINDS_WITH_FLAGS else f'kind="{kind}"'


def _replay_choice(folder: PathLike | None, count: int | None, outcome: str | None) -> ReplayChoice | None:
    if folder is None:
        if count is not None or outcome is not None:
            raise InputError("--replay-count and --replay-outcome choose games to save, so they need --replays")
        return None
    return ReplayChoice(
        outcome=one_of("outcome", outcome or "lost", REPLAY_OUTCOMES),
        count=whole_number("the number of replays", 10 if count is None else count, 1, 10_000),
    )


def _read_agents(kind: str, agents: Iterable[object], trust_code: bool) -> list[Group]:
    groups = read_groups(agents, trust_code)
    if not KINDS[kind].takes_seed_groups and any(len(group.specs) > 1 for group in groups):
        raise InputError(
            f"{_as_given(kind)} takes one agent a label. Without it, groups get their means and differences"
        )
    return groups


def _read_opponents(kind: str, against: Iterable[object] | None, trust_code: bool) -> list[Group]:
    if not KINDS[kind].takes_opponents:
        return []
    return read_groups(BASELINES if against is None else against, trust_code)


def _rules_of(
    kind: str, groups: list[Group], given: Rules | Mapping[str, Any] | None, judge_spec: Spec | None
) -> Rules:
    """The rules of the study. Unless the user says otherwise, a line-up has as many seats as it has agents."""
    if kind == "lineup" and isinstance(given, Mapping | None):
        given = {"num_players": len(groups), **(given or {})}
    specs = [spec for group in groups for spec in group.specs]
    return choose_rules(specs, given, fallback=judge_spec)


def _cause_of(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "it was interrupted"
    return str(error) or type(error).__name__
