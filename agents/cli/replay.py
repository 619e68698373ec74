"""Tell a saved game move by move, or write a GIF of it."""

from twod_env import InputError, Replay
from twod_env.records import Narrator, check_writable, user_path, write_gif
from twod_env.render import draw_text

from ..terminal.playing import say
from .arguments import Parser, number


def run(arguments: list[str]) -> int:
    parser = Parser("twod replay", __doc__)
    add = parser.add_argument
    add("file", metavar="FILE", help="a replay from twod play, evaluate.py --replays or env.replay()")
    add("--tables", action="store_true", default=False, help="show the table after every move")
    add("--gif", metavar="FILE", help="write an animation instead")
    add("--seconds", type=number, default=0.9, metavar="X", help="for each move of the animation (default: 0.9)")
    given = parser.read(arguments)
    replay = Replay.load(given["file"])

    if "gif" in given:
        if check_writable(given["gif"]) == user_path(given["file"]).resolve():
            raise InputError("the GIF would overwrite the replay. Choose another file")
        write_gif(replay, given["gif"], given["seconds"])
        say(f"Wrote {given['gif']}")
        return 0
    narrator = Narrator(replay.rules, replay.start, replay.names)
    say(f"2D: {replay.rules}.", f"At the table: {', '.join(narrator.names)}.", "")
    for count, move in enumerate(replay.moves, 1):
        lines = narrator.follow(move, tell_passes=True)
        say(*(f"{count if index == 0 else '':>4}  {line}" for index, line in enumerate(lines)))
        if given["tables"] and count < len(replay.moves):
            print(f"\n{draw_text(*narrator.scene()[:2])}\n")
    print(f"\n{draw_text(*narrator.scene()[:2])}")
    return 0
