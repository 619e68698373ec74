"""Whom the learner meets: fixed agents, or itself and its past selves."""

import collections
from collections.abc import Iterable
from typing import cast

import numpy as np

from twod_env.envs import NOBODY, SeatBatch
from twod_env.game import Agent

from ...players.policy import Policy, PolicyAgent
from ..folder import Run
from ..settings import Settings


class Opponents:
    """Seats the opponents in a batch, and keeps those of self-play up to date."""

    def __init__(self, batch: SeatBatch, run: Run, policy: Policy, pool: Iterable[Policy], seed: int) -> None:
        settings = cast(Settings, run.settings)
        self.pool = collections.deque(pool, maxlen=settings.pool_size)
        self._settings = settings
        self._random = np.random.default_rng(seed)
        self._present = PolicyAgent("itself", policy, sample=True)
        self._past = PolicyAgent("a past self", policy, sample=True)
        others = batch.holders[:, 1:]
        agents: list[Agent] = [self._present, self._past]
        if settings.opponent:
            agents = [run.agent(name) for name in settings.opponent]
            others[:] = np.arange(batch.num_envs)[:, None] % len(agents)
        else:
            others[:] = NOBODY if settings.learn_from == "all" else 0
            others[: round(settings.pool_share * batch.num_envs)] = 1
        batch.opponents = agents

    def refresh(self, policy: Policy, updates: int) -> None:
        """Before an update: follow the learner, and draw this rollout's past self."""
        self._present.policy = policy
        if self._settings.pool_share:
            if updates % self._settings.pool_every == 0 or not self.pool:
                self.pool.append(policy)
            self._past.policy = self.pool[self._random.integers(len(self.pool))]
