"""A snapshot as text and as a picture.

The rest of twod_env and twod_agents may use the names in `__all__`. They are not part of the public interface.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..extras import need_extra
from .names import printable, seat_names
from .phrases import (
    RECENT_EVENTS,
    Snapshot,
    asked_in_order,
    bust_ways,
    is_sealed_window,
    join_with_and,
    round_phrase,
    seat_status,
    turn_phrase,
)
from .text import WIDTH, draw_text, wrap_text

__all__ = [
    "RECENT_EVENTS",
    "WIDTH",
    "Snapshot",
    "asked_in_order",
    "bust_ways",
    "draw_text",
    "is_sealed_window",
    "join_with_and",
    "picture_of",
    "printable",
    "round_phrase",
    "seat_names",
    "seat_status",
    "turn_phrase",
    "wrap_text",
]


def picture_of(snapshot: Snapshot, names: Sequence[str] = (), events: Sequence[str] = ()) -> NDArray[np.uint8]:
    """The table as an array of rows x columns x RGB. This needs the `render` extra, which is imported only now."""
    need_extra("render", "pygame")
    from .picture import draw_picture

    return draw_picture(snapshot, names, events)
