"""Choosing the rules that some agents play under, when the user has not given them in full."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from twod_env import InputError, Rules
from twod_env.game import checked_rules
from twod_env.notes import warn

from .spec import BuiltIn, Spec


class _TrainedAgent(NamedTuple):
    """What a trained agent says about the rules.

    Attributes:
        knows_its_rules: False for a stable-baselines3 model that does not record its rules. Then only the number of
            players in `rules` is really the agent's.
    """

    name: str
    rules: Rules
    plays_any_size: bool
    knows_its_rules: bool


def rules_for(specs: Iterable[Spec], rules: Rules | None = None, **changes: Any) -> Rules:
    """The rules that these agents play under.

    Given `rules` are returned as they are. Otherwise the result is the rules that the trained agents among the specs
    were trained on, or the default rules if there are no such agents, with `changes` on top.

    Args:
        changes: Fields of `Rules` that the user has set, such as `num_players=3`.

    Raises:
        InputError: Two agents were trained on rules that differ even after the changes.
    """
    if rules is not None:
        return checked_rules(rules)
    members = [member for spec in specs for member in spec.members_or_self]
    trained_agents = _trained_agents_among(members)
    changes = _with_number_of_players(changes, trained_agents)

    trained_rules = _rules_agreed_by(trained_agents, changes)
    default_rules = _default_rules(members, changes)
    chosen = default_rules if trained_rules is None else trained_rules

    user_named_rules = bool(changes.keys() - {"num_players"})
    for agent in trained_agents:
        if not agent.knows_its_rules and not user_named_rules:
            warn(f"{agent.name} does not say which rules it was trained on. If not on {chosen}, name the rules")
    return chosen


def _trained_agents_among(specs: Iterable[Spec]) -> list[_TrainedAgent]:
    trained_agents = []
    for spec in specs:
        agent = spec.ready_made
        if agent is not None and agent.rules is not None:
            knows_its_rules = not agent.training.get("rules_unknown")
            trained_agents.append(_TrainedAgent(agent.name, agent.rules, agent.plays_any_size, knows_its_rules))
    return trained_agents


def _with_number_of_players(changes: dict[str, Any], agents: Sequence[_TrainedAgent]) -> dict[str, Any]:
    """Add the number of players that some agents need, so that the agents that play with any number join them."""
    sizes = {agent.rules.num_players for agent in agents if not agent.plays_any_size}
    if len(sizes) != 1:
        return changes
    return {"num_players": sizes.pop(), **changes}


def _rules_agreed_by(agents: Sequence[_TrainedAgent], changes: Mapping[str, Any]) -> Rules | None:
    """The rules that all the agents have once the changes are made. None if no agent knows its rules."""
    name_by_rules: dict[Rules, str] = {}
    for agent in agents:
        if agent.knows_its_rules:
            changed_rules = Rules.from_dict({**agent.rules.to_dict(), **changes})
            name_by_rules[changed_rules] = agent.name
    candidates = list(name_by_rules)
    if len(candidates) > 1:
        first, second = candidates[:2]
        raise InputError(
            f"{name_by_rules[first]} is for {first}, but {name_by_rules[second]} is for {second}. "
            "Say which rules to play"
        )
    return candidates[0] if candidates else None


def _default_rules(specs: Sequence[Spec], changes: Mapping[str, Any]) -> Rules:
    """The default rules with the changes. They have no jokers if `perfect` plays, which cannot play with any."""
    fields: dict[str, Any] = {}
    if BuiltIn("perfect") in specs:
        fields["jokers"] = ()
    return Rules.from_dict({**fields, **changes})
