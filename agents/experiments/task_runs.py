"""Training for a task of the benchmark: `--task` in `twod train` and `twod sweep`."""

import dataclasses

from twod_env import InputError, Rules
from twod_env.checks import one_of
from twod_env.notes import warn

from ..training.given import Given
from ..training.methods import methods_with_setting
from ..training.resolver import Resolver
from ..training.run import Run
from .suite.tasks import ALL_TASKS, refuse_banned


def with_task(given: Given, task_name: str, method: str, resolver: Resolver) -> Given:
    """Add the task's rules to what the user gave, and the task's opponent unless the user named another."""
    task = ALL_TASKS[one_of("task", task_name, ALL_TASKS)]
    task_rules = dataclasses.asdict(task.rules)
    if Rules.from_dict({**task_rules, **given.rules}) != task.rules:
        raise InputError(f"the task {task.name} has its own rules: {task.rules}. Drop --task or the rule flags")
    _refuse_banned_names(given, task.rules, resolver)

    settings = dict(given.settings)
    if task.opponent:
        if method in methods_with_setting("opponent"):
            settings.setdefault("opponent", (task.opponent,))
        else:
            warn(f"--method {method} learns by self-play alone, so it will not meet {task.opponent}")
    return dataclasses.replace(given, rules=task_rules, settings=settings)


def _refuse_banned_names(given: Given, rules: Rules, resolver: Resolver) -> None:
    """Refuse a banned start or opponent before planning, which might first complain of something less important."""
    spellings = [given.settings.get("init"), *given.settings.get("opponent", ())]
    specs = [resolver.agent_spec(spelling) for spelling in spellings if spelling]
    refuse_banned(member.canonical_name(rules) for spec in specs for member in spec.members_or_self)


def refuse_banned_history(run: Run) -> None:
    """Refuse a planned run whose weights have met, or descend from, an agent that the benchmark bans."""
    refuse_banned([*run.opponents_met, *run.ancestors])
