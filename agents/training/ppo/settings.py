"""The settings of the method `ppo`."""

import dataclasses
import math
from typing import Any

from twod_env import InputError, Rules
from twod_env.core import MAX_PLAYERS, MIN_PLAYERS

from ...networks.architectures import NETWORKS, check_reads_history
from ..actor_critic import ActorCriticSettings
from ..common_settings import DefaultsByCase
from ..safeguards import check_resumable
from ..setting_fields import documented, setting

_CASE_DEFAULTS: DefaultsByCase = {
    "any_run": {
        "hidden": (128, 96, 64),
        "learning_rate": 8e-3,
        "entropy": 0.3,
        "weight_decay": 0.05,
        "rollout_steps": 24,
        "batch_size": 4096,
    },
    # This network has further layers before and after its hidden ones, and learns as well with one hidden layer less.
    # A row costs it so much more than a step of the optimiser that smaller minibatches pay.
    "seats": {"hidden": (128, 64), "rollout_steps": 16, "batch_size": 2048},
    # With two players, sealed exits and no jokers, a mixed strategy is all there is to learn. Self-play circles round
    # it, and these defaults keep the circles small.
    "mixing_game": {"hidden": (64, 64), "learning_rate": 2e-3, "entropy": 0.17, "weight_decay": 0.5},
}

# Under sealed exits good play is a mixed strategy, and only the entropy bonus holds a policy to that mix.
_SEALED_FINAL_ENTROPY = 0.25

_DEFAULT_STEPS = 8_000_000
# A step of the `seats` network takes time in proportion to 4 + players. Its default steps are budget / (4 + players).
_SEATS_STEP_BUDGET = 25_000_000

