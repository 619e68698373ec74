"""The solved game: the value of any position, and the agent `perfect`.

The values of rolling are looked up, and those of decisions follow from them.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from twod_env import Game, Games, InputError, Positions, Rules
from twod_env.checks import whole_number
from twod_env.core import BANK, CAP, MAX_ROUNDS, THROW, Bools, Doubles, Ints, States, batch_kernel, borrowed, inlined
from twod_env.game import checked_rules, states_of
from twod_env.notes import warn

from ..players.action_values import weigh_actions
from ..players.bots import SeededAgent
from ..players.probabilities import exit_probabilities
from ..players.sealed_kernels import equilibrium, equilibrium_value, is_matrix_game
from .induction import sealed_cells, solve_round, value_at
from .solvable import check_solvable
from .strategy import Strategy, follow
from .tabulation import FIRST, SECOND, SEEN_SETS, TRUNCATION_ERROR, Grid, situation_of

_BAND = 32  # stakes that are solved and kept together
_SECONDS_A_PLACE, _SECONDS_TO_JUDGE_A_ROUND = 3.4e-6, 1.3  # measured on one core of a Xeon at 2.6 GHz
_SLACK = 128  # leads that are solved beyond those asked for, since the next ones will lie near
_KEPT_BYTES = 300_000_000
SHORT_GAME = 10  # rounds. Up to here, that holds most of what a batch of games needs at one time.
TOP_STAKE = 200
MAX_LEAD = MAX_ROUNDS * CAP


@inlined
def _better(seat: int, one: float, other: float) -> float:
    return min(one, other) if seat else max(one, other)


@inlined
def _last_one_in(rolls: Doubles, after: Doubles, seat: int, seen: int, stake: int, lead: int) -> float:
    return _better(seat, value_at(after, lead + (1 - 2 * seat) * stake), value_at(rolls[0, seat, seen], lead))


@inlined
def _second_asked(rolls: Doubles, seat: int, seen: int, stake: int, lead: int) -> float:
    exit_probabilities = value_at(rolls[0, 1 - seat, seen], lead + (1 - 2 * seat) * stake)
    return _better(seat, exit_probabilities, value_at(rolls[1, 1 - seat, seen], lead))


@batch_kernel
def _look_up(
    states: States, chosen: Ints, band: Doubles, after: Doubles, middle: int, values: Doubles, chances: Doubles
) -> None:
    """`after` values the start of the next round. The middle column of both is the lead `middle`.

    `chances` gets the chance of banking in a matrix game.
    """
    band, after = borrowed(band), borrowed(after)
    for index in chosen:
        state = states[index]
        seat, seen, lead = int(state.polled), int(state.odds_seen), state.scores[0] - state.scores[1] - middle
        stake = int(max(state.stakes[0], state.stakes[1]))
        rolls = band[stake // 2 % _BAND]
        if state.phase == THROW:
            value = value_at(rolls[int(state.in_round == 3), state.roller, seen], lead)
        elif is_matrix_game(state):
            cells = sealed_cells(rolls, after, int(state.roller), seen, stake, lead)
            value, chances[index] = equilibrium_value(cells), equilibrium(cells, False, False)[seat]
        elif situation_of(state) == FIRST:
            exit_probabilities = _last_one_in(rolls, after, 1 - seat, seen, stake, lead + (1 - 2 * seat) * stake)
            value = _better(seat, exit_probabilities, _second_asked(rolls, 1 - seat, seen, stake, lead))
        elif situation_of(state) == SECOND:
            value = _second_asked(rolls, seat, seen, stake, lead)
        else:
            value = _last_one_in(rolls, after, seat, seen, stake, lead)
        values[index, 0], values[index, 1] = value, 1 - value


def _is_tabulated(states: States, top_stake: int) -> Bools:
    first, second = states["stakes"][:, 0], states["stakes"][:, 1]
    stakes = np.maximum(first, second)
    return (stakes % 2 == 0) & (stakes <= top_stake) & ((states["in_round"] != 3) | (first == second))


def _cost_of(grid: Grid) -> str:
    rounds = grid.rules.rounds
    solving = _SECONDS_A_PLACE * grid.stakes * sum(map(grid.width, range(rounds)))
    return (
        f"solving {rounds} rounds takes about {solving:.0f} seconds on one core. Grading or adjusting for luck then "
        f"takes about {_SECONDS_TO_JUDGE_A_ROUND * rounds:.0f} more for every 4,000 games or fewer"
    )


class _Band(NamedTuple):
    """Some stakes of one round, at the leads of the grid's columns from `first` to before `stop`."""

    rolls: Doubles  #: [stake in the band, alone or together, roller, seen, lead]
    after: Doubles
    first: int
    stop: int


