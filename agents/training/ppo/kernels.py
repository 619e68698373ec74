"""The compiled loops of a Table, which treats a throw of the dice as a step of its own."""

from twod_env.core import (
    PASS,
    THROW,
    Floats,
    Ints,
    States,
    batch_kernel,
    due_faces,
    observe,
    outcome_of,
    play,
    show_faces,
)
from twod_env.envs import NOBODY

NO_THROW = -1  # The outcome of a step that is a decision.


@batch_kernel
def play_or_throw(states: States, keys: Ints, slots: Ints, actions: Ints) -> None:
    """In each game of `slots`, throw the dice if they are due, and otherwise take that game's action."""
    for index, slot in enumerate(slots):
        state = states[slot]
        if state.phase == THROW:
            first_die, second_die = due_faces(state, keys[slot])
            show_faces(state, first_die, second_die)
        else:
            play(state, actions[index])


@batch_kernel
def write_views(states: States, keys: Ints, holders: Ints, num_features: int, num_actions: int, rows: Floats) -> None:
    """Begin each game's row with its observation, its action mask, the observer and the outcome of its throw.

    `holders` is games x seats. It has NOBODY where no opponent holds the seat, which is then the learner's.
    """
    players = holders.shape[1]
    observer_column = num_features + num_actions
    for slot in range(len(states)):
        state = states[slot]
        observer = int(state.polled)
        outcome = NO_THROW
        if state.phase == THROW:
            first_die, second_die = due_faces(state, keys[slot])
            outcome = outcome_of(state, first_die, second_die)
            # The observer must be a seat of the learner, or the critic could not tell whose side it is on.
            observer = int(state.roller)
            while holders[slot, observer] != NOBODY:
                observer = (observer + 1) % players
        observe(state, observer, rows[slot])
        for action in range(num_actions):
            is_legal = (state.legal >> action) & 1 == 1
            rows[slot, num_features + action] = is_legal or action == PASS  # At a throw, PASS alone is allowed.
        rows[slot, observer_column] = observer
        rows[slot, observer_column + 1] = outcome
