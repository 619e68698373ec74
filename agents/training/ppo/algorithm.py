"""PPO for a table of seats: collect a rollout, estimate advantages, and descend the clipped loss.

Three things set it apart from CleanRL's ppo.py. The critic values every seat, so self-play needs no account of whose
turn comes next. A throw of the dice is a step of the rollout, like a decision. And the network predicts what each
outcome of a throw is worth, so that the luck of the real one can be taken out of the returns.
"""

import collections
import contextlib
import dataclasses
import math
import numbers
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from twod_env import InputError
from twod_env.checks import brief
from twod_env.core import OUTCOMES, PASS

from ...usercode.blame import source_location
from ..safeguards import LOWER_THE_RATE
from .critic import Critic
from .packing import NoCounterpartError, Packer, has_state_dict, holds_data, is_packed
from .settings import LONGEST_SOAP_SIDE, Settings
from .soap import PortableSoap
from .table import NO_THROW, Table, View

_BETAS = (0.9, 0.99)
_WARM_UP_UPDATES = 3  # The learning rate of a new optimiser rises over this many updates.
_LUCK_LOSS_WEIGHT = 0.15  # The weight of the luck's loss within the critic's loss.
# The critic's loss is small beside the policy's. It is scaled up, so that the shared layers learn most from the critic.
_CRITIC_SCALE = 40
_DEVICES_WITH_FUSED_ADAM = ("cpu", "cuda", "mps")

# The attributes of `PPO` that no checkpoint keeps. A resumed run has new games and draws, and each update a new log.
RENEWED_ATTRIBUTES = ("tables", "generator", "logged")


@dataclasses.dataclass
class Rollout:
    """Tensors of steps x games x ..., on the run's device. A step is a decision, or a throw that allows PASS alone.

    Attributes:
        observations: Steps x games x features, as the observer sees the game.
        action_masks: Steps x games x actions, True where legal.
        observers: The seat that acts. At a throw it is one of the learner's seats.
        outcomes: Which of the 27 outcomes a throw had, or -1 for a decision.
        actions: The action taken.
        log_probs: The log-probability of the action taken.
        values: Steps x games x seats, from seat 0 on: the critic's values, in units of the reward.
        luck: Steps x games x seats: what the critic takes the throw's outcome to be worth beyond an average one.
        rewards: Steps x games x seats: the rewards of the step and of the opponents' moves after it.
        dones: Whether the game ended in the step or in those moves.
        last_values: Games x seats: what the games are worth after the last step.
        lambdas: The lambda of each decision. It is the n-th root of `gae_lambda` where the learner holds n seats.
        opponents: Steps x games x other seats: who holds each, as in `Batch`. A rollout of your own may leave it out.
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
    opponents: Tensor | None = None


class Batch(NamedTuple):
    """Rows to learn from, as tensors. About three in ten are throws of the dice, and the rest decisions.

    A throw's row allows PASS alone and has an advantage of 0, so a policy loss can treat it like any other.

    Attributes:
        observations: Rows x features.
        action_masks: Rows x actions, True where legal.
        actions: The action taken in each row.
        old_log_probs: The action's log-probability when it was taken.
        advantages: The normalised advantage of the seat that acted.
        returns: Rows x seats, from the observer on, in units of the reward.
        outcomes: Which of the 27 outcomes a throw had, or -1 for a decision.
        next_values: Like `returns`, but the critic's values one step later.
        opponents: Rows x other seats, from the seat after the observer. It has the index of the member of the mixture
            that holds the seat, 0 for an opponent that is no mixture, and -1 for the learner's own seats. Several
            `opponent`s are one mixture, and so are the past selves. These are labels for a loss: no network is
            shown them. It is None if the rollout had none.
    """

    observations: Tensor
    action_masks: Tensor
    actions: Tensor
    old_log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    outcomes: Tensor
    next_values: Tensor
    opponents: Tensor | None = None


def masked_log_probs(logits: Tensor, action_masks: Tensor) -> Tensor:
    """Return rows x actions: the policy's log-probabilities, with no probability left on an illegal action."""
    masked_logits = torch.where(action_masks, logits, -1e8)
    actions_first = masked_logits.T.contiguous()  # torch's softmax is slow along a short last axis.
    return actions_first.log_softmax(0).T


def from_seat(first: Tensor, by_seat: Tensor) -> Tensor:
    """Rotate the last axis of `by_seat`, so that each row begins at its seat in `first`. `-first` rotates it back."""
    seats = torch.arange(by_seat.shape[-1], device=by_seat.device)
    return by_seat.gather(-1, (first[..., None] + seats) % len(seats))


