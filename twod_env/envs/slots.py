"""An array of games with their dice, and agents that move in them. Batches and the evaluator are built on it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..core import Ints, States, batch_kernel, inlined, mix, play_on
from ..core.dice import deal, throw_while_due
from ..core.state import copy_of
from ..game import (
    Agent,
    Games,
    Positions,
    Rules,
    games_of,
    hide_sealed_answers,
    new_states,
    positions_of,
    states_of,
)
from ..game.game import fresh_ids

NOBODY = -1  # in the place of an agent's index: no agent holds this seat, or is to act in this slot
# Is shown an agent's index, and the slots, games and actions of one of its turns, sealed answers included.
Watcher = Callable[[int, Ints, Games, Ints], None]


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

    With a list of roots, each slot plays the games 0, 1, ... of its own.
    """

    def __init__(self, rules: Rules, count: int, root: int | list[int], first: int = 0) -> None:
        self.rules, self.roots = rules, np.full(count, root, np.int64)
        self.all = np.arange(count)
        self.states = new_states(rules, count)
        self.numbers, self._stride = (0 * self.all, 1) if isinstance(root, list) else (self.all + first, count)
        self._first_ids = fresh_ids() + self.all - self.numbers * (count // self._stride)
        self.keys = np.empty(count, np.int64)
        self.paid = np.empty((count, rules.num_players), np.int64)
        _deal(self.states, self.all, self.roots, self.numbers, self.keys, self.paid)

    def deal_next(self, slots: Ints) -> None:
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
        _play(self.states, slots, actions, self.keys)

    def positions(self) -> Positions:
        """A view that changes as the games go on, so not one to hand out."""
        return positions_of(self.rules, self.states)

    def scores(self) -> Ints:
        return self.states["scores"][:, : self.rules.num_players].copy()


def let_agents_move(
    slots: Slots,
    which: Ints,
    agents: Sequence[Agent],
    whose_turn: Callable[[Ints], Ints],
    watch: Watcher | None = None,
) -> None:
    """Play on in these slots until `whose_turn`, which gives an index into `agents` for each, says NOBODY."""
    waiting = which
    while len(waiting):
        turns = whose_turn(waiting)
        for index, agent in enumerate(agents):
            if len(theirs := waiting[turns == index]):
                games = slots.games(theirs)
                actions = agent.decide(hide_sealed_answers(games))
                if watch is not None:
                    watch(index, theirs, games, actions)
                slots.play(theirs, actions)
        waiting = waiting[turns != NOBODY]
    if any(hasattr(agent, "game_over") for agent in agents):
        positions = Positions(slots.games(which))
        tell_the_end(agents, positions[positions.is_over])


def tell_the_end(agents: Iterable[Any], ended: Positions) -> None:
    """Once to each agent that listens, however many seats it holds."""
    for agent in {id(agent): agent for agent in agents if hasattr(agent, "game_over") and len(ended)}.values():
        agent.game_over(ended)
