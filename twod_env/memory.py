"""Refusing work that would not fit in the machine's memory."""

import contextlib
from pathlib import Path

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
