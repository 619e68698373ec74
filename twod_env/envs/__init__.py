"""Thin adapters from the engine to the standard interfaces. `__all__` is what twod_agents may use."""

from .batch import usable_cores
from .guard import CopiedWhole
from .opponents import NOBODY, Watcher, let_agents_move, load_opponents, tell_the_end
from .options import observation_box, read_rules
from .seat_batch import SeatBatch
from .slots import Slots, checked_batch_size

__all__ = [
    "NOBODY",
    "CopiedWhole",
    "SeatBatch",
    "Slots",
    "Watcher",
    "checked_batch_size",
    "let_agents_move",
    "load_opponents",
    "observation_box",
    "read_rules",
    "tell_the_end",
    "usable_cores",
]
