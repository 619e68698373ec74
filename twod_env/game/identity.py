"""Numbers that tell games apart within a process. They say nothing about the dice."""

import itertools

_RANGES = itertools.count(1)


def fresh_ids() -> int:
    """The first of four billion numbers that no game has yet."""
    return next(_RANGES) << 32
