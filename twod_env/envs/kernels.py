"""The compiled loops over an array of games. Their arrays are those of `Slots`, with one row for each slot."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Bools, Floats, Ints, States, batch_kernel, inlined, play_on, splitmix
from ..core.dice import deal, throw_while_due
from ..core.engine import ONLY_PASS, pay
from ..core.observation import observe, write_mask

NOBODY = -1  # stands for an agent's index where no agent holds a seat, or none is to act

DRAW_RANGE = 2**32  # The draw that picks a mixture's member is a number below this.
# The draws use the key of the game's dice. The dice's counters end with round 100, so these counters are free.
_FIRST_DRAW_COUNTER = 127 << 56


@inlined
def _deal_slot(states: States, slot: int, roots: Ints, numbers: Ints, keys: Ints, paid: Ints) -> None:
    keys[slot] = splitmix(roots[slot], numbers[slot])
    for seat in range(paid.shape[1]):
        paid[slot, seat] = 0
    deal(states[slot], keys[slot])


@batch_kernel
def deal_games(states: States, slots: Ints, roots: Ints, numbers: Ints, keys: Ints, paid: Ints) -> None:
    """In each of these slots, start the game that has the slot's number, and go on to its first decision."""
    for slot in slots:
        states[slot].leaving = 0  # The slot's last game may have been abandoned in a sealed window.
        _deal_slot(states, slot, roots, numbers, keys, paid)


@batch_kernel
def throw_due_dice(states: States, keys: Ints) -> None:
    """In every slot, throw the dice until a seat is to act or the game is over."""
    for slot in range(len(states)):
        throw_while_due(states[slot], keys[slot])


@batch_kernel
def play_actions(states: States, slots: Ints, actions: Ints, keys: Ints) -> None:
    """Take a legal action in each of these slots, and go on to the next decision or the end."""
    for index, slot in enumerate(slots):
        play_on(states[slot], actions[index], keys[slot])


@batch_kernel
def draw_learner_seats(seat_keys: Ints, numbers: Ints, num_players: int, slots: Ints, seats: Ints) -> None:
    """Write into `seats` a random seat for the game in each of these slots."""
    for slot in slots:
        seats[slot] = splitmix(seat_keys[slot], numbers[slot]) % num_players


@batch_kernel
def draw_for_seats(keys: Ints, draws: Ints) -> None:
    """Fill `draws`, which is games x seats, with numbers below DRAW_RANGE that follow from each game's key."""
    for row in range(len(keys)):
        for seat in range(draws.shape[1]):
            draws[row, seat] = splitmix(keys[row], _FIRST_DRAW_COUNTER + seat) % DRAW_RANGE


@batch_kernel
def step_games(
    start: int,
    stop: int,
    actions: Ints,
    pays_points: bool,
    deals_next: bool,
    learner_seats: Ints,
    legal_bits: NDArray[np.int32],
    # The arrays of `Slots`:
    states: States,
    roots: Ints,
    numbers: Ints,
    keys: Ints,
    paid: Ints,
    # The fields of the `BatchStep` to fill:
    observations: Floats,
    action_masks: Bools,
    to_act: Ints,
    rewards: NDArray[np.floating[Any]],
    dones: Bools,
    final_scores: Ints,
) -> None:
    """Step the slots from `start` to `stop`: take the actions, pay, deal the next games, and observe.

    It is all one loop, so that a large batch fetches each state from memory only once.

    Args:
        actions: A legal action for every slot. If it is empty, nothing is played.
        deals_next: A game that is over is replaced by the slot's next game.
        learner_seats: The seat that observes a game that is over.
        legal_bits: Gets a copy of each state's `legal`, against which the next actions are checked.
        rewards, final_scores: They must come as zeros, since most rows are not written.
    """
    for slot in range(start, stop):
        if len(actions):
            play_on(states[slot], actions[slot], keys[slot])
        state = states[slot]
        is_over = not state.legal
        dones[slot] = is_over
        if pays_points or is_over:
            pay(state, pays_points, paid[slot], rewards[slot])
        if is_over:
            for seat in range(state.num_players):
                final_scores[slot, seat] = state.scores[seat]
            if deals_next:
                numbers[slot] += len(states)
                _deal_slot(states, slot, roots, numbers, keys, paid)
        legal_bits[slot] = state.legal
        observer = state.polled if state.legal else learner_seats[slot]
        to_act[slot] = observer
        observe(state, observer, observations[slot])
        # PASS is allowed even in a game that is over, because an empty mask breaks samplers.
        write_mask(state.legal | ONLY_PASS, action_masks[slot])
