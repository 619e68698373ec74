"""The one way into an evaluation: who plays, the games, the exact answers and the files."""

import contextlib
import functools
from collections.abc import Iterable
from typing import Any, cast

from twod_env import InputError, Rules
from twod_env.checks import brief, flag, need_extra, one_of, warn, whole_number
from twod_env.game import Agent
from twod_env.records import PathLike, check_new_folder, new_folder

from ..loading.specs import BASELINES, Loader
from ..players.capabilities import Judge, value_noise, weights_of
from ..solver.asking import banking_of
from ..solver.tabulation import is_solvable
from .entries import expanded, loaded, members_of, read_entries, told_apart
from .findings import Findings
from .judging.exact import best_response, ways_of_playing
from .judging.judges import doubts, load_judge, rules_with_judge
from .play.blocks import Block
from .play.replays import REPLAY_OUTCOMES, Wanted
from .play.runner import MAX_GAMES, MAX_WORKERS, MatchRunner
from .report.folder import GameRows, write_replays, write_report
from .results import Grade, best_estimate, share_name
from .seeds import doubts_about
from .stats.groups import GroupTally

DEFAULT_GAMES = 20_000
_SHUFFLED = "the agents sat in a random order in each game"


class RuleFlags(dict[str, Any]):
    """In place of rules: fields to change in those that the agents were trained on."""


