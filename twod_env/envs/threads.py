"""Shares the games of a large batch among threads."""

import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ..checks import whole_number

_GAMES_PER_PART = 4096  # A thread takes one part of the batch after another.
_GAMES_PER_THREAD = 16_384  # With fewer games, waking a thread costs about what it saves.


def usable_cores() -> int:
    """How many cores this process may use, within its CPU affinity and its container's quota."""
    import loky

    return int(loky.cpu_count())


def thread_count(threads: int | None, num_games: int) -> int:
    """The keyword `threads`, checked. For None it is as many threads as a batch of this size can keep busy."""
    if threads is not None:
        return whole_number("threads", threads, 1, 1024)
    useful_threads = num_games // _GAMES_PER_THREAD
    if useful_threads <= 1:
        return 1
    return min(usable_cores(), useful_threads)


def split_into_parts(num_games: int, threads: int) -> list[tuple[int, int]]:
    """The start and stop of each part of a batch."""
    size = min(_GAMES_PER_PART, math.ceil(num_games / threads))
    return [(start, min(start + size, num_games)) for start in range(0, num_games, size)]


def run_in_threads(work: Callable[[], None], threads: int) -> None:
    """Call `work` once in each of so many threads, of which the caller's is one, and wait for them all."""
    extra_threads = threads - 1
    futures = [_pool(extra_threads).submit(work) for _ in range(extra_threads)]
    work()
    for future in futures:
        future.result()


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "twod_env")


if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A forked child has none of its parent's threads.
