"""What the methods that train a policy in torch share: their settings, and how torch is set up."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

from twod_env import InputError, Rules
from twod_env.core import observation_size
from twod_env.envs import checked_batch_size
from twod_env.extras import need_extra
from twod_env.memory import fits_in_memory

from ..networks.activations import ACTIVATIONS
from ..networks.batching import one_blas_thread
from ..players.policy_agent import PolicyAgent
from .options import CommonSettings, setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class ActorCriticSettings(CommonSettings):
    steps_per_graded_game = 4000

    opponent: tuple[str, ...] = setting(
        (), "train against this fixed agent, or an even mixture of these, and not itself"
    )
    sample: bool | None = setting(
        None, "policies sample, as opponents and where the run is measured (default: under sealed exits)"
    )
    reward: str = setting("win", "what the learner is paid for", choices=("win", "points"))
    activation: str | None = setting(None, "activation after each hidden layer", choices=tuple(ACTIVATIONS))
    envs: int = setting(1024, "games played at once", 1)
    rollout_steps: int = setting(16, "steps in each game between updates; our PPO counts throws here too", 2)
    epochs: int = setting(1, "passes over each rollout", 1, 1000)
    gamma: float = setting(1.0, "discount for each of a seat's own steps", 0, 1)
    gae_lambda: float = setting(0.7, "lambda of advantage estimation, for each of a seat's own steps", 0, 1)
    clip_range: float = setting(0.2, "limit on the change of the probability ratio", 0, 10)
    entropy: float = setting(0.1, "entropy bonus at the start", 0, 10)
    final_entropy: float | None = setting(None, "entropy bonus at the end; it changes linearly", 0, 10)
    value_weight: float = setting(0.5, "weight of the critic's loss", 0, 100)
    max_grad_norm: float = setting(0.5, "gradients are clipped to this length", 0, 10**6)
    device: str = setting("cpu", "torch device: cpu, cuda, cuda:1, mps or auto")

    @property
    def rows(self) -> int:
        """The steps of one rollout, in all its games."""
        return self.envs * self.rollout_steps

    @property
    def minibatches(self) -> int:
        """In one epoch."""
        return max(1, round(self.rows / self.batch_size))

    def whom_it_meets(self) -> list[str]:
        return [] if self.opponent else ["itself"]

    def entropy_at(self, share_done: float) -> float:
        """The weight of the entropy bonus when `share_done` of the run, from 0 to 1, is done."""
        return self.entropy + share_done * ((self.final_entropy or 0.0) - self.entropy)

    def shape_of(self, start: Any) -> dict[str, Any]:
        if not isinstance(start, PolicyAgent):
            raise InputError(f"{self.init} is not a trained policy")
        if start.policy.greedy:
            raise InputError(f"{self.init} gives action values and not logits, so a policy cannot start from it")
        if start.policy.shape.get("hidden") == ():
            raise InputError(f"{self.init} has no hidden layer, and training needs one")
        return dict(start.policy.shape)

    def usual_under(self, rules: Rules) -> dict[str, Any]:
        return {"sample": rules.sealed_exits, "final_entropy": 0.0, **self.usual}

    def check(self, rules: Rules) -> None:
        checked_batch_size(self.envs, rules)
        steps, features = self.rows, observation_size(rules.num_players)
        activations = 32 * min(steps, self.batch_size) * sum(self.widths) * rules.num_players
        fits_in_memory(f"a rollout of {steps:,} steps", steps * (24 * features + 400) + activations)
        if self.device not in ("cpu", "auto"):
            try:
                need_extra("train", "torch").zeros(1, device=self.device).item()
            except Exception as error:  # Each backend has its own way to be absent.
                raise InputError(f"cannot use the device {self.device!r}: {str(error).splitlines()[0]}") from None


@contextlib.contextmanager
def computing_on(threads: int) -> Iterator[None]:
    """Set up torch for speed, and put the caller's settings back afterwards."""
    torch = need_extra("train", "torch")
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # The optimiser's averages for dead units decay into these slow numbers.
    try:
        with one_blas_thread():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)
