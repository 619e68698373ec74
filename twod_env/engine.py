"""The rules of 2D, as one state machine. It holds no randomness and checks nothing.

`play` and `throw` each run on to the next decision or throw, and stop there.
"""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .compiler import inlined, subroutine
from .rules import (
    AFTER_ROLL,
    BANK,
    BEFORE_ROLL,
    CANCEL,
    CANCEL_JOKER,
    CAP,
    DOUBLE,
    DOUBLE_JOKER,
    EJECT,
    EJECT_JOKER,
    EXIT,
    HALVE,
    HALVE_JOKER,
    JOKER_OF,
    JOKERS,
    MAX_PLAYERS,
    ODD_SUMS,
    OVER,
    PASS,
    REROLL_HIGH,
    REROLL_JOKER,
    REROLL_LOW,
    THROW,
    TRIPLE,
    TRIPLE_JOKER,
    VARIANTS,
    Rules,
)

_FIELDS = [
    # The rules travel with each game, so that a kernel needs nothing else.
    ("num_players", "i1"),
    ("rounds", "i1"),
    ("jokers_in_play", "i1"),  # a bit for each joker
    *((variant, "?") for variant in VARIANTS),
    ("phase", "i1"),
    ("round_number", "i1"),
    ("roller", "i1"),
    ("polled", "i1"),  # the seat that a window has reached
    ("to_poll", "i1"),  # the seats, that one included, that must pass before the window closes
    ("odds_seen", "i1"),  # a bit for each odd sum
    ("low", "i1"),  # the dice, or 0 when none lie on the table
    ("high", "i1"),
    ("rerolling", "i1"),  # REROLL_LOW or REROLL_HIGH while that die is due, else 0
    ("exit_locked", "?"),
    ("legal", "i4"),  # a bit for each action open to the seat to act; 0 if nobody is
    ("multiplier", "i4"),
    ("rolls", "i4"),  # in this round. With `rerolls` it numbers the throws, for keyed dice
    ("rerolls", "i4"),  # of this roll
    ("in_round", "i1", MAX_PLAYERS),  # Numba has no arrays of bool in a record
    ("stakes", "i4", MAX_PLAYERS),
    ("banked", "i4", MAX_PLAYERS),  # in this round
    ("scores", "i8", MAX_PLAYERS),
    ("jokers", "i4", (MAX_PLAYERS, len(JOKERS))),
]
STATE = np.dtype((np.record, np.dtype(_FIELDS, align=True)))
State: TypeAlias = Any  # one record of the dtype STATE
States: TypeAlias = NDArray[Any]

ONLY_PASS = 1 << PASS
# Ways out of 36 to bust, for each value of `odds_seen`.
BUST_WAYS = np.array(
    [sum(6 - abs(total - 7) for bit, total in enumerate(ODD_SUMS) if seen >> bit & 1) for seen in range(32)]
)
_JOKER_OF = np.array(JOKER_OF)


def new_states(rules: Rules, count: int) -> States:
    """`count` games, each before its first roll."""
    return _opening(rules).repeat(count)


@functools.lru_cache(maxsize=256)
def _opening(rules: Rules) -> States:
    states = np.zeros(1, STATE)
    for name in ("num_players", "rounds", *VARIANTS):
        states[name] = getattr(rules, name)
    states["jokers_in_play"] = sum(1 << JOKERS.index(name) for name in rules.jokers)
    start_game(states[0])
    return states


# Seats and dice


@inlined
def seat_after(state: State, seat: int, places: int) -> int:
    seat = int(seat) + places
    return seat - int(state.num_players) if seat >= state.num_players else seat


@inlined
def places_after(state: State, seat: int, other: int) -> int:
    """How many places after `seat` the other seat sits."""
    places = int(other) - int(seat)
    return places + int(state.num_players) if places < 0 else places


@inlined
def aim(action: int, places: int) -> int:
    """HALVE or EJECT, aimed at the seat so many places after the actor."""
    return action + 2 * (places - 1)


@inlined
def anyone_in(state: State) -> bool:
    found = False
    for seat in range(state.num_players):
        found |= state.in_round[seat] != 0
    return found


@inlined
def pass_dice(state: State) -> None:
    """The next seat that is in becomes the roller."""
    seat = seat_after(state, state.roller, 1)
    while not state.in_round[seat]:
        seat = seat_after(state, seat, 1)
    state.roller = seat


