"""The rules of 2D, as one state machine. It holds no randomness and checks nothing.

`play` and `show_faces` each run on to the next decision or throw, and stop there. docs/rules.md has the rules in
words, and state.py the fields of a `State`.

A set of seats, actions or odd sums is an integer with a bit for each member. Fields are small integers, which are
wrapped in `int` so that arithmetic cannot overflow when the compiler is off.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .compiler import inlined
from .constants import (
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
    MAX_ROUNDS,
    ODD_SUMS,
    OVER,
    PASS,
    REROLL_HIGH,
    REROLL_JOKER,
    REROLL_LOW,
    THROW,
    TRIPLE,
    TRIPLE_JOKER,
)
from .state import Ints, State


def _count_bust_ways(odds_seen: int) -> int:
    seen = [total for bit, total in enumerate(ODD_SUMS) if odds_seen >> bit & 1]
    return sum(6 - abs(total - 7) for total in seen)


ONLY_PASS = 1 << PASS  # the legal actions of a seat that has no choice
# Ways out of 36 to bust, for each value of `odds_seen`.
BUST_WAYS = np.array([_count_bust_ways(odds_seen) for odds_seen in range(32)])
_JOKER_OF = np.array(JOKER_OF)
# The index of the lowest bit that is set in each byte, or MAX_PLAYERS if no bit is set.
_LOWEST_BIT = np.array([(bits & -bits).bit_length() - 1 if bits else MAX_PLAYERS for bits in range(256)], np.int8)
# The first roller of a round, by the number of players and the round. Looking it up is quicker than dividing.
_OPENER = np.array([np.arange(MAX_ROUNDS + 1) % max(players, 1) for players in range(MAX_PLAYERS + 1)], np.int8)


# Seats and dice


@inlined
def wrap(seat: int, players: int) -> int:
    """A seat number from one that may have gone once round the table."""
    # The mask changes nothing, but shows the compiler that no index is negative.
    return (seat - players * int(seat >= players)) & (MAX_PLAYERS - 1)


@inlined
def seat_after(state: State, seat: int, places: int) -> int:
    """The seat that sits so many places after `seat`, for up to one round of the table."""
    return wrap(int(seat) + places, int(state.num_players))


@inlined
def places_to_first(state: State, seat: int, seats: int) -> int:
    """How many places after `seat` the first member of the set `seats` sits. At least `num_players` if it is empty."""
    # With the set written twice in a row, a shift goes round the table, and no loop is needed.
    twice = int(seats) | (int(seats) << int(state.num_players))
    from_seat = (twice >> int(seat)) & 255
    return int(_LOWEST_BIT[from_seat])


@inlined
def places_after(state: State, seat: int, other: int) -> int:
    """How many places after `seat` the other seat sits."""
    places = int(other) - int(seat)
    return places + int(state.num_players) * (places < 0)


@inlined
def opener_of(state: State, round_number: int) -> int:
    """The seat that rolls first in this round."""
    # The masks change nothing, but show the compiler that no index is negative.
    return int(_OPENER[state.num_players & 15, round_number & 127])


@inlined
def aim(action: int, places: int) -> int:
    """HALVE or EJECT, aimed at the seat so many places after the actor."""
    return action + 2 * (places - 1)


@inlined
def is_in(state: State, seat: int) -> bool:
    return (int(state.in_round) >> int(seat)) & 1 == 1


@inlined
def pass_dice(state: State, at_least: int) -> None:
    """The first seat that is in, so many places after the roller or further, becomes the roller."""
    seat = seat_after(state, state.roller, at_least)
    state.roller = seat_after(state, seat, places_to_first(state, seat, state.in_round))


@inlined
def odd_bit(total: int) -> int:
    """The sum's bit in `odds_seen`, or 0 for an even sum."""
    # 3 has bit 0, 5 has bit 1, and so on. There is no branch, since no processor can predict the dice.
    is_odd = total & 1
    return (is_odd << (total >> 1)) >> 1


@inlined
def busts(odds_seen: int, total: int) -> bool:
    return int(odds_seen) & odd_bit(total) != 0


@inlined
def bust_faces(odds_seen: int, kept: int) -> int:
    """How many faces of a rerolled die bust, beside the die that is kept."""
    count = 0
    for face in range(1, 7):
        count += int(busts(odds_seen, int(kept) + face))
    return count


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
    for seat in range(MAX_PLAYERS):
        state.scores[seat] = 0
    discard_jokers(state)
    clear_table(state)
    state.round_number = 0
    start_round(state)
    state.phase = THROW  # Nobody holds a joker yet, so nobody is asked before the roll.
    state.legal = 0