class ValueTables:
    """Solves each part when it is first asked for. Keeping every stake of every round would take gigabytes."""

    def __init__(self, rules: Rules, spare: int) -> None:
        self._rules, self._spare = rules, spare
        self._strategies: dict[int, Strategy] = {}
        self._bands: dict[tuple[int, int, int], _Band] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _tables, (self._rules,)  # Solving again is quicker than sending the tables.

    def strategy(self, parity: int, progress: bool = False) -> Strategy:
        """Real games have even leads, so the odd ones are solved only when they are asked for."""
        if parity not in self._strategies:
            grid = Grid.covering(self._rules, parity, self._spare)
            if progress and self._rules.rounds > SHORT_GAME:
                warn(_cost_of(grid))
            self._strategies[parity] = Strategy(grid, None, "solving", progress)
        return self._strategies[parity]

    def values(self, positions: Positions, top_stake: int) -> Doubles:
        """Positions x seats."""
        if not (known := _is_tabulated(states_of(positions), top_stake)).all():
            found = positions[int(known.argmin())].snapshot()["stakes"]
            raise InputError(f"the solver values equal, even stakes of up to {top_stake}, not {found}")
        return self._read(positions, ~positions.is_over, top_stake)[0]

    def mixes(self, games: Games, top_stake: int) -> Doubles:
        """The chance of banking wherever the equilibrium mixes, and else NaN. These are too many to keep."""
        states = states_of(games)
        chances = self._read(games, _is_tabulated(states, top_stake) & (states["in_round"] == 3), top_stake)[1]
        return np.where(chances % 1 > 0, chances, np.nan)

    def _read(self, positions: Positions, wanted: Bools, top_stake: int) -> tuple[Doubles, Doubles]:
        states, found = states_of(positions), (positions.win_shares(), np.zeros(len(positions)))
        stakes = np.maximum(states["stakes"][:, 0], states["stakes"][:, 1]) * wanted
        leads = states["scores"][:, 0] - states["scores"][:, 1]
        shape = (2, MAX_ROUNDS, top_stake // 2 // _BAND + 1)
        parts = np.ravel_multi_index((leads & 1, states["round_number"], stakes // 2 // _BAND), shape)
        for part in np.flatnonzero(np.bincount(parts[wanted])):
            parity, round_number, band = map(int, np.unravel_index(part, shape))
            chosen, reach = np.flatnonzero(wanted & (parts == part)), self.strategy(parity).grid.leads[round_number]
            pairs = leads[chosen] // 2
            kept = self._band(parity, round_number, band, reach + int(pairs.min()), reach + int(pairs.max()))
            _look_up(states, chosen, kept.rolls, kept.after, 2 * ((kept.first + kept.stop) // 2 - reach), *found)
        return found

    def _band(self, parity: int, round_number: int, band: int, lowest: int, highest: int) -> _Band:
        """One that is exact between these columns. A long game has thousands, of which play meets a few hundred."""
        key, strategy = (parity, round_number, band), self.strategy(parity)
        grid, width = strategy.grid, strategy.grid.width(round_number)
        first, stop = max(min(lowest, width) - grid.swing, 0), min(max(highest, 0) + grid.swing + 1, width)
        kept = self._bands.pop(key, None)
        if kept is None or first < kept.first or stop > kept.stop:
            first, stop = (min(first, kept.first), max(stop, kept.stop)) if kept else (first, stop)
            first, stop = max(first - _SLACK, 0), min(stop + _SLACK, width)
            rolls = np.empty((_BAND, 2, 2, SEEN_SETS, stop - first))
            while self._bands and rolls.nbytes + sum(each.rolls.nbytes for each in self._bands.values()) > _KEPT_BYTES:
                del self._bands[next(iter(self._bands))]  # the one that has gone unused the longest
            for layer in solve_round(grid, round_number, strategy.starts[round_number + 1], (), slice(first, stop)):
                if layer.stake // _BAND == band:
                    rolls[layer.stake % _BAND] = layer.rolls
                if layer.stake == band * _BAND:
                    break
            kept = _Band(rolls, layer.after, first, stop)
        self._bands[key] = kept
        return kept


def solve(rules: Rules | None = None, *, progress: bool = True) -> "Solution":
    """Solve a game of two players without jokers by backward induction, for any number of rounds and any variant.

    Args:
        rules: By default `Rules(jokers=())`. Raises `InputError` for jokers or more players.
        progress: Show a bar on a terminal, and say first how long a game of more than ten rounds will take.
    """
    rules = Rules(jokers=()) if rules is None else checked_rules(rules)
    check_solvable(rules)
    solution = Solution(rules)
    solution.strategy(0, progress)
    return solution


@functools.lru_cache(maxsize=4)
def _tables(rules: Rules) -> ValueTables:
    return ValueTables(rules, spare=TOP_STAKE // 2)


class Solution:
    """Values under perfect play by both seats, from `solve`.

    Args:
        rules: Those that were solved.

    Attributes:
        truncation_error: Each value is within this win share of the truth.
    """

    truncation_error = TRUNCATION_ERROR

    def __init__(self, rules: Rules) -> None:
        self.rules, self._tables = rules, _tables(rules)

    def start_value(self, lead: int = 0, round: int = 0) -> float:
        """The win share of seat 0 as a round starts.

        Args:
            lead: The points by which seat 0 is ahead.
            round: From 0. Raises `InputError` if the game has no such round.
        """
        lead = whole_number("the lead", lead, -MAX_LEAD, MAX_LEAD)
        return self.strategy(lead % 2).start_value(whole_number("the round", round, 0, self.rules.rounds - 1), lead)

    def value(self, game: Game, seat: int = 0) -> float:
        """A seat's win share from any position with a stake of up to 200.

        Args:
            game: The position.
            seat: 0 or 1.

        Raises:
            InputError: The game has other rules, or a higher stake.
        """
        check_same_game("this solution", self.rules, game.rules)
        return float(self._tables.values(Positions([game]), TOP_STAKE)[0, whole_number("the seat", seat, 0, 1)])

    def strategy(self, parity: int, progress: bool = False) -> Strategy:
        """The table behind the values, for even (`parity` 0) or odd leads. `progress` shows a bar while it is made."""
        return self._tables.strategy(parity, progress)


class Perfect(SeededAgent):
    """Exact play, which mixes under sealed exits. Of equally good moves it takes the one with more expected points."""

    name = "perfect"
    rules: Rules
    block_size = 16_384

    def __init__(self, rules: Rules | None) -> None:
        self.rules = solve(rules).rules
        self._tables, self.is_random = _tables(self.rules), self.rules.sealed_exits
        self.judges_by_round = self.rules.rounds > SHORT_GAME
        self.reseed(0)

    def check_rules(self, rules: Rules) -> None:
        check_same_game(self.name, self.rules, rules)

    def decide(self, games: Games) -> Ints:
        return self._draw_answers(games, self._bank_chances(games))

    def probabilities(self, games: Games) -> Doubles:
        return exit_probabilities(self._bank_chances(self._checked(games, Games)), self.rules)

    def _bank_chances(self, games: Games) -> Doubles:
        actions = follow(self._tables.strategy(0), games, TOP_STAKE)
        scores = states_of(games)["scores"]
        if (odd := (scores[:, 0] ^ scores[:, 1]) & 1).any():
            actions = np.where(odd, follow(self._tables.strategy(1), games, TOP_STAKE), actions)
        if not self.is_random:
            return (actions == BANK) * 1.0
        mixes = self._tables.mixes(games, self._table_end)
        return np.where(np.isnan(mixes), actions == BANK, mixes)

    @property
    def _table_end(self) -> int:
        return 2 * self._tables.strategy(0).grid.stakes

    def values(self, positions: Positions) -> Doubles:
        """As far as the table goes, since a long evaluation does now and then meet a stake above TOP_STAKE."""
        return self._tables.values(self._checked(positions, Positions), self._table_end)

    def action_values(self, games: Games) -> Doubles:
        return weigh_actions(self.values, self._checked(games, Games))[0]


def check_same_game(name: str, solved: Rules, played: Rules) -> None:
    check_solvable(played)
    if any(getattr(solved, rule) != getattr(played, rule) for rule in ("rounds", "keep_dice_on_even", "sealed_exits")):
        raise InputError(f"{name} is for {solved}, but this game has {played}")
