"""The exact value of any position, solved a part at a time as it is asked for.

The values of every stake of every round would take gigabytes. So a `Strategy` keeps only the start of each round, and
a band of stakes is solved again from there when a position in that band is wanted.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from twod_env import Games, InputError, Positions, Rules
from twod_env.core import MAX_ROUNDS, Bools, Doubles, States
from twod_env.game import states_of
from twod_env.notes import warn

from ..players.sealed_kernels import BOTH_SEATS
from .grid import Grid
from .induction import solve_round
from .strategy import Strategy
from .table_kernels import ODDS_SETS
from .value_kernels import BAND_STAKES, look_up

TOP_STAKE = 200  # points. Values are exact to the truncation error at least up to this stake.
_KEPT_BYTES = 300_000_000  # of bands. Beyond this, the bands that have gone unused the longest are dropped.
SHORT_GAME = 10  # rounds. Up to here, _KEPT_BYTES hold most of the bands that a batch of games needs at one time.
_SPARE_COLUMNS = 128  # are solved on each side of the leads that were asked for, since the next ones will lie near

# Measured on one core of a Xeon at 2.6 GHz.
_SECONDS_PER_STAKE_AND_LEAD = 3.4e-6
_SECONDS_TO_JUDGE_A_ROUND = 1.3


class _BandKey(NamedTuple):
    """Names a band. The band numbered b has the BAND_STAKES stakes from `b * BAND_STAKES` pairs on."""

    parity: int
    round_number: int
    band_number: int


class _Band(NamedTuple):
    """The solved values of a band, in the grid's columns from `first_column` to before `stop_column`."""

    roll_values: Doubles  #: [stake in the band, ONE_IN or BOTH_IN, roller, odds seen, lead]
    next_round: Doubles  #: the values as the next round starts
    first_column: int
    stop_column: int


class _Readings(NamedTuple):
    values: Doubles  #: positions x seats
    bank_chances: Doubles  #: of the seat to act in a matrix game, and 0 in any other position


