"""One whole evaluation, as `evaluate.py` runs it: the games, the exact answers and the files."""

import functools
import itertools
from collections.abc import Iterable
from typing import Any, cast

from twod_env import InputError, Rules
from twod_env.checks import need_extra, one_of, whole_number
from twod_env.records import PathLike, check_new_folder, new_folder

from ..loading import BASELINES, Loader
from ..players.capabilities import Judge
from ..solver.asking import banking_of
from .entries import expanded, loaded, members_of, read_entries
from .findings import Findings
from .judging.exact import best_response, ways_of_playing
from .judging.judges import doubts, load_judge, rules_with_judge
from .matches import DEFAULT_GAMES
from .play.replays import save_replays
from .play.runner import MatchRunner
from .report.folder import recording_games, write_report
from .results import best_estimate, share_name
from .stats.groups import GroupTally


class UnfinishedError(InputError):
    def __init__(self, message: str, findings: Findings | None = None) -> None:
        super().__init__(message)
        self.findings = findings


class Study:
    """An evaluation, checked when it is made and played by `run`. The arguments are the flags of `evaluate.py`.

    Args:
        agents, against: Lists of anything that `load` takes. `against` defaults to the four bots. An agent may be
            `"LABEL=PATTERN"`, whose matches are the seeds of one method, or `agents` a mapping from labels to lists.
        kind: "matches", "tournament", "lineup" or "compare".
        report, replays: New folders to write.
        judge: For `grade` and `luck_adjusted`. By default `perfect` where that exists, else the champion.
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
    ) -> None:
        self._kind = one_of("kind", kind, ("matches", "tournament", "lineup", "compare"))
        entries, among_themselves = [*map(expanded, read_entries(agents))], kind in ("tournament", "lineup")
        agents = members_of(entries)
        if kind != "matches" and len(agents) > len(entries):
            raise InputError(f"--{kind} takes one agent a label. Without it, groups get their means and differences")
        if among_themselves and against is not None:
            raise InputError(f"in a {kind} the agents play each other. Drop --against")
        if kind == "compare" and len(agents) != 2:
            raise InputError(f"a comparison needs exactly two agents, not {len(agents)}")
        rivals = [] if among_themselves else [*map(expanded, read_entries(BASELINES if against is None else against))]
        opponents = members_of(rivals)
        loader = Loader(trust_code)
        rules = rules_with_judge(
            loader, rules, [*agents, *opponents], judge, **({"num_players": len(agents)} if kind == "lineup" else {})
        )
        self._runner = MatchRunner(rules, games, seed, workers, progress)
        self._exact, self._report, self._replays = exact, report, replays
        self._replay_count = whole_number("the number of replays", replay_count, 1, 10_000)
        self._replay_outcome = one_of("outcome", replay_outcome, ("lost", "won", "tied", "any"))
        folders = [check_new_folder(folder) for folder in (report, replays) if folder is not None]
        if len(folders) == 2 and any(one.is_relative_to(other) for one, other in (folders, folders[::-1])):
            raise InputError("the report and the replays need a folder each, neither inside the other")
        if report is not None:
            need_extra("plot", "matplotlib")
        load = functools.partial(loader.load, rules=rules, sample=sample, illegal=illegal)
        self._agents, self._opponents = loaded(entries, load), loaded(rivals, load)
        # Each seed of a group has games of its own, so that the interval across seeds takes in their luck too.
        self._places = [(entry.label, turn) for entry in entries for turn in range(len(entry.members))]
        if judge is not None and not (grade or luck_adjusted):
            raise InputError("a judge has nothing to do without --grade or --luck-adjusted")
        self._failure: Exception | None = None
        self._grade, needs = grade, ["values"] * luck_adjusted + ["action_values"] * grade
        self._judge = load_judge(loader, judge, rules, *needs) if needs else None
        if luck_adjusted:
            self._runner.luck_judge = cast(Judge, self._judge)
        if exact:
            for agent in self._agents:
                banking_of(agent, rules)

    def run(self) -> Findings:
        """If an agent fails after some matches, their files are written, and the error has them as `findings`."""
        runner = self._runner
        if self._report is None:
            findings = self._find()
        else:
            with new_folder(self._report) as folder:
                with recording_games(folder, runner):
                    findings = self._find()
                write_report(folder, findings, runner)
        if self._replays is not None:
            with new_folder(self._replays) as folder:
                save_replays(folder, runner, self._replay_count, self._replay_outcome)
        if self._failure is not None:
            raise UnfinishedError(str(self._failure), findings) from self._failure
        return findings

    def _find(self) -> Findings:
        """All that could be found. It fails only if not one match was finished."""
        runner = self._runner
        runner.played.clear()
        runner.finished.clear()
        notes = tuple(doubts(self._judge, runner.rules, self._grade) if self._judge else ())
        found: dict[str, Any] = {"comparisons": (), "exact": (), "grades": (), "notes": notes}
        self._failure = None
        try:
            self._play(found)
        except (InputError, ChildProcessError) as error:
            if not runner.finished:
                raise
            self._failure = error
            found["notes"] += (f"this evaluation is unfinished, because {error}",)
        found.setdefault("results", tuple(runner.finished))
        return Findings(rules=runner.rules, seed=runner.seed, **found)

    def _play(self, found: dict[str, Any]) -> None:
        runner, agents, tally = self._runner, self._agents, GroupTally()
        members = [
            (agent, label or agent.name, turn) for agent, (label, turn) in zip(agents, self._places, strict=True)
        ]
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
            for (agent, label, turn), opponent in itertools.product(members, self._opponents):
                match = runner.match(agent, opponent, turn)
                tally.add(label, f"{share_name([match])} against {opponent.name}", agent.name, *best_estimate(match))
        for agent, label, turn in members:
            for way in ways_of_playing(agent, runner.rules) if self._exact else ():
                found["exact"] += (exact := best_response(way, runner.rules, progress=runner.progress).result,)
                measure = "best response takes" + ", if it samples" * exact.sampled
                tally.add(label, measure, agent.name, exact.best_response_share, None)
            if self._grade and self._judge:
                found["grades"] += (graded := runner.grade(agent, self._judge, turn),)
                tally.add(label, "gap", agent.name, graded.gap, graded.ci95)
        if self._kind == "matches" and any(label for label, _ in self._places):
            found["groups"], found["differences"] = tally.results()
