"""Measure agents against bots or each other. With no arguments: the newest run against the four bots.

An AGENT is a bot (random, holdN, odds, tactician, rollout, rolloutN, perfect), a shipped agent (ppo-2p,
ppo-3p, ppo-4p, ppo-nojokers, champion, champion-search), a run folder, a .safetensors file, a stable-baselines3 .zip,
module:name, file.py:name, 'file.py:make("literal")' or 'mix("a", "b", weights=[2, 1])'. LABEL='PATTERN' makes its
matches a group of training seeds, which gets a mean with an interval. Rules default to those that the agents were
trained on.
"""

import functools

from twod_env import Rules
from twod_env.records import user_path
from twod_env.render import printable

from ..analysis.replays import REPLAY_OUTCOMES
from ..loading.built_in import BASELINES, champion_of, shipped_for
from ..loading.specs import parse, rules_for
from ..storage.run_folder import newest_run
from ..studies.study import Study
from .arguments import Parser, integer, take_rule_flags
from .streams import print_findings


def _parser() -> Parser:
    parser = Parser("twod evaluate", __doc__)
    add, switch = parser.add, parser.switch
    add("agents", nargs="*", default=[], metavar="AGENT", help="default: the newest run in runs/, else a shipped agent")
    add("--against", nargs="+", action="extend", metavar="AGENT", help=f"default: {' '.join(BASELINES)}")
    add("--games", type=integer, metavar="N", help="games in each match (default: 20_000)")
    add("--seed", type=integer, metavar="S", help="seed of the dice and of agents' own randomness (default: 0)")
    add("--workers", type=integer, metavar="N", help="processes to play in; results do not depend on it (default: 1)")
    parser.add_sample_flags()
    switch("--exact", "add exact best responses (2 players, --jokers none)")
    switch("--exploit", "add what a local best response takes from each agent: a lower bound on its exploitability")
    switch("--grade", "add each agent's gap: what its decisions cost in a game")
    switch("--luck-adjusted", "also give each share less the luck of the dice")
    switch("--both-ways", "after each match, play one of the opponent against copies of the agent")
    switch("--shuffle", "with --lineup: sit in a random order in each game")
    parser.add_judge_flag()
    parser.add_illegal_flag()
    parser.add_trust_flag()
    kind = parser.add_argument_group("instead of separate matches").add_mutually_exclusive_group()
    switch("--tournament", "every line-up of the agents; for 2 players, ratings", kind, dest="kind", const="tournament")
    switch("--lineup", "the agents at one table, a seat each", kind, dest="kind", const="lineup")
    switch("--compare", "the difference between two agents, on the same dice", kind, dest="kind", const="compare")
    output = functools.partial(add, to=parser.add_argument_group("output"))
    output("--json", metavar="FILE", help="write the results here too")
    output("--report", metavar="DIR", help="write tables, a row for each game and pictures into this new folder")
    output("--replays", metavar="DIR", help="save games that each agent lost into this new folder")
    output("--replay-count", type=integer, metavar="N", help="games to save from each match (default: 10)")
    output("--replay-outcome", choices=REPLAY_OUTCOMES, type=str.lower, help="which games to save (default: lost)")
    parser.add_rule_flags()
    return parser


def run(arguments: list[str]) -> int:
    given = _parser().read(arguments)
    fields, chosen = take_rule_flags(given), ""
    if not given["agents"]:
        if (newest := newest_run()) is not None:
            agent, chosen = parse(newest, given.get("trust_code", False)), f"Evaluating the newest run, {newest}."
        else:
            agent = parse(shipped_for(rules := Rules.from_dict(fields)) or champion_of(rules))
            chosen = f"There is no run in runs/, so evaluating the shipped agent {agent.name}."
        given["agents"], rules = [agent], rules_for([agent], **fields)
        if "grade" in given and (shipped := shipped_for(rules)) not in (None, agent.name):  # A gap alone says little.
            given["agents"], fields = [agent, shipped], vars(rules)
    study = Study(rules=fields, **given)
    if chosen:
        print(printable(chosen), flush=True)
    try:
        print_findings(study.run)
    finally:
        for kind in ("report", "replays"):
            if kind in given and user_path(given[kind]).is_dir():
                print(printable(f"Wrote the {kind} to {given[kind]}"))
    return 0
