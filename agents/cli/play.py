"""Play 2D in the terminal or the browser, against agents or against other people at the same screen."""

import argparse
import secrets
from typing import Any

from twod_env import InputError, Replay
from twod_env.extras import need_extra
from twod_env.records import check_writable, user_path

from ..play.game import SaveFile, TableGame
from ..play.seating import DEFAULT_NAME, Loader, Seating, judge_for, new_game, resumed_game
from ..play.terminal.playing import TerminalGame, save_and_say, say
from .arguments import Parser, comma_separated, integer, take_rule_flags


def _parser() -> Parser:
    parser = Parser("twod play", __doc__)
    add, switch = parser.add, parser.switch
    add("--against", nargs="+", default=[], metavar="AGENT", help="an agent for all free seats, or one for each")
    who = parser.add_mutually_exclusive_group()
    add("--people", nargs="+", metavar="NAME", help=f"who plays at this screen (default: {DEFAULT_NAME})", to=who)
    switch("--watch", "seat nobody, and watch the agents play", who)
    add("--seat", type=integer, metavar="N", help="the first person's seat, from 0 (default: 0)")
    add("--real-dice", action=argparse.BooleanOptionalAction, help="enter what you threw (default: no, or as saved)")
    add("--seed", type=integer, metavar="S", help="seed of the dice (default: a random one)")
    add("--save", metavar="FILE", help="keep the game in this file")
    add("--resume", metavar="FILE", help="play on from a saved game")
    switch("--browser", "play on a page that this command serves")
    add("--port", type=integer, metavar="N", help="with --browser, the port on 127.0.0.1 (default: a free one)")
    switch("--no-open", "with --browser, only print the page's address")
    parser.add_sample_flags()
    parser.add_judge_flag()
    parser.add_trust_flag()
    parser.add_rule_flags()
    return parser


def run(arguments: list[str]) -> int:
    given = _parser().read(arguments)
    if "browser" in given:
        need_extra("web", "starlette")
        need_extra("web", "uvicorn")
    elif "port" in given or "no_open" in given:
        raise InputError("--port and --no-open need --browser")
    if "seat" in given and "watch" in given:
        raise InputError("--watch seats nobody. Drop it or --seat")
    seed = given.get("seed", secrets.randbits(63))
    loader = Loader(given.get("trust_code", False), given.get("sample"))

    target = check_writable(given["save"]) if "save" in given else None
    resumed = user_path(given["resume"]).resolve() if "resume" in given else None
    if target is not None and target.exists() and target != resumed:
        raise InputError(f"{given['save']} already exists. Choose another file, or go on with it by --resume")
    file = SaveFile(user_path(given["save"]), is_resumed=target.exists()) if target else None
    seating = _seating(given, seed, loader)
    real_dice = given.get("real_dice", seating.record.real_dice)
    if "browser" not in given:  # There any flag may bear on a later game.
        _refuse_idle_flags(given, seating, real_dice)
    judge = judge_for(seating.record.rules, given.get("judge"), loader)
    table = TableGame(seating, seed, judge, real_dice, _lasting_flags(given))
    if "browser" in given:
        _in_the_browser(table, file, seed, loader, given)
    else:
        TerminalGame(table, file).run()
    return 0


def _refuse_idle_flags(given: dict[str, Any], seating: Seating, real_dice: bool | None) -> None:
    if "judge" in given and not seating.record.people:
        raise InputError("the judge advises people, and none is at the table. Drop --judge, or add --browser")
    if "sample" in given and not any(agent.can_sample for agent in seating.agents.values()):
        raise InputError(f"no trained policy is at the table. Drop {'--sample' if given['sample'] else '--greedy'}")
    if "seed" in given and real_dice and not seating.agents:
        raise InputError("with real dice and no agent, nothing is drawn from a seed. Drop --seed")


def _lasting_flags(given: dict[str, Any]) -> list[str]:
    """Those that a saved game does not hold, and that the command to go on with it repeats."""
    flags = [f"--{name.replace('_', '-')}" for name in ("browser", "no_open", "trust_code") if name in given]
    flags += [f"--{name}={given[name]}" for name in ("port", "judge") if name in given]
    if "sample" in given:
        flags.append("--sample" if given["sample"] else "--greedy")
    return flags


def _seating(given: dict[str, Any], seed: int, loader: Loader) -> Seating:
    fields, seat = take_rule_flags(given), given.get("seat", 0)
    named = [name for word in given.get("people", []) for name in (comma_separated([word]) if word.strip() else [""])]
    people = [] if "watch" in given else named or [DEFAULT_NAME]
    if "resume" not in given:
        return new_game(people, given["against"], seat, fields, seed, loader)
    record, sits_down = Replay.load(given["resume"]), "people" in given or "seat" in given
    if fields or (sits_down and record.people):
        raise InputError("a saved game keeps its rules and people. Drop --people, --seat and the rule flags")
    if sits_down and record.game().is_over:
        raise InputError("that game is over, so nobody can take a seat. Drop --people and --seat")
    newcomers = people if sits_down or "watch" in given else None
    return resumed_game(record, newcomers, given["against"], seat, seed, loader)


def _in_the_browser(table: TableGame, file: SaveFile | None, seed: int, loader: Loader, given: dict[str, Any]) -> None:
    from ..play.browser.game import BrowserGame
    from ..play.browser.host import Host
    from ..play.browser.lobby import Lobby
    from ..play.browser.server import listen, serve

    with listen(given.get("port", 0)) as listener:
        host = Host(BrowserGame(table, file), Lobby(table, seed, loader), say)
        try:
            serve(host, listener, "no_open" not in given)
        finally:
            for game in host.games:
                if game.file is not None:
                    save_and_say(game.table, game.file)
