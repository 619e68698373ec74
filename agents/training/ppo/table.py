"""The games that PPO learns from. In a step, each game has one decision of the learner or one throw of the dice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from twod_env import Rules
from twod_env.core import (
    PASS,
    THROW,
    Floats,
    Ints,
    States,
    batch_kernel,
    due_faces,
    observation_size,
    observe,
    outcome_of,
    play,
    show_faces,
)
from twod_env.envs import NOBODY, Slots
from twod_env.game import Agent, Stream, root_key

NO_THROW = -1


class View(NamedTuple):
    """Where the games stand, as tensors with a row for each.

    Attributes:
        observers: The seat that acts. At a throw it is the roller, or the learner's own seat if that is an opponent.
        outcomes: Which of the 27 outcomes the throw that is due will have, or NO_THROW at a decision.
        rewards, dones: What the step that led here paid each seat, and whether it ended a game.
    """

    observations: Tensor
    action_masks: Tensor
    observers: Tensor
    outcomes: Tensor
    rewards: Tensor
    dones: Tensor


@batch_kernel
def _move(states: States, keys: Ints, slots: Ints, actions: Ints) -> None:
    for index, slot in enumerate(slots):
        if states[slot].phase == THROW:
            first, second = due_faces(states[slot], keys[slot])
            show_faces(states[slot], first, second)
        else:
            play(states[slot], actions[index])


@batch_kernel
def _look(states: States, keys: Ints, holders: Ints, size: int, actions: int, rows: Floats) -> None:
    """The first four fields of a View, side by side."""
    for slot in range(len(states)):
        state, observer, outcome = states[slot], int(states[slot].polled), NO_THROW
        if state.phase == THROW:
            first, second = due_faces(state, keys[slot])
            observer, outcome = int(state.roller), outcome_of(state, first, second)
            while holders[slot, observer] != NOBODY:  # Else the critic could not tell whose side it is on.
                observer = (observer + 1) % holders.shape[1]
        observe(state, observer, rows[slot])
        for action in range(actions):
            rows[slot, size + action] = action == PASS or state.legal >> action & 1
        rows[slot, size + actions], rows[slot, size + actions + 1] = observer, outcome


class Table(Slots):
    """The games of one table size. The opponents move between the steps, and a game that ends is dealt anew.

    Args:
        opponents, shares: Each opponent holds all seats but one in its share of the games, which are drawn one by one.
            In the rest the learner holds all seats.

    Attributes:
        decisions: How many the learner has made.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        opponents: Sequence[Agent] = (),
        shares: Sequence[float] = (),
        seed: int = 0,
        for_points: bool = False,
        device: torch.device | str = "cpu",
    ) -> None:
        super().__init__(rules, count, root_key(seed, Stream.DICE), agents=opponents)
        self.opponents, self._shares, self._for_points, self._device = opponents, np.cumsum(shares), for_points, device
        self._own_seats = np.random.default_rng(root_key(seed, Stream.SEATS))
        self._rivals = np.random.default_rng(root_key(seed, Stream.SEATS, 0))
        for index, opponent in enumerate(opponents):
            opponent.reseed(root_key(seed, Stream.AGENTS, index))
        self.decisions = 0
        self._seat(self.all)
        self.view = self.look(np.zeros((count, rules.num_players)), np.zeros(count))

    def step(self, actions: Tensor) -> View:
        """Take the learner's action where it decides, and throw the dice elsewhere."""
        before, players = self.scores(), self.rules.num_players
        self.decisions += int(np.count_nonzero(self.states["legal"]))
        self.play(self.all, actions.cpu().numpy())
        if self.opponents:
            self.let_agents_move(self.all)
        dones = self.positions().is_over
        ended = np.flatnonzero(dones)
        rewards = (self.scores() - before) * float(self._for_points)
        if not self._for_points:
            rewards[ended] = (players * self.games(ended).win_shares() - 1) / (players - 1)
        self.deal_next(ended)
        self._seat(ended)
        self.view = self.look(rewards, dones)
        return self.view

    def play(self, slots: Ints, actions: Ints) -> None:
        """One move in each of these games, and no throw after it."""
        self.show(slots, actions)
        _move(self.states, self.keys, slots, actions)

    def look(self, rewards: np.ndarray, dones: np.ndarray) -> View:
        """All of it goes to the device as one array."""
        players, size, actions = (
            self.rules.num_players,
            observation_size(self.rules.num_players),
            self.rules.num_actions,
        )
        rows = np.empty((len(self.all), size + actions + 2 + players + 1), np.float32)
        _look(self.states, self.keys, self.holders.at, size, actions, rows)
        rows[:, -1 - players : -1], rows[:, -1] = rewards, dones
        columns = torch.as_tensor(rows, device=self._device).split([size, actions, 1, 1, players, 1], 1)
        observations, masks, observers, outcomes, paid, ended = columns
        return View(observations, masks > 0, observers[:, 0].long(), outcomes[:, 0].long(), paid, ended[:, 0] > 0)

    def _seat(self, slots: Ints) -> None:
        if not self.opponents:
            return
        count, players = len(slots), self.rules.num_players
        rivals = np.searchsorted(self._shares, self._rivals.random(count), "right")
        places = np.where(rivals < len(self.opponents), rivals, NOBODY)[:, None].repeat(players, axis=1)
        places[np.arange(count), self._own_seats.integers(players, size=count)] = NOBODY
        self.holders.seat(slots, places, self.keys[slots])
        self.let_agents_move(slots)
