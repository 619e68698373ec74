"""A mixture of agents that have been made."""

import collections
import copy
import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from twod_env import Game, Games, Positions, Rules
from twod_env.core import Ints
from twod_env.game import Agent, Stream, root_key


def chances_of(weights: Sequence[float]) -> list[float]:
    scaled = np.divide(weights, max(weights))  # or their sum could overflow
    return list((scaled / scaled.sum()).tolist())


@dataclasses.dataclass
class _Memory:
    """Of one game: the index of the member in each seat, the moves that were watched, and how many each has heard."""

    seats: dict[int, int] = dataclasses.field(default_factory=dict)
    moves: list[tuple[Game, int]] = dataclasses.field(default_factory=list)
    heard: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)


class MixedAgent(Agent):
    """Whatever plays agents seats its `members` in its place. Its own methods serve those who call it by hand."""

    is_random = True

    def __init__(self, name: str, members: Sequence[Agent], chances: Sequence[float]) -> None:
        self.name, self._members, self.chances = name, tuple(members), tuple(chances)
        self.block_size = min(filter(None, (member.block_size for member in members)), default=None)
        self._random = np.random.default_rng(0)
        self._games: dict[int, _Memory] = collections.defaultdict(_Memory)

    @property
    def members(self) -> tuple[Agent, ...]:
        return self._members

    @property
    def samples(self) -> bool:
        """Whether a policy among its members samples."""
        return any(member.samples for member in self.members)

    def check_rules(self, rules: Rules) -> None:
        for member in self.members:
            member.check_rules(rules)

    def reseed(self, seed: int) -> None:
        self._random = np.random.default_rng(root_key(seed, Stream.SEATS))
        for index, member in enumerate(self.members):
            member.reseed(root_key(seed, Stream.AGENTS, index))

    def decide(self, games: Games) -> Ints:
        drawn = self._random.choice(len(self.members), len(games), p=self.chances)
        for row, (identity, seat) in enumerate(zip(games.ids.tolist(), games.to_act.tolist(), strict=True)):
            drawn[row] = self._games[identity].seats.setdefault(seat, int(drawn[row]))
            self._catch_up(self._games[identity])
        actions = np.empty(len(games), np.int64)
        for index in np.unique(drawn):
            actions[drawn == index] = self.members[index].decide(games[drawn == index])
        return actions

    def watch(self, games: Games, actions: Ints) -> None:
        """Keep these `games` and `actions` for members that watch, which are drawn only as their seats first act."""
        self.check_rules(games.rules)
        if any(member.watches for member in self.members):
            for game, action in zip(games, actions, strict=True):
                self._games[game.id].moves.append((game, action))

    def _catch_up(self, memory: _Memory) -> None:
        for index in set(memory.seats.values()) if memory.moves else ():
            member: Any = self.members[index]
            seats = {seat for seat, holder in memory.seats.items() if holder == index}
            for game, action in memory.moves[memory.heard[index] :] if member.watches else ():
                if seats != {game.to_act}:
                    member.watch(Games([game]), np.array([action]))
            memory.heard[index] = len(memory.moves)

    def game_over(self, positions: Positions) -> None:
        """Forget these `positions`' games, and tell the members that played in them."""
        memories = [self._games.pop(identity, _Memory()) for identity in positions.ids.tolist()]
        for memory in memories:
            self._catch_up(memory)
        for index, member in enumerate(self.members):
            theirs = [row for row, memory in enumerate(memories) if index in memory.seats.values()]
            if theirs and member.hears_game_over:
                member.game_over(positions[theirs])

    def __copy__(self) -> Self:
        return copy.deepcopy(self, {id(member): copy.copy(member) for member in self.members})
