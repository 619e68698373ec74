"""Self-play that turns each position with a roll due into a target for the value network.

A target is the searched value averaged over all 21 rolls, plus a share of the later such corrections along the game.
No luck enters it, which is why a few million are enough.
"""

import numpy as np

from twod_env import JOKERS, Rules
from twod_env.core import (
    BANK,
    OVER,
    PASS,
    STATE,
    THROW,
    Floats,
    Ints,
    State,
    States,
    add_jokers,
    batch_kernel,
    inlined,
    mix,
    opener_of,
    play,
    seat_after,
    show_faces,
    start_game,
)
from twod_env.game import new_states

from ...players.bot_kernels import random_action
from ...players.sealed_kernels import draws_bank, equilibrium, is_matrix_game
from ...search.network import ValueNetwork
from ...search.search import Search, new_search, run_search

# So that the network can also judge weak play and set-up positions, one in so many...
_SET_UP_GAMES = 3  # games begins from random scores and jokers, half of them in a random round
_BLUNDERERS, _BLUNDERS = 4, 8  # seats makes random moves, on one move in so many
_HOARDERS = 24  # seats plays few jokers
_SCORE_RANGES = np.array([12, 24, 24, 48, 48, 120])


@inlined
def _deal(state: State, key: int) -> None:
    start_game(state)
    if mix(key, 1) % _SET_UP_GAMES:
        return
    state.round_number = mix(key, 2) % int(state.rounds) * (mix(key, 5) % 2)
    state.roller = opener_of(state, state.round_number)
    most, step = _SCORE_RANGES[mix(key, 3) % len(_SCORE_RANGES)], 1 + mix(key, 4) % 2
    for seat in range(int(state.num_players)):
        state.scores[seat] = mix(key, 10 + seat) % (most + 1) // step * step
        for joker in range(len(JOKERS)):
            if state.jokers_in_play >> joker & 1 and mix(key, 100 + 8 * seat + joker) % 10 == 0:
                add_jokers(state, seat, joker, 1)


@inlined
def _best_action(search: Search, state: State, bits: int) -> int:
    if is_matrix_game(state):
        search.line[0] = state
        run_search(search, 0)
        return draws_bank(equilibrium(search.frames[0].cells, False, False)[int(state.polled)], mix(bits, 0))
    best, most, action = PASS, -1.0, 0
    while state.legal >> action:
        if state.legal >> action & 1:
            search.line[0] = state
            play(search.line[0], action)
            run_search(search, 0)
            if search.frames[0].values[state.polled] > most:
                best, most = action, search.frames[0].values[state.polled]
        action += 1
    return best


@inlined
def _explored(state: State, best: int, game_key: int, bits: int) -> int:
    """The move that the seat makes in the manner that it has for this game."""
    manner = mix(game_key, 20 + int(state.polled))
    if manner % _BLUNDERERS == 0 and bits % _BLUNDERS == 0:
        return random_action(state, bits)
    hoards = manner // _BLUNDERERS % _HOARDERS == 0 and bits % _BLUNDERS != 1
    return PASS if hoards and best > BANK else best


@batch_kernel
def play_for_targets(
    search: Search, game: States, game_key: Ints, key: int, decay: float, seen: States, targets: Floats, own: Floats
) -> None:
    """Play on, through any number of games, until `seen` and `targets` are full. Targets run from the roller on.

    `game` and `game_key` hold one game between calls. `own` is scratch: the network's own value by seat, and then
    how much of the next position's correction flows back to this one.
    """
    state, players, draws = game[0], targets.shape[1], 0
    for row in range(len(seen)):
        if state.phase == OVER:
            game_key[0] = mix(key, 1 << 40 | row)
            _deal(state, game_key[0])
        seen[row] = state
        for rolls in range(2):
            search.line[0] = state
            run_search(search, rolls)
            for seat in range(players):
                (targets if rolls else own)[row, seat] = search.frames[0].values[seat]
        own[row, players] = decay
        while True:
            draws += 1
            bits = mix(key, draws)
            if state.phase == THROW:
                show_faces(state, bits % 6 + 1, bits // 6 % 6 + 1)
            else:
                best = _best_action(search, state, bits)
                action = _explored(state, best, game_key[0], bits)
                own[row, players] *= action == best
                play(state, action)
            if state.phase == OVER or (state.phase == THROW and not state.rerolling):
                break
        own[row, players] *= state.phase != OVER

    for row in range(len(seen) - 2, -1, -1):
        for seat in range(players):
            targets[row, seat] += own[row, players] * (targets[row + 1, seat] - own[row + 1, seat])
    for row in range(len(seen)):
        for seat in range(players):
            own[row, seat] = targets[row, seat]
        for places in range(players):
            targets[row, places] = own[row, seat_after(seen[row], seen[row].roller, places)]


class Lane:
    """One stream of games. Lanes share nothing, so the number of threads changes no target."""

    def __init__(self, rules: Rules, key: int) -> None:
        self._game, self._game_key = new_states(rules, 1), np.zeros(1, np.int64)
        self._game["phase"] = OVER
        self._random = np.random.default_rng(key)

    def play(self, network: ValueNetwork, count: int, decay: float) -> tuple[States, Floats]:
        """So many positions, and their targets."""
        players, key = network.rules.num_players, int(self._random.integers(2**62))
        seen, targets = np.empty(count, STATE), np.empty((count, players), np.float32)
        scratch = np.empty((count, players + 1), np.float32)
        play_for_targets(new_search(network), self._game, self._game_key, key, decay, seen, targets, scratch)
        # A correction can overshoot, and a share below 0 would reward a logit for falling without end.
        targets = targets.clip(1e-5, None)
        return seen, targets / targets.sum(axis=1, keepdims=True)
