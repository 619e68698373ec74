"""Whom the learner meets: fixed agents, or itself and its past selves."""

import collections
from collections.abc import Callable, Iterable
from typing import cast

import numpy as np

from twod_env import Rules
from twod_env.envs import NOBODY
from twod_env.game import Agent

from ...players.policy import Policy, PolicyAgent
from ..run import Run
from .settings import Settings
from .table import Table


class Opponents:
    """Seats the opponents at a table of each size, and keeps those of self-play up to date."""

    def __init__(self, run: Run, policy: Policy, pool: Iterable[Policy], seed: int) -> None:
        self._settings = settings = cast(Settings, run.settings)
        self.pool = collections.deque(pool, maxlen=settings.pool_size)
        self._random = np.random.default_rng(seed)
        self._present = PolicyAgent("itself", policy, sample=True)
        self._past = PolicyAgent("a past self", policy, sample=True)
        sizes = settings.tables(run.rules)
        self.tables = [
            self._table(run, rules, len(range(index, settings.envs, len(sizes))), seed + index)
            for index, rules in enumerate(sizes)
        ]

    def _table(self, run: Run, rules: Rules, games: int, seed: int) -> Table:
        settings = self._settings
        agents: list[Agent] = [run.agent(name, rules) for name in settings.opponent] or [self._present, self._past]
        table = Table(rules, games, agents, reward=settings.reward, illegal_action="raise")
        others = table.holders[:, 1:]
        if settings.opponent:
            others[:] = np.arange(games)[:, None] % len(agents)
        else:
            others[:] = NOBODY if settings.learn_from == "all" else 0
            others[: round(settings.pool_share * games)] = 1
        table.reset(seed)
        return table

    def refresh(self, policy_now: Callable[[], Policy], updates: int) -> None:
        """Before an update: follow the learner, and draw this rollout's past self."""
        settings = self._settings
        if settings.learn_from == "one" and not settings.opponent:
            self._present.policy = policy_now()
        if settings.pool_every:
            if updates % settings.pool_every == 0 or not self.pool:
                self.pool.append(policy_now())
            self._past.policy = self.pool[self._random.integers(len(self.pool))]
