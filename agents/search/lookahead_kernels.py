"""The compiled expectimax search from any position to the next roll, where the value network takes over.

A seat takes the move that gives it the highest share, a throw averages its outcomes, and a sealed window is solved as
a matrix game. Numba cannot cache a function that recurses, so the search keeps its own stack: `line[depth]` is a
position on the line that is being searched, and `frames[depth]` is what a recursive call would keep in its variables.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from twod_env.core import (
    BANK,
    MAX_PLAYERS,
    OVER,
    PASS,
    THROW,
    THROWS,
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
    play,
    show_faces,
    splitmix,
    subroutine,
    win_share,
)

from ..players.sealed_kernels import CELLS, answer_both, equilibrium_value, is_matrix_game
from .network_kernels import PackedNetwork, estimate

_FRAME_FIELDS = [
    ("next_move", "i8"),  # the next action, throw or cell of a matrix game to try, or _NOT_STARTED
    ("jokers_left", "i8"),  # that may still be played on this line
    ("rolls_left", "i8"),  # that may still be thrown on this line
    ("hash", "i8"),  # of the position, with the jokers and rolls left
    ("best_share", "f8"),  # the most that a child has so far given the seat to act
    ("total_weight", "f8"),  # of the children so far
    ("values", "f8", MAX_PLAYERS),  # by seat: a weighted sum over the children so far, and in the end their mean
    ("cells", "f8", CELLS),  # of a matrix game
]
FRAME = np.dtype((np.record, np.dtype(_FRAME_FIELDS, align=True)))
Frame: TypeAlias = Any  # one record of the dtype FRAME

EMPTY = -1  # the hash in an unused entry of the transposition table
_NOT_STARTED = -1
_PASS_AND_BANK = (1 << PASS) | (1 << BANK)

# The different rolls of two dice.
_LOW_FACES = np.array([low for (low, _), _ in THROWS[2]])
_HIGH_FACES = np.array([high for (_, high), _ in THROWS[2]])
_ROLL_CHANCES = np.array([chance for _, chance in THROWS[2]])


class Search(NamedTuple):
    """A network, the limits of its search, and the memory that one thread needs for it. `new_search` makes one.

    Attributes:
        network: Values the positions at which the search stops.
        jokers: The most jokers on one line, from one roll to the next. Hoarded jokers would make the tree explode.
        softness: If above 0, a seat's moves are mixed by a softmax at this temperature. With many seats, a seat that
            is indifferent can swing the others' values, and the softmax steadies them.
        rolls: How many rolls `search_all` goes through before it asks the network.
        line, frames: The stack.
        table_hashes, table_values: The transposition table. What it holds never changes a value, only the time taken.
        key: Scratch for hashing a position.
        rows, factors, sums: Scratch for the network.
    """

    network: PackedNetwork
    jokers: int
    softness: float
    rolls: int
    line: States
    frames: NDArray[Any]
    table_hashes: Ints
    table_values: Doubles
    key: Ints
    rows: Ints
    factors: Floats
    sums: Floats


@batch_kernel
def search_all(owned_search: Search, states: States, values: Doubles) -> None:
    """Fill `values`, which is states x seats, with the search's win shares."""
    search = _borrow(owned_search)
    for index in range(len(states)):
        search.line[0] = states[index]
        run_search(search, search.rolls)
        for seat in range(values.shape[1]):
            values[index, seat] = search.frames[0].values[seat]


@subroutine
def run_search(owned_search: Search, rolls: int) -> None:
    """Value the position that the caller has put in `line[0]`, going through so many `rolls`.

    The seats' shares are left in `frames[0].values`. The cells of a matrix game are left in `frames[0].cells`.
    """
    search = _borrow(owned_search)
    root = search.frames[0]
    root.next_move = _NOT_STARTED
    root.jokers_left = search.jokers
    root.rolls_left = rolls
    depth = 0
    while True:
        frame = search.frames[depth]
        is_valued = False
        if frame.next_move == _NOT_STARTED:
            is_valued = _start_frame(search, search.line[depth], frame)
        if not is_valued:
            has_child = _push_next_child(search, depth)
            if has_child:
                depth += 1
                continue
            _finish_frame(search, frame, frame.total_weight)
        if depth == 0:
            return
        depth -= 1
        _add_child_values(search.line[depth], search.frames[depth], frame.values, search.softness)


@inlined
def _borrow(search: Search) -> Search:
    """The same search without reference counts. Counting them at every step would double the time of a search."""
    return Search(
        PackedNetwork(borrowed(search.network.weights), borrowed(search.network.sizes)),
        search.jokers,
        search.softness,
        search.rolls,
        borrowed(search.line),
        borrowed(search.frames),
        borrowed(search.table_hashes),
        borrowed(search.table_values),
        borrowed(search.key),
        borrowed(search.rows),
        borrowed(search.factors),
        borrowed(search.sums),
    )


