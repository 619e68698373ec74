"""Which member of a mixture holds each seat, as far as the seat's moves have shown: the Bayesian posterior."""

import functools
from collections.abc import Sequence

import numpy as np

from twod_env import Games, Positions
from twod_env.core import Doubles, Ints
from twod_env.game import Agent

from .memo import Memo
from .probabilities import ProbabilityFunction

# No move rules a member out altogether. A network may round a near tie the other way in another batch, and whoever
# sits at the table may be no member at all.
_LEAST_LIKELIHOOD = 1e-9
# A random member without probabilities is known only by a sample of its moves. It is taken to make another this often.
_DOUBT_OF_A_SAMPLE = 0.1


class MixtureModel:
    """What an exploiter knows of a mixture: how often each member is drawn, and how each plays.

    Args:
        members: The members that can be drawn.
        prior: Each member's chance of being drawn for a seat.
        member_chances: For each member, a function that gives its chance of making each move.
    """

    def __init__(
        self, members: Sequence[Agent], prior: Sequence[float], member_chances: Sequence[ProbabilityFunction]
    ) -> None:
        self.members = tuple(members)
        self.prior = np.array(prior)
        self._memos = []
        for member, chances in zip(members, member_chances, strict=True):
            is_sampled = member.is_random and not member.offers_probabilities
            self._memos.append(Memo(functools.partial(_doubted, chances) if is_sampled else chances))

    def move_chances(self, games: Games) -> Doubles:
        """Games x members x actions: each member's chance of making each move."""
        return np.stack([memo(games) for memo in self._memos], axis=1)

    def reseed(self, seed: int) -> None:
        for member, memo in zip(self.members, self._memos, strict=True):
            member.reseed(seed)
            memo.forget()


def _doubted(sampled_moves: ProbabilityFunction, games: Games) -> Doubles:
    masks = games.action_masks()
    any_legal_move = masks / masks.sum(axis=1, keepdims=True)
    return (1 - _DOUBT_OF_A_SAMPLE) * sampled_moves(games) + _DOUBT_OF_A_SAMPLE * any_legal_move


class PosteriorAgent(Agent):
    """The base class of agents that watch a mixture's moves, and keep a posterior over its members for each seat."""

    def __init__(self, mixture: MixtureModel) -> None:
        self.mixture = mixture
        self._posteriors: dict[int, Doubles] = {}  # seats x members, by the id of the game

    def posteriors(self, games: Games) -> Doubles:
        """Games x seats x members: the chance that each member holds each seat, given the moves seen so far."""
        prior = np.tile(self.mixture.prior, (games.rules.num_players, 1))
        return np.array([self._posteriors.get(game_id, prior) for game_id in games.ids.tolist()])

    def watch(self, games: Games, actions: Ints) -> None:
        """Update the posterior of the seat that moved in each game, by Bayes' rule."""
        games = self._checked(games, Games)
        rows = np.arange(len(games))
        likelihoods = self.mixture.move_chances(games)[rows, :, actions]
        posteriors = self.posteriors(games)
        weights = posteriors[rows, games.to_act] * np.maximum(likelihoods, _LEAST_LIKELIHOOD)
        posteriors[rows, games.to_act] = weights / weights.sum(axis=1, keepdims=True)
        self._posteriors.update(zip(games.ids.tolist(), posteriors, strict=True))

    def game_over(self, positions: Positions) -> None:
        """Forget the games of these `positions`."""
        for game_id in positions.ids.tolist():
            self._posteriors.pop(game_id, None)

    def reseed(self, seed: int) -> None:
        self.mixture.reseed(seed)
        self._posteriors = {}  # A new dict, since a copy of the agent shares the old one with its original.
