"""A batch of games in which a learner holds some seats and agents hold the rest."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ..checks import InputError
from ..core import PASS, Ints, batch_kernel, mix
from ..game import Agent, Rules, Stream, root_key
from .guard import NOT_RESET, Guard
from .opponents import NOBODY, holders_after_the_learner, let_agents_move, reseed_opponents
from .options import IllegalActions, checked_seat, pays_points
from .slots import Slots, checked_batch_size

_ANY_ACTION = np.int32(-1)  # every bit set


@batch_kernel
def _draw_seats(keys: Ints, numbers: Ints, players: int, seats: Ints) -> None:
    for index in range(len(numbers)):
        seats[index] = mix(keys[index], numbers[index]) % players


class SeatBatch:
    """Plays the opponents, so that every game waits for the learner or is over.

    Attributes:
        guard: Callers hold it round each whole call of theirs.
        seats: The learner's own seat in each slot's game.
        holders: For each slot, who holds the seat so many places after that one: an index into
            `opponents`, or NOBODY for the learner. By default the learner holds its own seat alone.
    """

    slots_class = Slots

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
        self.holders = np.tile(holders_after_the_learner(rules.num_players, opponents), (self.num_envs, 1))
        self._slots: Slots | None = None
        self.guard = Guard()

    @property
    def slots(self) -> Slots:
        if self._slots is None:
            raise RuntimeError(NOT_RESET)
        return self._slots

    def reset(self, seed: int | Sequence[int | None] | None) -> None:
        """Start the first games of a seed or of a seed for each slot, or else each slot's next game."""
        if seed is None and self._slots is not None:
            self.guard.changing()
            self.restart(self._slots.all)
            return
        seeds = list(seed) if isinstance(seed, Sequence) else None
        if seeds is not None and len(seeds) != self.num_envs:
            raise InputError(
                f"the seed must be one number or a list of {self.num_envs:,}, not a list of {len(seeds):,}"
            )

        def keys(stream: Stream) -> Any:
            return (
                root_key(cast(int | None, seed), stream)
                if seeds is None
                else [root_key(each, stream) for each in seeds]
            )

        slots, seat_keys = self.slots_class(self.rules, self.num_envs, keys(Stream.DICE)), keys(Stream.SEATS)
        self.guard.changing()
        self._slots, self._seat_keys = slots, np.full(self.num_envs, seat_keys, np.int64)
        reseed_opponents(self.opponents, cast(int | None, seed) if seeds is None else seeds[0])
        self._begin(slots.all)

    def restart(self, which: Ints) -> None:
        self.slots.deal_next(which)
        self._begin(which)

    def step(self, actions: Any) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return the rewards of every seat, and which games ended. Games that were over ignore their action."""
        slots = self.slots
        legal = slots.states["legal"]
        live = np.flatnonzero(legal)
        chosen, illegal = slots.legal_or_pass(actions, np.where(legal, legal, _ANY_ACTION), self._illegal)
        self.guard.changing()
        self.illegal_actions[illegal] += 1
        slots.play(live, chosen[live])
        let_agents_move(slots, live, self.opponents, self._whose_turn)
        dones = np.zeros(self.num_envs, np.bool_)
        dones[live] = legal[live] == 0
        return slots.rewards(live, self._pays_points), dones

    def viewers(self) -> Ints:
        """The seat to act in each game, or the learner's own seat once the game is over."""
        states = self.slots.states
        return np.where(states["legal"], states["polled"], self.seats)

    def observations(self, which: Ints | None = None) -> NDArray[np.float32]:
        positions, seats = self.slots.positions(), self.viewers()
        return positions.observations(seats) if which is None else positions[which].observations(seats[which])

    def action_masks(self) -> NDArray[np.bool_]:
        masks = self.slots.positions().action_masks()
        masks[:, PASS] = True  # Also in a game that is over, because an empty mask breaks samplers.
        return masks

    def _begin(self, which: Ints) -> None:
        seats = np.full(len(which), self._fixed_seat or 0)
        if self._fixed_seat is None:
            _draw_seats(self._seat_keys[which], self.slots.numbers[which], self.rules.num_players, seats)
        self.seats[which] = seats
        self.illegal_actions[which] = 0
        # The first exit window asks every seat, so no game ends before the learner has acted.
        let_agents_move(self.slots, which, self.opponents, self._whose_turn)

    def _whose_turn(self, which: Ints) -> Ints:
        states = self.slots.states
        places = (states["polled"][which] - self.seats[which]) % self.rules.num_players
        return np.where(states["legal"][which], self.holders[which, places], NOBODY)