@inlined
def _table_entry(search: Search, frame: Frame) -> int:
    return int(frame.hash & (len(search.table_hashes) - 1))  # The table's size is a power of 2.


@inlined
def _start_frame(search: Search, state: State, frame: Frame) -> bool:
    """Make a new frame ready for its children. Return True if it needs none, and already has its values.

    That is so if the game is over, if the table has the position, or if the search stops here and asks the network.
    """
    players = int(state.num_players)
    if state.phase == OVER:
        for seat in range(players):
            frame.values[seat] = win_share(state, seat)
        return True

    is_leaf = state.phase == THROW and not state.rerolling and frame.rolls_left == 0
    # A position's value depends on how far it may still be searched, unless it is a leaf.
    limits = 0 if is_leaf else 1 + frame.jokers_left + 16 * frame.rolls_left
    frame.hash = hash_of(state, search.key) ^ splitmix(limits, 0)
    entry = _table_entry(search, frame)
    # A matrix game is always searched, because the table does not keep its cells.
    is_known = search.table_hashes[entry] == frame.hash and not is_matrix_game(state)
    for seat in range(players):
        frame.values[seat] = search.table_values[entry, seat] if is_known else 0.0
    if is_leaf and not is_known:
        estimate(search.network, state, search.rows, search.factors, search.sums, frame.values)
        _finish_frame(search, frame, 1.0)
    frame.next_move = 0
    frame.best_share = -1.0
    frame.total_weight = 0.0
    return is_known or is_leaf


@inlined
def _finish_frame(search: Search, frame: Frame, total_weight: float) -> None:
    """Turn the frame's weighted sums into means, and put them in the table."""
    entry = _table_entry(search, frame)
    search.table_hashes[entry] = frame.hash
    for seat in range(search.table_values.shape[1]):
        value = frame.values[seat] / total_weight
        frame.values[seat] = value
        search.table_values[entry, seat] = value


@inlined
def _push_next_child(search: Search, depth: int) -> bool:
    """Put the next child of the position at `depth` on the stack. Return False if it has no more children."""
    state = search.line[depth]
    frame = search.frames[depth]
    move = frame.next_move
    allowed_actions = int(state.legal) if frame.jokers_left else int(state.legal) & _PASS_AND_BANK
    if state.phase == THROW:
        has_child = move < count_children(state)
    elif is_matrix_game(state):
        has_child = move < CELLS
    else:
        has_child = allowed_actions >> move != 0
    if not has_child:
        return False

    search.line[depth + 1] = state
    child_state = search.line[depth + 1]
    child = search.frames[depth + 1]
    child.next_move = _NOT_STARTED
    child.jokers_left = frame.jokers_left
    child.rolls_left = frame.rolls_left
    if state.phase == THROW:
        if state.rerolling:
            first_face = move + 1  # A reroll ignores the second face.
        else:
            first_face = _LOW_FACES[move]
            child.jokers_left = search.jokers
            child.rolls_left -= 1
        show_faces(child_state, first_face, _HIGH_FACES[move])
    elif is_matrix_game(state):
        answer_both(child_state, move)
    else:
        while not (allowed_actions >> move) & 1:
            move += 1
        if move > BANK:
            child.jokers_left -= 1
        play(child_state, move)
    frame.next_move = move + 1
    return True


@inlined
def _add_child_values(state: State, frame: Frame, child_values: Doubles, softness: float) -> None:
    """Add the values of the child that was searched last to the weighted sums in its parent's frame."""
    move = frame.next_move - 1
    if is_matrix_game(state):
        frame.cells[move] = child_values[0]
        if move == CELLS - 1:
            value = equilibrium_value(frame.cells)
            frame.values[0] = value
            frame.values[1] = 1 - value
            frame.total_weight = 1.0
        return

    earlier_scale = 1.0  # what the earlier children's weights are multiplied by
    weight = 1.0
    if state.phase == THROW:
        if not state.rerolling:
            weight = _ROLL_CHANCES[move]
    else:
        # A running softmax, in which the best child so far has the weight 1. Without softness, all others have 0.
        share = child_values[state.polled]
        gain = share - frame.best_share
        worse_weight = math.exp(-abs(gain) / softness) if softness else 0.0
        earlier_scale = worse_weight if gain > 0 else 1.0
        weight = 1.0 if gain > 0 else worse_weight
        frame.best_share = max(frame.best_share, share)
    frame.total_weight = earlier_scale * frame.total_weight + weight
    for seat in range(state.num_players):
        frame.values[seat] = earlier_scale * frame.values[seat] + weight * child_values[seat]
