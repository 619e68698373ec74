"""Measure agents against bots or each other. With no arguments: the newest run against the four bots.

An AGENT is a bot (random, holdN, odds, tactician, rollout, rolloutN, perfect), a shipped agent (ppo-2p,
ppo-3p, ppo-4p, ppo-nojokers, champion), a run folder, a .safetensors file, a stable-baselines3 .zip, module:name,
file.py:name or 'file.py:make("literal")'. LABEL='PATTERN' makes its matches a group of training seeds, which gets
a mean with an interval. Rules default to those that the agents were trained on.
"""

from typing import Any, cast

from twod_env import Rules
from twod_env.render import printable

from ..evaluation.entries import expanded, members_of, read_entries
from ..evaluation.play.replays import REPLAY_OUTCOMES
from ..evaluation.study import DEFAULT_GAMES, RuleFlags, Study
from ..loading.specs import BASELINES, Loader, champion_of, shipped_for
from ..storage.run_folder import newest_run
from .arguments import (
    Parser,
    add_illegal_flag,
    add_judge_flag,
    add_rule_flags,
    add_trust_flag,
    check_json,
    integer,
    take_rule_flags,
)
from .findings import save_and_print


def _parser() -> Parser:
    parser = Parser("twod evaluate", __doc__)
    add = parser.add_argument
    add(
        "agents",
        nargs="*",
        default=[],
        metavar="AGENT",
        help="default: the newest run in runs/, else a shipped agent",
    )
    add("--against", nargs="+", action="extend", metavar="AGENT", help=f"default: {' '.join(BASELINES)}")
    add("--games", type=integer, default=DEFAULT_GAMES, metavar="N", help="games in each match (default: 20_000)")
    add(
        "--seed",
        type=integer,
        default=0,
        metavar="S",
        help="seed of the dice and of agents' own randomness (default: 0)",
    )
    add(
        "--workers",
        type=integer,
        default=1,
        metavar="N",
        help="processes to play in; results do not depend on it (default: 1)",
    )
    add("--sample", action="store_true", default=False, help="policies sample instead of playing greedily")
    add(
        "--exact",
        action="store_true",
        default=False,
        help="add exact best responses (2 players, --jokers none)",
    )
    add("--grade", action="store_true", default=False, help="add each agent's gap: what its decisions cost in a game")
    add("--luck-adjusted", action="store_true", default=False, help="also give each share less the luck of the dice")
    purpose = "after each match, play one of the opponent against copies of the agent"
    add("--both-ways", action="store_true", default=False, help=purpose)
    add("--shuffle", action="store_true", default=False, help="with --lineup: sit in a random order in each game")
    add_judge_flag(parser)
    add_illegal_flag(parser)
    add_trust_flag(parser)
    kind = parser.add_argument_group("instead of separate matches").add_mutually_exclusive_group()
    for name, purpose in (
        ("tournament", "a round robin of the agents, with ratings"),
        ("lineup", "the agents at one table, a seat each"),
        ("compare", "the difference between two agents, on the same dice"),
    ):
        kind.add_argument(f"--{name}", dest="kind", action="store_const", const=name, help=purpose)
    add = parser.add_argument_group("output").add_argument
    add("--json", metavar="FILE", help="write the results here too")
    add("--report", metavar="DIR", help="write tables, a row for each game and pictures into this new folder")
    add("--replays", metavar="DIR", help="save games that each agent lost into this new folder")
    add("--replay-count", type=integer, default=10, metavar="N", help="games to save from each match (default: 10)")
    add(
        "--replay-outcome",
        choices=REPLAY_OUTCOMES,
        type=str.lower,
        default="lost",
        help="which games to save (default: lost)",
    )
    add_rule_flags(parser)
    return parser


def _default_agent(fields: dict[str, Any]) -> tuple[str, str]:
    if (run := newest_run()) is not None:
        return str(run), f"Evaluating the newest run, {run}."
    rules = Rules.from_dict(fields)
    shipped = shipped_for(rules) or champion_of(rules)
    return shipped, f"There is no run in runs/, so evaluating the shipped agent {shipped}."


def run(arguments: list[str]) -> int:
    given = _parser().read(arguments)
    fields, json_file, notes = take_rule_flags(given), given.pop("json", None), []
    if not given["agents"]:
        agent, note = _default_agent(fields)
        given["agents"], notes = [agent], [note]
        rules = Loader(given["trust_code"]).rules_for(None, [agent], **fields)
        if given["grade"] and (shipped := shipped_for(rules)) not in (None, agent):  # A gap alone says little.
            given["agents"].append(shipped)
            fields = vars(rules)
    if json_file is not None:
        entries = [*read_entries(given["agents"]), *read_entries(given.get("against", BASELINES))]
        check_json(json_file, given, [*members_of(map(expanded, entries)), given.get("judge", "")])
    study = Study(rules=cast(Rules, RuleFlags(fields)), **given)
    for note in notes:
        print(printable(note), flush=True)
    save_and_print(study.run, json_file, given)
    return 0
