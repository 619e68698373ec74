"""An exact search from any position to the next roll, where the network takes over, and the agent that plays by it.

A seat takes its own best share, a reroll averages its six faces, and a sealed window is solved as a matrix game.
Compiled code cannot recurse and be cached, so the line that is being searched is an explicit stack.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twod_env import Games, Positions, Rules
from twod_env.core import (
    BANK,
    MAX_PLAYERS,
    OVER,
    PASS,
    STATE,
    THROW,
    THROWS,
    Bools,
    Doubles,
    Floats,
    Ints,
    State,
    States,
    batch_kernel,
    borrowed,
    count_children,
    hash_of,
    inlined,
    key_size,
    mix,
    play,
    show_faces,
    subroutine,
    win_share,
)
from twod_env.game import states_of

from ..players.action_values import check_searchable, weigh_actions
from ..players.bots import SeededAgent
from ..players.policy_agent import check_players
from ..players.policy_kernels import best_legal
from ..players.probabilities import exit_probabilities, one_hot
from ..players.sealed_kernels import CELLS, answer_both, equilibrium_value, is_matrix_game
from .features import MOST_ROWS
from .network import Packed, ValueNetwork, estimate

_FRAME_FIELDS = [
    ("move", "i8"),  # the next action or throw to try, or _FRESH
    ("jokers", "i8"),  # that may still be played on this line
    ("rolls", "i8"),  # that may still be thrown on it
    ("hash", "i8"),
    ("best", "f8"),  # for the seat to act, so far
    ("weight", "f8"),  # of the children so far
    ("values", "f8", MAX_PLAYERS),
    ("cells", "f8", CELLS),  # of a matrix game
]
_FRAME = np.dtype((np.record, np.dtype(_FRAME_FIELDS, align=True)))
_FRESH = -1
_LOW, _HIGH = np.array([faces for faces, _ in THROWS[2]]).T.copy()
ROLL_CHANCES = np.array([chance for _, chance in THROWS[2]])
_NO_JOKERS = 1 << PASS | 1 << BANK


class Search(NamedTuple):
    """A network, the terms of its search, and the memory that one thread needs for it.

    Attributes:
        jokers: The most on one line. Hoarded jokers would otherwise make the tree explode.
        softness: If above 0, a seat's moves are mixed by a softmax at this temperature. With many seats one that is
            indifferent can swing the others' values, and this steadies them.
        rolls: Rolls to search through before the network is asked.
        hashes, known: The table of visited positions. What it holds never changes a value, only its cost.
    """

    network: Packed
    jokers: int
    softness: float
    rolls: int
    line: States
    frames: NDArray[Any]
    hashes: Ints
    known: Doubles
    key: Ints
    rows: Ints
    factors: Floats
    sums: Floats


def new_search(network: ValueNetwork, rolls: int = 0) -> Search:
    players, packed = network.rules.num_players, network.packed
    # Each joker can start a window afresh, and an eject that ends the round opens one more.
    longest = (rolls + 1) * (2 * network.jokers_ahead + 4) * (players + 2)
    entries, widest = 1 << (13 if players == 2 and not rolls else 16), max(MOST_ROWS, *packed.sizes[1:]) + 2
    return Search(
        *(packed, network.jokers_ahead, network.softness, rolls),
        *(np.zeros(longest, STATE), np.zeros(longest, _FRAME), np.full(entries, -1), np.empty((entries, players))),
        *(np.empty(key_size(players), np.int64), np.empty(widest, np.int64), *np.empty((2, widest), np.float32)),
    )


@inlined
def _settled(search: Search, state: State, frame: Any) -> bool:
    """Give a fresh frame its values if it needs no children, and else make it ready for them."""
    players = int(state.num_players)
    if state.phase == OVER:
        for seat in range(players):
            frame.values[seat] = win_share(state, seat)
        return True
    is_leaf = state.phase == THROW and not state.rerolling and not frame.rolls
    hashed = hash_of(state, search.key) ^ mix(0 if is_leaf else 1 + frame.jokers + 16 * frame.rolls, 0)
    frame.hash, entry = hashed, hashed & len(search.hashes) - 1
    found = search.hashes[entry] == hashed and not is_matrix_game(state)  # Its cells are wanted too.
    for seat in range(players):
        frame.values[seat] = search.known[entry, seat] if found else 0.0
    if is_leaf and not found:
        estimate(search.network, state, search.rows, search.factors, search.sums, frame.values)
        _remember(search, frame, 1.0)
    frame.move, frame.best, frame.weight = 0, -1.0, 0.0
    return found or is_leaf


@inlined
def _remember(search: Search, frame: Any, weight: float) -> None:
    entry = frame.hash & len(search.hashes) - 1
    search.hashes[entry] = frame.hash
    for seat in range(search.known.shape[1]):
        frame.values[seat] = search.known[entry, seat] = frame.values[seat] / weight


@inlined
def _descend(search: Search, depth: int) -> bool:
    """Put the next child on the line. False if there is none left."""
    state, frame, child = search.line[depth], search.frames[depth], search.frames[depth + 1]
    move, untried = frame.move, (int(state.legal) if frame.jokers else int(state.legal) & _NO_JOKERS) >> frame.move
    if is_matrix_game(state):
        untried = int(move < CELLS)
    if not (move < count_children(state) if state.phase == THROW else untried != 0):
        return False
    search.line[depth + 1] = state
    child.move, child.jokers, child.rolls = _FRESH, frame.jokers, frame.rolls
    if state.phase == THROW:
        if not state.rerolling:
            child.jokers, child.rolls = search.jokers, frame.rolls - 1
        show_faces(search.line[depth + 1], move + 1 if state.rerolling else _LOW[move], _HIGH[move])
    elif is_matrix_game(state):
        answer_both(search.line[depth + 1], move)
    else:
        while not untried & 1:
            move, untried = move + 1, untried >> 1
        child.jokers -= int(move > BANK)
        play(search.line[depth + 1], move)
    frame.move = move + 1
    return True


@inlined
def _absorb(state: State, frame: Any, values: Doubles, softness: float) -> None:
    """Add a child's values to its parent's weighted sum."""
    if is_matrix_game(state):
        frame.cells[frame.move - 1] = values[0]
        if frame.move == CELLS:
            value = equilibrium_value(frame.cells)
            frame.values[0], frame.values[1], frame.weight = value, 1 - value, 1.0
        return
    kept, weight = 1.0, 1.0
    if state.phase == THROW:
        weight = 1.0 if state.rerolling else ROLL_CHANCES[frame.move - 1]
    else:
        gain = values[state.polled] - frame.best
        lesser = math.exp(-abs(gain) / softness) if softness else 0.0
        kept, weight = (lesser, 1.0) if gain > 0 else (1.0, lesser)
        frame.best = max(frame.best, values[state.polled])
    frame.weight = kept * frame.weight + weight
    for seat in range(state.num_players):
        frame.values[seat] = kept * frame.values[seat] + weight * values[seat]


@inlined
def _borrowed(search: Search) -> Search:
    """Counting the references to so many arrays at every step would double the time of a search."""
    network = Packed(borrowed(search.network.weights), borrowed(search.network.sizes))
    stack = borrowed(search.line), borrowed(search.frames)
    table = borrowed(search.hashes), borrowed(search.known), borrowed(search.key)
    scratch = borrowed(search.rows), borrowed(search.factors), borrowed(search.sums)
    return Search(network, search.jokers, search.softness, search.rolls, *stack, *table, *scratch)


@subroutine
def run_search(owned: Search, rolls: int) -> None:
    """Value `line[0]` of the search, into its `frames[0].values`."""
    search = _borrowed(owned)
    root, depth = search.frames[0], 0
    root.move, root.jokers, root.rolls = _FRESH, search.jokers, rolls
    while True:
        frame = search.frames[depth]
        if frame.move != _FRESH or not _settled(search, search.line[depth], frame):
            if _descend(search, depth):
                depth += 1
                continue
            _remember(search, frame, frame.weight)
        if not depth:
            return
        depth -= 1
        _absorb(search.line[depth], search.frames[depth], frame.values, search.softness)


@batch_kernel
def search_all(owned: Search, states: States, out: Doubles) -> None:
    search = _borrowed(owned)
    for index in range(len(states)):
        search.line[0] = states[index]
        run_search(search, search.rolls)
        for seat in range(out.shape[1]):
            out[index, seat] = search.frames[0].values[seat]


class LookaheadAgent(SeededAgent):
    """Plays the move that its search values most, or its mix in a sealed window.

    The champions are such agents. With `rolls` the search goes so many rolls further.
    """

    rules: Rules
    block_size = 512

    def __init__(self, name: str, network: ValueNetwork, rolls: int = 0) -> None:
        self.name, self.network, self.rules, self._rolls = name, network, network.rules, rolls
        self.is_random = self.rules.sealed_exits
        self.reseed(0)

    @property
    def model(self) -> ValueNetwork:
        return self.network

    def check_rules(self, rules: Rules) -> None:
        check_searchable(rules)
        check_players(self.name, self.rules, rules, "--method lookahead ")

    def decide(self, games: Games) -> Ints:
        actions, mixed, chances = self._weigh(games)
        if mixed.any():
            actions[mixed] = self._draw_answers(games, chances)[mixed]
        return actions

    def probabilities(self, games: Games) -> Doubles:
        actions, mixed, chances = self._weigh(self._checked(games, Games))
        found = one_hot(actions, self.rules)
        found[mixed] = exit_probabilities(chances[mixed], self.rules)
        return found

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share."""
        positions = self._checked(positions, Positions)
        values = np.empty((len(positions), self.rules.num_players))
        search_all(new_search(self.network, self._rolls), states_of(positions), values)
        return values

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        return weigh_actions(self.values, self._checked(games, Games))[0]

    def _weigh(self, games: Games) -> tuple[Ints, Bools, Doubles]:
        """The best actions; the games that are matrix games; and in those the chance of banking."""
        (values, chances), actions = weigh_actions(self.values, games), np.empty(len(games), np.int64)
        best_legal(states_of(games), values, actions)
        return actions, ~np.isnan(chances), chances
