"""Measure agents against bots or each other. Each figure comes with a 95% interval.

An AGENT is a bot (random, holdN, odds, tactician, rollout, rolloutN, perfect), a shipped agent (ppo-2p,
ppo-3p, ppo-4p, ppo-nojokers, champion, champion-search), a run folder, a .safetensors file, a stable-baselines3 .zip,
module:name, file.py:name, 'file.py:make("literal")' or 'mix("a", "b", weights=[2, 1])'.

LABEL='PATTERN' takes every run that the pattern matches as one training seed of a method, and adds the mean across
those seeds.

Unless you give rule flags, the agents play under the rules that they were trained on.
"""

import dataclasses
import functools
from typing import Any, NamedTuple

from twod_env import Rules
from twod_env.records import user_path
from twod_env.render import printable

from ..analysis.replays import REPLAY_OUTCOMES
from ..loading.built_in import BASELINES, champion_of, shipped_policy_for
from ..loading.parsing import parse
from ..loading.rules import rules_for
from ..loading.spec import Spec
from ..storage.run_folder import newest_run
from ..studies.study import Study
from .arguments import Example, Parser, take_rule_flags
from .flag_values import integer
from .streams import print_findings

_EXAMPLES = (
    Example("", "Play the newest run in runs/ against four bots."),
    Example("runs/a --against champion --grade --games 3000", "Find out where a run loses to the strongest agent."),
    Example("a='runs/a-seed*' b='runs/b-seed*'", "Compare two methods, each with several training seeds."),
)
_COMMON_FLAGS = ("--against", "--games", "--grade", "--luck-adjusted", "--players", "--json", "--report")


def _parser() -> Parser:
    """The flags of the command. Each flag but those of the rules is passed to `Study` as the argument of that name."""
    parser = Parser("twod evaluate", __doc__, _EXAMPLES, _COMMON_FLAGS)
    add = parser.add
    switch = parser.switch
    agents = "the agents to measure (default: the newest run in runs/, else a shipped agent)"
    parser.add_operand("agents", "AGENT", agents, nargs="*", default=[])
    opponents = f"the opponents, with a match against each (default: {' '.join(BASELINES)})"
    add("--against", nargs="+", action="extend", metavar="AGENT", help=opponents)
    add("--games", type=integer, metavar="N", help="games in each match (default: 20_000)")
    add("--seed", type=integer, metavar="S", help="seed of the dice and of agents' own randomness (default: 0)")
    add("--workers", type=integer, metavar="N", help="processes to play in; results do not depend on it (default: 1)")
    parser.add_sample_flags()
    switch("--exact", "add the win share of each agent's best possible opponent (needs 2 players, --jokers none)")
    switch("--exploit", "add the gain: the extra win share that an exploiter takes from each agent; less is better")
    switch("--grade", "add the gap: the win share that each agent's mistakes give away in a game; less is better")
    switch("--luck-adjusted", "also give win shares with the luck of the dice taken out, which needs far fewer games")
    switch("--both-ways", "also play each match the other way round: the agent holds all seats but one")
    switch("--shuffle", "with --lineup, seat the agents in a random order in each game")
    parser.add_judge_flag()
    parser.add_illegal_flag()
    parser.add_trust_flag()
    kind = parser.add_argument_group("instead of separate matches").add_mutually_exclusive_group()
    switch(
        "--tournament",
        "play the agents against each other; 2 players get ratings",
        kind,
        dest="kind",
        const="tournament",
    )
    switch("--lineup", "seat all the agents at one table", kind, dest="kind", const="lineup")
    switch("--compare", "give two agents the same dice, and compare their shares", kind, dest="kind", const="compare")
    output = functools.partial(add, to=parser.add_argument_group("saving games"))
    add("--json", metavar="FILE", help="also write the results into this file")
    add("--report", metavar="DIR", help="write tables, pictures and a CSV of all games into this new folder")
    output("--replays", metavar="DIR", help="save games that each agent lost into this new folder")
    output("--replay-count", type=integer, metavar="N", help="games to save from each match (default: 10)")
    output("--replay-outcome", choices=REPLAY_OUTCOMES, type=str.lower, help="which games to save (default: lost)")
    parser.add_rule_flags()
    return parser


def run(arguments: list[str]) -> int:
    given = _parser().read(arguments)
    rule_fields = take_rule_flags(given)
    if given["agents"]:
        study = Study(rules=rule_fields, **given)
    else:
        default = _default_choice(rule_fields, given.get("trust_code", False), is_graded="grade" in given)
        given["agents"] = default.agents
        study = Study(rules=default.rule_fields, **given)
        print(printable(default.announcement), flush=True)
    try:
        print_findings(study.run)
    finally:
        for output in ("report", "replays"):
            if output in given and user_path(given[output]).is_dir():
                print(printable(f"Wrote the {output} to {given[output]}"))
    return 0


class _DefaultChoice(NamedTuple):
    """What is evaluated when the user names no agent, and the sentence that says so."""

    agents: list[Spec | str]
    rule_fields: dict[str, Any]
    announcement: str


def _default_choice(rule_fields: dict[str, Any], trust_code: bool, is_graded: bool) -> _DefaultChoice:
    """Choose the newest run in runs/, or else the shipped agent for the rules."""
    run_folder = newest_run()
    if run_folder is not None:
        agent = parse(run_folder, trust_code)
        announcement = f"Evaluating the newest run, {run_folder}."
    else:
        asked_rules = Rules.from_dict(rule_fields)
        agent = parse(shipped_policy_for(asked_rules) or champion_of(asked_rules))
        announcement = f"There is no run in runs/, so evaluating the shipped agent {agent.name}."

    rules = rules_for([agent], **rule_fields)
    if is_graded:
        # A gap alone says little, so the shipped policy for the same rules is graded beside the agent.
        shipped = shipped_policy_for(rules)
        if shipped is not None and shipped != agent.name:
            return _DefaultChoice([agent, shipped], dataclasses.asdict(rules), announcement)
    return _DefaultChoice([agent], rule_fields, announcement)
