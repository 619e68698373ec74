"""Printing to the terminal, and reading what people type there."""

import contextlib
import getpass
import sys
import threading
from collections.abc import Iterator

from twod_env.render import WIDTH, printable, wrap_text

_PATIENCE_SECONDS = 1.0


def say(*sentences: str) -> None:
    """Print each sentence on a line of its own, wrapped, and with any control characters made harmless."""
    for sentence in sentences:
        lines = wrap_text(printable(sentence), WIDTH)
        print("\n".join(lines))


@contextlib.contextmanager
def thinking(name: str) -> Iterator[None]:
    """Say that the agent of this name is thinking, if the block keeps someone at a terminal waiting."""
    if not sys.stdout.isatty():  # Output that is kept must not depend on the machine's speed.
        yield
        return
    timer = threading.Timer(_PATIENCE_SECONDS, say, [f"{name} is thinking..."])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def read_line(prompt: str, is_secret: bool = False) -> str:
    """Read one typed line, which a terminal does not show if it `is_secret`. Bytes that are no text count as empty."""
    read = _input_unseen if is_secret and sys.stdin.isatty() else input
    try:
        return read(prompt).strip()
    except UnicodeDecodeError:
        return ""
    except OSError:  # The terminal is gone.
        raise EOFError from None


def _input_unseen(prompt: str) -> str:
    """Read a line without showing it. On Unix, `getpass` would throw away the lines that were typed ahead."""
    if sys.platform == "win32":
        return getpass.getpass(prompt)
    import termios  # Windows has no such module.

    local_modes = 3  # The index of these flags among a terminal's attributes.
    attributes = termios.tcgetattr(sys.stdin)
    without_echo = list(attributes)
    without_echo[local_modes] &= ~termios.ECHO
    try:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, without_echo)
        line = input(prompt)
    finally:
        with contextlib.suppress(termios.error):  # The terminal may be gone.
            termios.tcsetattr(sys.stdin, termios.TCSANOW, attributes)
    print()
    return line
