"""The agent that plays by a policy's logits."""

import copy
from typing import Self

import numpy as np

from twod_env import Games, InputError, Positions, Rules
from twod_env.core import PASS, Doubles, Floats, Ints
from twod_env.envs import HistoryById
from twod_env.game import Agent, states_of
from twod_env.notes import warn

from .action_values import weigh_actions
from .policy import Policy
from .policy_kernels import best_legal
from .probabilities import one_hot, softmax


class PolicyAgent(Agent):
    """Plays a policy's most likely legal action, or samples one.

    A policy that was trained without masks plays as it did then: an illegal action becomes PASS, and is counted in
    `illegal_answers`.

    Args:
        name: What tables and replays call the agent.
        policy: The trained network.
        sample: Whether to sample. With None it samples under sealed exits only, where good play has to be mixed.

    Attributes:
        originals: The agents that this one was copied from, which count its illegal actions too.
    """

    rules: Rules
    can_sample = True
    value_noise = 0.02  # about how far its critic's values of two moves can be from their true difference

    def __init__(self, name: str, policy: Policy, sample: bool | None = None) -> None:
        self.name = name
        self.policy = policy
        self.rules = policy.rules
        self.plays_any_size = policy.plays_any_size
        self._sample = sample
        self._prepared_rules = policy.rules
        self.illegal_answers = None if policy.masked else 0
        self.originals: tuple[PolicyAgent, ...] = ()
        self.reseed(0)

    def prepare(self, rules: Rules | None, sample: bool | None) -> None:
        if sample is not None:
            self._sample = sample
        if rules is None:
            return
        self._prepared_rules = rules
        trained_sizes = self.policy.table_sizes or (self.rules.num_players,)
        if rules.num_players not in trained_sizes:
            sizes = ", ".join(str(size) for size in trained_sizes)
            warn(f"{self.name} was trained for {sizes} players and not for {rules.num_players}, so it may be weaker")

    @property
    def model(self) -> Policy:
        return self.policy

    @property
    def samples(self) -> bool:
        """Whether it samples under the rules that it was loaded for."""
        return self._samples_under(self._prepared_rules)

    @property
    def is_random(self) -> bool:  # type: ignore[override]
        return self.samples

    def _samples_under(self, rules: Rules) -> bool:
        if self.policy.greedy:
            return False
        if self._sample is None:
            return rules.sealed_exits
        return self._sample

    def check_rules(self, rules: Rules) -> None:
        if not self.plays_any_size:
            check_players(self.name, self.rules, rules)

    def reseed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def decide(self, games: Games) -> Ints:
        actions, illegal_count = self._choose_actions(games)
        for agent in (self, *self.originals):
            if agent.illegal_answers is not None:
                agent.illegal_answers += illegal_count
        return actions

    def _observations(self, games: Games) -> Floats:
        return games.observations()

    def _choose_actions(self, games: Games) -> tuple[Ints, int]:
        """A legal action for each game, and how many of them are PASS in place of an illegal one."""
        logits = self.policy.logits(self._observations(games))
        if self._samples_under(games.rules):
            logits += self._random.gumbel(size=logits.shape)  # The Gumbel-max trick: the argmax is now a sample.
        if not self.policy.masked:
            wanted = logits.argmax(axis=1)
            is_legal = games.action_masks()[np.arange(len(games)), wanted]
            return np.where(is_legal, wanted, PASS), int((~is_legal).sum())
        actions = np.empty(len(games), np.int64)
        best_legal(states_of(games), logits, actions)
        return actions, 0

    def __copy__(self) -> Self:
        """A copy that counts illegal actions from 0. Matches are played by copies, so this agent counts theirs too."""
        twin = self.renamed(self.name)
        if self.illegal_answers is not None:
            twin.illegal_answers = 0
            twin.originals = (self, *self.originals)
        return twin

    def probabilities(self, games: Games) -> Doubles:
        """Games x actions: the softmax of the logits if the agent samples, and otherwise 1 for its likeliest move."""
        games = self._checked(games, Games)
        if not self._samples_under(games.rules):
            actions, _ = self._choose_actions(games)
            return one_hot(actions, games.rules)
        logits = self.policy.logits(self._observations(games)).astype(np.float64)
        masks = games.action_masks()
        if self.policy.masked:
            logits = np.where(masks, logits, -np.inf)
        chances = softmax(logits)
        chances[:, PASS] += (chances * ~masks).sum(axis=1)  # An unmasked policy's illegal actions are played as PASS.
        return chances * masks


