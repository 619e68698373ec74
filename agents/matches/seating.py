"""Before a match: the rules that it is played under, who sits at the table, and what they are called."""

from collections.abc import Mapping, Sequence
from typing import Any

from twod_env import Rules
from twod_env.game import Agent

from ..loading.rules import rules_for
from ..loading.spec import Spec


def choose_rules(
    players: Sequence[Spec], given: Rules | Mapping[str, Any] | None, fallback: Spec | None = None
) -> Rules:
    """The rules of a match between these players.

    Args:
        given: Whole rules, which are used as they are. Or some fields, which change the rules that the players were
            trained on. None changes nothing.
        fallback: An agent whose rules count if no player was trained on any.
    """
    specs = list(players)
    any_has_rules = any(spec.ready_made and spec.ready_made.rules for spec in players)
    if fallback is not None and not any_has_rules:
        specs.append(fallback)
    if isinstance(given, Mapping):
        return rules_for(specs, **given)
    return rules_for(specs, given)


def against_copies(agent: Agent, opponent: Agent, rules: Rules) -> list[Agent]:
    """The line-up with `agent` first and `opponent` in every other seat."""
    return [agent] + [opponent] * (rules.num_players - 1)


def with_distinct_names(agents: Sequence[Agent], specs: Sequence[Spec]) -> list[Agent]:
    """Number different agents that have the same name, as "net" and "net (2)", so that their results stay apart."""
    identities_by_name: dict[str, list[object]] = {}
    named = []
    for agent, spec in zip(agents, specs, strict=True):
        namesakes = identities_by_name.setdefault(agent.name, [])
        identity = spec.identity()
        if identity not in namesakes:
            namesakes.append(identity)
        number = namesakes.index(identity) + 1
        named.append(agent if number == 1 else agent.renamed(f"{agent.name} ({number})"))
    return named
