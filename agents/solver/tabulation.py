"""The positions that the solver tabulates, and how much cutting the table off can matter.

Without jokers all points are even and both seats have the same stake while they are in, so stakes and
leads are counted in pairs of points. A lead is seat 0's score less seat 1's.
"""

import dataclasses
import functools

import numpy as np
from numpy.typing import NDArray

from twod_env import Games, Rules
from twod_env.core import (
    BUST_WAYS,
    EXIT,
    ODD_SUMS,
    THROWS,
    Ints,
    State,
    States,
    batch_kernel,
    inlined,
    is_in,
    legal_actions,
    open_window,
    poll_on,
)
from twod_env.game import games_of, new_states, states_of

# The situations in which a seat is asked whether to bank.
FIRST = 0  # both are in, and it is the roller
SECOND = 1  # both are in, and the roller has stayed or given a sealed answer
AFTER_BANK = 2  # the roller has just banked, in the open
ALONE = 3  # it is the roller, and the other seat left earlier
SITUATIONS = 4
SEEN_SETS = 1 << len(ODD_SUMS)
TRUNCATION_ERROR = 1e-6

# The chance of each sum, from the engine's own list of throws.
_ROLLS = [(sum(faces), chance) for faces, chance in THROWS[2]]
EVEN_CHANCES = np.array([sum(p for total, p in _ROLLS if total == 2 * pairs) for pairs in range(1, 7)])
ODD_CHANCES = np.array([sum(p for total, p in _ROLLS if total == odd) for odd in ODD_SUMS])
_LONGEST_ROUND = 500  # pairs of points; a round gets this far less often than once in 10^20


@functools.cache
def _round_totals() -> NDArray[np.float64]:
    """The distribution of the stake at which a round busts if nobody banks, which is the most it can pay."""
    reach = np.zeros((_LONGEST_ROUND + len(EVEN_CHANCES), SEEN_SETS))
    reach[0, 0] = 1
    for pairs in range(_LONGEST_ROUND):
        for seen, bit in np.ndindex(SEEN_SETS, len(ODD_SUMS)):
            if not seen >> bit & 1:
                reach[pairs, seen | 1 << bit] += reach[pairs, seen] * ODD_CHANCES[bit]
        reach[pairs + 1 : pairs + 7] += np.outer(EVEN_CHANCES, reach[pairs])
    return reach[:_LONGEST_ROUND] @ BUST_WAYS / 36


@functools.cache
def _game_totals(rounds: int) -> NDArray[np.float64]:
    """The same over so many rounds."""
    total = np.convolve(_game_totals(rounds - 1), _round_totals()) if rounds else np.ones(1)
    return total[total[::-1].cumsum()[::-1] > 1e-30]


def chance_of_paying(rounds: int, pairs: Ints) -> NDArray[np.float64]:
    """A bound on the chance that so many rounds pay anybody at least so many pairs."""
    tails = np.append(_game_totals(rounds)[::-1].cumsum()[::-1], 0)
    return tails[pairs.clip(0, len(tails) - 1)]


@dataclasses.dataclass(frozen=True)
class Grid:
    """Stakes from 0 to `stakes` pairs and, in round r, leads of `parity` plus -leads[r] to leads[r] pairs."""

    rules: Rules
    parity: int
    stakes: int
    leads: tuple[int, ...]

    @classmethod
    def covering(cls, rules: Rules, parity: int, spare: int = 0) -> "Grid":
        """A grid that is exact to TRUNCATION_ERROR from any position with a stake of up to `spare` pairs.

        A lead beyond the grid counts as decisive, which is wrong only if the rounds left pay more than
        that lead. A stake beyond it is banked. Whatever anybody plays, both need dice so rare that their
        chances over all rounds sum to less than the error.
        """
        chance = TRUNCATION_ERROR / (2 * rules.rounds)
        limits = [
            int(np.argmax(chance_of_paying(rounds, np.arange(len(_game_totals(rounds)))) < chance)) + spare
            for rounds in range(1, rules.rounds + 1)
        ]
        return cls(rules, parity, limits[0], tuple(reversed(limits)))

    @property
    def swing(self) -> int:
        """The most pairs by which one round of the grid can move the lead."""
        return self.stakes + len(EVEN_CHANCES)

    def width(self, round_number: int) -> int:
        return 2 * self.leads[round_number] + 1


@inlined
def situation_of(state: State) -> int:
    is_roller = state.roller == state.polled
    if is_in(state, 0) and is_in(state, 1):
        return FIRST if is_roller else SECOND
    return ALONE if is_roller else AFTER_BANK


@inlined
def _set_up(state: State, round_number: int, situation: int, seat: int, seen: int, stake: int, lead: int) -> None:
    """Turn a new game into the position that stands for this place of the table."""
    other = 1 - seat
    state.round_number, state.odds_seen = round_number, seen
    state.scores[0], state.scores[1] = stake + max(lead, 0), stake + max(-lead, 0)
    state.stakes[seat] = stake
    state.in_round = 1 << seat | int(situation < AFTER_BANK) << other
    state.stakes[other] = stake * (situation < AFTER_BANK)
    state.banked[other] = stake - state.stakes[other]
    state.roller = seat if situation in (FIRST, ALONE) else other
    open_window(state, EXIT)
    if state.roller != seat:
        poll_on(state, 1)
    state.legal = legal_actions(state, seat)


@batch_kernel
def _set_up_places(
    states: States, round_number: int, situations: Ints, seat: int, seen: Ints, stake: int, leads: Ints
) -> None:
    for index in range(len(states)):
        _set_up(states[index], round_number, situations[index], seat, seen[index], stake, leads[index])


@batch_kernel
def _set_up_like(states: States, models: States, extra_score: int) -> None:
    for index in range(len(states)):
        state, model = states[index], models[index]
        seat, lead = int(model.polled), model.scores[0] - model.scores[1]
        _set_up(state, model.round_number, situation_of(model), seat, model.odds_seen, int(model.stakes[seat]), lead)
        state.scores[0] += extra_score
        state.scores[1] += extra_score


def stand_ins_at(
    rules: Rules, round_number: int, situations: Ints, seat: int, seen: Ints, stake: int, leads: Ints
) -> Games:
    """A position for each place. The stake and the leads are in points."""
    states = new_states(rules, len(leads))
    _set_up_places(states, round_number, situations, seat, seen, stake, leads)
    return games_of(rules, states)


def stand_ins(games: Games, extra_score: int) -> Games:
    """The positions that stand for these in the table, with both scores raised by `extra_score`."""
    states = new_states(games.rules, len(games))
    _set_up_like(states, states_of(games), extra_score)
    return games_of(games.rules, states)
