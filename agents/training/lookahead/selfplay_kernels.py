"""The compiled loop of self-play, which turns each position with a roll due into a target for the value network.

All randomness comes from `splitmix(key, counter)`, which gives unrelated random bits for each key and counter.
"""

import numpy as np

from twod_env import JOKERS
from twod_env.core import (
    BANK,
    OVER,
    PASS,
    THROW,
    Floats,
    Ints,
    State,
    States,
    add_jokers,
    batch_kernel,
    inlined,
    opener_of,
    play,
    seat_after,
    show_faces,
    splitmix,
    start_game,
)

from ...players.bot_kernels import random_action
from ...players.sealed_kernels import draws_bank, equilibrium, is_matrix_game
from ...search.lookahead_kernels import Search, run_search

# The network must also judge weak play and unusual positions, so some games and seats depart from the best play.
_SET_UP_ONE_GAME_IN = 3  # Such a game begins from random scores and jokers.
_BLUNDERER_ONE_SEAT_IN = 4  # Such a seat sometimes makes a random move.
_HOARDER_ONE_SEAT_IN = 24  # Such a seat only sometimes plays a joker that it should play.
_SOMETIMES_ONE_MOVE_IN = 8
_HIGHEST_SET_UP_SCORES = np.array([12, 24, 24, 48, 48, 120])


@batch_kernel
def play_for_targets(
    search: Search,
    game: States,
    game_key: Ints,
    key: int,
    trace_decay: float,
    positions: States,
    targets: Floats,
    network_values: Floats,
    trace_weights: Floats,
) -> None:
    """Play on, through any number of games, until `positions` and `targets` are full.

    Args:
        search: The network, with the memory of its search.
        game, game_key: Arrays of one element, which keep the unfinished game and its key between calls.
        key: The key of this call's dice, moves and new games.
        trace_decay: The λ of TD(λ).
        positions: Receives the positions with a roll due.
        targets: Receives positions x seats, from the roller on.
        network_values: Scratch memory, positions x seats, for the network's own values.
        trace_weights: Scratch memory: for each position, how much of the next one's correction flows back to it.
    """
    state = game[0]
    draws = 0
    for row in range(len(positions)):
        if state.phase == OVER:
            game_key[0] = splitmix(key, (1 << 40) | row)  # The high bit keeps these counters apart from `draws`.
            _deal(state, game_key[0])
        positions[row] = state
        _write_values(search, state, 0, network_values[row])
        _write_values(search, state, 1, targets[row])
        draws, explored = _play_to_next_roll(search, state, game_key[0], key, draws)
        # The next position says nothing about this one if it follows a weak move, or belongs to another game.
        trace_weights[row] = 0.0 if explored or state.phase == OVER else trace_decay
    _add_later_corrections(targets, network_values, trace_weights)
    _rotate_to_roller(positions, targets, network_values)


@inlined
def _deal(state: State, game_key: int) -> None:
    """Start a new game. Some start from a random position."""
    start_game(state)
    if splitmix(game_key, 1) % _SET_UP_ONE_GAME_IN == 0:
        _set_up_at_random(state, game_key)


@inlined
def _set_up_at_random(state: State, game_key: int) -> None:
    """Give the seats random scores and jokers. Half of the time, also go to a random round."""
    if splitmix(game_key, 5) % 2 == 1:
        state.round_number = splitmix(game_key, 2) % int(state.rounds)
    state.roller = opener_of(state, state.round_number)
    highest_score = _HIGHEST_SET_UP_SCORES[splitmix(game_key, 3) % len(_HIGHEST_SET_UP_SCORES)]
    # Real scores are mostly even, so half of these games have even scores alone.
    multiple = 1 + splitmix(game_key, 4) % 2
    for seat in range(int(state.num_players)):
        score = splitmix(game_key, 10 + seat) % (highest_score + 1)
        state.scores[seat] = score // multiple * multiple
        for joker in range(len(JOKERS)):
            is_in_play = (state.jokers_in_play >> joker) & 1
            if is_in_play and splitmix(game_key, 100 + 8 * seat + joker) % 10 == 0:
                add_jokers(state, seat, joker, 1)


