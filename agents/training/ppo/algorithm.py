"""PPO for a table of seats: collect a rollout, estimate advantages, and descend the clipped loss.

Three things set it apart from CleanRL's ppo.py. The critic values every seat, so self-play needs no account of whose
turn comes next. A throw of the dice is a step of the rollout, like a decision. And the network predicts what each
outcome of a throw is worth, so that the luck of the real one can be taken out of the returns.
"""

import collections
import dataclasses
import math
import numbers
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
import torch
from pytorch_optimizer import SOAP
from torch import Tensor, nn

from twod_env import InputError
from twod_env.checks import brief
from twod_env.core import OUTCOMES
from twod_env.envs import NOBODY

from ...usercode.blame import source_location
from ..options import LOWER_THE_RATE
from .critic import Critic
from .settings import Settings
from .table import NO_THROW, Table

_BETAS = (0.9, 0.99)
_WARM_UP = 3  # updates, over which the learning rate rises
_LUCK_WEIGHT = 0.15  # within the critic's loss
_CRITIC_SCALE = 40  # The shared layers learn most from the critic, whose loss is small beside the policy's.


@dataclasses.dataclass
class Rollout:
    """Tensors of steps x games x ..., on the run's device. A step is a decision, or a throw that allows PASS alone.

    Attributes:
        observations: By features, as the observer sees the game.
        action_masks: By actions, True where legal.
        observers: The seat that acts, or at a throw one of the learner's.
        outcomes: Which of the 27 outcomes a throw had, or -1 for a decision.
        actions: The action taken.
        log_probs: Its log-probability.
        values: By seats from seat 0, as the critic sees them, in units of the reward.
        luck: By seats: what the critic takes the throw's outcome to be worth beyond an average one.
        rewards: By seats, for the step and the opponents' moves after it.
        dones: The game ended in them.
        last_values: Games x seats: what the games are worth after the last step.
        lambdas: The lambda of each decision. It comes to `gae_lambda` once round the learner's seats.
    """

    observations: Tensor
    action_masks: Tensor
    observers: Tensor
    outcomes: Tensor
    actions: Tensor
    log_probs: Tensor
    values: Tensor
    luck: Tensor
    rewards: Tensor
    dones: Tensor
    last_values: Tensor
    lambdas: Tensor


