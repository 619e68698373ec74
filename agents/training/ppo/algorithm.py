"""PPO for a table of seats: collect a rollout, estimate advantages, and descend the clipped loss.

Three things set it apart from CleanRL's ppo.py. The critic values every seat, so self-play needs no account of whose
turn comes next. A throw of the dice is a row of the rollout, like a decision. And the network predicts what each
outcome of a throw is worth, so that the luck of the real one can be taken out of the returns.
"""

import collections
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from pytorch_optimizer import SOAP
from torch import Tensor, nn

from twod_env import InputError
from twod_env.checks import brief

from ...players.blame import place_of
from ..options import LOWER_THE_RATE
from .critic import Critic
from .rollout import NO_THROW, Rollout
from .settings import Settings
from .table import Table

_BETAS = (0.9, 0.99)
_WARM_UP = 3  # updates, over which the learning rate rises
_LUCK_WEIGHT = 0.15  # within the critic's loss
_CRITIC_SCALE = 40  # The shared layers learn most from the critic, whose loss is small beside the policy's.


class Batch(NamedTuple):
    """Rows to learn from, as tensors. About a quarter of them are throws of the dice, and the rest decisions.

    A throw's row allows PASS alone and has an advantage of 0, so a policy loss can treat it like any other.

    Attributes:
        observations: Rows x features.
        action_masks: Rows x actions, True where legal.
        actions: The action taken in each row.
        old_log_probs: Its log-probability when it was taken.
        advantages: Of the seat that acted, normalised.
        returns: Rows x seats, from the observer on, in units of the reward.
        outcomes: Which of the 27 outcomes a throw had, or -1 for a decision.
        next_values: Like `returns`, but the critic's values one row later.
    """

    observations: Tensor
    action_masks: Tensor
    actions: Tensor
    old_log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    outcomes: Tensor
    next_values: Tensor


def masked_log_probs(logits: Tensor, action_masks: Tensor) -> Tensor:
    # Transposed, since torch reduces far faster across a long axis than along a short one.
    return torch.where(action_masks, logits, -1e8).T.contiguous().log_softmax(0).T


