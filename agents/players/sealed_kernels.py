"""Solves a sealed exit window of two players who are both in, which is a 2 x 2 zero-sum matrix game.

The game's four cells are seat 0's share of the win once the window has closed. Seat 0 wants a high cell, and seat 1 a
low one. Bit s of a cell's index says that seat s banked:

                    seat 1 stays    seat 1 banks
    seat 0 stays    cells[0]        cells[2]
    seat 0 banks    cells[1]        cells[3]
"""

from typing import TypeAlias

from twod_env.core import (
    Doubles,
    Ints,
    State,
    States,
    batch_kernel,
    inlined,
    is_sealed,
    play,
    reopen_sealed,
    splitmix,
)

ANSWERS = 2  # PASS and BANK, which are the actions 0 and 1
CELLS = 4
BOTH_SEATS = 0b11  # `in_round` while seats 0 and 1 are both in
_TIE = 1e-12  # Shares that are no further apart than this count as equal.

Cells: TypeAlias = Doubles | tuple[float, float, float, float]


@inlined
def is_matrix_game(state: State) -> bool:
    """Whether the state is in a sealed window of two players who are both in."""
    return is_sealed(state) and state.num_players == 2 and state.in_round == BOTH_SEATS


@inlined
def answer_both(state: State, cell: int) -> None:
    """Close the window with the two answers of this cell, whatever has been answered so far."""
    reopen_sealed(state)
    for _ in range(2):
        answer = (cell >> int(state.polled)) & 1
        play(state, answer)


@inlined
def pure_choice(gain: float, banks_on_tie: bool) -> float:
    """The chance of banking, 0 or 1, of a seat that gains so much by banking in place of staying."""
    banks = gain > _TIE or (banks_on_tie and gain >= -_TIE)
    return 1.0 if banks else 0.0


@inlined
def equilibrium(cells: Cells, banks_on_tie_0: bool, banks_on_tie_1: bool) -> tuple[float, float]:
    """Each seat's chance of banking in the Nash equilibrium. The flags decide between answers that are equally safe."""
    least_if_0_stays = min(cells[0], cells[2])
    least_if_0_banks = min(cells[1], cells[3])
    most_if_1_stays = max(cells[0], cells[1])
    most_if_1_banks = max(cells[2], cells[3])
    maximin = max(least_if_0_stays, least_if_0_banks)
    minimax = min(most_if_1_stays, most_if_1_banks)
    if minimax - maximin <= _TIE:  # There is a saddle point, so neither seat has to mix.
        chance_0 = pure_choice(least_if_0_banks - least_if_0_stays, banks_on_tie_0)
        chance_1 = pure_choice(most_if_1_stays - most_if_1_banks, banks_on_tie_1)
        return chance_0, chance_1

    # Each seat mixes so that the other seat's two answers are equally good.
    denominator = (cells[0] - cells[1]) + (cells[3] - cells[2])
    chance_0 = (cells[0] - cells[2]) / denominator
    chance_1 = (cells[0] - cells[1]) / denominator
    return chance_0, chance_1


@inlined
def expected_share(cells: Cells, chance_0: float, chance_1: float) -> float:
    """Seat 0's share if the seats bank with these chances."""
    if_1_stays = (1 - chance_0) * cells[0] + chance_0 * cells[1]
    if_1_banks = (1 - chance_0) * cells[2] + chance_0 * cells[3]
    return float((1 - chance_1) * if_1_stays + chance_1 * if_1_banks)


@inlined
def equilibrium_value(cells: Cells) -> float:
    """Seat 0's share in the equilibrium."""
    chance_0, chance_1 = equilibrium(cells, False, False)
    return expected_share(cells, chance_0, chance_1)


@inlined
def draws_bank(chance: float, bits: int) -> int:
    """BANK with this chance, and otherwise PASS, as 63 random bits decide."""
    uniform = (bits >> 10) * 2.0**-53
    return int(uniform < chance)


@batch_kernel
def close_windows(states: States, closed: States) -> None:
    """Fill `closed` with four states for each of `states`: the position that each cell leads to."""
    for index in range(len(closed)):
        closed[index] = states[index // CELLS]
        answer_both(closed[index], index % CELLS)


@batch_kernel
def reopen_windows(states: States, reopened: States) -> None:
    """Fill `reopened` with these sealed windows, of any number of seats, as they were before the first answer."""
    for index in range(len(states)):
        reopened[index] = states[index]
        reopen_sealed(reopened[index])


@batch_kernel
def solve_windows(cells: Doubles, seats: Ints, bank_chances: Doubles, answer_values: Doubles) -> None:
    """Solve the matrix game in each row of `cells`, for the seat in `seats`.

    `bank_chances` gets that seat's chance of banking. `answer_values` gets its share after staying and after banking,
    against the other seat's mix.
    """
    for index in range(len(cells)):
        chance_0, chance_1 = equilibrium(cells[index], False, False)
        bank_chances[index] = chance_0 if seats[index] == 0 else chance_1
        for answer in range(ANSWERS):
            if seats[index] == 0:
                answer_values[index, answer] = expected_share(cells[index], answer, chance_1)
            else:
                answer_values[index, answer] = 1 - expected_share(cells[index], chance_0, answer)


@batch_kernel
def draw_answers(bank_chances: Doubles, seats: Ints, key: int, counter: int, answers: Ints) -> None:
    """Fill `answers` with BANK at these chances, and otherwise PASS. `counter` is the number of the first decision."""
    for index in range(len(bank_chances)):
        # Without the seat in the key, two agents of one seed would answer each other with the same numbers.
        seat_key = splitmix(key, seats[index])
        answers[index] = draws_bank(bank_chances[index], splitmix(seat_key, counter + index))
