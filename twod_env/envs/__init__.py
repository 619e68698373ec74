"""Thin adapters from the engine to the standard interfaces. twod_agents may use what is imported here."""

from .guard import CopiedWhole
from .opponents import Watcher, let_agents_move, load_opponents, tell_the_end
from .options import observation_box, read_rules
from .slots import NOBODY, Slots
from .stepper import Stepper, checked_batch_size, usable_cores
