"""The exact values of positions. Those with a roll due are looked up, and the rest follow from the engine."""

import numpy as np

from twod_env import InputError, Positions, Rules
from twod_env.core import Doubles, States
from twod_env.game import states_of

from .induction import Strategy, solve_round
from .tabulation import SEEN_SETS, Grid

_BAND = 32  # stakes that are solved and kept together
_KEPT_BYTES = 300_000_000


class ValueTables:
    """Solves each part when it is first asked for. Keeping every stake of every round would take gigabytes."""

    def __init__(self, rules: Rules, spare: int) -> None:
        self._rules, self._spare = rules, spare
        self._strategies: dict[int, Strategy] = {}
        self._bands: dict[tuple[int, int, int], Doubles] = {}

    def strategy(self, parity: int, progress: bool = False) -> Strategy:
        """Real games have even leads, so the odd ones are solved only when they are asked for."""
        if parity not in self._strategies:
            self._strategies[parity] = Strategy(
                Grid.covering(self._rules, parity, self._spare), None, "solving", progress
            )
        return self._strategies[parity]

    def values(self, positions: Positions, top_stake: int) -> Doubles:
        """Positions x seats."""
        states = states_of(positions)
        stakes = states["stakes"][:, :2]
        uneven = (stakes % 2 != 0).any(axis=1) | ((states["in_round"] == 3) & (stakes[:, 0] != stakes[:, 1]))
        if (refused := uneven | (stakes > top_stake).any(axis=1)).any():
            raise InputError(
                f"the solver values equal, even stakes of up to {top_stake}, not {stakes[refused][0].tolist()}"
            )
        values, due, seats = positions.win_shares(), positions.dice_due > 0, positions.to_act
        values[due, 0] = self._before_rolls(states[due])
        values[due, 1] = 1 - values[due, 0]
        if len(deciding := np.flatnonzero(seats >= 0)):
            after = self.values(positions[deciding].expand().positions, top_stake).reshape(-1, 2, 2)  # PASS and BANK
            rows = np.arange(len(deciding))
            values[deciding] = after[rows, after[rows, :, seats[deciding]].argmax(axis=1)]
        return values

    def _before_rolls(self, states: States) -> Doubles:
        """Seat 0's values."""
        leads, pairs = states["scores"][:, 0] - states["scores"][:, 1], states["stakes"][:, :2].max(axis=1) // 2
        parts = (states["round_number"].astype(np.int64) << 16 | pairs // _BAND) << 1 | leads & 1
        values = np.empty(len(states))
        for part in np.unique(parts).tolist():
            band, chosen = self._band(part & 1, part >> 17, part >> 1 & 0xFFFF), parts == part
            own, width = states[chosen], band.shape[-1]
            columns = width // 2 + leads[chosen] // 2
            row = (pairs[chosen] % _BAND, (own["in_round"] == 3) * 1, own["roller"], own["odds_seen"])
            inside = columns.clip(0, width - 1)
            values[chosen] = np.where(columns == inside, band[*row, inside], columns > 0)  # Else the lead decides.
        return values

    def _band(self, parity: int, round_number: int, band: int) -> Doubles:
        """[stake in the band, alone or together, roller, seen, lead]."""
        found = self._bands.pop((parity, round_number, band), None)
        if found is None:
            strategy = self.strategy(parity)
            found = np.empty((_BAND, 2, 2, SEEN_SETS, strategy.grid.width(round_number)))
            while self._bands and found.nbytes + sum(each.nbytes for each in self._bands.values()) > _KEPT_BYTES:
                del self._bands[next(iter(self._bands))]  # the one that has gone unused the longest
            for layer in solve_round(strategy.grid, round_number, strategy.starts[round_number + 1]):
                if layer.stake // _BAND == band:
                    found[layer.stake % _BAND] = layer.rolls
                if layer.stake == band * _BAND:
                    break
        self._bands[parity, round_number, band] = found
        return found
