"""Refusing work that would not fit in the machine's memory."""

import contextlib
from pathlib import Path

from .checks import (
    InputError,
)


def free_memory(groups: Path = Path("/sys/fs/cgroup")) -> int:
    """The bytes that the machine has free, or fewer if a container's limit leaves fewer."""
    import psutil

    free = psutil.virtual_memory().available
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):  # cgroup versions 2 and 1
        with contextlib.suppress(OSError, ValueError):  # There is no such file, or it says "max".
            free = min(free, int((groups / limit).read_text()) - psutil.Process().memory_info().rss)
    return max(free, 0)


def fits_in_memory(what: str, size: int) -> None:
    """Refuse work that needs more bytes than the machine has free, before the system kills us for it."""
    if size < 100_000_000:
        return
    if size > (free := free_memory()):
        raise InputError(f"{what} would need {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free")
