"""Tell a saved game move by move, with a judge's remarks if you like, or write it as a page or a GIF."""

from twod_env import InputError, Replay
from twod_env.game import Agent
from twod_env.records import check_writable, narrator_of, user_path, write_gif
from twod_env.render import draw_text

from ..analysis.judges import load_judge
from ..analysis.review import review_game
from ..loading.specs import parse
from ..play.review_page import review as review_page
from ..play.review_picture import draw_game
from ..play.terminal.commentary import debrief, remark, share_chart, totals, valued_moves
from ..play.terminal.playing import say
from .arguments import Parser, number

# The ways to show a game, each with the flags that bear on it.
_WAYS = {"html": ["judge", "annotate"], "gif": ["seconds"], "annotate": ["judge", "picture", "tables"], "tables": []}


def run(arguments: list[str]) -> int:
    parser = Parser("twod replay", __doc__)
    add = parser.add
    add("file", metavar="FILE", help="a replay from twod play, evaluate.py --replays or env.replay()")
    parser.switch("--tables", "show the table after every move")
    parser.switch("--annotate", "mark each move's cost and each throw's luck")
    parser.add_judge_flag()
    parser.add_trust_flag()
    add("--picture", metavar="FILE", help="with --annotate, also draw the win shares into this PNG or PDF")
    add("--html", metavar="FILE", help="write a review to open in a browser instead of telling the game")
    add("--gif", metavar="FILE", help="write an animation instead of telling the game")
    add("--seconds", type=number, metavar="X", help="that each move of the animation takes (default: 0.9)")
    given = parser.read(arguments)
    replay, trust_code = Replay.load(given.pop("file")), given.pop("trust_code", False)
    way = next((name for name in _WAYS if name in given), "tables")
    for name in given.keys() - {way, *_WAYS[way]}:
        needed = " or ".join(f"--{each}" for each in _WAYS if name in _WAYS[each])
        raise InputError(
            f"--{name} cannot go with --{way}" if way in given and way != "tables" else f"--{name} needs {needed}"
        )

    if way == "html":
        review_page(replay, given.get("judge"), trust_code=trust_code).save(given["html"])
    elif way == "gif":
        write_gif(replay, check_writable(given["gif"], lambda start: start[:4] == b"GIF8"), given.get("seconds", 0.9))
    else:
        judge = None
        if way == "annotate":
            named = parse(given["judge"], trust_code) if "judge" in given else None
            judge = load_judge(named, replay.rules, needs_values=True, needs_action_values=True)
        if "picture" in given:
            check_writable(given["picture"], lambda start: start[:4] in (b"\x89PNG", b"%PDF"))
        _tell(replay, "tables" in given, judge, given.get("picture"))
    for name in given.keys() & {"html", "gif", "picture"}:
        say(f"Wrote {given[name]}")
    return 0


def _tell(replay: Replay, tables: bool, judge: Agent | None, picture: str | None) -> None:
    narrator, review = narrator_of(replay), judge and review_game(replay, judge)
    holders = narrator.holders()
    if review and picture:
        draw_game(user_path(picture), review, holders)
    say(f"2D: {replay.rules}.", f"At the table: {', '.join(narrator.names)}.", "")
    for count, move in enumerate(replay.moves, 1):
        before, names = narrator.position, narrator.names
        lines = narrator.follow(move, tell_passes=True)
        if review and (said := remark(review, count - 1, before, names)):
            lines = [*lines, f"  [{said}]"]
        say(*(f"{count if index == 0 else '':>4}  {line}" for index, line in enumerate(lines)))
        if tables and count < len(replay.moves):
            print(f"\n{draw_text(*narrator.scene()[:2])}\n")
    print(f"\n{draw_text(*narrator.scene()[:2])}")
    if judge and narrator.game.to_act is not None:
        say("", *valued_moves(narrator.game, judge, narrator.names))
    if review and replay.moves:
        seat = (replay.people or (0,))[0]
        print("", *share_chart(review, seat, holders[seat]), "", totals(review, holders).text(), sep="\n")
        if replay.people:
            say("", *debrief(replay, review, narrator.names))
