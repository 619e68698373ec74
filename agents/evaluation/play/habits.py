"""Counting what agents do: when they bank, and how they use jokers."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from twod_env import JOKERS, Games
from twod_env.core import BANK, BUST_WAYS, EXIT, JOKER_OF, Ints
from twod_env.game import states_of

from .blocks import Series, play_block

WATCHED_BLOCKS = 5  # of each series: 20,480 games as a rule, and 120 with a searching agent
RISK_EDGES = np.array([1, 5, 9, 13, 19])  # ways out of 36 to bust
STAKE_EDGES = np.arange(0, 81, 4)
LEAD_EDGES = np.arange(-68, 69, 8)


class Habits:
    """One agent's decisions, counted.

    Attributes:
        asked, banked, reference_banked: Exit decisions by [bust risk, stake, lead]; those in which the
            agent banked; and the reference agent's chances of banking in them, summed.
        offered, played: Decisions in which each joker was legal; and its plays, by [joker, in or out].
    """

    def __init__(self, reference: Any) -> None:
        self.reference = reference
        self.games = 0
        cells = tuple(len(edges) - 1 for edges in (RISK_EDGES, STAKE_EDGES, LEAD_EDGES))
        self.asked, self.banked, self.reference_banked = np.zeros((3, *cells))
        self.offered = np.zeros(len(JOKERS))
        self.played = np.zeros((len(JOKERS), 2))

    def count(self, games: Games, actions: Ints) -> None:
        states, seats, rows = states_of(games), games.to_act, np.arange(len(games))
        jokers = np.array(JOKER_OF[: games.rules.num_actions])
        masks, is_out = games.action_masks(), states["in_round"] >> seats & 1 == 0
        for joker in range(len(JOKERS)):
            self.offered[joker] += masks[:, jokers == joker].any(axis=1).sum()
            self.played[joker] += np.bincount(is_out[jokers[actions] == joker], minlength=2)

        totals = (states["scores"] + states["stakes"])[:, : games.rules.num_players]
        own = totals[rows, seats]
        totals[rows, seats] = 0
        where = (BUST_WAYS[states["odds_seen"]], states["stakes"][rows, seats], own - totals.max(axis=1))

        def histogram(chosen: object) -> np.ndarray:
            weights = (states["phase"] == EXIT) * np.asarray(chosen)
            return np.histogramdd(where, (RISK_EDGES, STAKE_EDGES, LEAD_EDGES), weights=weights)[0]

        self.asked += histogram(True)
        self.banked += histogram(actions == BANK)
        if self.reference is not None:
            self.reference_banked += histogram(self.reference.probabilities(games)[:, BANK])


def watch_habits(played: Iterable[Series], reference: Any) -> dict[str, Habits]:
    """Play the first games of each series again, and count the habits of every agent that got a result."""
    habits: dict[str, Habits] = {}
    for series in played:
        watched = [habits.setdefault(agent.name, Habits(reference)) for agent in series.whole.lineup[: series.places]]

        def watch(place: int, _rows: Ints, games: Games, actions: Ints, watched: list[Habits] = watched) -> None:
            if place < len(watched):
                watched[place].count(games, actions)

        for block in itertools.islice(series.blocks(), WATCHED_BLOCKS):
            play_block(block, watch)
            for each in watched:
                each.games += block.count
    return habits
