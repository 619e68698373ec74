"""Whether an agent was trained for some rules, and the command that trains one that is."""

import dataclasses

from twod_env import Rules
from twod_env.core import VARIANTS
from twod_env.game import Agent
from twod_env.notes import warn


def is_made_for(agent: Agent, rules: Rules) -> bool:
    """Whether the agent was made for these rules, or for no particular rules.

    The number of players is not compared for an agent that plays with any number.
    """
    agent_rules = agent.rules
    if agent_rules is None:
        return True
    if agent.plays_any_size:
        agent_rules = dataclasses.replace(agent_rules, num_players=rules.num_players)
    return agent_rules == rules


def note_other_rules(agent: Agent, rules: Rules) -> None:
    """Warn if a trained agent is about to play under other rules than it is known to have been trained on."""
    if is_made_for(agent, rules) or agent.training.get("rules_unknown"):
        return
    knows_default_rules = is_made_for(agent, Rules(rules.num_players))
    trained_on = "the default rules" if knows_default_rules else f"other rules ({trained_rules_text(agent)})"
    warn(f"{agent.name} was trained on {trained_on}, so it is weaker under these. {how_to_train(rules)}")


def trained_rules_text(agent: Agent) -> str:
    """The rules that an agent was trained on, without the number of players if it plays with any number."""
    text = str(agent.rules)
    if agent.plays_any_size:
        _, _, text = text.partition(", ")
    return text


def how_to_train(rules: Rules) -> str:
    """A sentence with the command that trains a strong agent for these rules: look-ahead for two players, else PPO."""
    words = ["python train.py"]
    if rules.num_players == 2:
        words.append("--method lookahead")
    words += _flags_for(rules)
    return f"Train one with `{' '.join(words)}`"


def _flags_for(rules: Rules) -> list[str]:
    """The command-line flags that turn the default rules into these."""
    defaults = Rules()
    flags = []
    if rules.num_players != defaults.num_players:
        flags.append(f"--players {rules.num_players}")
    if rules.rounds != defaults.rounds:
        flags.append(f"--rounds {rules.rounds}")
    if rules.jokers != defaults.jokers:
        jokers = ",".join(rules.jokers) if rules.jokers else "none"
        flags.append(f"--jokers {jokers}")
    for variant in VARIANTS:
        is_on = getattr(rules, variant)
        if is_on != getattr(defaults, variant):
            prefix = "--" if is_on else "--no-"
            flags.append(prefix + variant.replace("_", "-"))
    return flags
