"""Keeping some games of a match as replays, such as the first ten that an agent lost."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from twod_env import Replay
from twod_env.core import Bools, Doubles
from twod_env.envs import Slots

from ..matches.listening import Listener, Measure, Moves, Outcomes
from ..matches.move_log import MoveLog

REPLAY_OUTCOMES = ("lost", "won", "tied", "any")


class KeptGame(NamedTuple):
    """A replay, and the number of its game under the seed."""

    number: int
    replay: Replay


@dataclasses.dataclass(frozen=True)
class ReplayChoice:
    """Which games to keep for an agent: the first `count` with this `outcome`, which is one of REPLAY_OUTCOMES."""

    count: int
    outcome: str

    def fits(self, shares: Doubles) -> Bools:
        """Whether each game has the outcome, given the agent's share of its win."""
        if self.outcome == "lost":
            return shares == 0
        if self.outcome == "won":
            return shares == 1
        if self.outcome == "tied":
            return (shares > 0) & (shares < 1)
        return np.ones(len(shares), np.bool_)


class Replays(Measure):
    """The chosen games of a line-up's first `agent_count` agents, in a match with this `seed`.

    Attributes:
        by_agent: The games that are kept for each of those agents.
    """

    def __init__(self, agent_count: int, choice: ReplayChoice, seed: int) -> None:
        self._choice = choice
        self._seed = seed
        self.by_agent: list[list[KeptGame]] = [[] for _ in range(agent_count)]

    def new_listeners(self) -> list[Listener[Any]]:
        missing = self._choice.count - min(map(len, self.by_agent))
        if not missing:
            return []
        return [ReplayListener(len(self.by_agent), ReplayChoice(missing, self._choice.outcome), self._seed)]

    def add(self, outcomes: Outcomes) -> None:
        new_by_agent = outcomes.report_of(ReplayListener)
        if new_by_agent is None:
            return
        for kept_games, new_games in zip(self.by_agent, new_by_agent, strict=True):
            missing = self._choice.count - len(kept_games)
            kept_games.extend(new_games[:missing])


class ReplayListener(Listener[list[list[KeptGame]]]):
    """Logs all moves of a block, and reports the chosen games of the line-up's first `agent_count` agents."""

    def __init__(self, agent_count: int, choice: ReplayChoice, seed: int) -> None:
        self._agent_count = agent_count
        self._choice = choice
        self._seed = seed
        self._log = MoveLog()

    def begin(self, slots: Slots) -> None:
        self._slots = slots

    def hear(self, moves: Moves) -> None:
        self._log.hear(moves)

    def report(self, outcomes: Outcomes) -> list[list[KeptGame]]:
        by_agent = []
        for agent_index in range(self._agent_count):
            fitting_rows = np.flatnonzero(self._choice.fits(outcomes.shares[:, agent_index]))
            by_agent.append([self._kept_game(row) for row in fitting_rows[: self._choice.count].tolist()])
        return by_agent

    def _kept_game(self, row: int) -> KeptGame:
        rules = self._slots.rules
        holders = self._slots.holders
        number = int(self._slots.numbers[row])
        unnamed = Replay.from_actions(rules, self._log.actions_in(row), seed=self._seed, game_number=number)
        names = tuple(holders.agents[holder].name for holder in holders.by_seat[row])
        return KeptGame(number, Replay(rules, unnamed.moves, names))
