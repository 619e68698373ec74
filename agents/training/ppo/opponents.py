"""Whom PPO plays against: a fixed opponent, its present policy, or a pool of its past policies."""

import collections
from collections.abc import Callable, Iterable, Sequence
from typing import cast

import numpy as np
import torch

from twod_env.game import Agent

from ...players.mixture import MixedAgent
from ...players.policy import Policy
from ...players.policy_agent import PolicyAgent, agent_playing
from ..run import Run
from .settings import Settings
from .table import Table


class Opponents:
    """Makes the run's tables, seats the opponents at them, and keeps the opponents of self-play up to date.

    In plain self-play there are no opponents: the learner holds every seat, and learns from them all.

    Args:
        run: The run, whose settings say who the opponents are.
        policy: The learner's present policy.
        pool: The learner's past policies, from a checkpoint.
        seed: Of the tables, and of the moves of the past selves.
        device: The torch device of the learner.

    Attributes:
        tables: One batch of games for each table size.
    """

    def __init__(self, run: Run, policy: Policy, pool: Iterable[Policy], seed: int, device: torch.device) -> None:
        settings = cast(Settings, run.settings)
        self._settings = settings
        self._random = np.random.default_rng(seed)
        self._present_self = agent_playing("itself", policy, sample=True)
        past_selves = [self._new_past_self(past_policy) for past_policy in pool]
        self._past_selves = collections.deque(past_selves, maxlen=settings.pool_size)

        self.tables: list[Table] = []
        table_rules = settings.tables(run.rules)
        for index, rules in enumerate(table_rules):
            shares = {run.opponent(rules): 1.0} if settings.opponent else self._self_play_shares()
            games = len(range(index, settings.envs, len(table_rules)))  # The games are dealt out to the tables in turn.
            table = Table(
                rules,
                games,
                opponents=list(shares),
                shares=list(shares.values()),
                seed=seed + index,
                for_points=settings.reward == "points",
                device=device,
                history=settings.history_length,
            )
            self.tables.append(table)

    @property
    def pool(self) -> list[Policy]:
        """The learner's past policies, oldest first."""
        return [agent.policy for agent in self._past_selves]

    def refresh(self, present_policy: Callable[[], Policy], updates: int) -> None:
        """Bring the opponents of self-play up to date, before the update that follows `updates` earlier ones.

        `present_policy` copies the learner's weights, so it is called only if an opponent needs them.
        """
        settings = self._settings
        if settings.learn_from == "one":
            self._present_self.policy = present_policy()
        if not settings.pool_every:
            return
        if updates % settings.pool_every == 0 or not self._past_selves:
            self._past_selves.append(self._new_past_self(present_policy()))
            for table in self.tables:
                table.holders.set_lineup(list(self._self_play_shares()))

    def _new_past_self(self, policy: Policy) -> PolicyAgent:
        agent = agent_playing("a past self", policy, sample=True)
        agent.reseed(int(self._random.integers(2**62)))
        return agent

    def _self_play_shares(self) -> dict[Agent, float]:
        """Return the learner's opponents in self-play, each with its share of the games."""
        pool_share = self._settings.pool_share
        shares: dict[Agent, float] = {}
        if self._settings.learn_from == "one":
            shares[self._present_self] = 1 - pool_share
        if pool_share:
            shares[self._mixture_of_past_selves()] = pool_share
        return shares

    def _mixture_of_past_selves(self) -> MixedAgent:
        members: Sequence[PolicyAgent] = self._past_selves
        if not members:  # The pool is empty until the first update.
            members = [self._new_past_self(self._present_self.policy)]
        return MixedAgent("past selves", members, [1 / len(members)] * len(members))
