"""Play 2D in the terminal, against agents or against other people at the same keyboard."""

import secrets
from typing import cast

from twod_env import InputError, Replay
from twod_env.records import check_writable, user_path

from ..evaluation.judging.judges import has_quick_judge, load_judge
from ..loading import Loader
from ..players.capabilities import Judge
from ..terminal.playing import TerminalGame
from ..terminal.seating import DEFAULT_NAME, new_game, resumed_game
from .arguments import Parser, add_judge_flag, add_rule_flags, add_trust_flag, comma_separated, integer, take_rule_flags


def run(arguments: list[str]) -> int:
    parser = Parser("twod play", __doc__)
    add = parser.add_argument
    add("--against", nargs="+", default=[], metavar="AGENT", help="an agent for all free seats, or one for each")
    add("--people", nargs="+", metavar="NAME", help=f"who plays at this keyboard (default: {DEFAULT_NAME})")
    add("--seat", type=integer, metavar="N", help="the first person's seat, from 0 (default: 0)")
    add("--real-dice", action="store_true", default=False, help="type what you threw")
    add(
        "--seed",
        type=integer,
        default=secrets.randbits(63),
        metavar="S",
        help="seed of the dice (default: a random one)",
    )
    add("--save", metavar="FILE", help="save the game when it ends or you leave")
    add("--resume", metavar="FILE", help="play on from a saved game")
    add_judge_flag(parser)
    add_trust_flag(parser)
    add_rule_flags(parser)
    given = parser.read(arguments)
    if "people" in given:
        given["people"] = comma_separated(given["people"]) or [DEFAULT_NAME]
    fields, seed, loader = take_rule_flags(given), given["seed"], Loader(given["trust_code"])

    save_to = check_writable(given["save"]) if "save" in given else None
    resumed = user_path(given["resume"]).resolve() if "resume" in given else None
    if save_to is not None and save_to.exists() and save_to != resumed:
        raise InputError(f"{given['save']} already exists. Choose another file, or go on with it by --resume")
    if resumed is None:
        people = given.get("people", [DEFAULT_NAME])
        seating = new_game(people, given["against"], given.get("seat", 0), fields, seed, loader)
    elif fields or "people" in given or "seat" in given:
        raise InputError("a saved game keeps its rules and people. Drop --people, --seat and the rule flags")
    else:
        seating = resumed_game(Replay.load(given["resume"]), given["against"], seed, loader)
    rules, judge = seating.record.rules, None
    if "judge" in given or has_quick_judge(rules):
        judge = cast(Judge, load_judge(loader, given.get("judge"), rules, "values"))
    TerminalGame(seating, seed, given["real_dice"], save_to and user_path(given["save"]), judge).run()
    return 0
