"""Tell a saved game move by move, with a judge's remarks if you like, or write it as a page or a GIF."""

from typing import cast

from twod_env import InputError, Replay
from twod_env.records import Narrator, check_writable, user_path, write_gif
from twod_env.render import draw_text

from ..evaluation.judging.judges import load_judge
from ..evaluation.judging.review import review_game
from ..evaluation.report.pictures import draw_game
from ..evaluation.report.review_page import review as review_page
from ..loading.specs import Loader
from ..players.capabilities import Judge
from ..table.terminal.commentary import remark, share_chart, totals, valued_moves
from ..table.terminal.playing import say
from .arguments import Parser, add_judge_flag, add_trust_flag, number


def run(arguments: list[str]) -> int:
    parser = Parser("twod replay", __doc__)
    add = parser.add_argument
    add("file", metavar="FILE", help="a replay from twod play, evaluate.py --replays or env.replay()")
    add("--tables", action="store_true", default=False, help="show the table after every move")
    add("--annotate", action="store_true", default=False, help="mark each move's cost and each throw's luck")
    add_judge_flag(parser)
    add_trust_flag(parser)
    add(
        "--picture",
        metavar="FILE",
        help="with --annotate, also draw the win shares through the game into this PNG or PDF",
    )
    add("--html", metavar="FILE", help="write a review to open in a browser instead of telling the game")
    add("--gif", metavar="FILE", help="write an animation instead of telling the game")
    add("--seconds", type=number, default=0.9, metavar="X", help="that each move of the animation takes (default: 0.9)")
    given = parser.read(arguments)
    replay = Replay.load(given["file"])
    if "html" in given and ("gif" in given or "picture" in given):
        raise InputError("--html writes a page alone. Drop --gif and --picture")
    for name in ("judge", "picture"):
        if name in given and not (given["annotate"] or "html" in given):
            raise InputError(f"--{name} needs --annotate")
    for name, kind in (("gif", "GIF"), ("picture", "picture"), ("html", "page")):
        if name in given and check_writable(given[name]) == user_path(given["file"]).resolve():
            raise InputError(f"the {kind} would overwrite the replay. Choose another file")

    if "html" in given:
        review_page(replay, given.get("judge"), trust_code=given["trust_code"]).save(given["html"])
        say(f"Wrote {given['html']}")
    elif "gif" in given:
        if given["annotate"]:
            raise InputError("a GIF shows no remarks. Drop --gif or --annotate")
        write_gif(replay, given["gif"], given["seconds"])
        say(f"Wrote {given['gif']}")
    else:
        judge = (
            load_judge(Loader(given["trust_code"]), given.get("judge"), replay.rules, "values", "action_values")
            if given["annotate"]
            else None
        )
        _tell(replay, given["tables"], cast(Judge | None, judge), given.get("picture"))
    return 0


def _tell(replay: Replay, tables: bool, judge: Judge | None, picture: str | None) -> None:
    narrator, review = Narrator(replay.rules, replay.start, replay.names), judge and review_game(replay, judge)
    names = narrator.names
    if review and picture:
        draw_game(user_path(picture), review, names)
    say(f"2D: {replay.rules}.", f"At the table: {', '.join(names)}.", "")
    for count, move in enumerate(replay.moves, 1):
        before, lines = narrator.position, narrator.follow(move, tell_passes=True)
        if review and (said := remark(review, count - 1, before, names)):
            lines = [*lines, f"  [{said}]"]
        say(*(f"{count if index == 0 else '':>4}  {line}" for index, line in enumerate(lines)))
        if tables and count < len(replay.moves):
            print(f"\n{draw_text(*narrator.scene()[:2])}\n")
    print(f"\n{draw_text(*narrator.scene()[:2])}")
    if judge and narrator.game.to_act is not None:
        say("", *valued_moves(narrator.game, judge, names))
    if review and replay.moves:
        seat = (replay.people or (0,))[0]
        print("", *share_chart(review, seat, names[seat]), "", totals(review, names).text(), sep="\n")
    if picture:
        say(f"Wrote {picture}")
