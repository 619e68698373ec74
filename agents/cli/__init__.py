"""The `twod` command.

Each subcommand is the module of that name, and has a function `run(arguments)` that returns the exit status. These
modules only read arguments and print. The work itself is done in the other folders.
"""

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
    "benchmark": "score agents and methods on a suite of fixed tasks",
    "sweep": "train and evaluate a grid of runs",
    "play": "play a game in the terminal or the browser",
    "replay": "show a saved game move by move, or make a page or a GIF of it",
}
_BAD_INPUT_STATUS = 2
_SIGNAL_STATUS = 128  # A shell reports this plus the signal's number for a program that a signal stopped.
_CLOSED_PIPE_STATUS = 141  # The same for SIGPIPE, which Windows does not define.


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets one line, and a bug of ours its traceback."""
    if arguments is None:
        arguments = sys.argv[1:]
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # A name may hold characters that the terminal's encoding lacks.
    if not arguments or arguments[0] in ("-h", "--help"):
        _print_usage()
        return 0
    if arguments[0] == "--version":
        print(__version__)
        return 0

    stdout = ForgivingOutput(sys.stdout)
    stderr = ForgivingOutput(sys.stderr)
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr), catching_signals() as signals:
        status = _run_command(arguments[0], arguments[1:], signals)
        stdout.flush()
    if status == 0 and stdout.was_closed:  # The reader, such as `head`, had seen enough.
        return _CLOSED_PIPE_STATUS
    return status


def _print_usage() -> None:
    print("usage: twod COMMAND [--help]\n")
    for name, purpose in _COMMANDS.items():
        print(f"  {name:<11}{purpose}")
    print("\nNew here? Run twod train, then twod evaluate, then twod play. Each command's --help has examples.")


def _run_command(command: str, arguments: list[str], signals: Signals) -> int:
    """Run one subcommand, and turn an interruption or a user's mistake into one line and an exit status."""
    try:
        with signals.interrupting(), printing_notes():
            one_of("command", command, _COMMANDS)
            # Only the chosen command is imported, so that none waits for the imports of the others.
            module = importlib.import_module(f".{command}", __package__)
            return int(module.run(arguments))
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return _SIGNAL_STATUS + (signals.caught or signal.SIGINT)
    except (InputError, OSError, MemoryError, MissingExtraError) as error:
        if os.environ.get("TWOD_TRACEBACK"):
            traceback.print_exc()
        message = " ".join(str(error).splitlines()) or type(error).__name__
        print(f"error: {printable(message)}", file=sys.stderr)
        return _BAD_INPUT_STATUS
