"""An array of games with their dice, and the agents that move in them.

The batched environments, matches and PPO's games are all built on it.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from ..core import Floats, Ints
from ..core.state import copy_of
from ..game import Agent, Games, Positions, Rules, games_of, new_states, positions_of, states_of
from ..game.game import fresh_ids
from ..memory import keep_freed_memory
from .holders import Holders
from .kernels import NOBODY, deal_games, play_actions, throw_due_dice


class DecisionCallback(Protocol):
    """Is called with the actions that one agent has chosen, before they are played. It sees sealed answers too."""

    def __call__(self, lineup_index: int, slots: Ints, games: Games, actions: Ints, /) -> None: ...


class Slots:
    """A fixed number of slots, each of which holds one game after another.

    A game's dice follow from a root key and the game's number, so no slot depends on another. An argument `slots` is
    an array with the indexes of some slots.

    Args:
        rules: Of all the games.
        count: How many slots.
        root: The root key of the dice. Slot i plays that root's games first + i, first + i + count, and so on. With
            a list of one root for each slot, each slot plays the games 0, 1, 2 and so on of its own root.
        first: The number of the game that slot 0 starts with.
        agents: The line-up, whose agents `holders.seat` can seat.
        history: How many of each seat's decisions `holders.history` keeps.

    Attributes:
        all: The indexes of all slots, from 0.
        states: The engine's record of each slot's game. Its field `legal` is 0 where no seat is to act.
        roots: Each slot's root key.
        numbers: The number of each slot's game.
        keys: The key of the dice of each slot's game.
        paid: Slots x seats, the points that have already been paid as rewards.
        holders: Which agent holds each seat.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        root: int | list[int],
        first: int = 0,
        agents: Sequence[Agent] = (),
        history: int = 0,
    ) -> None:
        keep_freed_memory()
        self.rules = rules
        self.holders = Holders(agents, count, rules.num_players, history)
        self.all = np.arange(count)
        self.states = new_states(rules, count)
        self.roots = np.full(count, root, np.int64)
        if isinstance(root, list):
            self.numbers = np.zeros_like(self.all)
            self._number_step = 1
        else:
            self.numbers = first + self.all
            self._number_step = count
        # The ids that agents see must differ between all games, though their numbers may not. So a slot starts with
        # an id of its own, which grows by `count` with each game.
        self._ids_per_number = count // self._number_step
        self._id_offsets = fresh_ids() + self.all - self.numbers * self._ids_per_number
        self.keys = np.empty(count, np.int64)
        self.paid = np.empty((count, rules.num_players), np.int64)
        deal_games(self.states, self.all, self.roots, self.numbers, self.keys, self.paid)

    # Starting and ending games

    def deal_next(self, slots: Ints) -> None:
        """Replace the games in these slots by their next ones. The caller then seats the agents anew."""
        self.release(slots)
        self.holders.clear_history(slots)
        self.numbers[slots] += self._number_step
        deal_games(self.states, slots, self.roots, self.numbers, self.keys, self.paid)

    def start_from(self, positions: Positions) -> None:
        """Replace the games just dealt by these positions, and throw the dice that are due in them."""
        self.states = copy_of(states_of(positions))
        self.paid = self.scores()
        throw_due_dice(self.states, self.keys)

    def release(self, slots: Ints) -> None:
        """Tell the agents that the games in these slots are over or abandoned."""
        if self.holders.follows_games:
            self.holders.release(slots, self.games(slots))

    # Looking at the games

    def games(self, slots: Ints) -> Games:
        """A copy of the games in these slots, with their ids. Sealed answers are not hidden."""
        ids = self._id_offsets[slots] + self.numbers[slots] * self._ids_per_number
        return games_of(self.rules, self.states.take(slots), ids)

    def observations(self, slots: Ints, games: Games) -> Floats:
        """What the seat to act sees in `games`, which are those of these slots, with the history if one is kept."""
        observations = games.observations()
        if self.holders.history is None:
            return observations
        return self.holders.history.added_to(observations, slots, games.to_act)

    def positions(self) -> Positions:
        """A view of all the games. It changes as they go on, so do not hand it out."""
        return positions_of(self.rules, self.states)

    def scores(self) -> Ints:
        """A copy of the scores, as slots x seats."""
        return self.states["scores"][:, : self.rules.num_players].copy()

    def holders_to_act(self, slots: Ints) -> Ints:
        """For each of these slots, the index in `holders.agents` of the agent that is to act, or NOBODY."""
        polled_seats = self.states["polled"][slots]
        return np.where(self.states["legal"][slots], self.holders.by_seat[slots, polled_seats], NOBODY)

    # Moving

    def play(self, slots: Ints, actions: Ints) -> None:
        """Take actions that are known to be legal, and go on to each game's next decision or end."""
        self.announce(slots, actions)
        play_actions(self.states, slots, actions, self.keys)

    def announce(self, slots: Ints, actions: Ints) -> None:
        """Pass these actions on to the watchers and the history, before they are played.

        A game with no seat to act is left out.
        """
        if not self.holders.follows_moves:
            return
        is_decision = self.states["legal"][slots] != 0
        if is_decision.any():
            deciding = slots[is_decision]
            self.holders.announce(deciding, self.games(deciding), actions[is_decision])

    def let_agents_move(
        self,
        slots: Ints,
        find_movers: Callable[[Ints], Ints] | None = None,
        on_decision: DecisionCallback | None = None,
    ) -> None:
        """Let the agents play in these slots, until each game is over or waits for a seat that no agent holds.

        Args:
            slots: The slots to play in.
            find_movers: Is used in place of `holders_to_act`. It may make moves itself before it answers.
            on_decision: Is called with each agent's actions.
        """
        if find_movers is None:
            find_movers = self.holders_to_act
        waiting = slots
        while True:
            movers = find_movers(waiting)
            has_mover = movers != NOBODY
            if not has_mover.any():
                break
            waiting = waiting[has_mover]
            actions = self._ask_movers(waiting, movers[has_mover], on_decision)
            # All agents' actions are played in one call, or a watcher could tell its rivals apart by the batches.
            self.play(waiting, actions)
        if self.holders.game_over_recipients:
            is_over = self.positions().is_over[slots]
            self.release(slots[is_over])

    def _ask_movers(self, slots: Ints, movers: Ints, on_decision: DecisionCallback | None) -> Ints:
        """An action for each of these slots. Each agent is asked once, about all the slots in which it is to act."""
        actions = np.empty(len(slots), np.int64)
        distinct_movers = np.bincount(movers).nonzero()[0]  # It is quicker than `np.unique`, which sorts.
        for mover in distinct_movers.tolist():
            is_its_move = movers == mover
            its_slots = slots[is_its_move]
            games = self.games(its_slots)
            actions[is_its_move] = self.holders.decide(mover, its_slots, games)
            if on_decision is not None:
                on_decision(int(self.holders.lineup_indexes[mover]), its_slots, games, actions[is_its_move])
        return actions
