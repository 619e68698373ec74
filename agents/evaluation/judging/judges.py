"""Who judges a game, and whether its opinion can be trusted there."""

from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import warn
from twod_env.game import Agent

from ...loading.built_in import champion_of, how_to_train, is_made_for, shipped
from ...loading.specs import load
from ...players.capabilities import check_searchable
from ...players.policy import PolicyAgent
from ...solver.tabulation import is_solvable

_QUICK_ROUNDS = 5  # The solver's time grows faster than the rounds do.
_BLIND_SPOT = (
    "under sealed exits every move that the judge ever plays costs nothing, so a gap cannot see that an agent is "
    "predictable. Only a best response measures that: --exact, without jokers"
)


def own_judge(rules: Rules, at_once: bool = False) -> Agent:
    """`perfect` where that exists, unless it is slow and somebody waits for it. Else the champion for the table."""
    is_exact = is_solvable(rules) and not (at_once and rules.rounds > _QUICK_ROUNDS)
    judge = load("perfect", rules) if is_exact else shipped(champion_of(rules))
    if isinstance(judge, PolicyAgent):
        judge.prepare(rules, None)
    return judge


def load_judge(judge: object, rules: Rules, *needs: str, at_once: bool = False) -> Any:
    """The judge that was named, or else our own. It has the methods that `needs` names."""
    made = own_judge(rules, at_once) if judge is None else load(judge, rules)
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
        better = f"{how_to_train(rules)}, and name its folder with --judge"
        found.append(f"{other}. {'For exact values, add --judge perfect' if is_solvable(rules) else better}")
    return found


def judge_made_for(rules: Rules) -> Agent | None:
    """Our own judge, if it was made for just these rules and is quick enough to grade a run as it goes."""
    return judge if is_made_for(judge := own_judge(rules, at_once=True), rules) else None
