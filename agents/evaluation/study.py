"""The one way into an evaluation: who plays, the games, the exact answers and the files."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, collecting_notes, flag, one_of, whole_number
from twod_env.game import Agent
from twod_env.records import PathLike

from ..jobs import worker_count
from ..loading.built_in import BASELINES
from ..loading.entries import note_doubtful_seeds, read_entries, specs_of
from ..loading.specs import Spec, load, parse, rules_for
from ..players.capabilities import value_noise
from ..search.response import plays_alike
from ..solver.best_response import banking_of
from ..solver.tabulation import is_solvable
from .blocks import REPLAY_OUTCOMES, Block
from .exact import best_response, exploiter_of, ways_of_playing
from .findings import Findings
from .judging import ContradictedError, load_judge
from .payoffs import lineups_of
from .report.folder import StudyFiles
from .results import Grade, best_estimate, share_name
from .runner import MAX_GAMES, MatchRunner
from .stats import Measurement, SeedTally

DEFAULT_GAMES = 20_000
GAIN = "exploiter's gain, a lower bound"
_ALONE = ("grades", "exploited")  # the kinds without matches
Group = tuple[str | None, list[Spec]]  # a label, if there is one, and its seeds


class Study:
    """An evaluation, checked when it is made and played by `run`. The arguments are the flags of `evaluate.py`.

    Args:
        agents: A list of anything that `load` takes, or of `"LABEL=PATTERN"`, whose matches are the seeds of one
            method. Or a mapping from labels to lists of agents. Different agents of one name are numbered.
        against: Their opponents. By default `random`, `hold20`, `odds` and `tactician`.
        rules: By default those that the agents were trained on, else `Rules()`. A dict changes some fields of those.
        kind: "matches", "tournament", "payoffs", "lineup" or "compare"; or "grades" or "exploited" for those alone. A
            tournament of more than two players gives payoffs.
        games: In each match. All are played to the end.
        seed: Of the dice and of the agents' own randomness.
        workers: Processes to play in. The results do not depend on it.
        sample: As for `load`.
        exact: Add each agent's exact best response.
        exploit: Add what the local best response takes from each agent.
        json: A file for the results, which is written again as each match ends.
        report: A new folder for tables and pictures.
        replays: A new folder for saved games.
        replay_count: How many games to save from each match; by default 10.
        replay_outcome: Which ones: "lost", which is the default, "won", "tied" or "any".
        progress: Show a bar on a terminal.
        grade: Add each agent's gap.
        luck_adjusted: Also give each share less the luck of the dice, which needs far fewer games.
        judge: For `grade`, `exploit` and `luck_adjusted`. By default `perfect` where that exists, else the champion.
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
    ) -> None:
        self._kind = one_of("kind", kind, ("matches", "tournament", "payoffs", "lineup", "compare", *_ALONE))
        self._exact, self._both_ways, self._grade = exact, flag("both_ways", both_ways), grade or kind == "grades"
        self._workers, self._progress = worker_count(workers), progress
        exploit = flag("exploit", exploit) or kind == "exploited"
        if judge is not None and not (self._grade or exploit or luck_adjusted):
            raise InputError("a judge has nothing to do without --grade, --exploit or --luck-adjusted")
        if both_ways and kind != "matches":
            raise InputError(f"--both-ways is for separate matches. Drop it or --{kind}")
        if flag("shuffle", shuffle) and kind != "lineup":
            raise InputError("--shuffle changes who sits next to whom, so it needs --lineup")
        if replays is None and (replay_count, replay_outcome) != (None, None):
            raise InputError("--replay-count and --replay-outcome choose games to save, so they need --replays")
        if kind in _ALONE and (json, report, replays) != (None, None, None):
            raise InputError("files are about matches. Use grade=True or exploit=True, with another kind")
        if against is not None and kind not in ("matches", "compare"):
            whom = {"grades": "the judge", "exploited": "their exploiters"}.get(kind, "each other")
            raise InputError(f"in a {kind} the agents play {whom}. Drop --against")
        games, seed = whole_number("the number of games", games, 1, MAX_GAMES), whole_number("the seed", seed, 0)
        outcome = one_of("outcome", replay_outcome or "lost", REPLAY_OUTCOMES)
        kept = whole_number("the number of replays", 10 if replay_count is None else replay_count, 1, 10_000)
        self._files = functools.partial(StudyFiles, json, report, replays)
        self._files()  # It refuses what could not be written.

        groups, rivals = _groups(agents, trust_code), []
        if kind in ("matches", "compare"):
            rivals = _groups(BASELINES if against is None else against, trust_code)
        if kind != "matches" and any(len(specs) > 1 for _, specs in groups):
            raise InputError(f"--{kind} takes one agent a label. Without it, groups get their means and differences")
        named = None if judge is None else parse(judge, trust_code)
        needs = ["values"] * flag("luck_adjusted", luck_adjusted) + ["action_values"] * bool(self._grade)
        self._notes = ["the agents sat in a random order in each game"] if shuffle else []
        with collecting_notes(self._notes):
            rules = self._rules(groups, rivals, named, rules)
            self._seat(groups, rivals, functools.partial(load, rules=rules, sample=sample, illegal=illegal))
            self._check_count(rules)
            self._judge: Any = load_judge(named, rules, *needs) if needs else None
            self._judges_among_opponents = [
                self._is_judge(*each, named) for each in zip(self._opponents, _specs(rivals), strict=True)
            ]
            for agent in self._agents if exact else ():
                banking_of(agent, rules)
            self._exploit_judge: Any = load_judge(named, rules, "values", at_once=True) if exploit else None
            self._exploiters = [exploiter_of(agent, self._exploit_judge, rules) for agent in self._agents if exploit]
            for _, specs in (*groups, *rivals, (None, [named] if named else [])):
                note_doubtful_seeds(specs)
        self._terms = Block(
            (),
            rules,
            seed,
            0,
            games,
            luck_judge=self._judge if luck_adjusted else None,
            counts_habits=report is not None,
            reference=load("perfect", rules) if report is not None and is_solvable(rules) else None,
            replay_count=0 if replays is None else kept,
            replay_outcome=outcome,
            shuffle=shuffle,
        )

    def _rules(self, groups: list[Group], rivals: list[Group], judge: Spec | None, given: Any) -> Rules:
        """The rules of the agents, or those of the judge if they have none."""
        specs = _specs([*groups, *rivals])
        if judge is not None and not any(spec.trained and spec.trained.rules for spec in specs):
            specs.append(judge)
        changes = {"num_players": len(groups)} if self._kind == "lineup" else {}
        if isinstance(given, Mapping):
            return rules_for(specs, None, **{**changes, **given})
        return rules_for(specs, given, **changes)

    def _seat(self, groups: list[Group], rivals: list[Group], make: Callable[[Spec], Agent]) -> None:
        self._agents, self._opponents = _named(groups, make), _named(rivals, make)
        if self._both_ways:  # Both sides get results, so they need names of their own.
            everyone = _told_apart([*self._agents, *self._opponents], _specs([*groups, *rivals]))
            self._opponents = everyone[len(self._agents) :]
        # Each seed of a group has games of its own, so that the interval across seeds takes in their luck too.
        self._places = [(label, turn) for label, specs in groups for turn in range(len(specs))]

    def _check_count(self, rules: Rules) -> None:
        names, players = [agent.name for agent in self._agents], rules.num_players
        if self._kind == "compare" and len(names) != 2:
            raise InputError(f"a comparison needs exactly two agents, not {len(names)}")
        if self._kind == "lineup" and len(names) != players:
            raise InputError(f"a line-up for {players} players needs as many agents, not {len(names)}")
        if self._kind == "tournament" and (len(names) < 2 or len(set(names)) < len(names)):
            raise InputError(f"a round robin needs two or more agents with different names, not {brief(names)}")
        if self._kind in ("tournament", "payoffs"):
            lineups_of(len(names), players)

    def _is_judge(self, opponent: Agent, spec: Spec, named: Spec | None) -> bool:
        """Whether a match against this opponent is the very games that a grade would play."""
        if not self._grade or getattr(opponent, "sample", False) != getattr(self._judge, "sample", False):
            return False
        return spec.identity() == (named.identity() if named else self._judge.name) or plays_alike(
            opponent, self._judge
        )

    def run(self) -> Findings:
        """Play, and write the files.

        Results and replays are saved as each match ends. If an agent or a worker fails, a file cannot be written or
        Ctrl-C comes, the error that is raised has all that was finished as `findings`.
        """
        files, notes = self._files(), [*self._notes]
        failure: BaseException | None = None
        runner = MatchRunner(self._terms, self._workers, self._progress, files, notes)
        try:
            with collecting_notes(notes):
                self._play(runner)
            result = runner.findings()
        except (Exception, KeyboardInterrupt) as error:
            failure = InputError(error) if isinstance(error, ChildProcessError) else error
            cause = "it was interrupted" if isinstance(error, KeyboardInterrupt) else str(error) or type(error).__name__
            if isinstance(error, ContradictedError):  # The judge's other gaps are no better.
                runner.found["grades"] = ()
            result = runner.findings(cause)
        try:
            files.finish(result, runner.habits, self._judge)
        except KeyboardInterrupt as error:
            failure = failure or error
        if failure := failure or files.failure:
            failure.findings = result  # type: ignore[attr-defined]
            raise failure
        return result

    def _play(self, runner: MatchRunner) -> None:
        agents, found, tally, grades = self._agents, runner.found, SeedTally(), dict[int, Grade | None]()
        members = [
            (agent, label or agent.name, turn) for agent, (label, turn) in zip(agents, self._places, strict=True)
        ]

        def count(label: str, agent: Agent, whose: str) -> None:
            share = Measurement(*best_estimate(found["results"][-1]))
            tally.add(label, f"{share_name(found['results'])} {whose}", agent.name, share)

        if self._kind == "tournament" and runner.rules.num_players == 2:
            runner.tournament(agents)
        elif self._kind in ("tournament", "payoffs"):
            runner.payoffs(agents)
        elif self._kind == "lineup":
            runner.lineup(agents)
        elif self._kind == "compare":
            for opponent in self._opponents:
                runner.compare(agents[0], agents[1], opponent)
            found["results"] = found["results"][::2] + found["results"][1::2]
        else:
            for index, (agent, label, turn) in enumerate(members):
                for opponent, is_judge in zip(self._opponents, self._judges_among_opponents, strict=True):
                    graded = runner.match(agent, opponent, turn, self._judge if is_judge else None)
                    grades[index] = graded or grades.get(index)
                    count(label, agent, f"against {opponent.name}")
                    if self._both_ways:
                        runner.match(opponent, agent, turn)
                        count(label, agent, f"of {opponent.name} against it")
        for index, (agent, label, turn) in enumerate(members):
            for way in ways_of_playing(agent, runner.rules) if self._exact else ():
                exact = best_response(way, runner.rules, progress=self._progress).result
                runner.record("exact", exact)
                measure = "best response takes, if it samples" if exact.sampled else "best response takes"
                tally.add(label, measure, agent.name, Measurement(exact.best_response_share), (0.5, 1.0))
            if self._exploiters:
                taken = runner.exploit(agent, self._exploiters[index], self._exploit_judge, turn)
                runner.record("exploited", taken)
                tally.add(label, GAIN, agent.name, Measurement(taken.gain, taken.ci95), (-1.0, 1.0))
            if self._grade:
                graded = grades.get(index) or runner.grade(agent, self._judge, turn)
                runner.record("grades", graded)
                least = -1.0 if value_noise(self._judge) else 0.0
                tally.add(label, "gap", agent.name, Measurement(graded.gap, graded.ci95), (least, 1.0))
        if self._kind == "matches" and any(label for label, _ in self._places):
            found["groups"] = tuple(tally.result(*key) for key in tally.seeds)
            found["differences"] = tally.differences()


