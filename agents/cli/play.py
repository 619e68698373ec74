"""Play 2D in the terminal or the browser, against agents or against other people at the same screen."""

import argparse
import contextlib
import dataclasses
import secrets
from typing import Any

from twod_env import InputError, Replay
from twod_env.extras import need_extra
from twod_env.records import check_writable, user_path

from ..play.game import TableGame
from ..play.save_file import SaveFile
from ..play.seating import DEFAULT_NAME, Loader, Seating, judge_for, new_game, resumed_game
from ..play.terminal.console import say
from ..play.terminal.playing import TerminalGame, save_and_say
from .arguments import Example, Parser, take_rule_flags
from .flag_values import comma_separated, integer

_EXAMPLES = (
    Example("", "Play a game in the terminal."),
    Example("--browser --against tactician", "Play against a bot, in the browser."),
    Example("--people Ana Bo --players 3 --save game.json", "Seat two people and an agent, and save their game."),
)
_COMMON_FLAGS = ("--against", "--save", "--resume", "--browser", "--players")


@dataclasses.dataclass(frozen=True)
class _Flags:
    """The command line, with a field for each flag of `_parser`. None means that the flag was not given.

    If a saved game does not hold what a flag sets, `_resume_flags` must list that flag too.
    """

    rule_fields: dict[str, Any]
    against: list[str]
    people: list[str] | None = None
    watch: bool = False
    seat: int | None = None
    real_dice: bool | None = None
    seed: int | None = None
    save: str | None = None
    resume: str | None = None
    browser: bool = False
    port: int | None = None
    no_open: bool = False
    sample: bool | None = None
    judge: str | None = None
    trust_code: bool = False


def _parser() -> Parser:
    parser = Parser("twod play", __doc__, _EXAMPLES, _COMMON_FLAGS)
    add = parser.add
    switch = parser.switch
    by_strength = "from weak to strong: random, hold20, tactician, ppo-2p, champion"
    purpose = f"an agent for all free seats, or one for each ({by_strength})"
    add("--against", nargs="+", default=[], metavar="AGENT", help=purpose)
    who = parser.common_group.add_mutually_exclusive_group()
    add("--people", nargs="+", metavar="NAME", help=f"who plays at this screen (default: {DEFAULT_NAME})", to=who)
    switch("--watch", "seat nobody, and watch the agents play", who)
    add("--seat", type=integer, metavar="N", help="the first person's seat, from 0 (default: 0)")
    add("--real-dice", action=argparse.BooleanOptionalAction, help="enter what you threw (default: no, or as saved)")
    add("--seed", type=integer, metavar="S", help="seed of the dice (default: a random one)")
    add("--save", metavar="FILE", help="save after every move, in a new file or in the file of --resume")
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
    rule_fields = take_rule_flags(given)
    flags = _Flags(rule_fields, **given)
    _check_flags(flags)
    seed = secrets.randbits(63) if flags.seed is None else flags.seed
    loader = Loader(flags.trust_code, flags.sample)
    save_file = _save_file(flags)
    seating = _seating(flags, seed, loader)
    real_dice = seating.record.real_dice if flags.real_dice is None else flags.real_dice
    if not flags.browser:  # In the browser, a flag that does nothing now may bear on a later game.
        _refuse_idle_flags(flags, seating, real_dice)
    judge = judge_for(seating.record.rules, flags.judge, loader)
    table = TableGame(seating, seed, judge, real_dice, _resume_flags(flags))
    if flags.browser:
        _play_in_browser(table, save_file, seed, loader, flags)
    else:
        TerminalGame(table, save_file).run()
    return 0


def _check_flags(flags: _Flags) -> None:
    """Refuse flags that do not go together, and --browser without its libraries."""
    if flags.browser:
        need_extra("web", "starlette")
        need_extra("web", "uvicorn")
    elif flags.port is not None or flags.no_open:
        raise InputError("--port and --no-open need --browser")
    if flags.watch and flags.seat is not None:
        raise InputError("--watch seats nobody. Drop it or --seat")


