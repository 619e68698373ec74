"""Counting what agents do: when they bank, and how they use jokers."""

from typing import Any

import numpy as np

from twod_env import JOKERS, Games
from twod_env.core import BANK, BUST_WAYS, EXIT, JOKER_OF, Ints
from twod_env.game import states_of

WATCHED_BLOCKS = 5  # of each match: 20,480 games as a rule, and 120 with a searching agent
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

    def __init__(self, reference: str | None, games: int = 0) -> None:
        self.reference, self.games = reference, games
        cells = tuple(len(edges) - 1 for edges in (RISK_EDGES, STAKE_EDGES, LEAD_EDGES))
        self.asked, self.banked, self.reference_banked = np.zeros((3, *cells))
        self.offered = np.zeros(len(JOKERS))
        self.played = np.zeros((len(JOKERS), 2))

    def count(self, games: Games, actions: Ints, reference: Any) -> None:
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
        if reference is not None:
            self.reference_banked += histogram(reference.probabilities(games)[:, BANK])

    def add(self, other: "Habits") -> None:
        for name in ("games", "asked", "banked", "reference_banked", "offered", "played"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
