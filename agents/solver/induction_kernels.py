"""The compiled step of the backward induction, which solves one stake of one round.

All values are seat 0's expected share of the win. A stake is in pairs of points, unless a docstring says otherwise.
The functions work on whole rows of leads, so that their loops are vectorised. They share four arrays:

    next_round[lead]                                                    the values as the next round starts
    decision_values[situation, seat, stake % RING, odds seen, lead]     the values as a seat is asked to bank
    roll_values[ONE_IN or BOTH_IN, roller, odds seen, lead]             the values just before a roll, at this stake
    choices[situation, seat, odds seen, lead]                           the chances of banking, at this stake
"""

import numpy as np

from twod_env.core import BUST_WAYS, Doubles, Floats, batch_kernel, borrowed, inlined, subroutine

from ..players.bot_kernels import banks_for_points
from ..players.sealed_kernels import equilibrium, expected_share, pure_choice
from .table_kernels import (
    AFTER_BANK,
    ALONE,
    BOTH_IN,
    EVEN_CHANCES,
    FIRST,
    MOST_PAIRS,
    ODD_CHANCES,
    ODDS_SETS,
    ONE_IN,
    SECOND,
    lead_sign,
    value_at_lead,
    value_in_column,
)

FREE = -1  # in place of a chance of banking: the choice is the solver's to make
RING = MOST_PAIRS + 1  # A stake's values need only those of the six stakes above it, so seven are kept, in a ring.


@batch_kernel
def solve_stake(
    stake: int,
    keep_dice_on_even: bool,
    sealed_exits: bool,
    is_last_round: bool,
    next_round: Doubles,
    decision_values: Doubles,
    roll_values: Doubles,
    choices: Floats,
) -> None:
    """Fill in `roll_values`, this stake's `decision_values` and the FREE `choices`. Higher stakes must be solved."""
    # Without this, every row that is taken below would count a reference.
    next_round = borrowed(next_round)
    decision_values = borrowed(decision_values)
    roll_values = borrowed(roll_values)
    choices = borrowed(choices)

    ring_index = stake % RING
    for odds_seen in range(ODDS_SETS - 1, -1, -1):  # A new odd sum leads to a set with a higher number.
        for roller in range(2):
            alone = decision_values[ALONE, roller]
            _value_roll(alone, alone, stake, odds_seen, next_round, roll_values[ONE_IN, roller, odds_seen])
            after_even = decision_values[FIRST, roller if keep_dice_on_even else 1 - roller]
            after_odd = decision_values[FIRST, 1 - roller]
            _value_roll(after_even, after_odd, stake, odds_seen, next_round, roll_values[BOTH_IN, roller, odds_seen])

        for situation in (ALONE, AFTER_BANK, SECOND, FIRST):  # FIRST needs the two before it.
            for seat in range(2):
                other = 1 - seat
                values = decision_values[situation, seat, ring_index, odds_seen]
                if sealed_exits and situation != ALONE:
                    if situation == FIRST:  # This makes the other seat's SECOND choices too.
                        _decide_sealed(seat, stake, odds_seen, is_last_round, next_round, roll_values, choices, values)
                    continue
                if situation == FIRST:
                    after_banking = decision_values[AFTER_BANK, other, ring_index, odds_seen]
                    after_staying = decision_values[SECOND, other, ring_index, odds_seen]
                elif situation == SECOND:
                    after_banking = roll_values[ONE_IN, other, odds_seen]
                    after_staying = roll_values[BOTH_IN, other, odds_seen]
                else:
                    after_banking = next_round
                    after_staying = roll_values[ONE_IN, seat, odds_seen]
                seat_choices = choices[situation, seat, odds_seen]
                _decide(seat, stake, odds_seen, is_last_round, after_banking, after_staying, seat_choices, values)


@subroutine
def _value_roll(
    after_even: Doubles, after_odd: Doubles, stake: int, odds_seen: int, next_round: Doubles, values: Doubles
) -> None:
    """Fill a row of `values` with the mean over a roll's outcomes: a bust, each even sum and each new odd sum.

    `after_even` and `after_odd` value the decision that follows, as [stake % RING, odds seen, lead].
    """
    for column in range(len(values)):
        values[column] = next_round[column] * (BUST_WAYS[odds_seen] / 36)
    for pairs in range(1, RING):
        _add_outcome(values, EVEN_CHANCES[pairs - 1], after_even[(stake + pairs) % RING, odds_seen])
    for bit in range(len(ODD_CHANCES)):
        with_new_sum = odds_seen | (1 << bit)
        if with_new_sum != odds_seen:
            _add_outcome(values, ODD_CHANCES[bit], after_odd[stake % RING, with_new_sum])


