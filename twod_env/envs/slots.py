"""An array of games with their dice, and agents that move in them. Batches and the evaluator are built on it."""

from collections.abc import Callable, Sequence

import numpy as np

from ..core import Ints, States, batch_kernel, inlined, mix, play_on
from ..core.dice import deal, throw_while_due
from ..core.state import copy_of
from ..game import Agent, Games, Positions, Rules, games_of, new_states, positions_of, states_of
from ..game.game import fresh_ids
from .holders import NOBODY, Holders

# Is shown an agent's place, and the slots, games and actions of one of its turns, sealed answers included.
Listener = Callable[[int, Ints, Games, Ints], None]


@inlined
def deal_slot(states: States, slot: int, roots: Ints, numbers: Ints, keys: Ints, paid: Ints) -> None:
    keys[slot] = mix(roots[slot], numbers[slot])
    for seat in range(paid.shape[1]):
        paid[slot, seat] = 0
    deal(states[slot], keys[slot])


@batch_kernel
def _deal(states: States, slots: Ints, roots: Ints, numbers: Ints, keys: Ints, paid: Ints) -> None:
    for slot in slots:
        deal_slot(states, slot, roots, numbers, keys, paid)


@batch_kernel
def _throw_while_due(states: States, keys: Ints) -> None:
    for slot in range(len(states)):
        throw_while_due(states[slot], keys[slot])


@batch_kernel
def _play(states: States, slots: Ints, actions: Ints, keys: Ints) -> None:
    for index, slot in enumerate(slots):
        play_on(states[slot], actions[index], keys[slot])


class Slots:
    """Slot i of n plays the games first + i, first + i + n, ... of a seed, so no slot depends on another.

    With a list of roots, each slot plays the games 0, 1, ... of its own. `agents` are offered to its `holders`.
    """

    def __init__(
        self, rules: Rules, count: int, root: int | list[int], first: int = 0, agents: Sequence[Agent] = ()
    ) -> None:
        self.holders = Holders(agents, count, rules.num_players)
        self.rules, self.roots = rules, np.full(count, root, np.int64)
        self.all = np.arange(count)
        self.states = new_states(rules, count)
        self.numbers, self._stride = (0 * self.all, 1) if isinstance(root, list) else (self.all + first, count)
        self._first_ids = fresh_ids() + self.all - self.numbers * (count // self._stride)
        self.keys = np.empty(count, np.int64)
        self.paid = np.empty((count, rules.num_players), np.int64)
        _deal(self.states, self.all, self.roots, self.numbers, self.keys, self.paid)

    def deal_next(self, slots: Ints) -> None:
        self.release(slots)
        self.numbers[slots] += self._stride
        _deal(self.states, slots, self.roots, self.numbers, self.keys, self.paid)

    def start_from(self, positions: Positions) -> None:
        """Put these in the place of the games just dealt, and throw the dice that are due in them."""
        self.states = copy_of(states_of(positions))
        self.paid = self.scores()
        _throw_while_due(self.states, self.keys)

    def games(self, slots: Ints) -> Games:
        ids = self._first_ids[slots] + self.numbers[slots] * (len(self.all) // self._stride)
        return games_of(self.rules, self.states.take(slots), ids)

    def play(self, slots: Ints, actions: Ints) -> None:
        """Take actions that are known to be legal, and go on to each game's next decision or end."""
        self.show(slots, actions)
        _play(self.states, slots, actions, self.keys)

    def show(self, slots: Ints, actions: Ints) -> None:
        """Before these actions are taken. A game with no seat to act is passed over."""
        if self.holders.watchers and (deciding := self.states["legal"][slots] != 0).any():
            self.holders.tell(slots[deciding], self.games(slots[deciding]), actions[deciding])

    def release(self, slots: Ints) -> None:
        if self.holders.watchers or self.holders.listeners:
            self.holders.release(slots, self.games(slots))

    def positions(self) -> Positions:
        """A view that changes as the games go on, so not one to hand out."""
        return positions_of(self.rules, self.states)

    def scores(self) -> Ints:
        return self.states["scores"][:, : self.rules.num_players].copy()

    def whose_turn(self, slots: Ints) -> Ints:
        holders = self.holders.at[slots, self.states["polled"][slots]]
        return np.where(self.states["legal"][slots], holders, NOBODY)

    def let_agents_move(
        self, slots: Ints, whose_turn: Callable[[Ints], Ints] | None = None, listen: Listener | None = None
    ) -> None:
        """Play on in these slots until `whose_turn`, which gives the index of a holder for each, says NOBODY."""
        waiting = slots
        while (moving := (turns := (whose_turn or self.whose_turn)(waiting)) != NOBODY).any():
            waiting, turns = waiting[moving], turns[moving]
            actions = np.empty(len(waiting), np.int64)
            for index in np.bincount(turns).nonzero()[0].tolist():
                rows = waiting[theirs := turns == index]
                games = self.games(rows)
                actions[theirs] = self.holders.decide(index, rows, games)
                if listen is not None:
                    listen(int(self.holders.places[index]), rows, games, actions[theirs])
            self.play(waiting, actions)  # All at once, or a watcher could tell its rivals apart by the batches.
        if self.holders.listeners:
            self.release(slots[self.positions().is_over[slots]])
