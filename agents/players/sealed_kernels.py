"""A sealed exit window with two seats in it is a 2 x 2 matrix game.

Its four cells are seat 0's share once the window has closed. Bit s of a cell's index says that seat s banked.
"""

from typing import Any

from twod_env.core import (
    Doubles,
    Ints,
    State,
    States,
    batch_kernel,
    inlined,
    is_sealed,
    mix,
    play,
    reopen_sealed,
    subroutine,
)

CELLS = 4
_EQUAL = 1e-12


@inlined
def is_matrix_game(state: State) -> bool:
    return is_sealed(state) and state.num_players == 2 and state.in_round == 3


@subroutine
def answer_both(state: State, cell: int) -> None:
    """Close the window with these answers, whatever has been answered so far."""
    reopen_sealed(state)
    for _ in range(2):
        play(state, cell >> int(state.polled) & 1)


@inlined
def pure_choice(gain: float, otherwise: bool) -> float:
    """The chance of banking, given what that gains. `otherwise` settles a tie."""
    return 1.0 if gain > _EQUAL or (otherwise and gain >= -_EQUAL) else 0.0


@inlined
def equilibrium(cells: Any, habit_0: bool, habit_1: bool) -> tuple[float, float]:
    """Each seat's chance of banking. Between moves that are equally safe, a seat banks if that is its habit."""
    stays, banks = min(cells[0], cells[2]), min(cells[1], cells[3])
    against_staying, against_banking = max(cells[0], cells[1]), max(cells[2], cells[3])
    if min(against_staying, against_banking) - max(stays, banks) <= _EQUAL:
        return pure_choice(banks - stays, habit_0), pure_choice(against_staying - against_banking, habit_1)
    twist = (cells[0] - cells[1]) + (cells[3] - cells[2])
    return (cells[0] - cells[2]) / twist, (cells[0] - cells[1]) / twist


@inlined
def expected(cells: Any, chance_0: float, chance_1: float) -> float:
    """Seat 0's share if the seats bank with these chances."""
    if_1_stays = (1 - chance_0) * cells[0] + chance_0 * cells[1]
    if_1_banks = (1 - chance_0) * cells[2] + chance_0 * cells[3]
    return float((1 - chance_1) * if_1_stays + chance_1 * if_1_banks)


@inlined
def equilibrium_value(cells: Any) -> float:
    chance_0, chance_1 = equilibrium(cells, False, False)
    return expected(cells, chance_0, chance_1)


@inlined
def draws_bank(chance: float, bits: int) -> int:
    return int((bits >> 10) * 2.0**-53 < chance)


@batch_kernel
def close_windows(states: States, closed: States) -> None:
    for index in range(len(closed)):
        closed[index] = states[index // CELLS]
        answer_both(closed[index], index % CELLS)


@batch_kernel
def reopen_windows(states: States, reopened: States) -> None:
    for index in range(len(states)):
        reopened[index] = states[index]
        reopen_sealed(reopened[index])


@batch_kernel
def solve_windows(cells: Doubles, seats: Ints, chances: Doubles, values: Doubles) -> None:
    """For the seat to act: its chance of banking, and the values of its two answers against the other's mix."""
    for index in range(len(cells)):
        chance_0, chance_1 = equilibrium(cells[index], False, False)
        chances[index] = chance_1 if seats[index] else chance_0
        for answer in range(2):
            if seats[index]:
                values[index, answer] = 1 - expected(cells[index], chance_0, answer)
            else:
                values[index, answer] = expected(cells[index], answer, chance_1)


@batch_kernel
def draw_answers(chances: Doubles, seats: Ints, key: int, counter: int, out: Ints) -> None:
    # By seat too, or two agents of one seed would answer each other with the same numbers.
    for index in range(len(chances)):
        out[index] = draws_bank(chances[index], mix(mix(key, seats[index]), counter + index))
