"""A rollout: the decisions and throws of a table's games as rows, in the order in which they happened."""

import collections
from typing import Any

import numpy as np

from twod_env.core import PASS, Bools, Doubles, Floats, Ints, batch_kernel
from twod_env.envs import NOBODY

from .table import Table, Throws

NO_THROW = -1
_ROWS_AT_ONCE = 1024


@batch_kernel
def _lambda_returns(
    games: Ints,
    observers: Ints,
    outcomes: Ints,
    rewards: Floats,
    dones: Bools,
    values: Floats,
    luck: Floats,
    gamma: float,
    lambdas: Doubles,
    value_ahead: Floats,
    return_ahead: Floats,
    returns: Floats,
    next_values: Floats,
) -> None:
    """From the last row to the first. The two arrays `ahead` hold, by game and seat, what follows the row in hand."""
    players = values.shape[1]
    for row in range(len(games) - 1, -1, -1):
        game, decided = games[row], outcomes[row] == NO_THROW
        trace = lambdas[game] if decided else 1.0
        for place in range(players):
            seat = (observers[row] + place) % players
            value = estimate = values[row, place]
            if row < len(returns):  # The rows beyond only stand for what follows the rollout.
                goes_on = not dones[row]
                next_values[row, place] = rewards[row, seat] + goes_on * value_ahead[game, seat]
                returns[row, place] = rewards[row, seat] + goes_on * return_ahead[game, seat] - luck[row, place]
                estimate = (1 - trace) * value + trace * returns[row, place]
            discount = gamma if decided and place == 0 else 1.0
            value_ahead[game, seat], return_ahead[game, seat] = discount * value, discount * estimate


class Rollout:
    """Once it is finished, each attribute is an array of rows. The last rows are where the games stand at the end.

    Attributes:
        games: Which game of the table a row belongs to.
        observers: The seat that it is observed from, which at a decision is the one that acts.
        outcomes: Which outcome a throw had, or NO_THROW.
        values: Rows x seats, from the observer on.
        rewards: Rows x seats, from seat 0 on. They are paid, and `dones` says that the game ends, before its next row.
    """

    games: Ints
    observers: Ints
    observations: Floats
    action_masks: Bools
    actions: Ints
    log_probs: Floats
    outcomes: Ints
    values: Floats
    rewards: Floats
    dones: Bools

    def __init__(self, table: Table) -> None:
        self._table, self._count = table, 0
        self._parts: dict[str, list[tuple[Any, Any]]] = collections.defaultdict(list)
        self._latest = np.zeros(table.num_envs, np.int64)  # each game's last row so far

    def add_decisions(
        self, observations: Floats, action_masks: Bools, actions: Any, log_probs: Any, values: Any
    ) -> None:
        """One in each game, before it is played."""
        self._add(
            self._table.slots.all,
            observers=self._table.viewers(),
            observations=observations,
            action_masks=action_masks,
            actions=actions,
            log_probs=log_probs,
            values=values,
        )

    def add_results(self, throws: Throws | None, rewards: Doubles, dones: Bools) -> None:
        """What `Table.play` returned."""
        if throws is not None:
            self._add(**throws._asdict())
        self._parts["rewards"].append((self._latest.copy(), rewards))
        self._parts["dones"].append((self._latest.copy(), dones))

    def finish(self) -> None:
        table, rules = self._table, self._table.rules
        observations = table.observations()
        self._add(table.slots.all, observers=table.viewers(), observations=observations)
        count, seats = self._count, (self._count, rules.num_players)
        self.games, self.observers, self.actions = np.zeros((3, count), np.int64)
        self.observations = np.empty((count, observations.shape[1]), np.float32)
        self.action_masks = np.zeros((count, rules.num_actions), np.bool_)
        self.action_masks[:, PASS] = True
        self.log_probs, self.dones = np.zeros(count, np.float32), np.zeros(count, np.bool_)
        self.outcomes = np.full(count, NO_THROW)
        self.values, self.rewards = np.full(seats, np.nan, np.float32), np.zeros(seats, np.float32)
        for name, parts in self._parts.items():
            for rows, part in parts:
                getattr(self, name)[rows] = np.asarray(part)
        self._parts.clear()

    def rows_without_values(self) -> list[Ints]:
        """The throws and the last rows, in parts that suit a network."""
        rows = np.flatnonzero(np.isnan(self.values[:, 0]))
        return [rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE)]

    def lambda_returns(self, luck: Floats, gamma: float, gae_lambda: float) -> tuple[Floats, Floats]:
        """Each seat's TD(lambda) return less `luck`, and its value one row later, for all rows but the last ones.

        A seat is discounted by `gamma` at each of its own decisions. The trace decays at everyone's, at a rate that
        comes to `gae_lambda` once round the seats that the learner holds.
        """
        games, players = self._table.holders.shape
        lambdas = gae_lambda ** (1 / (self._table.holders == NOBODY).sum(axis=1))
        value_ahead, return_ahead = np.zeros((2, games, players), np.float32)
        returns, next_values = np.empty((2, self._count - games, players), np.float32)
        _lambda_returns(
            self.games, self.observers, self.outcomes, self.rewards, self.dones, self.values, luck, gamma, lambdas,
            value_ahead, return_ahead, returns, next_values,
        )  # fmt: skip
        return returns, next_values

    def _add(self, games: Ints, **columns: Any) -> None:
        rows = slice(self._count, self._count + len(games))
        for name, part in {"games": games, **columns}.items():
            self._parts[name].append((rows, part))
        np.maximum.at(self._latest, games, np.arange(rows.start, rows.stop))
        self._count = rows.stop
