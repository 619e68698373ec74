"""The settings that our PPO and stock MaskablePPO share."""

import dataclasses
from typing import Any

from twod_env import InputError, Rules
from twod_env.envs import checked_batch_size
from twod_env.extras import need_extra
from twod_env.game import MAX_HISTORY, Agent, feature_count
from twod_env.memory import check_fits_in_memory

from ..networks.activations import ACTIVATIONS
from ..players.policy_agent import PolicyAgent
from .common_settings import CommonSettings, DefaultsByCase
from .setting_fields import setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class ActorCriticSettings(CommonSettings):
    """The base of the settings of the methods that train a policy and a critic in torch."""

    steps_per_graded_game = 4000

    opponent: tuple[str, ...] = setting(
        (), "train against this fixed agent, or an even mixture of these, and not itself"
    )
    sample: bool | None = setting(
        None, "policies sample, as opponents and where the run is measured (default: under sealed exits)"
    )
    reward: str = setting("win", "what the learner is paid for", choices=("win", "points"))
    history: int | None = setting(
        None, "observations also show each other seat's last so many decisions in the game", high=MAX_HISTORY
    )
    activation: str | None = setting(None, "activation after each hidden layer", choices=tuple(ACTIVATIONS))
    envs: int = setting(1024, "games played at once", low=1)
    rollout_steps: int = setting(16, "steps in each game between updates; our PPO counts throws here too", low=2)
    epochs: int = setting(1, "passes over each rollout", low=1, high=1000)
    gamma: float = setting(1.0, "discount for each of a seat's own steps", high=1)
    gae_lambda: float = setting(0.7, "lambda of advantage estimation, for each of a seat's own steps", high=1)
    clip_range: float = setting(0.2, "limit on the change of the probability ratio", high=10)
    entropy: float = setting(0.1, "entropy bonus at the start", high=10)
    final_entropy: float | None = setting(None, "entropy bonus at the end; it changes linearly", high=10)
    value_weight: float = setting(0.5, "weight of the critic's loss", high=100)
    max_grad_norm: float = setting(0.5, "gradients are clipped to this length", high=10**6)
    device: str = setting("cpu", "torch device: cpu, cuda, cuda:1, mps or auto")

    @property
    def rows(self) -> int:
        """The number of steps in one rollout, over all its games."""
        return self.envs * self.rollout_steps

    @property
    def minibatches(self) -> int:
        """The number of minibatches in one epoch."""
        return max(1, round(self.rows / self.batch_size))

    @property
    def history_length(self) -> int:
        """The number of each other seat's decisions in an observation. It is 0 if `history` is unset."""
        return self.history or 0

    @property
    def policies_sample(self) -> bool | None:
        return self.sample

    def entropy_at(self, share_done: float) -> float:
        """Give the weight of the entropy bonus when `share_done` of the run, from 0 to 1, is done."""
        final_entropy = self.final_entropy or 0.0
        return self.entropy + share_done * (final_entropy - self.entropy)

    def shape_of(self, start: Agent | None) -> dict[str, Any]:
        if not isinstance(start, PolicyAgent):
            raise InputError(f"{self.init} is not a trained policy")
        if start.policy.greedy:
            raise InputError(f"{self.init} gives action values and not logits, so a policy cannot start from it")
        if start.policy.shape.get("hidden") == ():
            raise InputError(f"{self.init} has no hidden layer, and training needs one")
        return dict(start.policy.shape)

    def defaults_under(self, rules: Rules, cases: DefaultsByCase | None = None) -> dict[str, Any]:
        return {"sample": rules.sealed_exits, "final_entropy": 0.0, **self.base_defaults}

    def self_play_opponents(self) -> list[str]:
        return [] if self.opponent else ["itself"]

    def check(self, rules: Rules) -> None:
        checked_batch_size(self.envs, rules, self.history_length)
        self._check_memory(rules)
        self._check_device()

    def _check_memory(self, rules: Rules) -> None:
        """Refuse a rollout that would not fit in memory. The sizes are generous estimates."""
        bytes_per_step = 24 * feature_count(rules.num_players, self.history_length) + 400
        minibatch_rows = min(self.rows, self.batch_size)
        activation_bytes = 32 * minibatch_rows * sum(self.widths) * rules.num_players
        check_fits_in_memory(f"a rollout of {self.rows:,} steps", self.rows * bytes_per_step + activation_bytes)

    def _check_device(self) -> None:
        if self.device in ("cpu", "auto"):
            return
        try:
            need_extra("train", "torch").zeros(1, device=self.device).item()
        except Exception as error:  # Each backend has its own way to be absent.
            first_line = str(error).splitlines()[0]
            reason, _, _ = first_line.partition(". ")  # torch may go on with a list of all its backends.
            raise InputError(f"cannot use the device {self.device!r}: {reason}") from None