class PPO:
    """The learner. Subclass it, override `collect`, `advantages` or `loss`, and pass the class to `train`.

    `train` makes it, with the arguments below. A checkpoint keeps the network and the optimiser, and nothing else of
    your class.

    Args:
        network: Maps observations to (logits, values) or (logits, values, luck), as `train` describes.
        tables: The games, one batch for each table size.
        settings: The run's `Settings`.
        seed: Of the learner's own random generator.

    Attributes:
        share_done: How much of the run is done, from 0 to 1.
        logged: Numbers of this update by name. Their means go to the callback and TensorBoard; append your own.
    """

    def __init__(self, network: nn.Module, tables: Sequence[Table], settings: Settings, seed: int) -> None:
        self.network, self.tables, self.settings = network, tables, settings
        self.device = next(network.parameters()).device
        self.critic = Critic(settings.critic)
        self.generator = torch.Generator().manual_seed(seed)
        self.share_done = 0.0
        self.logged: dict[str, list[Any]] = collections.defaultdict(list)
        self.new_optimizer()

    def new_optimizer(self) -> None:
        """Set `optimizer` to a fresh one for the parameters that need a gradient."""
        parameters = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        options: dict[str, Any] = {"betas": _BETAS, "weight_decay": self.settings.weight_decay}
        self.optimizer: torch.optim.Optimizer
        if self.settings.optimizer == "soap":  # Adam, in the eigenbasis of each layer's gradients
            self.optimizer = SOAP(parameters, max_precondition_dim=1024, **options)
        else:
            self.optimizer = torch.optim.AdamW(parameters, fused=True, **options)
        self.optimizer_updates = 0

    @torch.no_grad()
    def collect(self) -> list[Rollout]:
        """Play `rollout_steps` decisions in every game, and give a rollout for each table size."""
        rollouts = [Rollout(table) for table in self.tables]
        for table, rollout in zip(self.tables, rollouts, strict=True):
            for _ in range(self.settings.rollout_steps):
                observations, action_masks = table.observations(), table.action_masks()
                logits, values, *_ = self.network(self._tensor(observations))
                log_probs = masked_log_probs(logits.cpu(), torch.from_numpy(action_masks))
                cumulative = log_probs.T.exp().cumsum(0)
                actions = (cumulative < cumulative[-1] * torch.rand(len(logits), generator=self.generator)).sum(0)
                log_probs = log_probs.gather(1, actions[:, None])[:, 0]
                rollout.add_decisions(observations, action_masks, actions, log_probs, self.critic.values(values).cpu())
                rollout.add_results(*table.play(actions.numpy()))
            rollout.finish()
        return rollouts

    @torch.no_grad()
    def advantages(self, rollout: Rollout) -> Batch:
        """The `Batch` of a `rollout`, by generalised advantage estimation (GAE) for all seats, less the dice's luck."""
        luck = np.zeros_like(rollout.values)
        for rows in rollout.rows_without_values():
            _, values, *predicted = self.network(self._tensor(rollout.observations[rows]))
            rollout.values[rows] = self.critic.values(values).cpu()
            if predicted and self.settings.removes_luck:
                luck[rows] = self.critic.luck(values, predicted[0], self._tensor(rollout.outcomes[rows])).cpu()
        returns, next_values = rollout.lambda_returns(luck, self.settings.gamma, self.settings.gae_lambda)

        count = len(returns)
        decided, values = rollout.outcomes[:count] == NO_THROW, rollout.values[:count]
        advantages = (returns - values)[:, 0]
        # Where self-play always ties, advantages are mere noise. Scaling that up to unit size would drown
        # the entropy bonus, and the policy would drift into a corner that it never leaves.
        spread = max(advantages[decided].std(), self.settings.advantage_floor) + 1e-8
        self.logged["explained_variance"].append(1 - (returns - values).var() / (returns.var() + 1e-12))
        advantages = decided * (advantages - advantages[decided].mean()) / spread
        taken = (rollout.observations, rollout.action_masks, rollout.actions, rollout.log_probs)
        return Batch(*(self._tensor(x[:count]) for x in (*taken, advantages, returns, rollout.outcomes, next_values)))

    def loss(self, batch: Batch) -> Tensor:
        """The number to minimise on one `batch`. It must be finite and have a gradient, or training raises an error."""
        settings, decided = self.settings, batch.outcomes == NO_THROW
        weights = decided / decided.sum().clamp(min=1)  # for means over the decisions
        logits, values, *luck = self.network(batch.observations)

        log_probs = masked_log_probs(logits, batch.action_masks)
        log_ratio = log_probs.gather(1, batch.actions[:, None])[:, 0] - batch.old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_loss = -weights @ torch.min(ratio * batch.advantages, clipped * batch.advantages)
        entropy = -weights @ (log_probs.clamp(min=-80).exp() * log_probs).sum(1)

        value_loss = self.critic.losses(values, batch.returns).mean()
        luck_loss = torch.zeros_like(value_loss)
        if luck and settings.removes_luck:
            luck_loss = self.critic.luck_loss(values, luck[0], batch.outcomes, batch.next_values)

        with torch.no_grad():
            found = {"policy_loss": policy_loss, "value_loss": value_loss, "luck_loss": luck_loss, "entropy": entropy}
            found |= {
                "approx_kl": weights @ (ratio - 1 - log_ratio),
                "clip_fraction": weights @ (ratio != clipped).float(),
            }
            for name, value in found.items():
                self.logged[name].append(value.detach())
        critic_loss = _CRITIC_SCALE * (value_loss + _LUCK_WEIGHT * luck_loss)
        return policy_loss - settings.entropy_at(self.share_done) * entropy + settings.value_weight * critic_loss

    def update(self, share_done: float, learning_rate: float) -> dict[str, float]:
        """Collect one rollout, learn from it, and give the means of what was logged.

        Args:
            share_done: How much of the run is done, from 0 to 1.
            learning_rate: For this update, before the warm-up.
        """
        settings, self.share_done = self.settings, share_done
        self.logged.clear()
        self.optimizer_updates += 1
        learning_rate *= min(1, self.optimizer_updates / _WARM_UP)
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate

        self.network.eval()
        batches = [self.advantages(rollout) for rollout in self.collect()]
        self.network.train()
        minibatches = max(1, round(settings.envs * settings.rollout_steps / settings.batch_size))
        for _ in range(settings.epochs):
            orders = [torch.randperm(len(batch.actions), generator=self.generator) for batch in batches]
            # A minibatch has its share of every table size.
            for chosen in zip(*(order.to(self.device).tensor_split(minibatches) for order in orders), strict=True):
                self.optimizer.zero_grad()
                for batch, rows in zip(batches, chosen, strict=True):
                    if len(rows):
                        minibatch = Batch(*(tensor.index_select(0, rows) for tensor in batch))
                        (self._checked(self.loss(minibatch)) / len(batches)).backward()
                norm = nn.utils.clip_grad_norm_(self.network.parameters(), settings.max_grad_norm, foreach=True)
                self._check_finite("gradient", norm)
                self.optimizer.step()

        if "policy_loss" not in self.logged:  # A loss that does not call ours still gets the usual numbers.
            with torch.no_grad():
                PPO.loss(self, minibatch)
        means = {name: math.fsum(map(float, values)) / len(values) for name, values in self.logged.items()}
        return means | {"learning_rate": learning_rate}

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def _checked(self, loss: Any) -> Tensor:
        if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad):
            found = f"one of the shape {tuple(loss.shape)}" if isinstance(loss, Tensor) and loss.ndim else brief(loss)
            raise InputError(
                f"the loss{place_of(self.loss)} must be a tensor of one number with a gradient, not {found}"
            )
        self._check_finite("value", loss)
        return loss

    def _check_finite(self, what: str, number: Tensor) -> None:
        if not math.isfinite(found := number.item()):
            if place := place_of(self.loss) or place_of(self.network.forward):
                raise InputError(f"the {what} of the loss is not finite ({found}), with your code{place}")
            raise InputError(f"training diverged: the {what} of the loss is not finite ({found}). {LOWER_THE_RATE}")