@inlined
def discard_jokers(state: State) -> None:
    for seat in range(state.num_players):
        for joker in range(len(JOKERS)):
            state.jokers[seat, joker] = 0
    state.armed_before = state.armed_after = 0


@inlined
def add_jokers(state: State, seat: int, joker: int, count: int) -> None:
    """Give the seat `count` jokers of one kind, or take them with a negative count."""
    held = state.jokers[seat]
    held[joker] += count
    is_armed_before = (held[HALVE_JOKER] | held[EJECT_JOKER] | held[DOUBLE_JOKER]) != 0
    is_armed_after = (held[REROLL_JOKER] | held[TRIPLE_JOKER] | held[CANCEL_JOKER]) != 0
    other_seats = ~(1 << seat)
    state.armed_before = (int(state.armed_before) & other_seats) | (int(is_armed_before) << seat)
    state.armed_after = (int(state.armed_after) & other_seats) | (int(is_armed_after) << seat)


@inlined
def clear_table(state: State) -> None:
    for seat in range(MAX_PLAYERS):
        state.stakes[seat] = 0
        state.banked[seat] = 0
    state.in_round = 0
    state.odds_seen = 0
    state.rolls = 0
    state.rerolling = 0
    state.exit_locked = False
    pick_up_dice(state)


@inlined
def start_round(state: State) -> None:
    state.in_round = (1 << int(state.num_players)) - 1
    state.roller = opener_of(state, state.round_number)
    open_window(state, BEFORE_ROLL)


@inlined
def end_round(state: State) -> None:
    """End the round, and start the next or end the game. Whatever is still at stake is lost."""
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
    pass_dice(state, int(not keep_dice))
    open_window(state, BEFORE_ROLL if state.exit_locked else EXIT)
    state.exit_locked = False


@inlined
def resolve(state: State) -> None:
    """Give the dice on the table their effect, and go on to the next turn or round."""
    total = int(state.low) + int(state.high)
    if busts(state.odds_seen, total):
        end_round(state)
        return
    # Even and new odd sums share one path, since no processor can predict which it will be.
    even = ~total & 1
    points = even * total * int(state.multiplier)
    for seat in range(state.num_players):
        state.stakes[seat] = min(int(state.stakes[seat]) + points * int(is_in(state, seat)), CAP)
    state.odds_seen |= odd_bit(total)
    joker = int(state.low) - 1
    if state.low == state.high and state.jokers_in_play >> joker & 1:
        add_jokers(state, int(state.roller), joker, 1)
    next_turn(state, state.keep_dice_on_even and even == 1)


# Windows


@inlined
def open_window(state: State, window: int) -> None:
    state.phase = window
    state.polled = state.roller
    state.to_poll = state.num_players


@inlined
def poll_on(state: State, places: int) -> None:
    """Move the open window on by so many seats."""
    state.polled = seat_after(state, state.polled, places)
    state.to_poll -= places


@inlined
def is_sealed(state: State) -> bool:
    """Whether an exit window with sealed answers is open."""
    return state.sealed_exits and state.phase == EXIT


@inlined
def reopen_sealed(state: State) -> None:
    """Take back the answers of a sealed window, for a search that must imagine them."""
    open_window(state, EXIT)
    state.leaving = 0
    state.legal = ONLY_PASS | (1 << BANK)


@inlined
def halvable(state: State, seat: int) -> int:
    """The points of a seat that HALVE reaches."""
    if is_in(state, seat):
        return state.stakes[seat]
    return state.banked[seat] if state.halve_banked else 0


@inlined
def legal_actions(state: State, seat: int) -> int:
    """A bit for each action that the open window allows the seat."""
    legal = ONLY_PASS
    held = state.jokers[seat]
    if state.phase == EXIT:
        legal |= int(is_in(state, seat)) << BANK
    elif state.phase == BEFORE_ROLL:
        for places in range(int(state.num_players)):
            target = seat_after(state, seat, places)
            if held[DOUBLE_JOKER] and state.stakes[target] > 0:
                legal |= 1 << DOUBLE
            if held[HALVE_JOKER] and target != seat and halvable(state, target) > 0:
                legal |= 1 << aim(HALVE, places)
            if held[EJECT_JOKER] and target != seat and is_in(state, target):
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
def ask_next(state: State, candidates: int) -> bool:
    """Poll on to the next seat of the set `candidates` that has a choice. False if the window closes first."""
    while candidates:
        places = places_to_first(state, state.polled, candidates)
        if places >= state.to_poll:
            break
        poll_on(state, places)
        state.legal = legal_actions(state, state.polled)
        if state.legal != ONLY_PASS:
            return True
        poll_on(state, 1)
    return False