class Batch(NamedTuple):
    """Rows to learn from, as tensors. About three in ten are throws of the dice, and the rest decisions.

    A throw's row allows PASS alone and has an advantage of 0, so a policy loss can treat it like any other.

    Attributes:
        observations: Rows x features.
        action_masks: Rows x actions, True where legal.
        actions: The action taken in each row.
        old_log_probs: Its log-probability when it was taken.
        advantages: Of the seat that acted, normalised.
        returns: Rows x seats, from the observer on, in units of the reward.
        outcomes: Which of the 27 outcomes a throw had, or -1 for a decision.
        next_values: Like `returns`, but the critic's values one step later.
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


def from_seat(first: Tensor, by_seat: Tensor) -> Tensor:
    """Each row, from its seat `first` on. With `-first` it turns them back."""
    seats = torch.arange(by_seat.shape[-1], device=by_seat.device)
    return by_seat.gather(-1, (first[..., None] + seats) % len(seats))


class PPO:
    """The learner. Subclass it, override `collect`, `advantages` or `loss`, and pass the class to `train`.

    `train` makes it, with the arguments below. A checkpoint keeps its `state_dict()`.

    Args:
        network: Maps observations to (logits, values) or (logits, values, luck), as `train` describes.
        tables: The games, one batch for each table size.
        settings: The run's settings, of the class `settings_class`.
        seed: Of the learner's own random generator.

    Attributes:
        settings_class: A subclass of `Settings`. Its own fields become flags, keys of a config and axes of a sweep.
        share_done: How much of the run is done, from 0 to 1.
        logged: Numbers of this update by name. Their means go to the callback and the run's logs; append your own.
    """

    settings_class: ClassVar[type[Settings]] = Settings

    def __init__(self, network: nn.Module, tables: Sequence[Table], settings: Settings, seed: int) -> None:
        self.network, self.tables, self.settings = network, tables, settings
        self.device = next(network.parameters()).device
        self.critic = Critic(settings.critic, self.device)
        self.generator = torch.Generator(self.device).manual_seed(seed)
        self.share_done, self.optimizer_updates = 0.0, 0
        self.logged: dict[str, list[Any]] = collections.defaultdict(list)
        self.new_optimizer()

    def new_optimizer(self) -> None:
        """Set `optimizer` to a fresh one for the parameters that need a gradient."""
        settings, parameters = self.settings, [each for each in self.network.parameters() if each.requires_grad]
        options: dict[str, Any] = {"lr": settings.learning_rate, "betas": _BETAS, "weight_decay": settings.weight_decay}
        self.optimizer: torch.optim.Optimizer
        if settings.optimizer == "soap":  # Adam, in the eigenbasis of each layer's gradients
            self.optimizer = SOAP(parameters, max_precondition_dim=1024, precondition_frequency=24, **options)
        else:
            self.optimizer = torch.optim.AdamW(parameters, fused=True, **options)
        self.optimizer_updates = 0

    def collect(self) -> list[Rollout]:
        """Play `rollout_steps` steps in every game, and give a rollout for each table size."""
        return [self._collect_at(table) for table in self.tables]

    @torch.no_grad()
    def _collect_at(self, table: Table) -> Rollout:
        def like(row: Tensor) -> Tensor:
            return row.new_zeros(steps, *row.shape)

        view, steps = table.view, cast(int, self.settings.rollout_steps)
        own_seats = torch.empty(steps, len(table.all), dtype=torch.int64)
        observations, action_masks, observers, outcomes, rewards, dones = map(like, view)
        actions, log_probs = like(view.outcomes), like(view.rewards[:, 0])
        outputs, luck = like(view.rewards), like(view.rewards)
        predictions = like(view.rewards[..., None].expand(-1, -1, OUTCOMES))
        for step in range(steps):
            observations[step], action_masks[step], observers[step], outcomes[step] = view[:4]
            own_seats[step] = torch.from_numpy(table.holders.at == NOBODY).sum(1)
            logits, outputs[step], *predicted = self.network(observations[step])
            if predicted:
                predictions[step] = predicted[0]
            choices = masked_log_probs(logits, view.action_masks)
            cumulative = choices.T.exp().cumsum(0)
            draws = torch.rand(len(logits), generator=self.generator, device=self.device)
            actions[step] = (cumulative < cumulative[-1] * draws).sum(0)
            log_probs[step] = choices.gather(1, actions[step, :, None])[:, 0]
            view = table.step(actions[step])
            rewards[step], dones[step] = view.rewards, view.dones
        values = self.critic.values(outputs.flatten(0, 1)).reshape(outputs.shape)
        if predicted and self.settings.luck != "keep":
            thrown = (outcomes != NO_THROW).nonzero(as_tuple=True)
            luck[thrown] = self.critic.luck(outputs[thrown], predictions[thrown], outcomes[thrown])
        last_values = from_seat(-view.observers, self.critic.values(self.network(view.observations.contiguous())[1]))
        return Rollout(
            *(observations, action_masks, observers, outcomes, actions, log_probs),
            *(from_seat(-observers, values), from_seat(-observers, luck), rewards, dones),
            last_values=last_values * self._discounts(view.observers, view.outcomes, last_values),
            lambdas=self.settings.gae_lambda ** (1 / own_seats.to(self.device)),
        )

    def _discounts(self, observers: Tensor, outcomes: Tensor, values: Tensor) -> Tensor:
        """A seat is discounted by `gamma` at each of its own decisions."""
        seats = torch.arange(values.shape[-1], device=self.device)
        return torch.where(
            (outcomes == NO_THROW)[..., None] & (observers[..., None] == seats), self.settings.gamma, 1.0
        )

    @torch.no_grad()
    def advantages(self, rollout: Rollout) -> Batch:
        """The `Batch` of a `rollout`, by generalised advantage estimation (GAE) for all seats, less the dice's luck."""
        values, decided = rollout.values, rollout.outcomes == NO_THROW
        lambdas = torch.where(decided, rollout.lambdas, 1.0)[..., None]
        discounts = self._discounts(rollout.observers, rollout.outcomes, values)
        returns, next_values = torch.empty_like(values), torch.empty_like(values)
        value_ahead = return_ahead = rollout.last_values
        for step in reversed(range(len(values))):
            goes_on = ~rollout.dones[step, :, None]
            next_values[step] = rollout.rewards[step] + goes_on * value_ahead
            returns[step] = rollout.rewards[step] + goes_on * return_ahead - rollout.luck[step]
            value_ahead = discounts[step] * values[step]
            return_ahead = discounts[step] * values[step].lerp(returns[step], lambdas[step])
        self.logged["explained_variance"].append(1 - (returns - values).var() / (returns.var() + 1e-12))

        returns, next_values, values = (from_seat(rollout.observers, each) for each in (returns, next_values, values))
        advantages, weights = (returns - values)[..., 0], decided / decided.sum().clamp(min=1)
        advantages = decided * (advantages - (weights * advantages).sum())
        # Where self-play always ties, advantages are mere noise. Scaling that up to unit size would drown
        # the entropy bonus, and the policy would drift into a corner that it never leaves.
        advantages /= (weights * advantages.square()).sum().sqrt().clamp(min=self.settings.advantage_floor) + 1e-8
        taken = (rollout.observations, rollout.action_masks, rollout.actions, rollout.log_probs)
        return Batch(*(each.flatten(0, 1) for each in (*taken, advantages, returns, rollout.outcomes, next_values)))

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
        if luck and settings.luck != "keep":
            luck_loss = self.critic.luck_loss(values, luck[0], batch.outcomes, batch.next_values)

        with torch.no_grad():
            found = {"policy_loss": policy_loss, "value_loss": value_loss, "luck_loss": luck_loss, "entropy": entropy}
            found["approx_kl"] = weights @ (ratio - 1 - log_ratio)
            found["clip_fraction"] = weights @ (ratio != clipped).float()
            for name, value in found.items():
                self.logged[name].append(value.detach())
        critic_loss = _CRITIC_SCALE * (value_loss + _LUCK_WEIGHT * luck_loss)
        return policy_loss - settings.entropy_at(self.share_done) * entropy + settings.value_weight * critic_loss

    def update(self, share_done: float, learning_rate: float) -> dict[str, float]:
        """Collect one rollout, learn from it, and give the means of what was logged.

        Args:
            share_done: How much of the run is done, from 0 to 1.
            learning_rate: For this update, before the warm-up. Groups of parameters keep their proportions.
        """
        settings, self.share_done = self.settings, share_done
        self.logged.clear()
        self.optimizer_updates += 1
        learning_rate = float(learning_rate) * min(1, self.optimizer_updates / _WARM_UP)
        self._schedule(learning_rate)

        self.network.eval()
        batches = [self.advantages(rollout) for rollout in self.collect()]
        self.network.train()
        for _ in range(settings.epochs):
            losses, norms = [], []
            orders = [torch.randperm(len(b.actions), generator=self.generator, device=self.device) for b in batches]
            # A minibatch has its share of every table size.
            for chosen in zip(*(order.tensor_split(settings.minibatches) for order in orders), strict=True):
                self.optimizer.zero_grad()
                for batch, rows in zip(batches, chosen, strict=True):
                    if len(rows):
                        minibatch = Batch(*(tensor.index_select(0, rows) for tensor in batch))
                        (loss := self._checked(self.loss(minibatch))).div(len(batches)).backward()
                        losses.append(loss.detach().sum())
                norms.append(nn.utils.clip_grad_norm_(self.network.parameters(), settings.max_grad_norm, foreach=True))
                for parameter in self.network.parameters():  # So that asking can wait until the epoch has ended.
                    parameter.grad = None if parameter.grad is None else parameter.grad.nan_to_num_()
                self.optimizer.step()
            self._check_finite("value", losses)
            self._check_finite("gradient", norms)

        with torch.no_grad():
            if "policy_loss" not in self.logged:  # A loss that does not call ours still gets the usual numbers.
                PPO.loss(self, minibatch)
            means = {name: float(sum(each) / len(each)) for name, each in self.logged.items() if len(each)}
        return means | {"learning_rate": learning_rate}

    def state_dict(self) -> dict[str, Any]:
        """Every attribute that is a module, an optimiser, a scheduler, a tensor or a plain number.

        Override it and `load_state_dict` to keep more, as tensors, numbers, strings, lists and dicts.
        """
        kept = {name: each for name, each in vars(self).items() if isinstance(each, Tensor | numbers.Real | np.bool_)}
        return kept | {name: each.state_dict() for name, each in vars(self).items() if hasattr(each, "state_dict")}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Put `state` back, after `__init__`. That must have made every module and optimiser."""
        for name, value in state.items():
            own = getattr(self, name, None)
            if hasattr(own, "load_state_dict"):
                getattr(self, name).load_state_dict(value)
            elif isinstance(own, Tensor) and own.requires_grad:  # An optimiser holds this very tensor.
                own.data.copy_(value)
            elif isinstance(value, Tensor | numbers.Real):
                setattr(self, name, value.to(self.device) if isinstance(value, Tensor) else value)

    def _schedule(self, learning_rate: float) -> None:
        """The group whose first rate is nearest to the run's gets this one."""
        rates = [group.setdefault("first_lr", group["lr"]) for group in self.optimizer.param_groups]
        main = min(rates, key=lambda rate: abs(rate - (self.settings.learning_rate or 0)) if rate else math.inf)
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"] = learning_rate * (rate / main if main else 1)

    def _checked(self, loss: Any) -> Tensor:
        if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad):
            found = f"one of the shape {tuple(loss.shape)}" if isinstance(loss, Tensor) and loss.ndim else brief(loss)
            raise InputError(
                f"the loss{source_location(self.loss)} must be a tensor of one number with a gradient, not {found}"
            )
        return loss

    def _check_finite(self, what: str, found: list[Tensor]) -> None:
        if not math.isfinite(total := torch.stack(found).sum().item()):
            if place := source_location(self.loss) or source_location(self.network.forward):
                raise InputError(f"the {what} of the loss is not finite ({total}), with your code{place}")
            raise InputError(f"training diverged: the {what} of the loss is not finite ({total}). {LOWER_THE_RATE}")
