"""The names and the number of an observation's features, with or without a history."""

from ..checks import whole_number
from ..core import MAX_PLAYERS, MIN_PLAYERS, SEAT_FEATURES, TABLE_FEATURES, observation_size
from .history_kernels import DECISION_FEATURES

MAX_HISTORY = 256


def checked_history(history: object) -> int:
    """The keyword `history` as an int. Raises `InputError` unless it is a whole number from 0 to MAX_HISTORY."""
    return whole_number("history, the number of decisions shown for each other seat,", history, 0, MAX_HISTORY)


def feature_count(num_players: int, history: int = 0) -> int:
    """How many features an observation has, if it shows `history` decisions of each other seat."""
    return observation_size(num_players) + (num_players - 1) * history * len(DECISION_FEATURES)


def feature_names(num_players: int = 2, history: int = 0) -> tuple[str, ...]:
    """A name for each entry of the observation. `seat0` is the observer, and `seat1` the next seat.

    The first 24 + 18 x players entries describe the position. With a history, the last decisions of `seat1` follow,
    then those of `seat2`, and so on. A decision has 21 entries, and `decision0` is a seat's newest: for example,
    `seat1.decision0.bank` is 1 if the last thing that the next seat did was to bank.

    Args:
        num_players: 2 to 8.
        history: How many decisions of each other seat are shown, 0 to 256.

    Raises:
        InputError: An argument is out of range.
    """
    players = whole_number("the number of players", num_players, MIN_PLAYERS, MAX_PLAYERS)
    length = checked_history(history)
    names = list(TABLE_FEATURES)
    for places in range(players):
        names += [f"seat{places}.{name}" for name in SEAT_FEATURES]
    for places in range(1, players):
        for age in range(length):
            names += [f"seat{places}.decision{age}.{name}" for name in DECISION_FEATURES]
    return tuple(names)
