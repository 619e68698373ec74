"""A rollout buffer for games in which the learner plays several seats."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples

from twod_env import Rules
from twod_env.core import Doubles, Floats, batch_kernel, observation_size

_EMPTY = -1


@batch_kernel
def _estimate(
    seats: NDArray[np.int64],
    values: Floats,
    rewards: Floats,
    dones: NDArray[np.bool_],
    last_seats: NDArray[np.int64],
    last_values: Floats,
    gamma: float,
    gae_lambda: float,
    advantages: Floats,
    open_rows: NDArray[np.int64],
    open_rewards: Floats,
) -> None:
    """Generalised advantage estimation along each seat's own decisions, from the last row to the first."""
    rows, games, players = rewards.shape
    for game in range(games):
        for seat in range(players):
            known = seat == last_seats[game]  # whether we know where the seat's step leads
            next_value, next_advantage, reward = last_values[game] * 1.0, 0.0, 0.0
            for row in range(rows - 1, -1, -1):
                if dones[row, game]:
                    known, next_value, next_advantage, reward = True, 0.0, 0.0, 0.0
                reward += rewards[row, game, seat]
                if seats[row, game] != seat:
                    continue
                if known:
                    surprise = reward + gamma * next_value - values[row, game]
                    next_advantage = surprise + gamma * gae_lambda * next_advantage
                    advantages[row, game] = next_advantage
                else:
                    open_rows[seat, game], open_rewards[seat, game] = row, reward
                known, next_value, reward = True, values[row, game], 0.0


class SeatBuffer:
    """Credits each step with the rewards and the next value of the seat that took it.

    A seat's last step in a rollout has no successor yet. Dropping it would favour short waits, so it is
    carried into the next rollout: row s of the buffer holds the open step of seat s.
    """

    def __init__(self, steps: int, games: int, rules: Rules, advantage_floor: float, device: torch.device) -> None:
        players, features, actions = rules.num_players, observation_size(rules.num_players), rules.num_actions
        shape = (players + steps, games)
        self._players, self._advantage_floor, self._device = players, advantage_floor, device
        self._row = players
        self._seats = np.full(shape, _EMPTY)
        self._rewards = np.zeros((*shape, players), np.float32)
        self._dones = np.zeros(shape, np.bool_)
        self._steps: dict[str, NDArray[Any]] = {
            "observations": np.zeros((*shape, features), np.float32),
            "action_masks": np.zeros((*shape, actions), np.bool_),
            "actions": np.zeros(shape, np.int64),
            "old_values": np.zeros(shape, np.float32),
            "old_log_prob": np.zeros(shape, np.float32),
        }

    def add(self, seats: NDArray[np.int64], rewards: NDArray[Any], dones: NDArray[np.bool_], **step: Any) -> None:
        self._seats[self._row], self._rewards[self._row], self._dones[self._row] = seats, rewards, dones
        for name, array in self._steps.items():
            array[self._row] = step[name]
        self._row += 1

    def take_out(self, luck: Doubles) -> None:
        """Lower the rewards of this rollout, which are steps x games x seats."""
        self._rewards[self._players :] -= luck

    def finish(self, last_seats: NDArray[np.int64], last_values: Floats, gamma: float, gae_lambda: float) -> None:
        """Make the samples of this rollout, and keep its open steps for the next."""
        values = self._steps["old_values"]
        advantages = np.zeros_like(values)
        open_rows = np.full((self._players, len(last_seats)), _EMPTY)
        open_rewards = np.zeros(open_rows.shape, np.float32)
        _estimate(
            self._seats, values, self._rewards, self._dones, last_seats, last_values, gamma, gae_lambda,
            advantages, open_rows, open_rewards,
        )  # fmt: skip
        seats, games = np.nonzero(open_rows != _EMPTY)
        rows = open_rows[seats, games]
        complete = self._seats != _EMPTY
        complete[rows, games] = False

        self.samples = {name: array[complete] for name, array in self._steps.items()}
        self.values = self.samples["old_values"]
        self.returns = advantages[complete] + self.values
        self.samples |= {"advantages": advantages[complete], "returns": self.returns}

        for array in self._steps.values():
            array[seats, games] = array[rows, games]
        self._seats[: self._players], self._rewards[: self._players] = _EMPTY, 0
        self._seats[seats, games] = seats
        self._rewards[seats, games, seats] = open_rewards[seats, games]
        self._row = self._players

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        """Shuffled minibatches of equal size, so that no last one of a single step can break the update."""
        order = np.random.permutation(len(self.values))
        for chosen in np.array_split(order, max(1, min(round(len(order) / batch_size), len(order) // 2))):
            tensors = {name: torch.from_numpy(array.take(chosen, 0)) for name, array in self.samples.items()}
            # Where self-play always ties, advantages are mere noise. Scaling that up to unit size would drown
            # the entropy bonus, and the policy would drift into a corner that it never leaves.
            advantages = tensors["advantages"]
            spread = advantages.std().clamp(min=self._advantage_floor)
            tensors["advantages"] = (advantages - advantages.mean()) / (spread + 1e-8)
            yield MaskableRolloutBufferSamples(**{name: t.to(self._device) for name, t in tensors.items()})
