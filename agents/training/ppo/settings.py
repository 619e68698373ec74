"""The settings of the method `ppo`."""

import dataclasses
import math
from typing import Any

from twod_env import InputError, Rules
from twod_env.core import MAX_PLAYERS, MIN_PLAYERS

from ...networks.architectures import NETWORKS
from ..actor_critic import ActorCriticSettings
from ..options import check_resumable, documented, setting

# Under sealed exits good play is mixed, and only the entropy bonus holds a policy to its mix.
_SEALED_ENTROPY = 0.25
_FULL_GAME = {"hidden": (128, 96, 64), "learning_rate": 8e-3, "entropy": 0.3, "weight_decay": 0.05}
# Without jokers that mix is all there is to learn. Self-play circles round it, and these keep the circles small.
_MIXING_GAME = {"hidden": (64, 64), "learning_rate": 2e-3, "entropy": 0.17, "weight_decay": 0.5}
_STEPS = 8_000_000
_SEAT_STEPS = 25_000_000  # over 4 more than the number of players. A step of `seats` takes about that much longer.


@documented
@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings(ActorCriticSettings):
    """How to train with PPO. A step is one decision of the learner. Each field is also a flag of `train.py`.

    A field that is None is unset. The run fits it to the rules and to `init`, and records its value.

    A callback gets `policy_loss`, `value_loss`, `luck_loss`, `entropy`, `approx_kl`, `clip_fraction`,
    `explained_variance`, `learning_rate` and `policy_is_still`, which is 1 while a missing critic is fitted.
    """

    method = "ppo"
    purpose = "our own PPO"
    libraries = ("torch", "pytorch-optimizer")
    usual = {"activation": "ReLU", "learn_from": "all", "pool_size": 16, "pool_every": 10}

    rollout_steps: int = 24
    batch_size: int = 4096
    learning_rate: float | None = None  # type: ignore[assignment]
    entropy: float | None = None  # type: ignore[assignment]
    max_grad_norm: float = 1.0

    network: str | None = setting(
        None,
        "ours, or your torch module (default: mlp for two players, else seats)",
        choices=tuple(NETWORKS),
        code="CLASS",
    )
    table_sizes: tuple[int, ...] = setting(
        (), "train one seats network at all these numbers of players", MIN_PLAYERS, MAX_PLAYERS
    )
    learner: str | None = setting(None, "your subclass of twod_agents.training.PPO", code="CLASS")
    optimizer: str = setting("soap", "SOAP, or plain Adam", choices=("soap", "adam"))
    weight_decay: float | None = setting(None, "decoupled weight decay", 0, 10)
    learn_from: str | None = setting(
        None, "in self-play, learn from the moves of one seat or all", choices=("all", "one")
    )
    pool_share: float = setting(0.0, "share of self-play games that are against a past self", 0, 1)
    pool_size: int | None = setting(None, "past selves to keep", 1, 256)
    pool_every: int | None = setting(None, "updates between additions to the pool", 1)
    luck: str = setting("remove", "what to do with the dice's luck, as the critic sees it", choices=("remove", "keep"))
    advantage_floor: float = setting(0.03, "advantages are divided by their spread, or by this if more", 0, 10**6)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "table_sizes", tuple(sorted(set(self.table_sizes))))
        if self.opponent and self.pool_share:
            raise InputError("pool_share is part of self-play, so it cannot go with a fixed opponent")
        if (needed := max(len(self.opponent), 1) * max(len(self.table_sizes), 1)) > self.envs:
            raise InputError(f"these opponents and table sizes need at least {needed} envs, not {self.envs}")
        if self.table_sizes and self.network not in (None, "seats"):
            raise InputError(f"--table-sizes needs --network seats, since {self.network} is made for one size")

    @property
    def critic(self) -> str:
        """What the critic estimates under these rewards: "shares", "rewards" or "points"."""
        return "points" if self.reward == "points" else "shares" if self.gamma == 1 else "rewards"

    def whom_it_meets(self) -> list[str]:
        shares = {"itself": 1 - self.pool_share, "past selves": self.pool_share}
        return [name for name, share in shares.items() if share and not self.opponent]

    def tables(self, rules: Rules) -> list[Rules]:
        return [dataclasses.replace(rules, num_players=size) for size in self.table_sizes] or [rules]

    def idle(self) -> dict[str, str]:
        cases = [
            (not self.pool_share, ("pool_size", "pool_every"), "there is no --pool-share"),
            (self.opponent or self.pool_share == 1, ("learn_from",), "the learner holds one seat in every game"),
            (self.network not in (None, *NETWORKS), ("hidden", "activation"), "your network has its own shape"),
        ]
        return {name: reason for holds, names, reason in cases if holds for name in names}

    def usual_under(self, rules: Rules) -> dict[str, Any]:
        network = self.network or ("seats" if self.table_sizes or rules.num_players > 2 else "mlp")
        most_players = max(self.table_sizes or [rules.num_players])
        steps = int(round(_SEAT_STEPS / (4 + most_players), -5)) if network == "seats" else _STEPS
        if self.opponent or not rules.jokers:  # Their moves, or more throws, then come with each step.
            steps = steps * 3 // 4
        is_mixing = rules.sealed_exits and not rules.jokers and most_players == 2
        usual: dict[str, Any] = super().usual_under(rules) | (_MIXING_GAME if is_mixing else _FULL_GAME)
        entropy = usual["entropy"] if self.entropy is None else self.entropy
        final_entropy = min(_SEALED_ENTROPY, entropy) if rules.sealed_exits else 0.0
        return usual | {"network": network, "steps": steps, "final_entropy": final_entropy}

    def check(self, rules: Rules) -> None:
        super().check(rules)
        if self.network in NETWORKS:
            layers = [layer for stack in NETWORKS[self.network].shapes(self.widths, rules).values() for layer in stack]
            weights = 2 * sum((inputs + 1) * outputs for inputs, outputs in layers)  # The critic may have its own.
            updates = self.most_steps / (self.envs * self.rollout_steps)
            pool = (
                math.ceil(min(self.pool_size, updates / self.pool_every)) if self.pool_size and self.pool_every else 0
            )
            # The policy's, the learner's, and the optimiser's two averages and its eigenbases.
            bases = 4 * sum(side**2 for layer in layers for side in layer if side <= 1024)
            check_resumable((4 + pool) * weights + bases, "--hidden or --pool-size" if pool else "--hidden")