class Study:
    """An evaluation, checked when it is made and played by `run`. The arguments are the flags of `evaluate.py`.

    Args:
        agents: A list of anything that `load` takes, or of `"LABEL=PATTERN"`, whose matches are the seeds of one
            method. Or a mapping from labels to lists of agents. Different agents of one name are numbered.
        against: Their opponents. By default `random`, `hold20`, `odds` and `tactician`.
        rules: By default those that the agents were trained on, else `Rules()`.
        kind: "matches", "tournament", "lineup" or "compare"; or "grades" for those alone.
        games: In each match. All are played to the end.
        seed: Of the dice and of the agents' own randomness.
        workers: Processes to play in. The results do not depend on it.
        sample: As for `load`.
        exact: Add each agent's exact best response.
        report: A new folder for tables and pictures.
        replays: A new folder for saved games.
        replay_count: How many games to save from each match.
        replay_outcome: Which ones: "lost", "won", "tied" or "any".
        progress: Show a bar on a terminal.
        grade: Add each agent's gap.
        luck_adjusted: Also give each share less the luck of the dice, which needs far fewer games.
        judge: For `grade` and `luck_adjusted`. By default `perfect` where that exists, else the champion.
        illegal: As for `load`.
        trust_code: As for `load`.
        both_ways: After each match, play one of the opponent against copies of the agent.
        shuffle: A line-up sits in a random order in each game, and not always beside the same neighbours.

    Raises:
        InputError: An agent cannot be loaded or does not fit the rules, a folder is taken, or arguments do not go
            together. Nothing has been played then.
    """

    def __init__(
        self,
        agents: Iterable[object],
        against: Iterable[object] | None = None,
        rules: Rules | None = None,
        *,
        kind: str = "matches",
        games: int = DEFAULT_GAMES,
        seed: int = 0,
        workers: int = 1,
        sample: bool = False,
        exact: bool = False,
        report: PathLike | None = None,
        replays: PathLike | None = None,
        replay_count: int = 10,
        replay_outcome: str = "lost",
        progress: bool = True,
        grade: bool = False,
        luck_adjusted: bool = False,
        judge: object = None,
        illegal: str = "raise",
        trust_code: bool = False,
        both_ways: bool = False,
        shuffle: bool = False,
    ) -> None:
        self._kind = one_of("kind", kind, ("matches", "tournament", "lineup", "compare", "grades"))
        self._exact, self._both_ways, self._grade = exact, flag("both_ways", both_ways), grade or kind == "grades"
        self._workers, self._progress = whole_number("the number of workers", workers, 1, MAX_WORKERS), progress
        self._report, self._replays = report, replays
        if judge is not None and not (self._grade or luck_adjusted):
            raise InputError("a judge has nothing to do without --grade or --luck-adjusted (luck_adjusted=True)")
        if both_ways and kind != "matches":
            raise InputError(f"--both-ways is for separate matches. Drop it or --{kind}")
        if flag("shuffle", shuffle) and kind != "lineup":
            raise InputError("--shuffle changes who sits next to whom, so it needs --lineup")
        self._check_folders()

        entries, has_rivals = [*map(expanded, read_entries(agents))], kind in ("matches", "compare")
        if against is not None and not has_rivals:
            whom = "the judge" if kind == "grades" else "each other"
            raise InputError(f"in a {kind} the agents play {whom}. Drop --against")
        rivals = [*map(expanded, read_entries(BASELINES if against is None else against))] if has_rivals else []
        agents, opponents = members_of(entries), members_of(rivals)
        if kind != "matches" and len(agents) > len(entries):
            raise InputError(f"--{kind} takes one agent a label. Without it, groups get their means and differences")
        changes = {"num_players": len(agents)} if kind == "lineup" else {}
        if isinstance(rules, RuleFlags):
            rules, changes = None, changes | rules
        loader = Loader(trust_code)
        rules = rules_with_judge(loader, rules, [*agents, *opponents], judge, **changes)

        load = functools.partial(loader.load, rules=rules, sample=sample, illegal=illegal)
        self._agents, self._opponents = loaded(entries, load), loaded(rivals, load)
        if both_ways:  # Both sides get results, so they need names of their own.
            self._opponents = told_apart([*self._agents, *self._opponents], [*agents, *opponents])[len(agents) :]
        self._check_count(rules)
        # Each seed of a group has games of its own, so that the interval across seeds takes in their luck too.
        self._places = [(entry.label, turn) for entry in entries for turn in range(len(entry.members))]
        needs = ["values"] if flag("luck_adjusted", luck_adjusted) else []
        needs += ["action_values"] if self._grade else []
        self._judge = load_judge(loader, judge, rules, *needs) if needs else None
        self._are_judges = [self._is_judge(*each, judge) for each in zip(self._opponents, opponents, strict=True)]
        for agent in self._agents if exact else ():
            banking_of(agent, rules)

        self._notes = [note for entry in (*entries, *rivals) for note in doubts_about(entry.members, loader)]
        self._notes = [*dict.fromkeys([*self._notes, *doubts_about([judge], loader)])]
        self._notes += [_SHUFFLED] if shuffle else []
        for note in self._notes:
            warn(note)
        self._notes += doubts(self._judge, rules, self._grade) if self._judge else []
        wanted = Wanted(
            one_of("outcome", replay_outcome, REPLAY_OUTCOMES),
            whole_number("the number of replays", replay_count, 1, 10_000),
        )
        self._terms = Block(
            (),
            rules,
            whole_number("the seed", seed, 0),
            0,
            whole_number("the number of games", games, 1, MAX_GAMES),
            luck_judge=cast(Judge, self._judge) if luck_adjusted else None,
            counts_habits=report is not None,
            reference=loader.load("perfect", rules) if report is not None and is_solvable(rules) else None,
            wanted=None if replays is None else wanted,
            shuffle=shuffle,
        )

    def _check_folders(self) -> None:
        folders = [check_new_folder(folder) for folder in (self._report, self._replays) if folder is not None]
        if folders and self._kind == "grades":
            raise InputError("reports and replays are about matches. Use grade=True, with another kind")
        if len(folders) == 2 and any(one.is_relative_to(other) for one, other in (folders, folders[::-1])):
            raise InputError("the report and the replays need a folder each, neither inside the other")
        if self._report is not None:
            need_extra("plot", "matplotlib")

    def _check_count(self, rules: Rules) -> None:
        names, players = [agent.name for agent in self._agents], rules.num_players
        if self._kind == "compare" and len(names) != 2:
            raise InputError(f"a comparison needs exactly two agents, not {len(names)}")
        if self._kind == "lineup" and len(names) != players:
            raise InputError(f"a line-up for {players} players needs as many agents, not {len(names)}")
        if self._kind == "tournament" and players != 2:
            raise InputError("a round robin is for 2 players. With more, play a line-up")
        if self._kind == "tournament" and (len(names) < 2 or len(set(names)) < len(names)):
            raise InputError(f"a round robin needs two or more agents with different names, not {brief(names)}")

    def _is_judge(self, opponent: Agent, source: object, named: object) -> bool:
        """Whether a match against this opponent is the very games that a grade would play."""
        judge = self._judge
        if judge is None or not self._grade or getattr(opponent, "sample", False) != getattr(judge, "sample", False):
            return False
        if not (isinstance(source, str) and isinstance(named, str | None)):
            return source is named
        weights = weights_of(judge)
        return weights_of(opponent) is weights if weights else source.strip() == (named or judge.name)

    def run(self) -> Findings:
        """Play, and write the files.

        If an agent or a worker fails, a file cannot be written or Ctrl-C comes, the files are written as far as
        possible. The error that is raised then has all that was finished as `findings`.
        """
        terms, rows = self._terms, None
        with contextlib.ExitStack() as report:
            if self._report is not None:
                folder = report.enter_context(new_folder(self._report))
                rows = GameRows(folder, terms.rules.num_players, terms.luck_judge is not None)
                report.push(rows.files)
            runner = MatchRunner(terms, self._workers, self._progress, rows.record if rows else None)
            findings, failure = self._find(runner)
            unwritten = report.pop_all()
        try:
            try:
                with unwritten:
                    if rows is not None:
                        rows.close()
                        write_report(folder, findings, runner.habits, self._judge)
            finally:
                if self._replays is not None:
                    with new_folder(self._replays) as scratch:
                        write_replays(scratch, runner)
        except (Exception, KeyboardInterrupt) as error:
            failure = failure or error
        if failure is not None:
            failure.findings = findings  # type: ignore[attr-defined]
            raise failure
        return findings

    def _find(self, runner: MatchRunner) -> tuple[Findings, BaseException | None]:
        """All that could be found, and what ended it early. It raises only if not one match was finished."""
        found: dict[str, Any] = {"comparisons": (), "exact": (), "grades": (), "notes": tuple(self._notes)}
        failure: BaseException | None = None
        try:
            self._play(runner, found)
        except (Exception, KeyboardInterrupt) as error:
            if not runner.finished:
                raise
            failure = InputError(error) if isinstance(error, ChildProcessError) else error
            cause = "it was interrupted" if isinstance(error, KeyboardInterrupt) else str(error) or type(error).__name__
            found["notes"] += (f"this evaluation is unfinished, because {cause}",)
        found.setdefault("results", tuple(runner.finished))
        return Findings(rules=runner.rules, seed=runner.seed, **found), failure

    def _play(self, runner: MatchRunner, found: dict[str, Any]) -> None:
        agents, tally, grades = self._agents, GroupTally(), dict[int, Grade | None]()
        members = [
            (agent, label or agent.name, turn) for agent, (label, turn) in zip(agents, self._places, strict=True)
        ]

        def count(label: str, agent: Agent, whose: str) -> None:
            tally.add(label, f"{share_name(runner.finished)} {whose}", agent.name, *best_estimate(runner.finished[-1]))

        if self._kind == "tournament":
            found["tournament"] = runner.tournament(agents)
            found["results"] = found["tournament"].matches
        elif self._kind == "lineup":
            runner.lineup(agents)
        elif self._kind == "compare":
            for opponent in self._opponents:
                found["comparisons"] += (runner.compare(agents[0], agents[1], opponent),)
            found["results"] = (*runner.finished[::2], *runner.finished[1::2])
        else:
            for index, (agent, label, turn) in enumerate(members):
                for opponent, is_judge in zip(self._opponents, self._are_judges, strict=True):
                    grades[index] = runner.match(
                        agent, opponent, turn, self._judge if is_judge else None
                    ) or grades.get(index)
                    count(label, agent, f"against {opponent.name}")
                    if self._both_ways:
                        runner.match(opponent, agent, turn)
                        count(label, agent, f"of {opponent.name} against it")
        for index, (agent, label, turn) in enumerate(members):
            for way in ways_of_playing(agent, runner.rules) if self._exact else ():
                found["exact"] += (exact := best_response(way, runner.rules, progress=self._progress).result,)
                measure = "best response takes, if it samples" if exact.sampled else "best response takes"
                tally.add(label, measure, agent.name, exact.best_response_share, None, (0.5, 1.0))
            if self._grade and self._judge:
                found["grades"] += (graded := grades.get(index) or runner.grade(agent, self._judge, turn),)
                least = -1.0 if value_noise(self._judge) else 0.0
                tally.add(label, "gap", agent.name, graded.gap, graded.ci95, (least, 1.0))
        if self._kind == "matches" and any(label for label, _ in self._places):
            found["groups"], found["differences"] = tally.results()
