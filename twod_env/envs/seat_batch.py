"""A batch of games in which a learner holds some seats and agents hold the rest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..agent import Agent
from ..compiler import batch_kernel
from ..dice import Stream, mix, root_key
from ..game import mask_all, observe_all
from ..observation import observation_size
from ..rules import Rules
from .hosted import NOT_RESET
from .options import IllegalActions, checked_seat, pays_points, reseed_opponents
from .slots import Ints, Slots, checked_batch_size

LEARNER = -1
_ANY_ACTION = np.int32(-1)  # every bit set


@batch_kernel
def _draw_seats(key: int, numbers: Ints, players: int, seats: Ints) -> None:
    for index in range(len(numbers)):
        seats[index] = mix(key, numbers[index]) % players


class SeatBatch:
    """Plays the opponents, so that every game waits for the learner or is over.

    Attributes:
        seats: The learner's own seat in each slot's game.
        holders: For each slot, who holds the seat so many places after that one: an index into
            `opponents`, or LEARNER. By default the learner holds its own seat alone.
    """

    def __init__(
        self,
        rules: Rules,
        num_envs: int,
        opponents: list[Agent],
        *,
        seat: int | None = None,
        reward: str = "win",
        illegal_action: str = "pass",
    ) -> None:
        self.rules, self.opponents = rules, opponents
        self.num_envs = checked_batch_size(num_envs, rules)
        self._fixed_seat = checked_seat(seat, rules)
        self._pays_points = pays_points(reward)
        self._illegal = IllegalActions(illegal_action)
        self.seats = np.zeros(self.num_envs, np.int64)
        self.illegal_actions = np.zeros(self.num_envs, np.int64)
        others = [place % len(opponents) for place in range(rules.num_players - 1)]
        self.holders = np.tile([LEARNER, *others], (self.num_envs, 1))
        self._paid = np.zeros((self.num_envs, rules.num_players), np.int64)
        self._slots: Slots | None = None

    @property
    def slots(self) -> Slots:
        if self._slots is None:
            raise RuntimeError(NOT_RESET)
        return self._slots

    def reset(self, seed: int | None) -> None:
        """Start the first games of a seed, or else each slot's next game."""
        if seed is None and self._slots is not None:
            self.restart(self._slots.all)
            return
        self._slots = Slots(self.rules, self.num_envs, root_key(seed, Stream.DICE))
        self._seat_key = root_key(seed, Stream.SEATS)
        reseed_opponents(self.opponents, seed)
        self._begin(self._slots.all)

    def restart(self, which: Ints) -> None:
        self.slots.deal_next(which)
        self._begin(which)

    def step(self, actions: Any) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return the rewards of every seat, and which games ended. Games that were over ignore their action."""
        slots = self.slots
        legal = slots.states["legal"]
        live = np.flatnonzero(legal)
        chosen, illegal = slots.legal_or_pass(actions, np.where(legal, legal, _ANY_ACTION), self._illegal)
        self.illegal_actions[illegal] += 1
        slots.play(live, chosen[live])
        self._play_opponents(live)

        ended = live[legal[live] == 0]
        dones = np.zeros(self.num_envs, np.bool_)
        dones[ended] = True
        if self._pays_points:
            before, self._paid = self._paid, slots.scores()
            return (self._paid - before).astype(np.float64), dones
        rewards = np.zeros(self._paid.shape)
        rewards[ended] = slots.results(ended)[1]
        return rewards, dones

    def viewers(self) -> Ints:
        """The seat to act in each game, or the learner's own seat once the game is over."""
        states = self.slots.states
        return np.where(states["legal"], states["polled"], self.seats)

    def observations(self, which: Ints | None = None) -> NDArray[np.float32]:
        states, seats = self.slots.states, self.viewers()
        if which is not None:
            states, seats = states.take(which), seats[which]
        out = np.empty((len(seats), observation_size(self.rules.num_players)), np.float32)
        observe_all(states, seats, out)
        return out

    def action_masks(self) -> NDArray[np.bool_]:
        out = np.empty((self.num_envs, self.rules.num_actions), np.bool_)
        mask_all(self.slots.states, out)
        return out

    def _begin(self, which: Ints) -> None:
        seats = np.full(len(which), self._fixed_seat or 0)
        if self._fixed_seat is None:
            _draw_seats(self._seat_key, self.slots.numbers[which], self.rules.num_players, seats)
        self.seats[which] = seats
        self.illegal_actions[which] = 0
        self._paid[which] = 0
        # The first exit window asks every seat, so no game ends before the learner has acted.
        self._play_opponents(which)

    def _play_opponents(self, which: Ints) -> None:
        slots = self.slots
        legal, polled = slots.states["legal"], slots.states["polled"]
        while len(which):
            holder = self.holders[which, (polled[which] - self.seats[which]) % self.rules.num_players]
            waiting = (holder != LEARNER) & (legal[which] != 0)
            which, holder = which[waiting], holder[waiting]
            for index, opponent in enumerate(self.opponents):
                theirs = which[holder == index]
                if len(theirs):
                    slots.play(theirs, opponent.act(slots.games(theirs)))
