"""The empirical game among some agents: every line-up of them, and what each seat takes in it."""

import dataclasses
import functools
import itertools
import math
from typing import Any

import numpy as np

from twod_env import InputError
from twod_env.core import Doubles

from ..matches.results import MatchResult, Result, best_estimate, sampling, share_name
from ..output.tables import ResultTable

MAX_LINEUPS = 10_000


def lineups_of(count: int, players: int) -> list[tuple[int, ...]]:
    """Those to play: one of each set of rotations, and none of a single agent, whose shares are par."""
    needed = sum(count ** math.gcd(turn, players) for turn in range(players)) // players - count
    if needed > MAX_LINEUPS:
        raise InputError(f"{count} agents in {players} seats make {needed:,} line-ups. The limit is {MAX_LINEUPS:,}")
    return [
        lineup
        for lineup in itertools.product(range(count), repeat=players)
        if len(set(lineup)) > 1 and all(lineup <= lineup[turn:] + lineup[:turn] for turn in range(players))
    ]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Payoffs(Result):
    """What each seat takes in every line-up of k agents. The table rotates from game to game, so no seat has an edge.

    Attributes:
        agents: Their names, in the order of the tensors' indices.
        matches: For each line-up that was played, a `MatchResult` for each of its agents.
        seed: Of the dice. Each line-up has its own.
    """

    agents: tuple[str, ...]
    matches: tuple[MatchResult, ...] = dataclasses.field(repr=False)
    seed: int

    parts = ("matches",)

    @property
    def tensors(self) -> list[Doubles]:
        """For each seat an array of k x ... x k win shares, as OpenSpiel's alpha-rank takes them.

        `tensors[s][a, b, c]` is the share of seat s when the agents a, b and c sit in that order. With
        `luck_adjusted`, it is less the luck of the dice.
        """
        return [*np.moveaxis(self._estimates[..., 0], -1, 0).copy()]

    @property
    def intervals(self) -> list[Doubles]:
        """The same with one more axis, for the low and the high end of each share's 95% interval."""
        return [*np.moveaxis(self._estimates[..., 1:], -2, 0).copy()]

    @functools.cached_property
    def _estimates(self) -> Doubles:
        """By line-up and seat, the share and its interval. Seats that are alike, as in a, b, a, b, get their mean."""
        count, players = len(self.agents), self.rules.num_players
        found = np.full((*[count] * players, players, 3), 1 / players)
        played = np.reshape([np.hstack(best_estimate(match)) for match in self.matches], (-1, players, 3))
        for lineup, shares in zip(lineups_of(count, players), played, strict=True):
            turned = [lineup[turn:] + lineup[:turn] for turn in range(players)]
            for seated in set(turned):
                alike = [np.roll(shares, -turn, axis=0) for turn in range(players) if turned[turn] == seated]
                found[*seated] = np.mean(alike, axis=0)
        return found

    def to_dict(self) -> dict[str, Any]:
        """The fields, `tensors` and `intervals` as plain JSON data."""
        arrays = {"tensors": np.array(self.tensors).tolist(), "intervals": np.array(self.intervals).tolist()}
        return arrays | super().to_dict()

    def _tables(self) -> list[ResultTable]:
        if not self.matches:
            return []
        players, rows = self.rules.num_players, []
        for lineup in lineups_of(len(self.agents), players):
            seats = self._estimates[*lineup]
            shares = [f"{share:.3f} ± {max(share - low, high - share):.3f}" for share, low, high in seats]
            rows.append([*(self.agents[index] for index in lineup), *shares])
        title = (
            f"{self.rules}; {self.matches[0].games:,} games a row, seed {self.seed}{sampling(self.matches)}. Each "
            f"agent's {share_name(self.matches)} and 95% interval, as the table rotates; par is {1 / players:.3f}"
        )
        header = [f"{what} {place + 1}" for what in ("agent", "share") for place in range(players)]
        return [ResultTable(title, header, rows, players)]
