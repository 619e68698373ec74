"""The two compiled steps of a `Walk`: extending its lines by a move, and backing values up by a move."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from twod_env.core import STATE, Doubles, States, batch_kernel, is_sealed, play

NO_MOVE = -1
_NO_CHOOSER = -1

_LINE_FIELDS = [
    ("first_seat", "i8"),  # the seat that was to act at the line's start
    ("forced_move", "i8"),  # the move that this seat must make when it is next asked, or NO_MOVE
    ("budget", "f8"),  # how many lines this one may still branch into
    # The other fields are about the line's latest move.
    ("parent", "i8"),  # the index of the line before that move
    ("weight", "f8"),
    ("is_main_move", "?"),  # it was the forced move, or the move of the highest weight
    ("chooser", "i8"),  # the seat that takes the best of the parent's moves, or _NO_CHOOSER if they are averaged
]
LINE = np.dtype((np.record, np.dtype(_LINE_FIELDS, align=True)))
Lines: TypeAlias = NDArray[Any]  # records of the dtype LINE


@batch_kernel
def extend_lines(states: States, lines: Lines, weights: Doubles, seats_choose: bool) -> tuple[States, Lines]:
    """The states and the lines one move further, in the order of their parents.

    Every line has a child for its main move, and one for each other move that its budget allows. A line that has
    stopped gets one child in the same state. With `seats_choose`, the seat that moved will take its best move when
    values are backed up.
    """
    most_children = len(lines)
    for parent in range(len(lines)):
        for action in range(weights.shape[1]):
            most_children += int(weights[parent, action] * lines[parent].budget > 1)
    child_states = np.empty(most_children, STATE)
    child_lines = np.empty(most_children, LINE)

    count = 0
    for parent in range(len(lines)):
        state = states[parent]
        line = lines[parent]
        has_stopped = state.legal == 0
        is_forced = line.forced_move != NO_MOVE and state.polled == line.first_seat
        main_move = line.forced_move if is_forced else weights[parent].argmax()
        for action in range(weights.shape[1]):
            if action == main_move or weights[parent, action] * line.budget > 1:
                child_lines[count] = line
                child = child_lines[count]
                child.parent = parent
                child.is_main_move = action == main_move
                child.weight = 1.0 if is_forced or has_stopped else weights[parent, action]
                child.budget = line.budget * child.weight
                child.chooser = state.polled if seats_choose and not is_sealed(state) else _NO_CHOOSER
                if is_forced:
                    child.forced_move = NO_MOVE

                child_states[count] = state
                if not has_stopped:
                    play(child_states[count], action)
                count += 1
    return child_states[:count], child_lines[:count]


@batch_kernel
def back_up(lines: Lines, values: Doubles, margin: float) -> Doubles:
    """Parents x seats: the values of the lines' parents, from the `values` of the lines.

    A parent with a chooser gets the values of the child that is best for that seat, where the main move counts
    `margin` more. Any other parent gets the weighted mean of its children.
    """
    parent_count = lines[-1].parent + 1
    means = np.zeros((parent_count, values.shape[1]))
    total_weights = np.zeros(parent_count)
    best_shares = np.full(parent_count, -1.0)
    for index in range(len(lines)):
        line = lines[index]
        parent = line.parent
        # Both cases keep a running mean. A chooser's new best child takes all the weight, and any other child none.
        if line.chooser == _NO_CHOOSER:
            weight = line.weight
        else:
            share = values[index, line.chooser] + margin * line.is_main_move
            weight = 0.0
            if share > best_shares[parent]:
                best_shares[parent] = share
                total_weights[parent] = 0.0
                weight = 1.0
        total_weights[parent] += weight
        fraction = weight / total_weights[parent]
        for seat in range(values.shape[1]):
            means[parent, seat] += (values[index, seat] - means[parent, seat]) * fraction
    return means