def _mean_weights(is_decision: Tensor) -> Tensor:
    """Return the weights with which a sum over all steps is a mean over the decisions."""
    return is_decision / is_decision.sum().clamp(min=1)


def _rows_of(batch: Batch, rows: Tensor) -> Batch:
    return Batch._make(None if field is None else field.index_select(0, rows) for field in batch)


def _empty_rollout(steps: int, view: View) -> Rollout:
    """Return a rollout of zeros, with room for `steps` steps of the games in `view`."""
    games, players = view.rewards.shape
    return Rollout(
        observations=view.observations.new_zeros(steps, *view.observations.shape),
        action_masks=view.action_masks.new_zeros(steps, *view.action_masks.shape),
        observers=view.observers.new_zeros(steps, games),
        outcomes=view.outcomes.new_zeros(steps, games),
        actions=view.outcomes.new_zeros(steps, games),
        log_probs=view.rewards.new_zeros(steps, games),
        values=view.rewards.new_zeros(steps, games, players),
        luck=view.rewards.new_zeros(steps, games, players),
        rewards=view.rewards.new_zeros(steps, games, players),
        dones=view.dones.new_zeros(steps, games),
        last_values=view.rewards.new_zeros(games, players),
        lambdas=view.rewards.new_zeros(steps, games),
    )


