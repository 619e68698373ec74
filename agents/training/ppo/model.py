"""MaskablePPO with rollouts that credit each seat. The policy and the update are stock."""

import io
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from twod_env import Games
from twod_env.core import Doubles, Ints

from ...players.policy import Policy
from ...players.weights import hidden_widths
from ..settings import Settings
from .buffer import SeatBuffer
from .vec_env import AllSeatsVecEnv

_MASKED = -1e8
# Starts measuring the luck that follows these actions in these games, whose dice have these keys.
LuckSource = Callable[[Games, Ints, Ints], Future[Doubles]]


class _MaskedSoftmax:
    """What the policy asks of its action distribution, at a fraction of the cost of torch's Categorical."""

    def proba_distribution(self, action_logits: torch.Tensor) -> "_MaskedSoftmax":
        self._logits = action_logits
        return self

    def apply_masking(self, masks: Any) -> None:
        allowed = torch.as_tensor(masks, device=self._logits.device)
        # Actions first: torch reduces far faster across a long axis than along a short one.
        self._log_probs = torch.where(allowed, self._logits, _MASKED).T.contiguous().log_softmax(0)

    def get_actions(self, deterministic: bool) -> torch.Tensor:
        if deterministic:
            return self._log_probs.argmax(0)
        noise = torch.rand_like(self._log_probs).clamp_(1e-20, 1 - 1e-7).log_().neg_().log_()
        return (self._log_probs - noise).max(0).indices

    def log_prob(self, actions: torch.Tensor) -> torch.Tensor:
        return self._log_probs.gather(0, actions[None])[0]

    def entropy(self) -> torch.Tensor:
        return -(self._log_probs.clamp(min=-80).exp() * self._log_probs).sum(0)


class SeatPPO(MaskablePPO):
    """Its checkpoint names nothing of ours, so `MaskablePPO.load` opens it anywhere."""

    env: AllSeatsVecEnv

    def __init__(self, env: AllSeatsVecEnv, settings: Settings, seed: int, start: Policy | None) -> None:
        widths = {"pi": list(settings.hidden), "vf": list(settings.hidden)}
        if start is not None:
            widths = {"pi": hidden_widths(start.actor), "vf": hidden_widths(start.critic)}
        super().__init__(
            "MlpPolicy",
            env,
            learning_rate=settings.learning_rate,
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            normalize_advantage=False,  # The buffer does it.
            vf_coef=settings.value_weight,
            max_grad_norm=settings.max_grad_norm,
            policy_kwargs={
                "net_arch": widths,
                "activation_fn": getattr(torch.nn, settings.activation),
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
            },
            seed=seed,
            device=settings.device,
        )
        self.set_logger(Logger(None, []))
        self.policy.action_dist = _MaskedSoftmax()  # type: ignore[assignment]
        self.rollout_buffer = SeatBuffer(  # type: ignore[assignment]
            self.n_steps, env.num_envs, env.rules, settings.advantage_floor, self.device
        )
        if start is not None:
            self._take_weights(start)

    def update(self, learning_rate: float, entropy: float, luck: LuckSource | None) -> None:
        """Collect one rollout and learn from it."""
        self._luck = luck
        self.lr_schedule, self.ent_coef = FloatSchedule(learning_rate), entropy
        self.learn(1, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]

    @torch.no_grad()
    def collect_rollouts(self, env: Any, callback: Any, rollout_buffer: Any, n_rollout_steps: int, *_: Any) -> bool:
        self.policy.set_training_mode(False)
        slots, lucks = env.batch.slots, []
        for _step in range(n_rollout_steps):
            observations, masks, seats = self._last_obs, env.action_masks(), env.batch.viewers()
            outputs = self.policy(torch.as_tensor(observations, device=self.device), action_masks=masks)
            actions, values, log_probs = (tensor.cpu().numpy().ravel() for tensor in outputs)
            if self._luck is not None:
                lucks.append(self._luck(slots.games(slots.all), actions, slots.keys.copy()))
            self._last_obs, rewards, dones = env.step_all(actions)
            step = {"observations": observations, "action_masks": masks, "actions": actions}
            rollout_buffer.add(seats, rewards, dones, old_values=values, old_log_prob=log_probs, **step)
            self.num_timesteps += env.num_envs
        values = self.policy.predict_values(torch.as_tensor(self._last_obs, device=self.device)).cpu().numpy()
        if lucks:
            rollout_buffer.take_out(np.array([luck.result() for luck in lucks]))
        rollout_buffer.finish(env.batch.viewers(), values.ravel(), self.gamma, self.gae_lambda)
        return True

    def train(self) -> None:
        # In a tiny rollout nearly every step may still be open, and one alone cannot be normalised.
        if len(self.rollout_buffer.values) > 1:
            super().train()

    def to_bytes(self) -> io.BytesIO:
        file = io.BytesIO()
        self.save(file, exclude=["_luck", "_last_obs", "_last_episode_starts"])
        return file

    @torch.no_grad()
    def _take_weights(self, start: Policy) -> None:
        networks: Any = self.policy.mlp_extractor
        linears: list[Any] = [
            *networks.policy_net[::2],
            self.policy.action_net,
            *networks.value_net[::2],
            self.policy.value_net,
        ]
        for linear, (weight, bias) in zip(linears, [*start.actor, *start.critic], strict=True):
            linear.weight.copy_(torch.from_numpy(np.ascontiguousarray(weight.T)))
            linear.bias.copy_(torch.from_numpy(bias))