@inlined
def odd_bit(total: int) -> int:
    return 1 << (int(total) - 3) // 2


@inlined
def busts(odds_seen: int, total: int) -> bool:
    return total % 2 == 1 and odds_seen & odd_bit(total) != 0


@inlined
def dice_due(state: State) -> int:
    if state.phase != THROW:
        return 0
    return 1 if state.rerolling else 2


@inlined
def pick_up_dice(state: State) -> None:
    state.low = state.high = 0
    state.multiplier = 1
    state.rerolls = 0


# Rounds and turns


@inlined
def start_game(state: State) -> None:
    for seat in range(state.num_players):
        state.scores[seat] = 0
    discard_jokers(state)
    clear_table(state)
    state.round_number = 0
    start_round(state)
    close_window(state)  # Nobody holds a joker yet.
    state.legal = 0


@inlined
def discard_jokers(state: State) -> None:
    for seat in range(state.num_players):
        for joker in range(len(JOKERS)):
            state.jokers[seat, joker] = 0


@inlined
def clear_table(state: State) -> None:
    for seat in range(state.num_players):
        state.in_round[seat] = False
        state.stakes[seat] = 0
        state.banked[seat] = 0
    state.odds_seen = 0
    state.rolls = 0
    state.rerolling = 0
    state.exit_locked = False
    pick_up_dice(state)


@inlined
def start_round(state: State) -> None:
    for seat in range(state.num_players):
        state.in_round[seat] = True
    state.roller = state.round_number % state.num_players
    open_window(state, BEFORE_ROLL)


@inlined
def end_round(state: State) -> None:
    """Whatever is still at stake is lost."""
    clear_table(state)
    if not state.carry_jokers:
        discard_jokers(state)
    if state.round_number + 1 == state.rounds:
        state.phase = OVER
    else:
        state.round_number += 1
        start_round(state)


@inlined
def next_turn(state: State, keep_dice: bool) -> None:
    pick_up_dice(state)
    if not keep_dice:
        pass_dice(state)
    open_window(state, BEFORE_ROLL if state.exit_locked else EXIT)
    state.exit_locked = False


@inlined
def resolve(state: State) -> None:
    total = int(state.low) + int(state.high)
    if total % 2 == 0:
        points = total * int(state.multiplier)
        for seat in range(state.num_players):
            state.stakes[seat] = min(int(state.stakes[seat]) + points * int(state.in_round[seat]), CAP)
        joker = state.low - 1
        if state.low == state.high and state.jokers_in_play >> joker & 1:
            state.jokers[state.roller, joker] += 1
        next_turn(state, state.keep_dice_on_even)
    elif busts(state.odds_seen, total):
        end_round(state)
    else:
        state.odds_seen |= odd_bit(total)
        next_turn(state, False)


# Windows


@inlined
def open_window(state: State, window: int) -> None:
    state.phase = window
    state.polled = state.roller
    state.to_poll = state.num_players


@inlined
def poll_next(state: State) -> None:
    state.polled = seat_after(state, state.polled, 1)
    state.to_poll -= 1


@inlined
def close_window(state: State) -> None:
    if state.phase == EXIT:
        if not state.in_round[state.roller]:
            pass_dice(state)
        open_window(state, BEFORE_ROLL)
    elif state.phase == BEFORE_ROLL:
        state.phase = THROW
    else:
        resolve(state)


@inlined
def halvable(state: State, seat: int) -> int:
    """The points of a seat that HALVE reaches."""
    if state.in_round[seat]:
        return state.stakes[seat]
    return state.banked[seat] if state.halve_banked else 0


