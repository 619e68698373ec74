"""Choosing the judge: the agent by whose values moves and throws are measured."""

from twod_env import InputError, Rules
from twod_env.game import Agent
from twod_env.notes import warn

from ..loading.built_in import champion_of, shipped_agent
from ..loading.load import load, load_without_rules_note
from ..loading.suitability import how_to_train, is_made_for, trained_rules_text
from ..players.action_values import check_searchable
from ..players.policy_agent import describe_history
from ..solver.solvable import is_solvable

_QUICK_ROUNDS = 5  # Up to this many rounds the solver answers in seconds. Its time grows faster than the rounds do.
_BLIND_SPOT = (
    "under sealed exits every move that the judge ever plays costs nothing, so a gap cannot see that an agent is "
    "predictable. Only a best response measures that: --exploit, or --exact without jokers"
)


def default_judge(rules: Rules, must_be_quick: bool = False) -> Agent:
    """`perfect` where the game is solved, else the champion for this number of players.

    With `must_be_quick`, the champion also judges a solved game that has too many rounds to solve at once.
    """
    is_too_slow = must_be_quick and rules.rounds > _QUICK_ROUNDS
    if is_solvable(rules) and not is_too_slow:
        return load("perfect", rules)
    champion = shipped_agent(champion_of(rules))
    champion.prepare(rules, sample=None)
    return champion


def judge_made_for(rules: Rules) -> Agent | None:
    """The default judge, if it was made for just these rules and is quick enough to grade a run as it goes."""
    judge = default_judge(rules, must_be_quick=True)
    return judge if is_made_for(judge, rules) else None


def load_judge(
    named: object,
    rules: Rules,
    *,
    needs_values: bool = False,
    needs_action_values: bool = False,
    must_be_quick: bool = False,
) -> Agent:
    """The judge that the user named, or the default judge if `named` is None.

    Raises:
        InputError: The judge lacks a method that is needed, or cannot value moves under these rules.
    """
    judge = default_judge(rules, must_be_quick) if named is None else load_without_rules_note(named, rules)
    if needs_values and not judge.offers_values:
        raise _cannot_judge(judge, "values")
    if needs_action_values:
        if not judge.offers_action_values:
            raise _cannot_judge(judge, "action_values")
        if not judge.offers_probabilities:
            check_searchable(rules)
        if rules.sealed_exits:
            warn(_BLIND_SPOT)
    if not is_made_for(judge, rules):
        _note_other_rules(judge, rules)
    return judge


def _cannot_judge(judge: Agent, method: str) -> InputError:
    history = describe_history(judge)
    if history is not None:
        advice = "A judge values positions alone: name champion, perfect, or a run without a history"
        return InputError(f"{judge.name} cannot judge: {history}. {advice}")
    advice = "Name champion, perfect, or a run that was trained for the win"
    return InputError(f"{judge.name} cannot judge: it has no {method}(). {advice}")


def _note_other_rules(judge: Agent, rules: Rules) -> None:
    trained_on = trained_rules_text(judge)
    if is_solvable(rules):
        advice = "For exact values, add --judge perfect"
    else:
        advice = f"{how_to_train(rules)}, and name its folder with --judge"
    warn(f"the judge {judge.name} was trained on other rules ({trained_on}), so it is less sure. {advice}")