class JudgingPolicyAgent(PolicyAgent):
    """The agent of a policy whose critic gives win shares, so that it can also value positions and moves."""

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share. As in training, the observer is the seat to act, or else the roller."""
        positions = self._checked(positions, Positions)
        states = states_of(positions)
        players = positions.rules.num_players
        observers = np.where(states["legal"], states["polled"], states["roller"]).astype(np.int64)
        logits = self.policy.values(positions.observations(observers)).astype(np.float64)
        shares_from_observer = softmax(logits)
        places_after_observer = (np.arange(players) - observers[:, None]) % players
        shares = np.take_along_axis(shares_from_observer, places_after_observer, axis=1)
        return np.where(positions.is_over[:, None], positions.win_shares(), shares)

    def action_values(self, games: Games) -> Doubles:
        """Games x actions: the critic's win share for the seat to act, one move later. NaN where a move is illegal.

        Grades, hints, reviews and the shipped agents do not call this method. They use a `Walk`, which plays on to
        the next throw, and so their numbers differ from these.
        """
        games = self._checked(games, Games)
        return weigh_actions(self.values, games, self.probabilities).values


class HistoryPolicyAgent(PolicyAgent):
    """The agent of a policy that reads the other seats' last decisions, which it learns of through `watch`.

    It has no `values`, since a position that is tried out belongs to no game that it has watched.

    Attributes:
        history: The decisions that it has watched in the games that go on.
    """

    def __init__(self, name: str, policy: Policy, sample: bool | None = None) -> None:
        super().__init__(name, policy, sample)
        self.history = HistoryById(policy.history)

    def watch(self, games: Games, actions: Ints) -> None:
        """Add a move to the history of each of these games."""
        self.history.watch(games, actions)

    def game_over(self, positions: Positions) -> None:
        """Forget the history of these games."""
        self.history.game_over(positions)

    def _observations(self, games: Games) -> Floats:
        return self.history.observations(games)

    def renamed(self, name: str) -> Self:
        """A copy with a history of its own. Two copies at one table would record each move twice in a shared one."""
        twin = super().renamed(name)
        twin.history = copy.deepcopy(self.history)
        return twin


def describe_history(agent: Agent) -> str | None:
    """A clause for an error, which says that the agent's policy reads a history. None for any other agent."""
    if not isinstance(agent, HistoryPolicyAgent):
        return None
    return f"it was trained with --history {agent.policy.history}, so it depends on a game's earlier moves"


def agent_playing(name: str, policy: Policy, sample: bool | None = None) -> PolicyAgent:
    """The agent that plays by `policy`. It can also judge, if the critic gives win shares from the position alone."""
    if policy.history:
        return HistoryPolicyAgent(name, policy, sample)
    if policy.critic == "shares":
        return JudgingPolicyAgent(name, policy, sample)
    return PolicyAgent(name, policy, sample)


def check_players(name: str, trained_on: Rules, rules: Rules, training_flags: str = "") -> None:
    """Raise `InputError` if `rules` have another number of players than the agent `name` was trained on.

    The error suggests a command that trains such an agent. `training_flags` go into it, and end with a space.
    """
    trained = trained_on.num_players
    wanted = rules.num_players
    if trained != wanted:
        raise InputError(
            f"{name} was trained for {trained} players, but this game has {wanted}. "
            f"Use --players {trained}, or train one with: python train.py {training_flags}--players {wanted}"
        )
