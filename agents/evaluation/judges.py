"""Who judges a game, and whether its opinion can be trusted there."""

from collections.abc import Sequence
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import warn
from twod_env.game import Agent

from ..loading import BUILT_IN, Loader, champion_for, training_command
from ..solver.tabulation import is_solvable

_QUICK_ROUNDS = 5  # The solver's time grows faster than the rounds do.


def has_quick_judge(rules: Rules) -> bool:
    """Whether we have a judge that answers soon enough to be asked unbidden."""
    return rules.rounds <= _QUICK_ROUNDS if is_solvable(rules) else f"champion-{rules.num_players}p" in BUILT_IN


def own_judge(loader: Loader, rules: Rules) -> Agent | None:
    """`perfect` where that exists, else the champion for this many players, if one ships."""
    return loader.load("perfect", rules) if is_solvable(rules) else champion_for(rules)


def load_judge(loader: Loader, judge: object, rules: Rules, needs: str) -> Agent:
    """The judge that was named, or else our own. It has the method `needs`."""
    made = own_judge(loader, rules) if judge is None else loader.load(judge, rules)
    if made is None:
        raise InputError(f"no judge ships for {rules.num_players} players. {_advice(rules)}")
    if not hasattr(made, needs):
        raise InputError(f"{made.name} cannot judge: it has no {needs}(). Name champion, perfect or a look-ahead run")
    for doubt in doubts(made, rules):
        warn(doubt)
    return made


def doubts(judge: Agent, rules: Rules) -> list[str]:
    if judge.rules in (None, rules):
        return []
    return [f"the judge {judge.name} was trained on other rules ({judge.rules}), so it is less sure. {_advice(rules)}"]


def _advice(rules: Rules) -> str:
    return f"Train one with `{training_command(rules)}`, and name its folder with --judge"


def yardstick(loader: Loader, rules: Rules) -> Agent | None:
    """Our own judge, if it was made for just these rules and is quick enough to grade a run as it goes."""
    judge = own_judge(loader, rules) if has_quick_judge(rules) else None
    return judge if judge is not None and judge.rules == rules else None


def rules_with_judge(
    loader: Loader, rules: Rules | None, agents: Sequence[object], judge: object, **changes: Any
) -> Rules:
    """The rules of the agents, or those of the judge if they have none."""
    follows = judge is not None and all(loader.trained_rules(agent) is None for agent in agents)
    return loader.rules_for(rules, [*agents, *[judge] * follows], **changes)