@functools.lru_cache(maxsize=4)
def tables_for(rules: Rules) -> "ValueTables":
    """The tables of these rules, which all agents and solutions in the process share."""
    return ValueTables(rules, spare_pairs=TOP_STAKE // 2)


class ValueTables:
    """Gives the strategies and the values of a game, and solves each part when it is first asked for.

    Args:
        rules: The game.
        spare_pairs: The stake, in pairs of points, up to which values must be exact.
    """

    def __init__(self, rules: Rules, spare_pairs: int) -> None:
        self._rules = rules
        self._spare_pairs = spare_pairs
        self._strategies: dict[int, Strategy] = {}  # by parity
        self._bands: dict[_BandKey, _Band] = {}  # in the order of their last use

    def __reduce__(self) -> tuple[Any, ...]:
        return tables_for, (self._rules,)  # Solving again is quicker than sending the tables.

    def strategy(self, parity: int, progress: bool = False) -> Strategy:
        """The strategy for even leads (`parity` 0) or odd ones. Only a game that was set up can have an odd lead."""
        if parity not in self._strategies:
            grid = Grid.covering(self._rules, parity, self._spare_pairs)
            if progress and self._rules.rounds > SHORT_GAME:
                warn(_describe_cost(grid))
            self._strategies[parity] = Strategy(grid, None, "solving", progress)
        return self._strategies[parity]

    def values(self, positions: Positions, top_stake: int) -> Doubles:
        """Positions x seats, in win share. Raises `InputError` for a stake above `top_stake`, or not in the table."""
        is_in_table = _is_in_table(states_of(positions), top_stake)
        if not is_in_table.all():
            first_outside = int(is_in_table.argmin())
            stakes = positions[first_outside].snapshot()["stakes"]
            raise InputError(f"the solver values equal, even stakes of up to {top_stake}, not {stakes}")
        return self._read(positions, ~positions.is_over, top_stake).values

    def mixed_bank_chances(self, games: Games, top_stake: int) -> Doubles:
        """The chance of banking in each game where the equilibrium mixes, and NaN in the others.

        A strategy keeps only the likelier move, because these chances are too many to keep.
        """
        states = states_of(games)
        may_mix = _is_in_table(states, top_stake) & (states["in_round"] == BOTH_SEATS)
        chances = self._read(games, may_mix, top_stake).bank_chances
        is_mixed = chances % 1 > 0
        return np.where(is_mixed, chances, np.nan)

    def _read(self, positions: Positions, is_wanted: Bools, top_stake: int) -> _Readings:
        """Look up the wanted positions, band by band. The other positions get the win shares of their scores."""
        states = states_of(positions)
        readings = _Readings(positions.win_shares(), np.zeros(len(positions)))
        leads = states["scores"][:, 0] - states["scores"][:, 1]
        stakes = np.maximum(states["stakes"][:, 0], states["stakes"][:, 1])
        band_numbers = np.where(is_wanted, stakes // 2 // BAND_STAKES, 0)

        # Each position's key is packed into one number, so that NumPy can group the positions by it.
        key_ranges = (2, MAX_ROUNDS, top_stake // 2 // BAND_STAKES + 1)
        packed_keys = np.ravel_multi_index((leads & 1, states["round_number"], band_numbers), key_ranges)
        for packed_key in np.flatnonzero(np.bincount(packed_keys[is_wanted])):
            parity, round_number, band_number = np.unravel_index(packed_key, key_ranges)
            key = _BandKey(int(parity), int(round_number), int(band_number))
            rows = np.flatnonzero(is_wanted & (packed_keys == packed_key))
            max_lead = self.strategy(key.parity).grid.max_leads[key.round_number]
            columns = max_lead + leads[rows] // 2
            band = self._band_covering(key, int(columns.min()), int(columns.max()))
            middle_column = (band.first_column + band.stop_column) // 2
            middle_lead = 2 * (middle_column - max_lead)
            look_up(
                states, rows, band.roll_values, band.next_round, middle_lead, readings.values, readings.bank_chances
            )
        return readings

    def _band_covering(self, key: _BandKey, lowest_column: int, highest_column: int) -> _Band:
        """The band with this key, solved widely enough to be exact between these two columns.

        A long game has thousands of columns, and play comes to only a few hundred of them.
        """
        grid = self.strategy(key.parity).grid
        width = grid.width(key.round_number)
        first = max(min(lowest_column, width) - grid.swing, 0)
        stop = min(max(highest_column, 0) + grid.swing + 1, width)

        band = self._bands.pop(key, None)  # Putting it back below marks it as the last one used.
        if band is None or first < band.first_column or stop > band.stop_column:
            if band is not None:
                first = min(first, band.first_column)
                stop = max(stop, band.stop_column)
            first = max(first - _SPARE_COLUMNS, 0)
            stop = min(stop + _SPARE_COLUMNS, width)
            band = self._solve_band(key, first, stop)
        self._bands[key] = band
        return band

    def _solve_band(self, key: _BandKey, first_column: int, stop_column: int) -> _Band:
        roll_values = np.empty((BAND_STAKES, 2, 2, ODDS_SETS, stop_column - first_column))
        self._make_room(roll_values.nbytes)
        strategy = self.strategy(key.parity)
        next_round = strategy.start_values[key.round_number + 1]
        columns = slice(first_column, stop_column)
        lowest_stake = key.band_number * BAND_STAKES
        for solved in solve_round(strategy.grid, key.round_number, next_round, columns=columns):
            if solved.stake < lowest_stake + BAND_STAKES:
                roll_values[solved.stake - lowest_stake] = solved.roll_values
            if solved.stake == lowest_stake:
                break
        return _Band(roll_values, solved.next_round, first_column, stop_column)

    def _make_room(self, new_bytes: int) -> None:
        """Drop the bands that have gone unused the longest, until so many more bytes fit."""
        kept_bytes = sum(band.roll_values.nbytes for band in self._bands.values())
        while self._bands and kept_bytes + new_bytes > _KEPT_BYTES:
            oldest_key = next(iter(self._bands))
            kept_bytes -= self._bands.pop(oldest_key).roll_values.nbytes


def _is_in_table(states: States, top_stake: int) -> Bools:
    """Whether each state's stake is even, is at most `top_stake`, and is the same for both seats if both are in."""
    stakes_0 = states["stakes"][:, 0]
    stakes_1 = states["stakes"][:, 1]
    stakes = np.maximum(stakes_0, stakes_1)
    has_one_stake = (states["in_round"] != BOTH_SEATS) | (stakes_0 == stakes_1)
    return (stakes % 2 == 0) & (stakes <= top_stake) & has_one_stake


def _describe_cost(grid: Grid) -> str:
    rounds = grid.rules.rounds
    solving_seconds = _SECONDS_PER_STAKE_AND_LEAD * grid.max_stake * grid.total_width
    judging_seconds = _SECONDS_TO_JUDGE_A_ROUND * rounds
    return (
        f"solving {rounds} rounds takes about {solving_seconds:.0f} seconds on one core. Grading or adjusting for luck "
        f"then takes about {judging_seconds:.0f} more for every 4,000 games or fewer"
    )
