"""The empirical game among some agents: every line-up of them, and what each seat takes in it."""

import dataclasses
import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from twod_env import InputError
from twod_env.core import Doubles

from ..matches.results import MatchResult, Result, best_estimate
from ..output.result_data import NOT_STORED
from ..output.tables import ResultTable
from .round_robin_tables import payoff_table

MAX_LINEUPS = 10_000
Lineup = tuple[int, ...]  # the index of the agent in each seat


class Cell(NamedTuple):
    """The match of one line-up: a result for each seat, and the index of the dice that it was played with."""

    results: tuple[MatchResult, ...]
    dice_index: int


def lineups_of(count: int, players: int) -> list[Lineup]:
    """The line-ups of `count` agents that must be played to fill the payoff tensors.

    The table rotates during a match, so one line-up stands for all its rotations. A line-up with the same agent in
    every seat is left out, since its shares are par.

    Raises:
        InputError: There would be more than `MAX_LINEUPS`.
    """
    # Burnside's lemma counts the line-ups that differ by more than a rotation, without listing them.
    unchanged_by_shift = [count ** math.gcd(shift, players) for shift in range(players)]
    needed = sum(unchanged_by_shift) // players - count
    if needed > MAX_LINEUPS:
        raise InputError(f"{count} agents in {players} seats make {needed:,} line-ups. The limit is {MAX_LINEUPS:,}")
    lineups = []
    for lineup in itertools.product(range(count), repeat=players):
        if len(set(lineup)) > 1 and lineup == min(rotations(lineup)):
            lineups.append(lineup)
    return lineups


def rotations(lineup: Lineup) -> list[Lineup]:
    """The line-up as it starts from seat 0, from seat 1, and so on."""
    return [lineup[shift:] + lineup[:shift] for shift in range(len(lineup))]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Payoffs(Result):
    """What each seat takes in every line-up of k agents. The table rotates from game to game, so no seat has an edge.

    Attributes:
        agents: The agents' names, in the order of the tensors' indices.
        matches: For each line-up that was played, a `MatchResult` for each of its seats.
        seed: The seed of the dice. Each line-up gets other games of that seed.
        fingerprints: For each agent, a text by which `reuse` recognises it.
        dice_indices: For each line-up that was played, which games of the seed it got.
    """

    agents: tuple[str, ...]
    matches: tuple[MatchResult, ...] = dataclasses.field(repr=False)
    seed: int
    fingerprints: tuple[str, ...] = dataclasses.field(default=(), repr=False, compare=False, metadata=NOT_STORED)
    dice_indices: tuple[int, ...] = dataclasses.field(default=(), repr=False, compare=False, metadata=NOT_STORED)

    parts = ("matches",)

    @property
    def tensors(self) -> list[Doubles]:
        """For each seat an array of k x ... x k win shares, as OpenSpiel's alpha-rank takes them.

        `tensors[s][a, b, c]` is the share of seat s when the agents a, b and c sit in that order. With
        `luck_adjusted`, the luck of the dice is taken out of the shares.
        """
        return [self._estimates[..., seat, 0].copy() for seat in range(self.rules.num_players)]

    @property
    def intervals(self) -> list[Doubles]:
        """Arrays like `tensors` with one more axis, for the low and the high end of each share's 95% interval."""
        return [self._estimates[..., seat, 1:].copy() for seat in range(self.rules.num_players)]

    def cells(self) -> dict[Lineup, Cell]:
        """The match of each line-up that was played. A line-up is a tuple of indices into `agents`."""
        players = self.rules.num_players
        cells = {}
        for number, lineup in enumerate(lineups_of(len(self.agents), players)):
            results = self.matches[number * players : (number + 1) * players]
            cells[lineup] = Cell(results, self.dice_indices[number])
        return cells

    def to_dict(self) -> dict[str, Any]:
        """The fields, `tensors` and `intervals` as plain JSON data."""
        tensors = [tensor.tolist() for tensor in self.tensors]
        intervals = [tensor.tolist() for tensor in self.intervals]
        return {"tensors": tensors, "intervals": intervals, **super().to_dict()}

    @functools.cached_property
    def _estimates(self) -> Doubles:
        """An array in which `[a, b, c, seat]` is the row (share, low, high) of that seat in the line-up a, b, c."""
        count = len(self.agents)
        players = self.rules.num_players
        lineup_axes = (count,) * players
        estimates = np.full((*lineup_axes, players, 3), 1 / players)  # A line-up that was not played is at par.
        rows = [np.hstack(best_estimate(match)) for match in self.matches]
        played = np.reshape(rows, (-1, players, 3))
        for lineup, by_seat in zip(lineups_of(count, players), played, strict=True):
            # A line-up such as a, b, a, b is a rotation of itself. Its seats that are alike get their mean.
            by_rotation: dict[Lineup, list[Doubles]] = {}
            for shift, rotation in enumerate(rotations(lineup)):
                by_rotation.setdefault(rotation, []).append(np.roll(by_seat, -shift, axis=0))
            for rotation, alike in by_rotation.items():
                estimates[rotation] = np.mean(alike, axis=0)
        return estimates

    def _tables(self) -> list[ResultTable]:
        if not self.matches:
            return []
        lineups = lineups_of(len(self.agents), self.rules.num_players)
        estimates = {lineup: self._estimates[lineup] for lineup in lineups}
        return [payoff_table(self.agents, estimates, self.matches)]
