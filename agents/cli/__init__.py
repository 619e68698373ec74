"""The `twod` command. Each module here reads arguments and prints; the logic is elsewhere."""

import contextlib
import importlib
import os
import signal
import sys
import traceback

from twod_env import InputError, __version__
from twod_env.checks import one_of
from twod_env.extras import MissingExtraError
from twod_env.render import printable

from ..output.signals import Signals, catching_signals
from .streams import ForgivingOutput, printing_notes

_COMMANDS = {
    "train": "train an agent by self-play",
    "evaluate": "measure agents against bots or each other",
    "benchmark": "score agents and methods on five fixed tasks",
    "sweep": "train and evaluate a grid of runs",
    "play": "play a game in the terminal or the browser",
    "replay": "tell a saved game, or make a page or a GIF of it",
}


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets one line, and a bug of ours its traceback."""
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # for names that the terminal's encoding lacks
    if command in ("-h", "--help", "--version"):
        listing = (f"  {name:<11}{purpose}" for name, purpose in _COMMANDS.items())
        print(__version__ if command == "--version" else "\n".join(["usage: twod COMMAND [--help]", "", *listing]))
        return 0
    out = ForgivingOutput(sys.stdout)
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(ForgivingOutput(sys.stderr)),
        catching_signals() as signals,
    ):
        status = _run(command, rest, signals)
        out.flush()
    return 141 if out.was_closed and not status else status  # The reader, such as `head`, had seen enough.


def _run(command: str, rest: list[str], signals: Signals) -> int:
    try:
        with signals.interrupting(), printing_notes():
            return int(importlib.import_module(f".{one_of('command', command, _COMMANDS)}", __package__).run(rest))
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 128 + (signals.caught or signal.SIGINT)
    except (InputError, OSError, MemoryError, MissingExtraError) as error:
        if os.environ.get("TWOD_TRACEBACK"):
            traceback.print_exc()
        message = " ".join(str(error).splitlines()) or type(error).__name__
        print(f"error: {printable(message)}", file=sys.stderr)
        return 2
