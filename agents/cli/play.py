"""Play 2D in the terminal or the browser, against agents or against other people at the same screen."""

import secrets
from pathlib import Path
from typing import Any

from twod_env import InputError, Replay
from twod_env.checks import need_extra
from twod_env.records import check_writable, user_path

from ..table.game import TableGame
from ..table.seating import DEFAULT_NAME, Loader, judge_for, new_game, resumed_game
from ..table.terminal.playing import TerminalGame, save_and_say, say
from .arguments import (
    Parser,
    add_judge_flag,
    add_rule_flags,
    add_sample_flags,
    add_trust_flag,
    comma_separated,
    integer,
    take_rule_flags,
)


def _parser() -> Parser:
    parser = Parser("twod play", __doc__)
    add, switch = parser.add, parser.switch
    add("--against", nargs="+", default=[], metavar="AGENT", help="an agent for all free seats, or one for each")
    who = parser.add_mutually_exclusive_group()
    add("--people", nargs="+", metavar="NAME", help=f"who plays at this screen (default: {DEFAULT_NAME})", to=who)
    switch("--watch", "seat nobody, and watch the agents play", who)
    add("--seat", type=integer, metavar="N", help="the first person's seat, from 0 (default: 0)")
    switch("--real-dice", "enter what you threw")
    add("--seed", type=integer, metavar="S", help="seed of the dice (default: a random one)")
    add("--save", metavar="FILE", help="save the game when it ends or you leave")
    add("--resume", metavar="FILE", help="play on from a saved game")
    switch("--browser", "play on a page that this command serves")
    add("--port", type=integer, metavar="N", help="with --browser, the port on 127.0.0.1 (default: a free one)")
    switch("--no-open", "with --browser, only print the page's address")
    add_sample_flags(parser)
    add_judge_flag(parser)
    add_trust_flag(parser)
    add_rule_flags(parser)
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
    fields, seed = take_rule_flags(given), given.setdefault("seed", secrets.randbits(63))
    loader = Loader(given.get("trust_code", False), given.get("sample"))

    target = check_writable(given["save"]) if "save" in given else None
    resumed = user_path(given["resume"]).resolve() if "resume" in given else None
    if target is not None and target.exists() and target != resumed:
        raise InputError(f"{given['save']} already exists. Choose another file, or go on with it by --resume")
    if resumed is None:
        people = [] if "watch" in given else comma_separated(given.get("people", [])) or [DEFAULT_NAME]
        seating = new_game(people, given["against"], given.get("seat", 0), fields, seed, loader)
    elif fields or "people" in given or "seat" in given:
        raise InputError("a saved game keeps its rules and people. Drop --people, --seat and the rule flags")
    else:
        seating = resumed_game(Replay.load(given["resume"]), given["against"], "watch" in given, seed, loader)
    table = TableGame(seating, seed, judge_for(seating.record.rules, given.get("judge"), loader), "real_dice" in given)
    save_to = target and user_path(given["save"])
    if "browser" in given:
        _in_the_browser(table, save_to, loader, given)
    else:
        TerminalGame(table, save_to).run()
    return 0


def _in_the_browser(table: TableGame, save_to: Path | None, loader: Loader, given: dict[str, Any]) -> None:
    from ..table.browser.game import BrowserGame
    from ..table.browser.host import Host
    from ..table.browser.lobby import Lobby
    from ..table.browser.server import listen, serve

    with listen(given.get("port", 0)) as listener:
        host = Host(BrowserGame(table, save_to), Lobby(table, given["seed"], loader), say)
        try:
            serve(host, listener, "no_open" not in given)
        finally:
            if (last := host.current).save_to is not None:
                save_and_say(last.table, last.save_to)
