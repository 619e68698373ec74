"""Who judges a game, and whether its opinion can be trusted there."""

from collections.abc import Sequence
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import warn
from twod_env.game import Agent

from ...loading.specs import Loader, champion_of, how_to_train, is_made_for
from ...players.capabilities import check_searchable
from ...solver.tabulation import is_solvable

_QUICK_ROUNDS = 5  # The solver's time grows faster than the rounds do.
NO_QUICK_JUDGE = f"the solver is slow beyond {_QUICK_ROUNDS} rounds. To wait for it, add --judge perfect"
_BLIND_SPOT = (
    "under sealed exits every move that the judge ever plays costs nothing, so a gap cannot see that an agent is "
    "predictable. Only a best response measures that: --exact, without jokers"
)


def has_quick_judge(rules: Rules) -> bool:
    """Whether our own judge answers soon enough to be asked unbidden."""
    return rules.rounds <= _QUICK_ROUNDS or not is_solvable(rules)


def own_judge(loader: Loader, rules: Rules) -> Agent:
    """`perfect` where that exists, else the champion for this many players."""
    return loader.load("perfect", rules) if is_solvable(rules) else loader.load(champion_of(rules))


def load_judge(loader: Loader, judge: object, rules: Rules, *needs: str) -> Agent:
    """The judge that was named, or else our own. It has the methods that `needs` names."""
    made = own_judge(loader, rules) if judge is None else loader.load(judge, rules)
    for need in needs:
        if not hasattr(made, need):
            advice = "Name champion, perfect, or a run that was trained for the win"
            raise InputError(f"{made.name} cannot judge: it has no {need}(). {advice}")
    if "action_values" in needs and not hasattr(made, "probabilities"):
        check_searchable(rules)
    for doubt in doubts(made, rules, "action_values" in needs):
        warn(doubt)
    return made


def doubts(judge: Any, rules: Rules, grading: bool) -> list[str]:
    found = [_BLIND_SPOT] if grading and rules.sealed_exits else []
    if not is_made_for(judge, rules):
        own = str(judge.rules).partition(", ")[2] if judge.plays_any_size else judge.rules
        other = f"the judge {judge.name} was trained on other rules ({own}), so it is less sure"
        found.append(f"{other}. {how_to_train(rules)}, and name its folder with --judge")
    return found


def judge_made_for(loader: Loader, rules: Rules) -> Agent | None:
    """Our own judge, if it was made for just these rules and is quick enough to grade a run as it goes."""
    return judge if has_quick_judge(rules) and is_made_for(judge := own_judge(loader, rules), rules) else None


def rules_with_judge(
    loader: Loader, rules: Rules | None, agents: Sequence[object], judge: object, **changes: Any
) -> Rules:
    """The rules of the agents, or those of the judge if they have none."""
    follows = judge is not None and all(loader.trained_rules(agent) is None for agent in agents)
    return loader.rules_for(rules, [*agents, judge] if follows else agents, **changes)