LONGEST_SOAP_SIDE = 1024  # SOAP keeps a matrix for each side of a layer that is at most this long.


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
    base_defaults = {"activation": "ReLU", "history": 0, "learn_from": "all", "pool_size": 16, "pool_every": 10}
    case_defaults = _CASE_DEFAULTS

    # The usual settings of PPO, such as `epochs` and `clip_range`, are inherited from `ActorCriticSettings`.
    # These inherited settings have other defaults here. `defaults_under` fills in the unset ones.
    rollout_steps: int | None = None  # type: ignore[assignment]
    batch_size: int | None = None  # type: ignore[assignment]
    learning_rate: float | None = None  # type: ignore[assignment]
    entropy: float | None = None  # type: ignore[assignment]
    max_grad_norm: float = 1.0

    network: str | None = setting(
        None,
        "ours, or your torch module (default: mlp for two players or with --history, else seats)",
        choices=tuple(NETWORKS),
        code="CLASS",
    )
    table_sizes: tuple[int, ...] = setting(
        (), "train one seats network at all these numbers of players", low=MIN_PLAYERS, high=MAX_PLAYERS, is_set=True
    )
    learner: str | None = setting(None, "your subclass of twod_agents.training.PPO", code="CLASS")
    optimizer: str = setting("soap", "SOAP, or plain Adam", choices=("soap", "adam"))
    weight_decay: float | None = setting(None, "decoupled weight decay", high=10)
    learn_from: str | None = setting(
        None, "in self-play, learn from the moves of one seat or all", choices=("all", "one")
    )
    pool_share: float = setting(0.0, "share of self-play games that are against a past self", high=1)
    pool_size: int | None = setting(None, "past selves to keep", low=1, high=256)
    pool_every: int | None = setting(None, "updates between additions to the pool", low=1)
    luck: str = setting("remove", "what to do with the dice's luck, as the critic sees it", choices=("remove", "keep"))
    advantage_floor: float = setting(0.03, "advantages are divided by their spread, or by this if more", high=10**6)

    def _check_combination(self) -> None:
        super()._check_combination()
        if self.opponent and self.pool_share:
            raise InputError("pool_share is part of self-play, so it cannot go with a fixed opponent")
        if len(self.table_sizes) > self.envs:
            raise InputError(f"these table sizes need at least {len(self.table_sizes)} envs, not {self.envs}")
        if self.table_sizes and self.network not in (None, "seats"):
            raise InputError(f"--table-sizes needs --network seats, since {self.network} is made for one size")
        if self.table_sizes and self.history:
            raise InputError("--table-sizes needs --network seats, which cannot read a --history. Drop one of the two")
        if self.network is not None:
            check_reads_history(self.network, self.history_length)

    @property
    def critic(self) -> str:
        """What the critic estimates: win "shares", discounted "rewards" or "points"."""
        if self.reward == "points":
            return "points"
        return "shares" if self.gamma == 1 else "rewards"

    def tables(self, rules: Rules) -> list[Rules]:
        if not self.table_sizes:
            return [rules]
        return [dataclasses.replace(rules, num_players=size) for size in self.table_sizes]

    def idle_settings(self) -> dict[str, str]:
        reasons = {}
        if not self.pool_share:
            reasons["pool_size"] = reasons["pool_every"] = "there is no --pool-share"
        if self.opponent or self.pool_share == 1:
            reasons["learn_from"] = "the learner holds one seat in every game"
        if self.network is not None and self.network not in NETWORKS:
            reasons["hidden"] = reasons["activation"] = "your network has its own shape"
        return reasons

    def defaults_under(self, rules: Rules, cases: DefaultsByCase | None = None) -> dict[str, Any]:
        """Give the defaults of the unset settings. With `table_sizes`, the largest table's number of players counts."""
        most_players = max(self.table_sizes, default=rules.num_players)
        is_mixing_game = rules.sealed_exits and not rules.jokers and most_players == 2
        network = self.network
        if network is None:
            has_many_seats = bool(self.table_sizes) or rules.num_players > 2
            network = "seats" if has_many_seats and not self.history else "mlp"

        cases = cases or self.case_defaults
        defaults = super().defaults_under(rules)
        defaults |= cases["any_run"]
        if network == "seats":
            defaults |= cases["seats"]
        if is_mixing_game:
            defaults |= cases["mixing_game"]
        defaults["network"] = network
        defaults["steps"] = self._default_steps(network, most_players, rules)
        if rules.sealed_exits:
            first_entropy = defaults["entropy"] if self.entropy is None else self.entropy
            defaults["final_entropy"] = min(_SEALED_FINAL_ENTROPY, first_entropy)
        return defaults

    def _default_steps(self, network: str, most_players: int, rules: Rules) -> int:
        """Give a number of steps that takes about the same time under any rules."""
        steps = _DEFAULT_STEPS
        if network == "seats":
            steps = int(round(_SEATS_STEP_BUDGET / (4 + most_players), -5))
        if self.opponent or not rules.jokers:  # Each step then comes with an opponent's moves, or with more throws.
            steps = steps * 3 // 4
        return steps

    def self_play_opponents(self) -> list[str]:
        if self.opponent:
            return []
        names = []
        if self.pool_share < 1:
            names.append("itself")
        if self.pool_share > 0:
            names.append("past selves")
        return names

    def check(self, rules: Rules) -> None:
        super().check(rules)
        if self.network in NETWORKS:
            self._check_checkpoint_size(self.network, rules)

    def _check_checkpoint_size(self, network: str, rules: Rules) -> None:
        stacks = NETWORKS[network].shapes(self.widths, rules, history=self.history_length)
        layers = [layer for stack in stacks.values() for layer in stack]
        # The weights are counted twice, since the critic may have a network of its own.
        weights = 2 * sum((inputs + 1) * outputs for inputs, outputs in layers)
        past_selves = self._most_past_selves()
        # A checkpoint has the weights of the policy and of the learner, and the optimiser's two averages of them.
        copies = 4 + past_selves
        soap_matrices = 4 * sum(side**2 for layer in layers for side in layer if side <= LONGEST_SOAP_SIDE)
        check_resumable(copies * weights + soap_matrices, "--hidden or --pool-size" if past_selves else "--hidden")

    def _most_past_selves(self) -> int:
        """Give the number of past selves that the pool holds at the end of the run."""
        if not (self.pool_size and self.pool_every):
            return 0
        updates = self.most_steps / self.rows
        return math.ceil(min(self.pool_size, updates / self.pool_every))
