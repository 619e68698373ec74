"""The agent that plays by a policy's logits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import Games, InputError, Positions, Rules
from twod_env.core import (
    PASS,
    Doubles,
    Ints,
)
from twod_env.game import Agent, states_of
from twod_env.notes import warn

from .action_values import weigh_actions
from .policy import Policy
from .policy_kernels import best_legal
from .probabilities import one_hot


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


class PolicyAgent(Agent):
    """Plays a policy's most likely legal action, or samples one."""

    rules: Rules
    can_sample = True
    value_noise = 0.02  # about how far its critic's values of two moves can be from their true difference

    def __init__(self, name: str, policy: Policy, sample: bool | None = None) -> None:
        self.name, self.policy, self.rules, self.plays_any_size = name, policy, policy.rules, policy.plays_any_size
        self._sample, self._playing = sample, policy.rules
        self.reseed(0)

    def prepare(self, rules: Rules | None, sample: bool | None) -> None:
        """For play under these rules. None leaves either as it is."""
        self._sample, self._playing = self._sample if sample is None else sample, rules or self._playing
        sizes = self.policy.table_sizes or (self.rules.num_players,)
        if rules is not None and rules.num_players not in sizes:
            trained = ", ".join(map(str, sizes))
            warn(f"{self.name} was trained for {trained} players and not for {rules.num_players}, so it may be weaker")

    @property
    def model(self) -> Policy:
        return self.policy

    def _samples_under(self, rules: Rules) -> bool:
        """Under sealed exits good play is mixed, and the greedy form of a policy says nothing of its mix."""
        return not self.policy.greedy and (rules.sealed_exits if self._sample is None else self._sample)

    @property
    def samples(self) -> bool:
        """Whether it samples under the rules that it was loaded for."""
        return self._samples_under(self._playing)

    @property
    def is_random(self) -> bool:  # type: ignore[override]
        return self.samples

    def check_rules(self, rules: Rules) -> None:
        if not self.plays_any_size:
            check_players(self.name, self.rules, rules)

    def reseed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def decide(self, games: Games) -> Ints:
        logits = self.policy.logits(games.observations())
        if self._samples_under(games.rules):
            logits += self._random.gumbel(size=logits.shape)
        if not self.policy.masked:
            asked = logits.argmax(axis=1)
            return np.where(games.action_masks()[np.arange(len(games)), asked], asked, PASS)
        actions = np.empty(len(games), np.int64)
        best_legal(states_of(games), logits, actions)
        return actions

    def probabilities(self, games: Games) -> Doubles:
        """The chances of the moves that it makes: the softmax if it samples, else 1 for the likeliest."""
        games = self._checked(games, Games)
        if not self._samples_under(games.rules):
            return one_hot(self.decide(games), games.rules)
        logits, masks = self.policy.logits(games.observations()).astype(np.float64), games.action_masks()
        chances = softmax(np.where(masks | (not self.policy.masked), logits, -np.inf))
        chances[:, PASS] += (chances * ~masks).sum(axis=1)
        return chances * masks


class JudgingPolicyAgent(PolicyAgent):
    """A policy whose critic gives win shares, so that it can also judge."""

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share. As in training, the seat to act observes, or else the roller."""
        positions = self._checked(positions, Positions)
        states, players = states_of(positions), positions.rules.num_players
        observers = np.where(states["legal"], states["polled"], states["roller"]).astype(np.int64)
        shares = softmax(self.policy.values(positions.observations(observers)).astype(np.float64))
        shares = np.take_along_axis(shares, (np.arange(players) - observers[:, None]) % players, axis=1)
        return np.where(positions.is_over[:, None], positions.win_shares(), shares)

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        return weigh_actions(self.values, self._checked(games, Games), self.probabilities)[0]


def agent_playing(name: str, policy: Policy, sample: bool | None = None) -> PolicyAgent:
    """The agent that plays by `policy`. It can also judge, if the policy's critic gives win shares."""
    kind = JudgingPolicyAgent if policy.critic == "shares" else PolicyAgent
    return kind(name, policy, sample)


def check_players(name: str, trained_on: Rules, rules: Rules, flags: str = "") -> None:
    trained, wanted = trained_on.num_players, rules.num_players
    if trained != wanted:
        raise InputError(
            f"{name} was trained for {trained} players, but this game has {wanted}. "
            f"Use --players {trained}, or train one with: python train.py {flags}--players {wanted}"
        )