class PPO:
    """The learner. Subclass it, override `collect`, `advantages` or `loss`, and pass the class to `train`.

    `train` makes it, with the arguments below. A checkpoint keeps its `state_dict()`.

    Args:
        network: Maps observations to (logits, values) or (logits, values, luck), as `train` describes.
        tables: The games, one batch for each table size.
        settings: The run's settings, of the class `settings_class`.
        seed: The seed of the learner's own random generator.

    Attributes:
        settings_class: A subclass of `Settings`. Its own fields become flags, keys of a config and axes of a sweep.
        share_done: How much of the run is done, from 0 to 1.
        logged: A list of numbers for each name, over all epochs and minibatches of this update. The mean of each list
            goes to the callback and the run's logs. Append your own.
    """

    settings_class: ClassVar[type[Settings]] = Settings

    def __init__(self, network: nn.Module, tables: Sequence[Table], settings: Settings, seed: int) -> None:
        self.network = network
        self.tables = tables
        self.settings = settings
        self.device = next(network.parameters()).device
        self.critic = Critic(settings.critic, self.device)
        self.generator = torch.Generator(self.device).manual_seed(seed)
        self.share_done = 0.0
        self.optimizer_updates = 0  # The updates since the optimiser was made, for its warm-up.
        self.logged: dict[str, list[Any]] = collections.defaultdict(list)
        self.new_optimizer()

    def new_optimizer(self) -> None:
        """Set `optimizer` to a fresh one for the parameters that need a gradient."""
        settings = self.settings
        parameters = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        options: dict[str, Any] = {"lr": settings.learning_rate, "betas": _BETAS, "weight_decay": settings.weight_decay}
        self.optimizer: torch.optim.Optimizer
        if settings.optimizer == "soap":  # SOAP is Adam in the eigenbasis of each layer's gradients.
            self.optimizer = PortableSoap(
                parameters, max_precondition_dim=LONGEST_SOAP_SIDE, precondition_frequency=24, **options
            )
        else:
            is_fused = self.device.type in _DEVICES_WITH_FUSED_ADAM
            self.optimizer = torch.optim.AdamW(parameters, fused=is_fused, **options)
        self.optimizer_updates = 0

    def update(self, share_done: float, learning_rate: float) -> dict[str, float]:
        """Collect one rollout, learn from it, and return the means of what was logged.

        Args:
            share_done: How much of the run is done, from 0 to 1.
            learning_rate: The rate of this update, before the warm-up. Groups of parameters keep their proportions.
        """
        self.share_done = share_done
        self.logged.clear()
        self.optimizer_updates += 1
        learning_rate = float(learning_rate) * min(1, self.optimizer_updates / _WARM_UP_UPDATES)
        self._set_learning_rate(learning_rate)

        self.network.eval()
        batches = [self.advantages(rollout) for rollout in self.collect()]
        self.network.train()
        for _ in range(self.settings.epochs):
            last_minibatch = self._train_epoch(batches)

        with torch.no_grad():
            if "policy_loss" not in self.logged:  # A subclass's loss that does not call ours still gets our metrics.
                PPO.loss(self, last_minibatch)
            means = {name: float(sum(values) / len(values)) for name, values in self.logged.items() if len(values)}
        return means | {"learning_rate": learning_rate}

    def collect(self) -> list[Rollout]:
        """Play `rollout_steps` steps in every game, and return a rollout for each table size."""
        return [self._collect_at(table) for table in self.tables]

    @torch.no_grad()
    def _collect_at(self, table: Table) -> Rollout:
        steps = cast(int, self.settings.rollout_steps)
        view = table.view
        games, players = view.rewards.shape
        rollout = _empty_rollout(steps, view)
        # The network's outputs run from the observer on. The critic reads them after the loop, all steps at once.
        value_outputs = view.rewards.new_zeros(steps, games, players)
        luck_outputs = view.rewards.new_zeros(steps, games, players, OUTCOMES)
        learner_seat_counts = torch.empty(steps, games, dtype=torch.int64)
        opponents = []

        for step in range(steps):
            rollout.observations[step] = view.observations
            rollout.action_masks[step] = view.action_masks
            rollout.observers[step] = view.observers
            rollout.outcomes[step] = view.outcomes
            learner_seat_counts[step] = table.learner_seat_counts()
            opponents.append(view.opponents)

            logits, values, *optional_luck = self.network(rollout.observations[step])
            value_outputs[step] = values
            if optional_luck:
                luck_outputs[step] = optional_luck[0]
            actions, log_probs = self._sample_actions(logits, view.action_masks)
            rollout.actions[step] = actions
            rollout.log_probs[step] = log_probs

            view = table.step(actions)
            rollout.rewards[step] = view.rewards
            rollout.dones[step] = view.dones

        values = self.critic.values(value_outputs.flatten(0, 1)).reshape(steps, games, players)
        rollout.values = from_seat(-rollout.observers, values)
        if optional_luck and self.settings.luck != "keep":
            throws = (rollout.outcomes != NO_THROW).nonzero(as_tuple=True)
            luck = torch.zeros_like(value_outputs)
            luck[throws] = self.critic.luck(value_outputs[throws], luck_outputs[throws], rollout.outcomes[throws])
            rollout.luck = from_seat(-rollout.observers, luck)
        rollout.opponents = torch.stack(opponents)
        rollout.last_values = self._bootstrap_values(view)
        rollout.lambdas = self.settings.gae_lambda ** (1 / learner_seat_counts.to(self.device))
        return rollout

    def _sample_actions(self, logits: Tensor, action_masks: Tensor) -> tuple[Tensor, Tensor]:
        """Draw a legal action for each row from the policy, and return the actions and their log-probabilities."""
        log_probs = masked_log_probs(logits, action_masks)
        # `exp` would give the same probabilities, but is slow on the huge negative logs of illegal actions.
        cumulative_probs = log_probs.T.softmax(0).cumsum(0)
        draws = torch.rand(len(logits), generator=self.generator, device=self.device)
        actions = (cumulative_probs < cumulative_probs[-1] * draws).sum(0)
        # A device that sums in parallel may round differently at each action, and leave an illegal one a chance.
        is_legal = action_masks.gather(1, actions[:, None])[:, 0]
        actions = actions.masked_fill(~is_legal, PASS)
        return actions, log_probs.gather(1, actions[:, None])[:, 0]

    def _bootstrap_values(self, view: View) -> Tensor:
        """Return games x seats, from seat 0 on: the discounted values of the positions in which a rollout stops."""
        _, value_outputs, *_ = self.network(view.observations.contiguous())
        values = from_seat(-view.observers, self.critic.values(value_outputs))
        return values * self._discounts(view.observers, view.outcomes, players=values.shape[-1])

    def _discounts(self, observers: Tensor, outcomes: Tensor, players: int) -> Tensor:
        """Return each seat's discount in each step: `gamma` if the step is that seat's decision, and otherwise 1."""
        seats = torch.arange(players, device=self.device)
        is_decision = (outcomes == NO_THROW)[..., None]
        is_observer = observers[..., None] == seats
        return torch.where(is_decision & is_observer, self.settings.gamma, 1.0)

    @torch.no_grad()
    def advantages(self, rollout: Rollout) -> Batch:
        """Turn a `rollout` into a `Batch`, by generalised advantage estimation (GAE) with the dice's luck taken out."""
        returns, next_values = self._lambda_returns(rollout)
        unexplained = (returns - rollout.values).var() / (returns.var() + 1e-12)
        self.logged["explained_variance"].append(1 - unexplained)

        # From here on the seats run from the observer, as the network's outputs do.
        returns = from_seat(rollout.observers, returns)
        next_values = from_seat(rollout.observers, next_values)
        values = from_seat(rollout.observers, rollout.values)
        observer_advantages = (returns - values)[..., 0]
        advantages = self._normalise(observer_advantages, is_decision=rollout.outcomes == NO_THROW)
        return Batch(
            observations=rollout.observations.flatten(0, 1),
            action_masks=rollout.action_masks.flatten(0, 1),
            actions=rollout.actions.flatten(0, 1),
            old_log_probs=rollout.log_probs.flatten(0, 1),
            advantages=advantages.flatten(0, 1),
            returns=returns.flatten(0, 1),
            outcomes=rollout.outcomes.flatten(0, 1),
            next_values=next_values.flatten(0, 1),
            opponents=None if rollout.opponents is None else rollout.opponents.flatten(0, 1),
        )

    def _lambda_returns(self, rollout: Rollout) -> tuple[Tensor, Tensor]:
        """Return the TD(λ) returns less the luck, and the one-step targets. Both are steps x games x seats."""
        values = rollout.values
        is_decision = rollout.outcomes == NO_THROW
        lambdas = torch.where(is_decision, rollout.lambdas, 1.0)[..., None]
        discounts = self._discounts(rollout.observers, rollout.outcomes, players=values.shape[-1])
        returns = torch.empty_like(values)
        next_values = torch.empty_like(values)
        value_ahead = rollout.last_values
        return_ahead = rollout.last_values
        for step in reversed(range(len(values))):
            goes_on = ~rollout.dones[step, :, None]
            next_values[step] = rollout.rewards[step] + goes_on * value_ahead
            returns[step] = rollout.rewards[step] + goes_on * return_ahead - rollout.luck[step]
            value_ahead = discounts[step] * values[step]
            return_ahead = discounts[step] * values[step].lerp(returns[step], lambdas[step])
        return returns, next_values

    def _normalise(self, advantages: Tensor, is_decision: Tensor) -> Tensor:
        """Give the decisions' advantages a mean of 0 and a spread of at most 1, and set those of the throws to 0."""
        weights = _mean_weights(is_decision)
        mean = (weights * advantages).sum()
        centred = is_decision * (advantages - mean)
        spread = (weights * centred.square()).sum().sqrt()
        # Where self-play always ties, advantages are mere noise. Scaling that up to unit size would drown
        # the entropy bonus, and the policy would drift into a corner that it never leaves.
        return centred / (spread.clamp(min=self.settings.advantage_floor) + 1e-8)

    def loss(self, batch: Batch) -> Tensor:
        """The number to minimise on one `batch`. It must be finite and have a gradient, or training raises an error."""
        settings = self.settings
        weights = _mean_weights(is_decision=batch.outcomes == NO_THROW)
        logits, values, *optional_luck = self.network(batch.observations)

        log_probs = masked_log_probs(logits, batch.action_masks)
        log_ratio = log_probs.gather(1, batch.actions[:, None])[:, 0] - batch.old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_loss = -weights @ torch.min(ratio * batch.advantages, clipped * batch.advantages)
        probs = log_probs.clamp(min=-80).exp()
        entropy = -weights @ (probs * log_probs).sum(1)

        value_loss = self.critic.losses(values, batch.returns).mean()
        luck_loss = torch.zeros_like(value_loss)
        if optional_luck and settings.luck != "keep":
            luck_loss = self.critic.luck_loss(values, optional_luck[0], batch.outcomes, batch.next_values)

        with torch.no_grad():
            metrics = {
                "policy_loss": policy_loss,
                "value_loss": value_loss,
                "luck_loss": luck_loss,
                "entropy": entropy,
                "approx_kl": weights @ (ratio - 1 - log_ratio),
                "clip_fraction": weights @ (ratio != clipped).float(),
            }
            for name, value in metrics.items():
                self.logged[name].append(value.detach())
        critic_loss = _CRITIC_SCALE * (value_loss + _LUCK_LOSS_WEIGHT * luck_loss)
        return policy_loss - settings.entropy_at(self.share_done) * entropy + settings.value_weight * critic_loss

    def _train_epoch(self, batches: list[Batch]) -> Batch:
        """Go once through the batches, which are one for each table size, and return the last minibatch."""
        losses = []
        gradient_norms = []
        shuffled_rows = [self._minibatch_rows(batch) for batch in batches]
        for rows_by_batch in zip(*shuffled_rows, strict=True):
            # One step of the optimiser learns from a minibatch of every table size.
            self.optimizer.zero_grad()
            for batch, rows in zip(batches, rows_by_batch, strict=True):
                if len(rows) == 0:
                    continue
                minibatch = _rows_of(batch, rows)
                loss = self.loss(minibatch)
                self._check_loss(loss)
                (loss / len(batches)).backward()
                losses.append(loss.detach().sum())
            gradient_norms.append(self._clip_gradients())
            self.optimizer.step()
        # Reading a number makes the CPU wait for a GPU, so these checks come once in an epoch.
        self._check_finite("value", losses)
        self._check_finite("gradient", gradient_norms)
        return minibatch

    def _minibatch_rows(self, batch: Batch) -> Sequence[Tensor]:
        """Shuffle the indices of the batch's rows, and split them among the minibatches."""
        order = torch.randperm(len(batch.actions), generator=self.generator, device=self.device)
        return order.tensor_split(self.settings.minibatches)

    def _clip_gradients(self) -> Tensor:
        """Clip the network's gradients, and return the norm that they had."""
        norm = nn.utils.clip_grad_norm_(self.network.parameters(), self.settings.max_grad_norm)
        # A gradient that is not finite is reported at the end of the epoch. Until then the optimiser must not fail.
        for parameter in self.network.parameters():
            if parameter.grad is not None:
                parameter.grad.nan_to_num_()
        return norm

    def _set_learning_rate(self, learning_rate: float) -> None:
        """Give `learning_rate` to the main group of parameters, and keep the other groups in proportion to it.

        The main group is the one whose first rate was nearest to the run's `learning_rate` setting, and not 0.
        """
        groups = self.optimizer.param_groups
        first_rates = [group.setdefault("first_lr", group["lr"]) for group in groups]
        run_rate = self.settings.learning_rate or 0
        nonzero_rates = [rate for rate in first_rates if rate]
        main_rate = min(nonzero_rates, key=lambda rate: abs(rate - run_rate), default=0)
        for group, first_rate in zip(groups, first_rates, strict=True):
            proportion = first_rate / main_rate if main_rate else 1
            group["lr"] = learning_rate * proportion

    def _check_loss(self, loss: object) -> None:
        """Raise InputError unless `loss`, which may come from a user's subclass, can be minimised."""
        if isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad:
            return
        shape = tuple(loss.shape) if isinstance(loss, Tensor) else ()
        description = f"one of the shape {shape}" if shape else brief(loss)
        raise InputError(
            f"the loss{source_location(self.loss)} must be a tensor of one number with a gradient, not {description}"
        )

    def _check_finite(self, quantity: str, values: list[Tensor]) -> None:
        """Raise InputError unless all `values` are finite. The error points to the user's code, if there is any."""
        total = torch.stack(values).sum().item()
        if math.isfinite(total):
            return
        user_code = source_location(self.loss) or source_location(self.network.forward)
        if user_code:
            raise InputError(f"the {quantity} of the loss is not finite ({total}), with your code{user_code}")
        raise InputError(f"training diverged: the {quantity} of the loss is not finite ({total}). {LOWER_THE_RATE}")

    def state_dict(self) -> dict[str, Any]:
        """Return the state of the learner's attributes, which a checkpoint keeps.

        It has every number, string, tensor, array and random generator, everything with a `state_dict()` of its own,
        such as a module or an optimiser, and every list, tuple, deque, set, dict, `Batch` and `Rollout` of those.
        Override this and `load_state_dict` to keep more, as tensors, numbers, strings, lists and dicts.
        """
        packer = self._packer()
        state: dict[str, Any] = {}
        for name, value in vars(self).items():
            if isinstance(value, Tensor | numbers.Real | np.bool_):
                state[name] = value
            elif has_state_dict(value):
                state[name] = value.state_dict()
            elif name not in RENEWED_ATTRIBUTES:
                packed = packer.pack(value)
                if holds_data(packed):
                    state[name] = packed
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Put `state` back. This is called after `__init__`, which must have made every module and optimiser."""
        for name, saved in state.items():
            current: Any = getattr(self, name, None)
            if is_packed(saved):
                with contextlib.suppress(NoCounterpartError):  # The caller compares, and reports what is not back.
                    setattr(self, name, self._packer().unpack(saved, current))
            elif hasattr(current, "load_state_dict"):
                current.load_state_dict(saved)
            elif isinstance(current, Tensor) and current.requires_grad and current.is_leaf:
                current.data.copy_(saved)  # An optimiser holds this very tensor.
            elif isinstance(saved, Tensor):
                setattr(self, name, saved.to(self.device))
            elif isinstance(saved, numbers.Real):
                setattr(self, name, saved)

    def _packer(self) -> Packer:
        return Packer(self.device, record_classes=(Batch, Rollout, View))
