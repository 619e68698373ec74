"""How far the solver's table reaches, so that cutting it off there changes no value by more than a stated error.

Stakes and leads are counted in pairs of points, since without jokers all points come from even sums.
"""

import dataclasses
import functools

import numpy as np

from twod_env import Rules
from twod_env.core import BUST_WAYS, ODD_SUMS, Doubles, Ints

from .table_kernels import EVEN_CHANCES, MOST_PAIRS, ODD_CHANCES, ODDS_SETS

TRUNCATION_ERROR = 1e-6  # in win share
_LARGEST_STAKE = 500  # pairs. A round gets this far less often than once in 10^20.


@dataclasses.dataclass(frozen=True)
class Grid:
    """The stakes and the leads that the table has.

    Attributes:
        rules: The game that is solved.
        parity: 0 if the table has the even leads, and 1 if it has the odd ones.
        max_stake: Stakes run from 0 to so many pairs.
        max_leads: For each round, how many columns a row has on either side of its middle. Column c is a lead of
            `2 * (c - max_lead) + parity` points.
    """

    rules: Rules
    parity: int
    max_stake: int
    max_leads: tuple[int, ...]

    @classmethod
    def covering(cls, rules: Rules, parity: int, spare_pairs: int = 0) -> "Grid":
        """A grid that is exact to TRUNCATION_ERROR from any position with a stake of up to `spare_pairs`.

        A lead beyond the grid counts as decisive, which is wrong only if the rounds left pay more than that lead. A
        stake beyond the grid counts as banked. Whatever anybody plays, both mistakes need dice so rare that their
        chances over all rounds sum to less than the error.
        """
        chance = TRUNCATION_ERROR / (2 * rules.rounds)
        max_stake = _unlikely_payout(1, chance) + spare_pairs
        max_leads = [_unlikely_payout(rounds_left, chance) + spare_pairs for rounds_left in range(rules.rounds, 0, -1)]
        return cls(rules, parity, max_stake, tuple(max_leads))

    @property
    def swing(self) -> int:
        """The most pairs by which one round of the grid can move the lead."""
        return self.max_stake + MOST_PAIRS

    def width(self, round_number: int) -> int:
        """How many leads a row of this round has."""
        return 2 * self.max_leads[round_number] + 1

    @property
    def total_width(self) -> int:
        """The sum of the widths of all rounds. The time that solving takes is proportional to it."""
        return sum(self.width(round_number) for round_number in range(self.rules.rounds))


def chance_of_paying(rounds: int, pairs: Ints) -> Doubles:
    """An upper bound on the chance that so many rounds pay a seat at least so many pairs."""
    tails = np.append(_tail_sums(_game_payouts(rounds)), 0)
    return tails[pairs.clip(0, len(tails) - 1)]


def _unlikely_payout(rounds: int, chance: float) -> int:
    """The fewest pairs that so many rounds pay with less than this chance."""
    is_unlikely = _tail_sums(_game_payouts(rounds)) < chance
    return int(is_unlikely.argmax())


def _tail_sums(distribution: Doubles) -> Doubles:
    """For each outcome, the chance of that outcome or a higher one."""
    return distribution[::-1].cumsum()[::-1]


@functools.cache
def _round_payouts() -> Doubles:
    """The distribution of the stake at which a round busts if nobody banks, which is the most that it can pay."""
    reached = np.zeros((_LARGEST_STAKE + MOST_PAIRS, ODDS_SETS))  # the chance of coming to each stake and set
    reached[0, 0] = 1
    for stake in range(_LARGEST_STAKE):
        for odds_seen, bit in np.ndindex(ODDS_SETS, len(ODD_SUMS)):
            with_new_sum = odds_seen | (1 << bit)
            if with_new_sum != odds_seen:
                reached[stake, with_new_sum] += reached[stake, odds_seen] * ODD_CHANCES[bit]
        reached[stake + 1 : stake + 1 + MOST_PAIRS] += np.outer(EVEN_CHANCES, reached[stake])
    return reached[:_LARGEST_STAKE] @ BUST_WAYS / 36


@functools.cache
def _game_payouts(rounds: int) -> Doubles:
    """The distribution of the most that so many rounds can pay together, without its negligible tail."""
    if rounds == 0:
        return np.ones(1)
    payouts = np.convolve(_game_payouts(rounds - 1), _round_payouts())
    return payouts[_tail_sums(payouts) > 1e-30]
