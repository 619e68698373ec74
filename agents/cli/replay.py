"""Tell a saved game move by move, with a judge's remarks if you like, or write it as a page or a GIF."""

from collections.abc import Collection

from twod_env import InputError, Replay
from twod_env.records import check_writable, narrator_of, user_path, write_gif

from ..analysis.judges import load_judge
from ..analysis.review import review_game
from ..loading.parsing import parse
from ..play.review_page import check_review_file, review
from ..play.review_picture import draw_game
from ..play.terminal.console import say
from ..play.terminal.retelling import tell_annotated_game, tell_game
from .arguments import Example, Parser
from .flag_values import number

# The flags that choose how a game is shown, each with the other flags that may go with it.
# If several are given, the mode is the one that stands first here.
_MODES = {"html": ["judge", "annotate"], "gif": ["seconds"], "annotate": ["judge", "picture", "tables"], "tables": []}
_PLAIN_MODE = "tables"  # A game is told in the same way with --tables and with none of these flags.
_DEFAULT_SECONDS = 0.9
_EXAMPLES = (
    Example("game.json --annotate", "Print a game, with the mistakes and the luck marked."),
    Example("game.json --html review.html", "Write a review to open in a browser."),
)


def _parser() -> Parser:
    parser = Parser("twod replay", __doc__, _EXAMPLES, common=("--annotate", "--html", "--gif"))
    add = parser.add
    parser.add_operand("file", "FILE", "a replay from twod play, evaluate.py --replays or env.replay()")
    parser.switch("--tables", "show the table after every move")
    parser.switch("--annotate", "mark the win share that each move gave away (its cost), and each throw's luck")
    parser.add_judge_flag()
    parser.add_trust_flag()
    add("--picture", metavar="FILE", help="with --annotate, also draw the win shares into this PNG or PDF")
    add("--html", metavar="FILE", help="write a review to open in a browser instead of telling the game")
    add("--gif", metavar="FILE", help="write an animation instead of telling the game")
    purpose = f"that each move of the animation takes (default: {_DEFAULT_SECONDS})"
    add("--seconds", type=number, metavar="X", help=purpose)
    return parser


def run(arguments: list[str]) -> int:
    given = _parser().read(arguments)
    replay = Replay.load(given.pop("file"))
    trust_code = given.pop("trust_code", False)
    mode = _choose_mode(given)
    if mode == "html":
        check_review_file(given["html"])
        page = review(replay, given.get("judge"), trust_code=trust_code)
        page.save(given["html"])
        say(f"Wrote {given['html']}")
    elif mode == "gif":
        path = check_writable(given["gif"], _is_gif)
        write_gif(replay, path, given.get("seconds", _DEFAULT_SECONDS))
        say(f"Wrote {given['gif']}")
    elif mode == "annotate":
        _annotate(replay, given.get("judge"), trust_code, given.get("picture"), shows_tables="tables" in given)
    else:
        tell_game(replay, shows_tables="tables" in given)
    return 0


def _choose_mode(flags: Collection[str]) -> str:
    """The key of `_MODES` that the flags ask for. A flag that does nothing in that mode is refused."""
    asked_modes = [mode for mode in _MODES if mode in flags]
    mode = asked_modes[0] if asked_modes else _PLAIN_MODE
    for name in flags:
        if name == mode or name in _MODES[mode]:
            continue
        if mode != _PLAIN_MODE:
            raise InputError(f"--{name} cannot go with --{mode}")
        fitting_modes = [f"--{other}" for other in _MODES if name in _MODES[other]]
        raise InputError(f"--{name} needs {' or '.join(fitting_modes)}")
    return mode


def _annotate(
    replay: Replay, judge_name: str | None, trust_code: bool, picture: str | None, shows_tables: bool
) -> None:
    """Tell the game with a judge's remarks, and draw the win shares into the file `picture` if one is named."""
    judge_spec = None if judge_name is None else parse(judge_name, trust_code)
    judge = load_judge(judge_spec, replay.rules, needs_values=True, needs_action_values=True)
    if picture is not None:
        check_writable(picture, _is_picture)
    game_review = review_game(replay, judge)
    if picture is not None:
        draw_game(user_path(picture), game_review, narrator_of(replay).holders())
    tell_annotated_game(replay, judge, game_review, shows_tables)
    if picture is not None:
        say(f"Wrote {picture}")


def _is_gif(content: bytes) -> bool:
    return content.startswith(b"GIF8")


def _is_picture(content: bytes) -> bool:
    return content.startswith((b"\x89PNG", b"%PDF"))
