"""The `twod` command. Each module here reads arguments and prints; the logic is elsewhere."""

import contextlib
import importlib
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

from twod_env import InputError, __version__
from twod_env.checks import MissingExtraError, Note, one_of
from twod_env.render import printable

_COMMANDS = {
    "train": "train an agent by self-play",
    "evaluate": "measure agents against bots or each other",
    "sweep": "train and evaluate a grid of runs",
    "play": "play a game in the terminal",
    "replay": "tell a saved game, or make a GIF of it",
}


@contextlib.contextmanager
def _printing_notes() -> Iterator[None]:
    """Print each of our own warnings once, as a plain line beside the results that it is about."""
    printed, show_others = set(), warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *rest: Any) -> None:
        if not issubclass(category, Note):
            show_others(message, category, *rest)
        elif str(message) not in printed:
            printed.add(str(message))
            print(printable(f"Note: {message}."), flush=True)

    with warnings.catch_warnings(action="always", category=Note):
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets one line, and a bug of ours its traceback."""
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # for names that the terminal's encoding lacks
    if command in ("-h", "--help", "--version"):
        listing = (f"  {name:<10}{purpose}" for name, purpose in _COMMANDS.items())
        print(__version__ if command == "--version" else "\n".join(["usage: twod COMMAND [--help]", "", *listing]))
        return 0
    try:
        with _printing_notes():
            status: int = importlib.import_module(f".{one_of('command', command, _COMMANDS)}", __package__).run(rest)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError, MemoryError, MissingExtraError) as error:
        if os.environ.get("TWOD_TRACEBACK"):
            traceback.print_exc()
        message = " ".join(str(error).splitlines()) or type(error).__name__
        print(f"error: {printable(message)}", file=sys.stderr)
        return 2
