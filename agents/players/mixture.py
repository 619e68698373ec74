"""The agent that draws one of its members for each seat of each game."""

import collections
import copy
import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from twod_env import Game, Games, Positions, Rules
from twod_env.core import Ints
from twod_env.game import Agent, Stream, root_key


def chances_of(weights: Sequence[float]) -> list[float]:
    """The weights, scaled so that they sum to 1."""
    scaled = np.divide(weights, max(weights))  # The sum of the weights themselves could overflow.
    chances = scaled / scaled.sum()
    return list(chances.tolist())


@dataclasses.dataclass
class _GameMemory:
    """What a mixture remembers of one game.

    Attributes:
        member_in_seat: The index of the member that was drawn for each seat that has acted.
        moves: Each move that the mixture has watched, as the position before it and the action.
        moves_told: For each member's index, how many of those moves the member has been told.
    """

    member_in_seat: dict[int, int] = dataclasses.field(default_factory=dict)
    moves: list[tuple[Game, int]] = dataclasses.field(default_factory=list)
    moves_told: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)

    def seats_of(self, member_index: int) -> set[int]:
        return {seat for seat, holder in self.member_in_seat.items() if holder == member_index}


class MixedAgent(Agent):
    """A mixture of loaded agents. One member is drawn for a seat, and plays that seat for the whole game.

    Matches, environments and trainers read `members` and `chances`, and seat the members themselves. So `decide`,
    `watch` and `game_over` serve only a program that plays the mixture by hand.
    """

    is_random = True

    def __init__(self, name: str, members: Sequence[Agent], chances: Sequence[float]) -> None:
        self.name = name
        self.chances = tuple(chances)
        block_sizes = [member.block_size for member in members if member.block_size]
        self.block_size = min(block_sizes, default=None)
        self._members = tuple(members)
        self._random = np.random.default_rng(0)
        self._memories: dict[int, _GameMemory] = collections.defaultdict(_GameMemory)  # by the id of the game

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
        # A member is drawn for every row, but a seat that has acted before keeps the member that it has.
        member_indices = self._random.choice(len(self.members), len(games), p=self.chances)
        seats = games.to_act.tolist()
        for row, game_id in enumerate(games.ids.tolist()):
            memory = self._memories[game_id]
            member_indices[row] = memory.member_in_seat.setdefault(seats[row], int(member_indices[row]))
            self._tell_new_moves(memory)

        actions = np.empty(len(games), np.int64)
        for index in np.unique(member_indices):
            is_to_act = member_indices == index
            actions[is_to_act] = self.members[index].decide(games[is_to_act])
        return actions

    def watch(self, games: Games, actions: Ints) -> None:
        """Keep these `games` and `actions` for members that watch, which are drawn only as their seats first act."""
        self.check_rules(games.rules)
        if any(member.watches for member in self.members):
            for game, action in zip(games, actions, strict=True):
                self._memories[game.id].moves.append((game, action))

    def game_over(self, positions: Positions) -> None:
        """Forget the games of these `positions`, and tell the members that played in them."""
        memories = [self._memories.pop(game_id, _GameMemory()) for game_id in positions.ids.tolist()]
        for memory in memories:
            self._tell_new_moves(memory)
        for index, member in enumerate(self.members):
            rows = [row for row, memory in enumerate(memories) if memory.seats_of(index)]
            if rows and member.hears_game_over:
                member.game_over(positions[rows])

    def _tell_new_moves(self, memory: _GameMemory) -> None:
        """Tell each member that plays in this game, and watches, the moves that it has not yet been told."""
        if not memory.moves:
            return
        for index in set(memory.member_in_seat.values()):
            member = self.members[index]
            if not member.watches:
                continue
            seats = memory.seats_of(index)
            for game, action in memory.moves[memory.moves_told[index] :]:
                if seats != {game.to_act}:  # A member with a single seat is not told its own moves.
                    member.watch(Games([game]), np.array([action]))
            memory.moves_told[index] = len(memory.moves)

    def __copy__(self) -> Self:
        """A copy with its own memories and random numbers, and a shallow copy of each member."""
        copied_members = {id(member): copy.copy(member) for member in self.members}
        return copy.deepcopy(self, copied_members)
