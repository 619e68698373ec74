"""The settings of the method `ppo`."""

import dataclasses
import math
from typing import Self

from twod_env import InputError, Rules
from twod_env.core import MAX_PLAYERS, MIN_PLAYERS

from ...networks.architectures import NETWORKS
from ..actor_critic import ActorCriticSettings
from ..options import Unchosen, UnchosenFloat, UnchosenInt, check_resumable, documented, other_default, setting

# Under sealed exits good play is mixed, and only the entropy bonus holds a policy to its mix.
_SEALED_ENTROPY = 0.25
_SEAT_STEPS = 25_000_000  # over 4 more than the number of players. A step of `seats` takes about that much longer.


@documented
@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings(ActorCriticSettings):
    """How to train with PPO. A step is one decision of the learner. Each field is also a flag of `train.py`.

    The defaults of `network`, `steps`, `final_entropy` and `sample` depend on the rules. A run records their values.

    A callback gets `policy_loss`, `value_loss`, `luck_loss`, `entropy`, `approx_kl`, `clip_fraction`,
    `explained_variance`, `learning_rate` and `policy_is_still`, which is 1 while a missing critic is fitted.
    """

    method = "ppo"
    purpose = "our own PPO"
    libraries = {  # noqa: RUF012 (a ClassVar of the base class)
        "torch": "torch",
        "pytorch_optimizer": "pytorch-optimizer",
        "stable_baselines3": "stable-baselines3",
        "sb3_contrib": "sb3-contrib",
    }

    steps: int = other_default("steps", UnchosenInt(8_000_000))
    hidden: tuple[int, ...] = other_default("hidden", (128, 96, 64))
    learning_rate: float = other_default("learning_rate", 8e-3)
    entropy: float = other_default("entropy", 0.3, ActorCriticSettings)
    final_entropy: float = other_default("final_entropy", UnchosenFloat(0.0), ActorCriticSettings)
    max_grad_norm: float = other_default("max_grad_norm", 1.0, ActorCriticSettings)

    network: str = setting(
        "",
        "ours, or your torch module (default: mlp for two players, else seats)",
        choices=tuple(NETWORKS),
        code="CLASS",
    )
    table_sizes: tuple[int, ...] = setting(
        (), "train one seats network at all these numbers of players", MIN_PLAYERS, MAX_PLAYERS
    )
    learner: str = setting("", "your subclass of twod_agents.training.PPO", code="CLASS")
    optimizer: str = setting("soap", "SOAP, or plain Adam", choices=("soap", "adam"))
    weight_decay: float = setting(0.05, "decoupled weight decay", 0, 10)
    learn_from: str = setting("all", "in self-play, learn from the moves of one seat or all", choices=("all", "one"))
    pool_share: float = setting(0.0, "share of self-play games that are against a past self", 0, 1)
    pool_size: int = setting(16, "past selves to keep", 1, 256)
    pool_every: int = setting(10, "updates between additions to the pool", 1)
    luck: str = setting(
        "remove", "what to do with the dice's luck in win rewards, as the critic sees it", choices=("remove", "keep")
    )
    advantage_floor: float = setting(0.03, "advantages are divided by their spread, or by this if more", 0, 10**6)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "table_sizes", tuple(sorted(set(self.table_sizes))))
        if self.opponent and self.pool_share:
            raise InputError("pool_share is part of self-play, so it cannot go with a fixed opponent")
        if (needed := max(len(self.opponent), 1) * max(len(self.table_sizes), 1)) > self.envs:
            raise InputError(f"these opponents and table sizes need at least {needed} envs, not {self.envs}")
        if self.table_sizes and self.network not in ("", "seats"):
            raise InputError(f"--table-sizes needs --network seats, since {self.network} is made for one size")

    @property
    def critic(self) -> str:
        """What the critic estimates under these rewards: "shares", "rewards" or "points"."""
        return "points" if self.reward == "points" else "shares" if self.gamma == 1 else "rewards"

    @property
    def removes_luck(self) -> bool:
        """Whether the dice's luck is taken out of the returns."""
        return (self.luck, self.reward) == ("remove", "win")

    def whom_it_meets(self) -> list[str]:
        shares = {"itself": 1 - self.pool_share, "past selves": self.pool_share}
        return list(self.opponent) or [name for name, share in shares.items() if share]

    def tables(self, rules: Rules) -> list[Rules]:
        return [dataclasses.replace(rules, num_players=size) for size in self.table_sizes] or [rules]

    def settled(self, rules: Rules) -> Self:
        sizes = self.table_sizes or [rules.num_players]
        network = self.network or ("seats" if self.table_sizes or rules.num_players > 2 else "mlp")
        steps, final_entropy = self.steps, self.final_entropy
        if isinstance(steps, Unchosen):
            steps = int(round(_SEAT_STEPS / (4 + max(sizes)), -5) if network == "seats" else steps)
            if self.opponent or not rules.jokers:  # Their moves, or more throws, then come with each step.
                steps = steps * 3 // 4
        if isinstance(final_entropy, Unchosen):
            final_entropy = min(_SEALED_ENTROPY, self.entropy) if rules.sealed_exits else float(final_entropy)
        return super().settled(rules).changed(network=network, steps=steps, final_entropy=final_entropy)

    def check(self, rules: Rules) -> None:
        super().check(rules)
        if self.network in NETWORKS:
            layers = [layer for stack in NETWORKS[self.network].shapes(self.hidden, rules).values() for layer in stack]
            weights = 2 * sum((inputs + 1) * outputs for inputs, outputs in layers)  # The critic may have its own.
            updates = math.inf if self.minutes else self.steps / (self.envs * self.rollout_steps)
            pool = math.ceil(min(self.pool_size, updates / self.pool_every)) if self.pool_share else 0
            # Ours, stable-baselines3's, and the optimiser's two averages and its eigenbases.
            bases = 4 * sum(side**2 for layer in layers for side in layer if side <= 1024)
            check_resumable((4 + pool) * weights + bases, "--hidden or --pool-size" if pool else "--hidden")
