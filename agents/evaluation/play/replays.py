"""Chosen games of an evaluation, kept as they are played."""

import dataclasses

import numpy as np

from twod_env import Games, Replay, Rules
from twod_env.core import Doubles, Ints

REPLAY_OUTCOMES = ("lost", "won", "tied", "any")


@dataclasses.dataclass(frozen=True)
class Wanted:
    """So many games with this outcome, for each agent that gets a result."""

    outcome: str
    count: int

    def rows(self, shares: Doubles) -> Ints:
        fits = {"lost": shares == 0, "won": shares == 1, "tied": shares % 1 > 0, "any": shares >= 0}
        return np.flatnonzero(fits[self.outcome])[: self.count]


@dataclasses.dataclass(frozen=True)
class KeptGame:
    number: int
    names: tuple[str, ...]
    actions: Ints

    def replay(self, rules: Rules, seed: int) -> Replay:
        return Replay(
            rules, Replay.from_actions(rules, self.actions, seed=seed, game_number=self.number).moves, self.names
        )


class ActionLog:
    """Follows a block's games."""

    def __init__(self) -> None:
        self._turns: list[tuple[Ints, Ints]] = []

    def watch(self, _place: int, slots: Ints, _games: Games, actions: Ints) -> None:
        self._turns.append((slots, np.array(actions)))

    def of(self, rows: Ints) -> list[Ints]:
        slots, actions = (np.concatenate(column) for column in zip(*self._turns, strict=True))
        return [actions[slots == row] for row in rows]
