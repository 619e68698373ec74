"""Reads the values of positions from a solved band of stakes.

A band keeps only the values just before a roll, as [ONE_IN or BOTH_IN, roller, odds seen, lead] for each stake. The
value of a decision is worked out from those. Values are seat 0's share of the win, and stakes and leads are in points.
"""

from twod_env.core import THROW, Doubles, Ints, States, batch_kernel, borrowed, inlined

from ..players.sealed_kernels import BOTH_SEATS, equilibrium, equilibrium_value, is_matrix_game
from .induction_kernels import sealed_cells
from .table_kernels import BOTH_IN, FIRST, ONE_IN, SECOND, lead_sign, situation_of, value_at_lead

BAND_STAKES = 32  # how many stakes are solved and kept together


@batch_kernel
def look_up(
    states: States,
    rows: Ints,
    band: Doubles,
    next_round: Doubles,
    middle_lead: int,
    values: Doubles,
    bank_chances: Doubles,
) -> None:
    """Fill in these `rows` of `values`, which is states x seats. Their states must lie in this band.

    `next_round` has the values as the next round starts. `middle_lead` is the lead in its middle column, and in the
    band's. Where a state is a matrix game, `bank_chances` gets the chance that the seat to act banks.
    """
    # Without this, every row that is taken below would count a reference.
    band = borrowed(band)
    next_round = borrowed(next_round)
    for row in rows:
        state = states[row]
        seat = int(state.polled)
        odds_seen = int(state.odds_seen)
        lead = state.scores[0] - state.scores[1] - middle_lead
        stake = int(max(state.stakes[0], state.stakes[1]))
        roll_values = band[(stake // 2) % BAND_STAKES]
        if state.phase == THROW:
            seats_in = BOTH_IN if state.in_round == BOTH_SEATS else ONE_IN
            value = value_at_lead(roll_values[seats_in, state.roller, odds_seen], lead)
        elif is_matrix_game(state):
            cells = sealed_cells(roll_values, next_round, int(state.roller), odds_seen, stake, lead)
            value = equilibrium_value(cells)
            bank_chances[row] = equilibrium(cells, False, False)[seat]
        elif situation_of(state) == FIRST:
            value = _value_asked_first(roll_values, next_round, seat, odds_seen, stake, lead)
        elif situation_of(state) == SECOND:
            value = _value_asked_second(roll_values, seat, odds_seen, stake, lead)
        else:
            value = _value_as_last_in(roll_values, next_round, seat, odds_seen, stake, lead)
        values[row, 0] = value
        values[row, 1] = 1 - value


@inlined
def _better_for(seat: int, one: float, other: float) -> float:
    return max(one, other) if seat == 0 else min(one, other)


@inlined
def _value_asked_first(
    roll_values: Doubles, next_round: Doubles, seat: int, odds_seen: int, stake: int, lead: int
) -> float:
    """The value when both seats are in, and `seat` is asked first."""
    other = 1 - seat
    lead_once_banked = lead + lead_sign(seat) * stake
    bank_value = _value_as_last_in(roll_values, next_round, other, odds_seen, stake, lead_once_banked)
    stay_value = _value_asked_second(roll_values, other, odds_seen, stake, lead)
    return _better_for(seat, bank_value, stay_value)


@inlined
def _value_asked_second(roll_values: Doubles, seat: int, odds_seen: int, stake: int, lead: int) -> float:
    """The value when the roller has stayed, and `seat` is asked."""
    roller = 1 - seat
    bank_value = value_at_lead(roll_values[ONE_IN, roller, odds_seen], lead + lead_sign(seat) * stake)
    stay_value = value_at_lead(roll_values[BOTH_IN, roller, odds_seen], lead)
    return _better_for(seat, bank_value, stay_value)


@inlined
def _value_as_last_in(
    roll_values: Doubles, next_round: Doubles, seat: int, odds_seen: int, stake: int, lead: int
) -> float:
    """The value when the other seat has left, and `seat` is asked."""
    bank_value = value_at_lead(next_round, lead + lead_sign(seat) * stake)
    stay_value = value_at_lead(roll_values[ONE_IN, seat, odds_seen], lead)
    return _better_for(seat, bank_value, stay_value)
