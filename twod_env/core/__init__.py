"""All that is compiled and checks nothing. twod_agents builds its kernels on what is imported here."""

from .compiler import IS_COMPILED, batch_kernel, borrowed, inlined, kernel, subroutine
from .constants import (
    ACTION_NAMES,
    AFTER_ROLL,
    BANK,
    BEFORE_ROLL,
    CANCEL,
    CANCEL_JOKER,
    CAP,
    DOUBLE,
    EJECT,
    EXIT,
    HALVE,
    JOKER_OF,
    JOKERS,
    MAX_PLAYERS,
    MAX_ROUNDS,
    MIN_PLAYERS,
    ODD_SUMS,
    OVER,
    PASS,
    PHASES,
    REROLL_HIGH,
    REROLL_JOKER,
    REROLL_LOW,
    THROW,
    TRIPLE,
    VARIANTS,
)
from .dice import below, due_faces, mix, play_on, throw_while_due
from .engine import (
    BUST_WAYS,
    add_jokers,
    aim,
    bust_faces,
    busts,
    halvable,
    is_in,
    is_sealed,
    legal_actions,
    open_window,
    opener_of,
    places_after,
    play,
    poll_on,
    reopen_sealed,
    seat_after,
    show_faces,
    start_game,
    win_share,
)
from .observation import OBSERVATION_VERSION, POINTS_SCALE, SEAT_FEATURES, TABLE_FEATURES, observation_size, observe
from .state import STATE, Bools, Doubles, Floats, Ints, State, States
from .tree import OUTCOMES, THROWS, count_children, key_size, outcome_of, write_key
