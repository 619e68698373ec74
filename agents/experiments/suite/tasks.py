"""The suites and their tasks, and the ban on learning from the agents that the tasks measure against.

A released suite never changes. A new task, or a change to a task, needs a new suite: add the task to
`ALL_TASKS`, and the suite to `SUITES` under the next number. The commands take their choices from these two.
"""

import dataclasses
import types
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium

import twod_env
from twod_env import InputError, Rules
from twod_env.checks import one_of, whole_number
from twod_env.game import Agent

from ...loading.parsing import parse
from ...training.ancestry import ancestors_of
from .distances import (
    Distance,
    ExactExploitability,
    LocalExploitability,
    ShortOfBestResponse,
    ShortOfKnowingTheRival,
    ShortOfPar,
)

# An entrant must not train against these agents, clone their moves or start from their weights. The list holds for all
# suites, so a further name would also shut entrants out of the released ones.
BANNED = ("champion-2p", "champion-many", "champion-search", "ppo-4p", "perfect")
# The rivals on `stranger`, each with the share that its exact best response takes.
STRANGERS = {
    "hold10": 0.9316786,
    "hold20": 0.8393631,
    "hold30": 0.8650502,
    "hold45": 0.9465881,
    "odds": 0.7509268,
    "tactician": 0.7454355,
}


@dataclasses.dataclass(frozen=True)
class Task:
    """One task of the benchmark. `SUITES` has each suite's tasks by name.

    Attributes:
        name: What `--task` and `--tasks` call the task.
        rules: The rules to train on.
        opponent: The agent to train against, or None for self-play.
        reference: The shipped agent that `distance` measures with, if there is one. Never train on it. This field only
            informs the reader, and `distance` names that agent itself.
        games: How many games are played, against each rival if there are several. 0 if the distance is exact.
        distance: How an agent's distance is measured. By default it is the agent's exact exploitability.
    """

    name: str
    rules: Rules
    opponent: str | None = None
    reference: str | None = None
    games: int = 0
    distance: Distance = dataclasses.field(default_factory=ExactExploitability, kw_only=True, repr=False)

    def env(self, **keywords: Any) -> Any:
        """Make an environment with the task's rules.

        Args:
            **keywords: Arguments for the environment.

        Returns:
            A Gymnasium environment if the task has an opponent or you give `opponents=`. Otherwise a PettingZoo AEC
            environment.
        """
        if self.opponent is None and "opponents" not in keywords:
            return twod_env.env(rules=self.rules, **keywords)
        keywords.setdefault("opponents", self.opponent)
        return gymnasium.make("twod_env/twod-v0", rules=self.rules, **keywords)


_NO_JOKERS = Rules(jokers=())
_ANY_STRANGER = 'mix("hold10", "hold20", "hold30", "hold45", "odds", "tactician")'
_BEST_SHARE_AGAINST_STRANGERS = sum(STRANGERS.values()) / len(STRANGERS)

ALL_TASKS = {
    task.name: task
    for task in (
        Task("exploit", _NO_JOKERS, opponent="odds", distance=ShortOfBestResponse("odds")),
        Task("plain", _NO_JOKERS, distance=ExactExploitability()),
        Task("sealed", Rules(jokers=(), sealed_exits=True), distance=ExactExploitability()),
        Task("duel", Rules(), reference="champion-2p", games=4000, distance=ShortOfPar("champion-2p")),
        Task("table", Rules(num_players=4), reference="ppo-4p", games=40_000, distance=ShortOfPar("ppo-4p")),
        Task(
            "crowd",
            Rules(num_players=4),
            reference="champion-many",
            games=4000,
            distance=LocalExploitability("champion-many"),
        ),
        Task(
            "stranger",
            _NO_JOKERS,
            opponent=_ANY_STRANGER,
            games=4000,
            distance=ShortOfKnowingTheRival(_ANY_STRANGER, _BEST_SHARE_AGAINST_STRANGERS),
        ),
    )
}


def _suite_of(*names: str) -> Mapping[str, Task]:
    return types.MappingProxyType({name: ALL_TASKS[name] for name in names})


SUITES = types.MappingProxyType(
    {
        1: _suite_of("exploit", "plain", "sealed", "duel", "table"),
        2: _suite_of("sealed", "duel", "crowd", "stranger"),
    }
)
TASKS = SUITES[1]  # The tasks that the function `benchmark` runs by default. `ALL_TASKS` has those of every suite.


def newest_suite_with(names: Iterable[str]) -> int:
    """The number of the newest suite that has all these tasks. Raises `InputError` if no suite has them all."""
    chosen = list(dict.fromkeys(one_of("task", name, ALL_TASKS) for name in names))
    fitting = [number for number, tasks in SUITES.items() if tasks.keys() >= set(chosen)]
    if not fitting:
        raise InputError(f"no suite has all of {', '.join(chosen)}. Run each suite by itself ({describe_suites()})")
    return max(fitting)


def describe_suites() -> str:
    """Each suite's number with the names of its tasks, in one line."""
    return "; ".join(f"suite {number}: {' '.join(tasks)}" for number, tasks in SUITES.items())


def tasks_of(suite: int, names: Iterable[str] | None) -> list[Task]:
    """The suite's tasks with these names, each once, or all its tasks if no name is given.

    Raises:
        InputError: There is no such suite, or it has no task of one of the names.
    """
    tasks = SUITES[whole_number("the suite", suite, 1, len(SUITES))]
    chosen = dict.fromkeys(one_of("task", name, ALL_TASKS) for name in names or tasks)
    for name in chosen:
        if name not in tasks:
            other = newest_suite_with([name])
            advice = f"Give --suite {other}, or suite={other} in Python"
            raise InputError(f"{name} is a task of suite {other}, and not of suite {suite}. {advice}")
    return [tasks[name] for name in chosen]


def refuse_banned(names: Iterable[str]) -> None:
    """Raise `InputError` if a banned agent is among these names of a run's opponents and starting points."""
    banned = [name for name in names if name in BANNED]
    if banned:
        raise InputError(f"an entrant of the benchmark must not train against {banned[0]}, or start from it")


def check_entrant(agent: Agent, rules: Rules) -> None:
    """Raise `InputError` if the agent's file says that it trained against a banned agent, or started from one."""
    for member in agent.members:
        spellings = member.training.get("met") or ()
        opponents = [parse(spelling).canonical_name(rules) for spelling in spellings if isinstance(spelling, str)]
        refuse_banned([*opponents, *ancestors_of(member.training, rules)])
