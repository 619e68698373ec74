"""The features of a decision in a history, and the compiled loops that keep and show decisions. They check nothing.

Each seat of each game has a ring of decisions, which is filled backwards: a seat's first decision is at the end of
the ring, and its second before that. So a new decision moves no older one, and reading forwards gives the newest first.
"""

import numpy as np
from numpy.typing import NDArray

from ..core import (
    ACTION_NAMES,
    HALVE,
    MAX_PLAYERS,
    SEAT_FEATURES,
    TABLE_FEATURES,
    Floats,
    Ints,
    State,
    States,
    batch_kernel,
    inlined,
    is_in,
    observation_size,
    observe,
)

_ACTION_KINDS = (*ACTION_NAMES[:HALVE], "halve", "eject")
# These are copied from the observation of the seat that decides.
_FROM_THE_TABLE = ("exit_window", "rounds_left", "last_round", "expected_loss", "bust_chance", "roll_busts")
_FROM_ITS_SEAT = ("stake", "lead", "lead_if_all_bank", "lead_if_others_bust")

DECISION_FEATURES = (*_ACTION_KINDS, "target", "others_in_round", *_FROM_THE_TABLE, *_FROM_ITS_SEAT)

_DECISION_SIZE = len(DECISION_FEATURES)
_TARGET = DECISION_FEATURES.index("target")
_OTHERS_IN_ROUND = DECISION_FEATURES.index("others_in_round")
_FIRST_COPIED = DECISION_FEATURES.index(_FROM_THE_TABLE[0])
_START_OF_OBSERVATION = (*TABLE_FEATURES, *SEAT_FEATURES)
_COPIED_COLUMNS = np.array([_START_OF_OBSERVATION.index(name) for name in DECISION_FEATURES[_FIRST_COPIED:]])
_LARGEST_OBSERVATION = observation_size(MAX_PLAYERS)


@inlined
def _write_decision(state: State, action: int, observation: Floats, out: Floats) -> None:
    """Fill `out` with DECISION_FEATURES. `observation` is what the seat to act sees before it takes the action."""
    players = int(state.num_players)
    for kind in range(_TARGET):
        out[kind] = 0
    if action < HALVE:
        out[action] = 1
        out[_TARGET] = 0
    else:
        out[HALVE + (action - HALVE) % 2] = 1
        places = (action - HALVE) // 2 + 1
        out[_TARGET] = places / (players - 1)

    others_in_round = 0
    for seat in range(players):
        if seat != state.polled and is_in(state, seat):
            others_in_round += 1
    out[_OTHERS_IN_ROUND] = others_in_round / (players - 1)

    for index in range(len(_COPIED_COLUMNS)):
        out[_FIRST_COPIED + index] = observation[_COPIED_COLUMNS[index]]


@batch_kernel
def record_decisions(rings: Floats, counts: NDArray[np.int32], rows: Ints, states: States, actions: Ints) -> None:
    """Add each action, with the state in which it is taken, to the ring of the seat to act in that row's game.

    Args:
        rings: Games x seats x (the history's length x DECISION_FEATURES).
        counts: Games x seats, how many decisions the seat has made.
    """
    length = rings.shape[2] // _DECISION_SIZE
    observation = np.empty(_LARGEST_OBSERVATION, np.float32)
    for index in range(len(rows)):
        row = rows[index]
        state = states[index]
        seat = int(state.polled)
        counts[row, seat] += 1
        start = -int(counts[row, seat]) % length * _DECISION_SIZE
        observe(state, seat, observation)
        _write_decision(state, actions[index], observation, rings[row, seat, start : start + _DECISION_SIZE])


@inlined
def _copy(source: Floats, target: Floats) -> None:
    # A loop, since Numba's assignment to a slice is slower both to compile and to run.
    for index in range(len(source)):
        target[index] = source[index]


@inlined
def _unroll(ring: Floats, count: int, out: Floats) -> None:
    """Fill `out` with the decisions in a ring that has been given `count`, newest first, and then with zeros."""
    length = len(ring) // _DECISION_SIZE
    filled = min(count, length) * _DECISION_SIZE
    newest = -count % length * _DECISION_SIZE
    before_the_wrap = min(filled, len(ring) - newest)
    _copy(ring[newest : newest + before_the_wrap], out)
    _copy(ring[: filled - before_the_wrap], out[before_the_wrap:])
    out[filled:] = 0


@batch_kernel
def write_histories(
    rings: Floats, counts: NDArray[np.int32], players: int, rows: Ints, observers: Ints, first_column: int, out: Floats
) -> None:
    """Write the other seats' decisions into each observer's row of `out`, from `first_column` on."""
    size = rings.shape[2]
    for index in range(len(rows)):
        row = rows[index]
        for places in range(1, players):
            seat = (observers[index] + places) % players
            start = first_column + (places - 1) * size
            _unroll(rings[row, seat], int(counts[row, seat]), out[index, start : start + size])