@inlined
def _write_values(search: Search, state: State, rolls: int, values: Floats) -> None:
    """Write each seat's value into `values`, by a search through `rolls` rolls."""
    search.line[0] = state
    run_search(search, rolls)
    for seat in range(len(values)):
        values[seat] = search.frames[0].values[seat]


@inlined
def _play_to_next_roll(search: Search, state: State, game_key: int, key: int, draws: int) -> tuple[int, bool]:
    """Roll, and play on until the next roll is due or the game is over.

    `draws` counts the random numbers taken from `key`. Return its new value, and whether any move was not the best.
    """
    explored = False
    while True:
        draws += 1
        bits = splitmix(key, draws)
        if state.phase == THROW:
            show_faces(state, bits % 6 + 1, bits // 6 % 6 + 1)
        else:
            best_action = _best_action(search, state, bits)
            action = _exploring_action(state, best_action, game_key, bits)
            if action != best_action:
                explored = True
            play(state, action)
        is_roll_due = state.phase == THROW and not state.rerolling
        if is_roll_due or state.phase == OVER:
            return draws, explored


@inlined
def _best_action(search: Search, state: State, bits: int) -> int:
    """Return the action that the search values highest. At a sealed exit of two seats, draw from the equilibrium."""
    seat = int(state.polled)
    if is_matrix_game(state):
        search.line[0] = state
        run_search(search, 0)
        bank_chances = equilibrium(search.frames[0].cells, False, False)
        return draws_bank(bank_chances[seat], splitmix(bits, 0))
    best_action = PASS
    best_value = -1.0
    action = 0
    while state.legal >> action:  # `legal` has a bit for each action, so this stops after the last legal one.
        if (state.legal >> action) & 1:
            search.line[0] = state
            play(search.line[0], action)
            run_search(search, 0)
            value = search.frames[0].values[seat]
            if value > best_value:
                best_action = action
                best_value = value
        action += 1
    return best_action


@inlined
def _exploring_action(state: State, best_action: int, game_key: int, bits: int) -> int:
    """Return the action that the seat takes. It is the best one, unless the seat blunders or hoards in this game."""
    seat_bits = splitmix(game_key, 20 + int(state.polled))
    is_blunderer = seat_bits % _BLUNDERER_ONE_SEAT_IN == 0
    is_hoarder = seat_bits // _BLUNDERER_ONE_SEAT_IN % _HOARDER_ONE_SEAT_IN == 0
    move_draw = bits % _SOMETIMES_ONE_MOVE_IN
    if is_blunderer and move_draw == 0:
        return random_action(state, bits)
    is_joker = best_action > BANK
    if is_hoarder and is_joker and move_draw != 1:
        return PASS
    return best_action


@inlined
def _add_later_corrections(targets: Floats, network_values: Floats, trace_weights: Floats) -> None:
    """Turn one-roll targets into TD(λ) targets. A position's correction is its target less the network's value."""
    for row in range(len(targets) - 2, -1, -1):
        for seat in range(targets.shape[1]):
            next_correction = targets[row + 1, seat] - network_values[row + 1, seat]
            targets[row, seat] += trace_weights[row] * next_correction


@inlined
def _rotate_to_roller(positions: States, targets: Floats, scratch: Floats) -> None:
    """Reorder each row of `targets` to begin at the roller, as the network's outputs do."""
    players = targets.shape[1]
    for row in range(len(positions)):
        position = positions[row]
        for seat in range(players):
            scratch[row, seat] = targets[row, seat]
        for offset in range(players):
            targets[row, offset] = scratch[row, seat_after(position, position.roller, offset)]
