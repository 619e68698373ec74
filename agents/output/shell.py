"""Writing commands that we tell people to type."""

import shlex
import subprocess
import sys


def shell_word(text: str) -> str:
    """The text as one argument of a command, quoted for this system's shell."""
    if sys.platform == "win32":
        return subprocess.list2cmdline([text])
    return shlex.quote(text)