def _groups(given: Iterable[object], trust_code: bool) -> list[Group]:
    return [(entry.label, specs_of(entry, trust_code)) for entry in read_entries(given)]


def _specs(groups: Iterable[Group]) -> list[Spec]:
    return [spec for _, specs in groups for spec in specs]


def _named(groups: Sequence[Group], make: Callable[[Spec], Agent]) -> list[Agent]:
    """Every seed as an agent with a name of its own. The only one of a label takes that for its name."""
    agents, labels = [], {label for label, _ in groups}
    for label, specs in groups:
        for agent in map(make, specs):
            if agent.name in labels and (label is None or (len(specs) > 1 and label != agent.name)):
                raise InputError(f"two entries are called {agent.name}. Give the labelled one another label")
            agents.append(_renamed(agent, label) if label and len(specs) == 1 else agent)
    return _told_apart(agents, _specs(groups))


def _renamed(agent: Agent, name: str) -> Agent:
    twin = object.__new__(type(agent))  # A copy of a user's agent would be that agent itself.
    vars(twin).update(vars(agent), name=name)
    return twin


def _told_apart(agents: Sequence[Agent], specs: Sequence[Spec]) -> list[Agent]:
    """Number the different agents that have one name, so that their results stay apart."""
    alike: dict[str, dict[object, int]] = {}
    named = []
    for agent, spec in zip(agents, specs, strict=True):
        numbers = alike.setdefault(agent.name, {})
        number = numbers.setdefault(spec.identity(), len(numbers) + 1)
        named.append(agent if number == 1 else _renamed(agent, f"{agent.name} ({number})"))
    return named
