"""Thin adapters from the engine to the standard interfaces. twod_agents may use what is imported here."""

from .base import CopiedWhole, load_opponents, observation_box, read_rules
from .holders import NOBODY, GameHolders
from .slots import Listener, Slots
from .stepper import Stepper, checked_batch_size, usable_cores
