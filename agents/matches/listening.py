"""How anything beyond the result is measured in a match, such as luck, grades, habits or replays.

A match is played in blocks, perhaps in other processes. So a `Measure` stays with the match, and makes a `Listener`
for each block. The listener hears the block's moves, and its report comes back with the block's `Outcomes`. In order:

1. `Measure.new_listeners`, once for each block. With workers, this runs some blocks ahead of step 3.
2. `Listener.begin`, `hear` and `report`, in the process that plays the block.
3. `Measure.add`, which gets the report from `outcomes.report_of(TheListenerClass)`.
4. `Measure.amend`, whenever the match is asked for a result.

A listener hears only the agents' decisions. It is not told of throws, busts or the ends of rounds. To see those, it
must follow the dice itself, as `LuckListener` in `analysis/luck.py` does.
"""

import abc
import dataclasses
from typing import Any, Generic, NamedTuple, TypeVar

from twod_env import Games
from twod_env.core import Doubles, Ints
from twod_env.envs import Slots

from .results import MatchResult

Report = TypeVar("Report")


class Moves(NamedTuple):
    """One agent's moves in some games of a block.

    Attributes:
        agent_index: The agent's index in the line-up.
        rows: Which games of the block these are.
        games: Those games as they stand before the moves. Sealed answers are not hidden in them.
        actions: The move in each game.
    """

    agent_index: int
    rows: Ints
    games: Games
    actions: Ints


@dataclasses.dataclass(frozen=True)
class Outcomes:
    """How the games of a block ended.

    Attributes:
        game_numbers: The number of each game under the seed.
        seats, shares, scores: Games x agents of the line-up: where each sat, its share of the win, and its points.
        illegal_answers: For each agent, how many of its answers were replaced by PASS. None if those are errors.
        reports: The report of each listener, by the listener's class. So a block can have only one of each class.
    """

    game_numbers: Ints
    seats: Ints
    shares: Doubles
    scores: Ints
    illegal_answers: list[int | None]
    reports: dict[type, Any] = dataclasses.field(default_factory=dict)

    def report_of(self, kind: "type[Listener[Report]]") -> Report | None:
        """What the listener of this class found, or None if there was no such listener."""
        return self.reports.get(kind)


class Listener(abc.ABC, Generic[Report]):
    """Follows the games of one block, without changing them. It must be picklable, and so must its report."""

    # If True, it hears the games once they are over: the first round of all of them, then the second, and so on.
    # That is for a judge that can keep the values of only a few rounds in memory.
    hears_round_by_round = False

    def begin(self, slots: Slots) -> None:
        """The games have been dealt into `slots`, and the agents are seated."""

    @abc.abstractmethod
    def hear(self, moves: Moves) -> None:
        """These moves are about to be made."""

    @abc.abstractmethod
    def report(self, outcomes: Outcomes) -> Report:
        """What it found, now that all games are over."""


class Measure(abc.ABC):
    """Something that is measured over all blocks of one match."""

    def new_listeners(self) -> list[Listener[Any]]:
        """The listeners for the next block. Listening is slow, so give none if the outcomes are enough."""
        return []

    @abc.abstractmethod
    def add(self, outcomes: Outcomes) -> None:
        """Take in the next block. Blocks come in order."""

    def amend(self, result: MatchResult, agent_index: int) -> MatchResult:
        """The result of this agent of the line-up, with any fields that this measure fills in."""
        return result
