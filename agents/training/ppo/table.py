"""The games of one table size, which tell of every throw that happens between the learner's decisions."""

from typing import NamedTuple, cast

import numpy as np

from twod_env.core import (
    THROW,
    Bools,
    Doubles,
    Floats,
    Ints,
    States,
    batch_kernel,
    due_faces,
    outcome_of,
    play,
    show_faces,
)
from twod_env.envs import NOBODY, Slots, Stepper
from twod_env.game import positions_of


class Throws(NamedTuple):
    """In the order in which they fell. Each is observed just before it."""

    games: Ints
    observers: Ints
    observations: Floats
    outcomes: Ints


@batch_kernel
def _play(states: States, slots: Ints, actions: Ints) -> None:
    for index, slot in enumerate(slots):
        play(states[slot], actions[index])


@batch_kernel
def _throw(states: States, slots: Ints, keys: Ints, outcomes: Ints) -> None:
    for index, slot in enumerate(slots):
        first, second = due_faces(states[slot], keys[slot])
        outcomes[index] = outcome_of(states[slot], first, second)
        show_faces(states[slot], first, second)


class _WatchedSlots(Slots):
    thrown: list[tuple[Ints, States, Ints]] | None = None

    def play(self, slots: Ints, actions: Ints) -> None:
        if self.thrown is None:
            return super().play(slots, actions)
        _play(self.states, slots, actions)
        while len(slots := slots[self.states["phase"][slots] == THROW]):
            before, outcomes = self.states.take(slots), np.empty(len(slots), np.int64)
            _throw(self.states, slots, self.keys, outcomes)
            self.thrown.append((slots, before, outcomes))


class Table(Stepper):
    slots_class = _WatchedSlots

    def play(self, actions: Ints) -> tuple[Throws | None, Doubles, Bools]:
        """A step: the throws on the way, every seat's rewards, and the games that ended."""
        self._throws: Throws | None = None
        step = self.step(actions)
        return self._throws, cast(Doubles, step.rewards), step.dones

    def viewers(self) -> Ints:
        return self.slots.positions().to_act

    def observations(self) -> Floats:
        return self.slots.positions().observations()

    def _play_on(self, which: Ints, actions: Ints) -> None:
        slots = cast(_WatchedSlots, self.slots)
        # Points are paid between throws, and no observation shows what is still to be paid for a step.
        slots.thrown = None if self._pays_points else []
        super()._play_on(which, actions)
        thrown, slots.thrown = slots.thrown, None
        if thrown:
            games, outcomes = (np.concatenate([each[part] for each in thrown]) for part in (0, 2))
            states = np.frombuffer(bytearray().join(each[1].tobytes() for each in thrown), slots.states.dtype)
            # The roller observes if the learner holds its seat. Else the critic could not tell whose side it is on.
            rollers, own = states["roller"].astype(np.int64), self.seats[games]
            observers = np.where(self.holders[games, (rollers - own) % self.rules.num_players] == NOBODY, rollers, own)
            self._throws = Throws(games, observers, positions_of(self.rules, states).observations(observers), outcomes)
