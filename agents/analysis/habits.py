"""Counting when an agent banks and plays jokers, for a report's pictures."""

from typing import Any

import numpy as np

from twod_env import JOKERS, Games
from twod_env.core import BANK, BUST_WAYS, EXIT, JOKER_OF, Doubles, Ints
from twod_env.envs import Slots
from twod_env.game import Agent, states_of

from ..matches.listening import Listener, Measure, Moves, Outcomes

# Listening is slow, so only the first blocks of a match are counted: 20,480 games, or 120 with a searching agent.
COUNTED_BLOCKS = 5
# The edges of the cells in which exit decisions are counted.
RISK_EDGES = np.array([1, 5, 9, 13, 19])  # ways out of 36 to bust
STAKE_EDGES = np.arange(0, 81, 4)
LEAD_EDGES = np.arange(-68, 69, 8)
_EDGES = (RISK_EDGES, STAKE_EDGES, LEAD_EDGES)


class Habits:
    """One agent's decisions, counted.

    Attributes:
        reference: The name of an agent that was asked about the same positions for comparison, if one was.
        games: In how many games the decisions were counted.
        asked: Exit decisions, by [bust risk, stake, lead].
        banked: In the same cells, the decisions in which the agent banked.
        reference_banked: In the same cells, the sum of the reference agent's chances of banking.
        offered: For each joker, the decisions in which it was legal.
        played: How often each joker was played, by [joker, 0 while in the round or 1 after leaving it].
    """

    def __init__(self, reference: Agent | None, games: int = 0) -> None:
        self.reference = reference.name if reference else None
        self.games = games
        cells = [len(edges) - 1 for edges in _EDGES]
        self.asked = np.zeros(cells)
        self.banked = np.zeros(cells)
        self.reference_banked = np.zeros(cells)
        self.offered = np.zeros(len(JOKERS))
        self.played = np.zeros((len(JOKERS), 2))

    def add(self, other: "Habits") -> None:
        self.games += other.games
        self.asked += other.asked
        self.banked += other.banked
        self.reference_banked += other.reference_banked
        self.offered += other.offered
        self.played += other.played

    def count_jokers(self, games: Games, actions: Ints) -> None:
        joker_of_action = np.array(JOKER_OF[: games.rules.num_actions])
        masks = games.action_masks()
        seats_in_round = states_of(games)["in_round"]  # a bit for each seat
        has_left = ((seats_in_round >> games.to_act) & 1) == 0
        for joker in range(len(JOKERS)):
            is_offered = masks[:, joker_of_action == joker].any(axis=1)
            is_played = joker_of_action[actions] == joker
            self.offered[joker] += is_offered.sum()
            self.played[joker] += np.bincount(has_left[is_played], minlength=2)

    def count_exits(self, games: Games, actions: Ints, reference: Agent | None) -> None:
        is_exit = states_of(games)["phase"] == EXIT
        situations = _risk_stake_and_lead(games)

        def histogram(weights: Any) -> Doubles:
            counts, _ = np.histogramdd(situations, _EDGES, weights=is_exit * weights)
            return counts

        self.asked += histogram(1)
        self.banked += histogram(actions == BANK)
        if reference is not None:
            self.reference_banked += histogram(reference.probabilities(games)[:, BANK])


def _risk_stake_and_lead(games: Games) -> tuple[Ints, Ints, Ints]:
    """For the seat to act: the ways to bust, its stake, and its lead over the best other seat, stakes included."""
    states = states_of(games)
    rows = np.arange(len(games))
    seats = games.to_act
    totals = (states["scores"] + states["stakes"])[:, : games.rules.num_players]
    own_totals = totals[rows, seats]
    totals[rows, seats] = 0
    return BUST_WAYS[states["odds_seen"]], states["stakes"][rows, seats], own_totals - totals.max(axis=1)


class HabitCounts(Measure):
    """The habits of a line-up's first `agent_count` agents, over the first blocks of a match.

    Attributes:
        by_agent: The `Habits` of each of those agents.
    """

    def __init__(self, agent_count: int, reference: Agent | None) -> None:
        self._reference = reference
        self._blocks_left = COUNTED_BLOCKS
        self.by_agent = [Habits(reference) for _ in range(agent_count)]

    def new_listeners(self) -> list[Listener[Any]]:
        if not self._blocks_left:
            return []
        self._blocks_left -= 1
        return [HabitListener(len(self.by_agent), self._reference)]

    def add(self, outcomes: Outcomes) -> None:
        counted = outcomes.report_of(HabitListener)
        if counted is not None:
            for total, habits in zip(self.by_agent, counted, strict=True):
                total.add(habits)


class HabitListener(Listener[list[Habits]]):
    """Counts the decisions of a line-up's first `agent_count` agents."""

    def __init__(self, agent_count: int, reference: Agent | None = None) -> None:
        self._agent_count = agent_count
        self._reference = reference

    def begin(self, slots: Slots) -> None:
        self._by_agent = [Habits(self._reference, len(slots.all)) for _ in range(self._agent_count)]

    def hear(self, moves: Moves) -> None:
        if moves.agent_index < self._agent_count:
            habits = self._by_agent[moves.agent_index]
            habits.count_jokers(moves.games, moves.actions)
            habits.count_exits(moves.games, moves.actions, self._reference)

    def report(self, outcomes: Outcomes) -> list[Habits]:
        return self._by_agent
