"""Whom the learner meets: fixed agents, or itself and its past selves."""

import collections
from collections.abc import Callable, Iterable
from typing import cast

import numpy as np
import torch

from twod_env.envs import NOBODY

from ...players.policy import Policy, PolicyAgent
from ..run import Run
from .settings import Settings
from .table import Table


class Opponents:
    """Seats the opponents at a table of each size, and keeps those of self-play up to date."""

    def __init__(self, run: Run, policy: Policy, pool: Iterable[Policy], seed: int, device: torch.device) -> None:
        self._settings = settings = cast(Settings, run.settings)
        self.pool = collections.deque(pool, maxlen=settings.pool_size)
        self._random = np.random.default_rng(seed)
        self._present = PolicyAgent("itself", policy, sample=True)
        self._past = PolicyAgent("a past self", policy, sample=True)
        selves = [self._present, self._past] if settings.pool_share or settings.learn_from == "one" else []
        sizes, self.tables = settings.tables(run.rules), []
        for index, rules in enumerate(sizes):
            games = np.arange(len(range(index, settings.envs, len(sizes))))
            if agents := [run.agent(name, rules) for name in settings.opponent]:
                rivals = games % len(agents)
            else:
                rivals = np.full(len(games), NOBODY if settings.learn_from == "all" else 0)
                rivals[: round(settings.pool_share * len(games))] = 1
            self.tables.append(
                Table(rules, rivals, agents or selves, seed + index, settings.reward == "points", device)
            )

    def refresh(self, policy_now: Callable[[], Policy], updates: int) -> None:
        """Before an update: follow the learner, and draw this rollout's past self."""
        settings = self._settings
        if settings.learn_from == "one":
            self._present.policy = policy_now()
        if settings.pool_every:
            if updates % settings.pool_every == 0 or not self.pool:
                self.pool.append(policy_now())
            self._past.policy = self.pool[self._random.integers(len(self.pool))]
