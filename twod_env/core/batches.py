"""The engine's steps and the observation, for every game of an array."""

import numpy as np
from numpy.typing import NDArray

from .compiler import batch_kernel
from .constants import OVER
from .engine import play, show_faces, win_share
from .observation import observe, write_mask
from .state import Bools, Doubles, Floats, Ints, States


@batch_kernel
def play_all(states: States, actions: Ints) -> None:
    for index in range(len(states)):
        play(states[index], actions[index])


@batch_kernel
def throw_all(states: States, faces: Ints) -> None:
    for index in range(len(states)):
        show_faces(states[index], faces[index, 0], faces[index, 1])


@batch_kernel
def observe_all(states: States, seats: Ints, out: Floats) -> None:
    for index in range(len(states)):
        observe(states[index], seats[index], out[index])


@batch_kernel
def mask_all(states: States, out: Bools) -> None:
    for index in range(len(states)):
        write_mask(states[index].legal, out[index])


@batch_kernel
def _write_shares(states: States, out: Doubles) -> None:
    for index in range(len(states)):
        for seat in range(out.shape[1]):
            out[index, seat] = win_share(states[index], seat) if states[index].phase == OVER else np.nan


def win_shares(states: States, players: int) -> Doubles:
    """Each seat's share of the win, or NaN in a game that is not over."""
    out = np.empty((len(states), players))
    _write_shares(states, out)
    return out


@batch_kernel
def first_illegal(legal: NDArray[np.int32], actions: Ints) -> int:
    """The first index whose action is not among its bits of `legal`, or -1."""
    for index in range(len(actions)):
        if not (legal[index] >> actions[index]) & 1:
            return index
    return -1
