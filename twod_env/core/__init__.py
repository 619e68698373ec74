"""All that is compiled and checks nothing. twod_agents builds its kernels on what is imported here."""

from .batches import play_all
from .compiler import IS_COMPILED, batch_kernel, borrowed, inlined, kernel, subroutine
from .constants import *
from .dice import below, due_faces, mix, play_on, throw_while_due
from .engine import *
from .observation import OBSERVATION_VERSION, POINTS_SCALE, SEAT_FEATURES, TABLE_FEATURES, observation_size, observe
from .state import STATE, Bools, Doubles, Floats, Ints, State, States
from .tree import OUTCOMES, THROWS, count_children, hash_of, key_size, outcome_of, position_hashes
