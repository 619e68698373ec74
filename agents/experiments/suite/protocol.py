"""Training for a task, and the protocol's ban on learning from the agents that the suite measures against."""

from collections.abc import Iterable, Mapping
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import one_of, warn
from twod_env.game import Agent

from ...loading.specs import parse
from ...players.capabilities import training_of
from ...training.planning import RULE_NAMES, starts_of
from ...training.run import Run
from ...training.settings import owners_of
from .tasks import TASKS

BANNED = ("champion-2p", "champion-many", "ppo-4p")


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
