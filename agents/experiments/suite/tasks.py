"""The suites: their tasks, their distances, and the ban on learning from what they measure against.

Nothing here may change: another task or other terms make another suite.
"""

import dataclasses
import functools
import types
from collections.abc import Iterable, Mapping
from typing import Any, cast

import gymnasium

import twod_env
from twod_env import InputError, Rules
from twod_env.checks import one_of, whole_number
from twod_env.game import Agent, Stream, root_key
from twod_env.notes import warn

from ...loading.specs import Mixture, load, parse
from ...matches.blocks import Block, play_block
from ...matches.evaluate import evaluate
from ...matches.intervals import Interval, Sample
from ...matches.results import best_estimate
from ...solver.best_response import exact_share, respond
from ...studies.shortcuts import exploit
from ...training.planning import RULE_NAMES, starts_of
from ...training.run import Run
from ...training.settings import owners_of

BANNED = ("champion-2p", "champion-many", "champion-search", "ppo-4p")
# The rivals on `stranger`, each with the share of its exact best response.
STRANGERS = {
    "hold10": 0.9316786,
    "hold20": 0.8393631,
    "hold30": 0.8650502,
    "hold45": 0.9465881,
    "odds": 0.7509268,
    "tactician": 0.7454355,
}
_MOST_FROM_STRANGERS = sum(STRANGERS.values()) / len(STRANGERS)


@dataclasses.dataclass(frozen=True)
class Task:
    """One task of the benchmark. `SUITES` has those of each suite by name.

    Attributes:
        name: What `--task` and `--tasks` call it.
        rules: Those to train on.
        opponent: Whom to train against, or None for self-play.
        reference: The shipped agent that the distance is measured with, if there is one. Never train on it.
        games: How many are played, against each rival if there are several. 0 where the distance is exact.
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
ALL_TASKS = {
    task.name: task
    for task in (
        Task("exploit", _PLAIN, opponent="odds"),
        Task("plain", _PLAIN),
        Task("sealed", Rules(jokers=(), sealed_exits=True)),
        Task("duel", Rules(), reference="champion-2p", games=4000),
        Task("table", Rules(4), reference="ppo-4p", games=40_000),
        Task("crowd", Rules(4), reference="champion-many", games=4000),
        Task("stranger", _PLAIN, opponent=str(Mixture([*STRANGERS])), games=4000),
    )
}
_NAMES = {1: ("exploit", "plain", "sealed", "duel", "table"), 2: ("sealed", "duel", "crowd", "stranger")}
SUITES = types.MappingProxyType(
    {suite: types.MappingProxyType({name: ALL_TASKS[name] for name in names}) for suite, names in _NAMES.items()}
)
TASKS = SUITES[1]


def tasks_of(suite: int, names: Iterable[str] | None) -> list[Task]:
    """Those of these names, or else all."""
    tasks = SUITES[whole_number("the suite", suite, 1, len(SUITES))]
    chosen = dict.fromkeys(one_of("task", name, ALL_TASKS) for name in names or tasks)
    for name in chosen.keys() - tasks.keys():
        other = next(number for number, each in SUITES.items() if name in each)
        raise InputError(f"{name} is a task of suite {other}, and not of suite {suite}. Give --suite {other}")
    return [tasks[name] for name in chosen]


def possible_distances(task: Task) -> Interval:
    par = 1 / task.rules.num_players
    if task.name == "crowd":
        return -par, 1 - par
    if task.name == "stranger":
        return _MOST_FROM_STRANGERS - 1, _MOST_FROM_STRANGERS
    return (par - 1, par) if task.reference else (0.0, 1.0 if task.opponent else par)


def distance(task: Task, agent: Agent, seed: int, games: int) -> tuple[float, Interval | None]:
    """The agent's distance, and its interval unless it is exact. Each `seed` has dice of its own."""
    rules, seed = task.rules, root_key(seed, Stream.BENCHMARK)
    if not task.games:
        if task.opponent is None:
            found = _taken_from(agent, rules) - 0.5
        else:
            found = _most_against(task) - exact_share(agent, load(task.opponent), rules)
        return max(round(found, 7), 0.0) + 0.0, None  # The digits beyond are truncation and rounding.
    terms: dict[str, Any] = {"games": games, "seed": seed, "progress": False}
    if task.name == "crowd":
        exploited = exploit(agent, task.reference, rules, **terms)
        return exploited.gain, exploited.ci95
    if task.name == "stranger":
        shares = _against_each(agent, load(task.opponent, rules), rules, seed, games)
        target, share, (low, high) = _MOST_FROM_STRANGERS, shares.mean, shares.interval()
    else:
        reference = load(task.reference)
        judge = reference if reference.offers_values else None
        match = evaluate(agent, reference, rules, **terms, luck_adjusted=judge is not None, judge=judge)
        target, (share, (low, high)) = match.par, best_estimate(match)
    return target - share, (target - high, target - low)


def _against_each(agent: Agent, rivals: Agent, rules: Rules, seed: int, games: int) -> Sample:
    """The agent's shares in so many games against each member of a mixture, in a random order."""
    shares, count = Sample(), len(rivals.members)
    size = max((agent.block_size or 4096) // count, 1)
    for first in range(0, games, size):
        block = Block((agent, rivals), rules, seed, count * first, count * min(size, games - first), evenly=True)
        shares.add(play_block(block).shares[:, 0])
    return shares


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
    for training in (member.training for member in agent.members):
        met = [parse(name).own_name(rules) for name in training.get("met") or () if isinstance(name, str)]
        _check_unmet([*met, *starts_of(training, rules)])


def check_run(run: Run) -> None:
    _check_unmet([*run.met, *run.starts])


def with_task(given: Mapping[str, Any], method: str) -> dict[str, Any]:
    """What a user gave for a run, with the rules and the opponent of its `task` in place of that."""
    given = dict(given)
    if "task" not in given:
        return given
    task = ALL_TASKS[one_of("task", given.pop("task"), ALL_TASKS)]
    if Rules.from_dict(vars(task.rules) | {name: given[name] for name in RULE_NAMES if name in given}) != task.rules:
        raise InputError(f"the task {task.name} is {task.rules}. Drop --task or the rule flags")
    # Before any other complaint about them.
    named = [parse(each) for each in (given.get("init"), *given.get("opponent", ())) if each]
    _check_unmet(part.own_name(task.rules) for spec in named for part in spec.parts)
    if task.opponent and method in owners_of("opponent"):
        given.setdefault("opponent", (task.opponent,))
    elif task.opponent:
        warn(f"--method {method} learns by self-play alone, so it will not meet {task.opponent}")
    return given | vars(task.rules)