@inlined
def run_on(state: State) -> None:
    """Go through the steps of a turn until a seat has a choice, dice are due or the game is over."""
    if state.phase == AFTER_ROLL:
        if ask_next(state, state.armed_after):
            return
        resolve(state)
    if state.phase == EXIT:
        if ask_next(state, state.in_round):
            return
        pass_dice(state, 0)
        open_window(state, BEFORE_ROLL)
    if state.phase == BEFORE_ROLL:
        if ask_next(state, state.armed_before):
            return
        state.phase = THROW
    state.legal = 0


# Moves


@inlined
def leave(state: State, seat: int, keep_stake: bool) -> None:
    """Take the seat out of the round, and end the round if it was the last one in."""
    if keep_stake:
        state.scores[seat] += state.stakes[seat]
        state.banked[seat] = state.stakes[seat]
    state.stakes[seat] = 0
    state.in_round &= ~(1 << seat)
    if not state.in_round:
        end_round(state)


@inlined
def leave_together(state: State) -> None:
    """Once the last sealed answer is given, all who chose BANK leave."""
    all_have_answered = places_to_first(state, state.polled, state.in_round) >= state.to_poll
    if all_have_answered:
        leaving = int(state.leaving)
        state.leaving = 0
        for seat in range(state.num_players):
            if leaving >> seat & 1:
                leave(state, seat, keep_stake=True)


@inlined
def halve(state: State, seat: int) -> None:
    if is_in(state, seat):
        state.stakes[seat] //= 2
    else:
        state.scores[seat] -= state.banked[seat] - state.banked[seat] // 2
        state.banked[seat] //= 2


@inlined
def eject(state: State, seat: int) -> None:
    leave(state, seat, not state.eject_forfeits)
    if state.phase != OVER:
        pass_dice(state, 0)


@inlined
def play_joker(state: State, seat: int, action: int) -> None:
    joker = int(_JOKER_OF[action])
    add_jokers(state, seat, joker, -1)
    state.to_poll = state.num_players  # Everyone may answer.
    if state.phase == AFTER_ROLL and state.lock_exit_after_any_joker:
        state.exit_locked = True

    if joker == REROLL_JOKER:
        state.rerolling = action
        state.phase = THROW
    elif joker == TRIPLE_JOKER:
        state.multiplier = min(3 * int(state.multiplier), CAP)
    elif joker == CANCEL_JOKER:
        next_turn(state, keep_dice=False)
    elif joker == DOUBLE_JOKER:
        for target in range(state.num_players):
            state.stakes[target] = min(2 * int(state.stakes[target]), CAP)
    elif joker == HALVE_JOKER:
        halve(state, target_of(state, seat, action))
    else:
        eject(state, target_of(state, seat, action))


@inlined
def target_of(state: State, seat: int, action: int) -> int:
    """The seat at which `seat` aims with a HALVE or EJECT action."""
    return seat_after(state, seat, (action - HALVE) // 2 + 1)


@inlined
def play(state: State, action: int) -> None:
    """The seat to act takes a legal action."""
    seat = int(state.polled)
    poll_on(state, 1)
    if action == BANK and state.sealed_exits:
        state.leaving = int(state.leaving) | 1 << seat
    elif action == BANK:
        leave(state, seat, keep_stake=True)
    elif action != PASS:
        play_joker(state, seat, action)
    if state.leaving:
        leave_together(state)
    run_on(state)


@inlined
def show_faces(state: State, first: int, second: int) -> None:
    """The dice that are due show these faces. A reroll uses the first alone."""
    if state.rerolling:
        second = int(state.high if state.rerolling == REROLL_LOW else state.low)
        state.rerolling = 0
        state.rerolls += 1
        state.phase = AFTER_ROLL
    else:
        state.rolls += 1
        open_window(state, AFTER_ROLL)
    state.low = min(first, second)
    state.high = max(first, second)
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
    """The seat's share of the win as a zero-sum reward: 1 for a lone winner, and 0 for an even share."""
    players = int(state.num_players)
    return (players * win_share(state, seat) - 1) / (players - 1)


@inlined
def pay(state: State, for_points: bool, paid: Ints, rewards: NDArray[Any]) -> None:
    """Write each seat's reward since the last call into `rewards`.

    With `for_points` the reward is the change of the seat's score since `paid`, which is brought up to date.
    Otherwise it is the seat's `win_reward` once the game is over, and 0 until then.
    """
    for seat in range(state.num_players):
        if for_points:
            rewards[seat] = state.scores[seat] - paid[seat]
            paid[seat] = state.scores[seat]
        else:
            rewards[seat] = win_reward(state, seat) if state.phase == OVER else 0.0