@inlined
def legal_actions(state: State, seat: int) -> int:
    """A bit for each action that the open window allows the seat."""
    legal = ONLY_PASS
    held = state.jokers[seat]
    if state.phase == EXIT:
        if state.in_round[seat]:
            legal |= 1 << BANK
    elif state.phase == BEFORE_ROLL:
        if held[HALVE_JOKER] or held[EJECT_JOKER] or held[DOUBLE_JOKER]:
            for places in range(int(state.num_players)):
                target = seat_after(state, seat, places)
                if held[DOUBLE_JOKER] and state.stakes[target] > 0:
                    legal |= 1 << DOUBLE
                if held[HALVE_JOKER] and target != seat and halvable(state, target) > 0:
                    legal |= 1 << aim(HALVE, places)
                if held[EJECT_JOKER] and target != seat and state.in_round[target]:
                    legal |= 1 << aim(EJECT, places)
    else:
        if held[REROLL_JOKER]:
            legal |= 1 << REROLL_LOW
            if state.low != state.high:
                legal |= 1 << REROLL_HIGH
        if held[TRIPLE_JOKER] and (state.low + state.high) % 2 == 0:
            legal |= 1 << TRIPLE
        if held[CANCEL_JOKER]:
            legal |= 1 << CANCEL
    return legal


@inlined
def run_on(state: State) -> None:
    """Poll until a seat has a choice, dice are due or the game is over."""
    while state.phase < THROW:
        if state.to_poll == 0:
            close_window(state)
            continue
        legal = legal_actions(state, state.polled)
        if legal != ONLY_PASS:
            state.legal = legal
            return
        poll_next(state)
    state.legal = 0


# Moves


@inlined
def leave(state: State, seat: int, keep_stake: bool) -> None:
    """Take the seat out of the round, and end the round if it was the last one in."""
    if keep_stake:
        state.scores[seat] += state.stakes[seat]
        state.banked[seat] = state.stakes[seat]
    state.stakes[seat] = 0
    state.in_round[seat] = False
    if not anyone_in(state):
        end_round(state)


@inlined
def halve(state: State, seat: int) -> None:
    if state.in_round[seat]:
        state.stakes[seat] //= 2
    else:
        state.scores[seat] -= state.banked[seat] - state.banked[seat] // 2
        state.banked[seat] //= 2


@inlined
def eject(state: State, seat: int) -> None:
    leave(state, seat, not state.eject_forfeits)
    if state.phase != OVER and not state.in_round[state.roller]:
        pass_dice(state)


@subroutine
def play_joker(state: State, seat: int, action: int) -> None:
    joker = _JOKER_OF[action]
    state.jokers[seat, joker] -= 1
    state.to_poll = state.num_players  # Everyone may answer.
    if state.phase == AFTER_ROLL and state.lock_exit_after_any_joker:
        state.exit_locked = True

    if joker == REROLL_JOKER:
        state.rerolling = action
        state.phase = THROW
    elif joker == TRIPLE_JOKER:
        state.multiplier = min(3 * int(state.multiplier), CAP)
    elif joker == CANCEL_JOKER:
        next_turn(state, False)
    elif joker == DOUBLE_JOKER:
        for each in range(state.num_players):
            state.stakes[each] = min(2 * int(state.stakes[each]), CAP)
    elif joker == HALVE_JOKER:
        halve(state, target_of(state, seat, action))
    else:
        eject(state, target_of(state, seat, action))


@inlined
def target_of(state: State, seat: int, action: int) -> int:
    return seat_after(state, seat, (action - HALVE) // 2 + 1)


@inlined
def play(state: State, action: int) -> None:
    """The seat to act takes a legal action."""
    seat = int(state.polled)
    poll_next(state)
    if action == BANK:
        leave(state, seat, True)
    elif action != PASS:
        play_joker(state, seat, action)
    run_on(state)


@inlined
def throw(state: State, first: int, second: int) -> None:
    """The dice that are due show these faces. A reroll uses the first alone."""
    if state.rerolling:
        second = int(state.high if state.rerolling == REROLL_LOW else state.low)
        state.rerolling = 0
        state.rerolls += 1
        state.phase = AFTER_ROLL
    else:
        state.rolls += 1
        open_window(state, AFTER_ROLL)
    state.low, state.high = min(first, second), max(first, second)
    run_on(state)


# The result


@inlined
def win_share(state: State, seat: int) -> float:
    """The seat's share of the win in a game that is over."""
    winners = 0
    for other in range(state.num_players):
        if state.scores[other] > state.scores[seat]:
            return 0.0
        winners += int(state.scores[other] == state.scores[seat])
    return 1.0 / winners


@inlined
def win_reward(state: State, seat: int) -> float:
    players = int(state.num_players)
    return (players * win_share(state, seat) - 1) / (players - 1)