@inlined
def _add_outcome(values: Doubles, chance: float, outcome_values: Doubles) -> None:
    for column in range(len(values)):
        values[column] += chance * outcome_values[column]


@inlined
def _choice_in(choices: Floats, column: int) -> float:
    """A choice in double precision. Without the compiler, NumPy would do the arithmetic on it in single."""
    return np.float64(choices[column])


@inlined
def _banks_on_tie(seat: int, stake: int, odds_seen: int, is_last_round: bool, bank_value: float) -> bool:
    """Whether the seat banks when both moves have the same value.

    It plays for points, except that it never banks a sure loss: any chance is better, even one too small to show.
    """
    is_sure_loss = is_last_round and bank_value == seat  # Seat 0 has lost at a value of 0, and seat 1 at 1.
    return banks_for_points(2 * stake, odds_seen) and not is_sure_loss


@subroutine
def _decide(
    seat: int,
    stake: int,
    odds_seen: int,
    is_last_round: bool,
    after_banking: Doubles,
    after_staying: Doubles,
    choices: Floats,
    values: Doubles,
) -> None:
    """Make the FREE `choices` in one row, and fill in its `values`. `after_banking` goes by the lead once banked."""
    sign = lead_sign(seat)
    for column in range(len(values)):
        bank_value = value_in_column(after_banking, column + sign * stake)
        stay_value = after_staying[column]
        chance = _choice_in(choices, column)
        if chance == FREE:
            banks_on_tie = _banks_on_tie(seat, stake, odds_seen, is_last_round, bank_value)
            chance = pure_choice(sign * (bank_value - stay_value), banks_on_tie)
            choices[column] = chance
        values[column] = chance * bank_value + (1 - chance) * stay_value


@inlined
def sealed_cells(
    roll_values: Doubles, next_round: Doubles, roller: int, odds_seen: int, stake: int, lead: int
) -> tuple[float, float, float, float]:
    """The four cells of a sealed window's matrix game. The stake and the lead are in points."""
    both_stay = value_at_lead(roll_values[BOTH_IN, roller, odds_seen], lead)
    only_0_banks = value_at_lead(roll_values[ONE_IN, 1, odds_seen], lead + stake)
    only_1_banks = value_at_lead(roll_values[ONE_IN, 0, odds_seen], lead - stake)
    both_bank = value_at_lead(next_round, lead)
    return both_stay, only_0_banks, only_1_banks, both_bank


@subroutine
def _decide_sealed(
    roller: int,
    stake: int,
    odds_seen: int,
    is_last_round: bool,
    next_round: Doubles,
    roll_values: Doubles,
    choices: Floats,
    values: Doubles,
) -> None:
    """Make both seats' FREE choices in one row of sealed windows, and fill in its `values`.

    If both seats are free they play the equilibrium. If one is, it plays its best answer to the other's chance.
    """
    choices_0 = choices[FIRST if roller == 0 else SECOND, 0, odds_seen]
    choices_1 = choices[FIRST if roller == 1 else SECOND, 1, odds_seen]
    for column in range(len(values)):
        lead = 2 * (column - len(values) // 2)
        cells = sealed_cells(roll_values, next_round, roller, odds_seen, 2 * stake, lead)
        both_bank = cells[3]
        banks_on_tie_0 = _banks_on_tie(0, stake, odds_seen, is_last_round, both_bank)
        banks_on_tie_1 = _banks_on_tie(1, stake, odds_seen, is_last_round, both_bank)
        chance_0 = _choice_in(choices_0, column)
        chance_1 = _choice_in(choices_1, column)
        if chance_0 == FREE and chance_1 == FREE:
            chance_0, chance_1 = equilibrium(cells, banks_on_tie_0, banks_on_tie_1)
        elif chance_0 == FREE:
            gain = expected_share(cells, 1, chance_1) - expected_share(cells, 0, chance_1)
            chance_0 = pure_choice(gain, banks_on_tie_0)
        elif chance_1 == FREE:
            gain = expected_share(cells, chance_0, 0) - expected_share(cells, chance_0, 1)
            chance_1 = pure_choice(gain, banks_on_tie_1)
        choices_0[column] = chance_0
        choices_1[column] = chance_1
        values[column] = expected_share(cells, chance_0, chance_1)