def _save_file(flags: _Flags) -> SaveFile | None:
    """The file of --save. It must be a new file, or the file of --resume."""
    if flags.save is None:
        return None
    target = check_writable(flags.save)
    resumed = None if flags.resume is None else user_path(flags.resume).resolve()
    if target.exists() and target != resumed:
        raise InputError(f"{flags.save} already exists. Choose another file, or go on with it by --resume")
    return SaveFile(user_path(flags.save), is_resumed=target.exists())


def _seating(flags: _Flags, seed: int, loader: Loader) -> Seating:
    """Seat the people and the agents, in a new game or in the game of --resume."""
    people = _names_of_people(flags)
    first_seat = flags.seat or 0
    if flags.resume is None:
        return new_game(people, flags.against, first_seat, flags.rule_fields, seed, loader)

    record = Replay.load(flags.resume)
    someone_sits_down = flags.people is not None or flags.seat is not None
    if flags.rule_fields or (someone_sits_down and record.people):
        raise InputError("a saved game keeps its rules and people. Drop --people, --seat and the rule flags")
    if someone_sits_down and record.game().is_over:
        raise InputError("that game is over, so nobody can take a seat. Drop --people and --seat")
    new_people = people if someone_sits_down or flags.watch else None
    return resumed_game(record, new_people, flags.against, first_seat, seed, loader)


def _names_of_people(flags: _Flags) -> list[str]:
    if flags.watch:
        return []
    names = []
    for word in flags.people or []:
        if word.strip():
            names.extend(comma_separated([word]))
        else:
            names.append("")  # A blank name still takes a seat.
    return names or [DEFAULT_NAME]


def _refuse_idle_flags(flags: _Flags, seating: Seating, real_dice: bool | None) -> None:
    """Refuse a flag that would have no effect at this table."""
    if flags.judge is not None and not seating.record.people:
        raise InputError("the judge advises people, and none is at the table. Drop --judge, or add --browser")
    has_policy = any(agent.can_sample for agent in seating.agents.values())
    if flags.sample is not None and not has_policy:
        raise InputError(f"no trained policy is at the table. Drop {_sample_flag(flags.sample)}")
    if flags.seed is not None and real_dice and not seating.agents:
        raise InputError("with real dice and no agent, nothing is drawn from a seed. Drop --seed")


def _sample_flag(sample: bool) -> str:
    return "--sample" if sample else "--greedy"


def _resume_flags(flags: _Flags) -> list[str]:
    """The flags that a saved game does not hold, and that the command to resume it must therefore repeat."""
    words = []
    if flags.browser:
        words.append("--browser")
    if flags.no_open:
        words.append("--no-open")
    if flags.trust_code:
        words.append("--trust-code")
    if flags.port is not None:
        words.append(f"--port={flags.port}")
    if flags.judge is not None:
        words.append(f"--judge={flags.judge}")
    if flags.sample is not None:
        words.append(_sample_flag(flags.sample))
    return words


def _play_in_browser(table: TableGame, save_file: SaveFile | None, seed: int, loader: Loader, flags: _Flags) -> None:
    """Serve the table until Ctrl-C, and then save every game that was played at it."""
    # The server needs the `web` extra, which a game in the terminal does without.
    from ..play.browser.game import BrowserGame
    from ..play.browser.host import Host
    from ..play.browser.lobby import Lobby
    from ..play.browser.server import listen, serve

    with listen(flags.port or 0) as listener:
        host = Host(BrowserGame(table, save_file), Lobby(table, seed, loader), say)
        try:
            serve(host, listener, opens_browser=not flags.no_open)
        finally:
            # A stack makes every call, the last first, even if one of them raises.
            with contextlib.ExitStack() as saves:
                for game in reversed(host.games):
                    if game.save_file is not None:
                        saves.callback(save_and_say, game.table, game.save_file)
