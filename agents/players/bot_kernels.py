"""The compiled play of the bots. Papers quote results against them, so it never changes."""

import numpy as np
from numpy.typing import NDArray

from twod_env.core import (
    ACTION_NAMES,
    BANK,
    BUST_WAYS,
    EXIT,
    OVER,
    PASS,
    State,
    States,
    batch_kernel,
    below,
    count_children,
    inlined,
    is_sealed,
    mix,
    play,
    play_on,
    reopen_sealed,
    subroutine,
    win_share,
)

from .tactician import tactician_action

RANDOM, HOLD, ODDS, TACTICIAN = range(4)
# The even sums, each times its ways out of 36: what one more roll is expected to add, times 36.
_EXPECTED_GAIN = 126
_MOST_ACTIONS = len(ACTION_NAMES)


@inlined
def banks_for_points(stake: int, odds_seen: int) -> bool:
    """Whether banking is worth more points than one more roll, and so than any number of them."""
    return stake * BUST_WAYS[odds_seen] > _EXPECTED_GAIN


@inlined
def random_action(state: State, bits: int) -> int:
    action, skip = -1, below(bits, count_children(state))
    while skip >= 0:
        action += 1
        skip -= int(state.legal) >> action & 1
    return action


@inlined
def bot_action(state: State, kind: int, threshold: int, key: int, counter: int) -> int:
    if kind == TACTICIAN:
        return tactician_action(state)
    if kind == RANDOM:
        return random_action(state, mix(key, counter))
    if state.phase != EXIT:
        return PASS
    stake = int(state.stakes[state.polled])
    banks = stake >= threshold if kind == HOLD else banks_for_points(stake, state.odds_seen)
    return BANK if banks else PASS


@batch_kernel
def choose_bot_actions(
    states: States, kind: int, threshold: int, key: int, counter: int, out: NDArray[np.int64]
) -> None:
    for index in range(len(states)):
        out[index] = bot_action(states[index], kind, threshold, key, counter + index)


@subroutine
def _answer(state: State) -> None:
    play(state, tactician_action(state))


@batch_kernel
def choose_by_playouts(
    states: States, scratch: States, playouts: int, key: int, counter: int, out: NDArray[np.int64]
) -> None:
    for index in range(len(states)):
        seat, habit = states[index].polled, tactician_action(states[index])
        scratch[1] = states[index]
        if is_sealed(scratch[1]):  # The earlier seats answer as they would in a playout.
            reopen_sealed(scratch[1])
            while scratch[1].polled != seat:
                _answer(scratch[1])
        best = -1.0
        for action in range(_MOST_ACTIONS):
            if not states[index].legal >> action & 1:
                continue
            wins = 0.0
            for playout in range(playouts):
                # Every action meets the same imagined dice, which takes much of the luck out of comparing them.
                dice = mix(mix(key, counter + index), playout)
                scratch[0] = scratch[1]
                state, move = scratch[0], action
                while True:
                    play_on(state, move, dice)
                    if state.phase == OVER:
                        break
                    move = tactician_action(state)
                wins += win_share(state, seat)
            if wins > best or (wins == best and action == habit):
                best, out[index] = wins, action
