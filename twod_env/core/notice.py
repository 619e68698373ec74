"""The line that tells a person why nothing happens while the kernels compile."""

import contextlib
import functools
import multiprocessing
import sys
import time
from pathlib import Path

_COMPILING = "twod: compiling, once. This can take half a minute, and the next start is quick."
_COMPILING_WITHOUT_CACHE = "twod: compiling. To do that only once, set NUMBA_CACHE_DIR to a folder that you can write."
_QUIET_SECONDS = 60  # A worker process says nothing for so long after another process has spoken.


@functools.cache  # So a process speaks only once.
def announce_compiling(cache_folder: Path | None) -> None:
    """Say on standard error that kernels are being compiled, if a person reads it. Pipes and files get nothing."""
    with contextlib.suppress(OSError, ValueError):  # Neither a closed output nor a full disk may stop a game.
        if not _is_read_by_a_person():
            return
        is_worker = multiprocessing.parent_process() is not None
        if cache_folder is None:
            if not is_worker:
                print(_COMPILING_WITHOUT_CACHE, file=sys.stderr, flush=True)
            return
        # Workers share their parent's terminal, and would each say the same.
        marker = cache_folder / "announced"
        if is_worker and marker.exists() and time.time() - marker.stat().st_mtime < _QUIET_SECONDS:
            return
        print(_COMPILING, file=sys.stderr, flush=True)
        marker.touch()


def _is_read_by_a_person() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    # A program may have put any object with a `write` method there, or None.
    is_terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
    return is_notebook or is_terminal
