"""Version 1 of the suite: its tasks, their distances, and the ban on learning from what it measures against.

Nothing here may change: another task or other terms make another version.
"""

import dataclasses
import functools
import types
from collections.abc import Iterable, Mapping
from typing import Any, cast

import gymnasium

import twod_env
from twod_env import InputError, Rules
from twod_env.checks import one_of, warn
from twod_env.game import Agent, Stream, root_key

from ...evaluation.matches import evaluate
from ...evaluation.results import best_estimate
from ...evaluation.stats import Interval
from ...loading.specs import load, parse
from ...players.capabilities import training_of
from ...solver.best_response import exact_share, respond
from ...training.planning import RULE_NAMES, starts_of
from ...training.run import Run
from ...training.settings import owners_of

SUITE_VERSION = 1
BANNED = ("champion-2p", "champion-many", "ppo-4p")


@dataclasses.dataclass(frozen=True)
class Task:
    """One task of the benchmark. `TASKS` has the five by name.

    Attributes:
        name: "exploit", "plain", "sealed", "duel" or "table".
        rules: Those to train on.
        opponent: Whom to train against, or None for self-play.
        reference: The shipped agent that the distance is measured from, where it is not exact. Never train on it.
        games: How many are played against the reference.
    """

    name: str
    rules: Rules
    opponent: str | None = None
    reference: str | None = None
    games: int = 0

    def env(self, **keywords: Any) -> Any:
        """An environment with the task's rules.

        Args:
            **keywords: Those of the environment.

        Returns:
            Gymnasium's, if the task has an opponent or you give `opponents=`. Otherwise PettingZoo's AEC one.
        """
        if self.opponent is None and "opponents" not in keywords:
            return twod_env.env(rules=self.rules, **keywords)
        return gymnasium.make("twod_env/twod-v0", rules=self.rules, **{"opponents": self.opponent, **keywords})


_PLAIN = Rules(jokers=())
TASKS = types.MappingProxyType(
    {
        task.name: task
        for task in (
            Task("exploit", _PLAIN, opponent="odds"),
            Task("plain", _PLAIN),
            Task("sealed", Rules(jokers=(), sealed_exits=True)),
            Task("duel", Rules(), reference="champion-2p", games=4000),
            Task("table", Rules(4), reference="ppo-4p", games=40_000),
        )
    }
)


def possible_distances(task: Task) -> Interval:
    par = 1 / task.rules.num_players
    return (par - 1, par) if task.reference else (0.0, 1.0 if task.opponent else par)


def distance(task: Task, agent: Agent, seed: int, games: int) -> tuple[float, Interval | None]:
    """The agent's distance, and its interval unless it is exact. Each `seed` has dice of its own."""
    rules = task.rules
    if task.reference is None:
        if task.opponent is None:
            found = _taken_from(agent, rules) - 0.5
        else:
            found = _most_against(task) - exact_share(agent, load(task.opponent), rules)
        return max(round(found, 7), 0.0) + 0.0, None  # The digits beyond are truncation and rounding.
    reference = load(task.reference)
    judge = reference if hasattr(reference, "values") else None
    terms: dict[str, Any] = {"games": games, "seed": root_key(seed, Stream.BENCHMARK)}
    match = evaluate(agent, reference, rules, **terms, progress=False, luck_adjusted=judge is not None, judge=judge)
    share, (low, high) = best_estimate(match)
    return match.par - share, (match.par - high, match.par - low)


def _taken_from(agent: Agent, rules: Rules) -> float:
    return sum(respond(agent, rules, 0, False)[1]) / 2


@functools.cache
def _most_against(task: Task) -> float:
    return _taken_from(load(cast(str, task.opponent)), task.rules)


def _check_unmet(names: Iterable[str]) -> None:
    for name in set(names) & set(BANNED):
        raise InputError(f"an entrant of the benchmark must not train against {name}, or start from it")


def check_entrant(agent: Agent, rules: Rules) -> None:
    """By what its file says of its training."""
    training = training_of(agent)
    met = [parse(name).own_name(rules) for name in training.get("met") or () if isinstance(name, str)]
    _check_unmet([*met, *starts_of(training, rules)])


def check_run(run: Run) -> None:
    _check_unmet([*run.met, *run.starts])


def with_task(given: Mapping[str, Any], method: str) -> dict[str, Any]:
    """What a user gave for a run, with the rules and the opponent of its `task` in place of that."""
    given = dict(given)
    if "task" not in given:
        return given
    task = TASKS[one_of("task", given.pop("task"), TASKS)]
    if Rules.from_dict(vars(task.rules) | {name: given[name] for name in RULE_NAMES if name in given}) != task.rules:
        raise InputError(f"the task {task.name} is {task.rules}. Drop --task or the rule flags")
    # Before any other complaint about them.
    _check_unmet(parse(each).own_name(task.rules) for each in (given.get("init"), *given.get("opponent", ())) if each)
    if task.opponent and method in owners_of("opponent"):
        given.setdefault("opponent", (task.opponent,))
    elif task.opponent:
        warn(f"--method {method} learns by self-play alone, so it will not meet {task.opponent}")
    return given | vars(task.rules)
