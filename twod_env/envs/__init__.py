"""Thin adapters from the engine to the standard interfaces. twod_agents may use what is imported here."""

from .base import CopiedWhole, load_opponents, observation_box, read_rules
from .slots import NOBODY, Slots, Watcher, let_agents_move, tell_the_end
from .stepper import Stepper, checked_batch_size, usable_cores
