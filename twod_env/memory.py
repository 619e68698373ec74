"""The machine's memory: refusing work that would not fit, and keeping freed memory for the next batch."""

import contextlib
import functools
from pathlib import Path

import numpy as np

from .checks import InputError

_SMALLEST_CHECKED = 100_000_000  # bytes. Less is not worth the time that asking the system takes.


def free_memory(groups: Path = Path("/sys/fs/cgroup")) -> int:
    """The bytes that the machine has free, or fewer if a container's limit leaves fewer."""
    import psutil

    free = psutil.virtual_memory().available
    for limit_file in ("memory.max", "memory/memory.limit_in_bytes"):  # cgroup versions 2 and 1
        with contextlib.suppress(OSError, ValueError):  # There is no such file, or it says "max".
            limit = int((groups / limit_file).read_text())
            used = psutil.Process().memory_info().rss
            free = min(free, limit - used)
    return max(free, 0)


def check_fits_in_memory(what: str, size: int) -> None:
    """Refuse work that needs more bytes than the machine has free, before the system kills us for it."""
    if size < _SMALLEST_CHECKED:
        return
    free = free_memory()
    if size > free:
        raise InputError(f"{what} would need {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free")


@functools.cache
def keep_freed_memory() -> None:
    """Make the C library keep some freed memory for the next batch, where it would hand it back to the system.

    glibc keeps twice as much free memory as the largest block that was ever freed, up to a block of 32 MB. So freeing
    one large block is enough. Fetching the same memory again for every batch otherwise takes up to a third of a match's
    time. The block is never written to, so with another C library this costs nothing.
    """
    np.empty(16 * 2**20, np.uint8)
