"""Self-play PPO for two players, in one file that you can copy and change. One network plays both seats.

python examples/single_file_ppo.py --seed 0
python evaluate.py runs/single_file_ppo.safetensors --grade
tensorboard --logdir runs
"""

import argparse
import dataclasses
from pathlib import Path
from typing import NamedTuple

import torch
from pytorch_optimizer import SOAP
from rich.progress import track
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

import twod_agents
import twod_env

RULES = twod_env.Rules(num_players=2)


def flag(default, description):
    return dataclasses.field(default=default, metadata={"help": description})


@dataclasses.dataclass
class Settings:
    out: str = flag("runs/single_file_ppo.safetensors", "the policy file; TensorBoard's folder is made beside it")
    seed: int = flag(0, "seed of the weights, the moves and the dice")
    updates: int = flag(500, "how many rollouts to collect and learn from")
    envs: int = flag(1024, "games that are played side by side")
    rollout_steps: int = flag(16, "moves of each game in a rollout")
    minibatches: int = flag(4, "gradient steps on each rollout, which is used once")
    learning_rate: float = flag(8e-3, "the highest learning rate, which falls to zero")
    gae_lambda: float = flag(0.7**0.5, "lambda of generalized advantage estimation")
    clip_range: float = flag(0.2, "how far the ratio of new to old probability may leave 1")
    entropy_coef: float = flag(0.15, "weight of the entropy bonus, which falls to zero")
    value_coef: float = flag(20.0, "weight of the critic's loss")


class Network(nn.Module):
    """An actor and a critic on one body. The critic gives the logit of the mover's chance to win."""

    def __init__(self):
        super().__init__()
        num_features = len(twod_env.feature_names(RULES.num_players))
        layers = [nn.Linear(num_features, 128), nn.ReLU(), nn.Linear(128, 96), nn.ReLU(), nn.Linear(96, 64), nn.ReLU()]
        self.body = nn.Sequential(*layers)
        self.actor = nn.Linear(64, RULES.num_actions)
        self.critic = nn.Linear(64, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                is_head = layer in (self.actor, self.critic)
                nn.init.orthogonal_(layer.weight, gain=0.01 if is_head else 1.0)
                nn.init.zeros_(layer.bias)

    def forward(self, observations, action_masks):
        features = self.body(observations)
        logits = torch.where(action_masks, self.actor(features), -1e8)
        return logits.log_softmax(dim=1), self.critic(features)[:, 0]


class Rollout(NamedTuple):
    """Each field is steps x games. Values and rewards are seat 0's, and seat 1 gets their negatives."""

    observations: Tensor
    action_masks: Tensor
    actions: Tensor
    log_probs: Tensor
    signs: Tensor  # 1 where seat 0 moved, and -1 where seat 1 moved.
    values: Tensor
    rewards: Tensor
    dones: Tensor


class Batch(NamedTuple):
    """Each field has one row for each move, from the side of the seat that made the move."""

    observations: Tensor
    action_masks: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    win_targets: Tensor


def predict(network, step):
    """Give the policy's log-probabilities, the movers' signs, and seat 0's expected reward, from -1 to 1."""
    log_policy, win_logits = network(torch.from_numpy(step.observations), torch.from_numpy(step.action_masks))
    signs = torch.from_numpy(1 - 2 * step.to_act).float()
    return log_policy, signs, signs * torch.tanh(win_logits / 2)  # tanh(x / 2) is 2 * sigmoid(x) - 1.


@torch.no_grad()
def collect(network, env, step, settings):
    """Play on from `step`. Give the rollout, and the step at which the next rollout starts."""
    rows = []
    for _ in range(settings.rollout_steps):
        observations = torch.from_numpy(step.observations)
        action_masks = torch.from_numpy(step.action_masks)
        log_policy, signs, values = predict(network, step)
        actions = torch.multinomial(log_policy.exp(), 1)[:, 0]
        log_probs = log_policy.gather(1, actions[:, None])[:, 0]

        step = env.step(actions.numpy())
        rewards = torch.from_numpy(step.rewards[:, 0])
        dones = torch.from_numpy(step.dones)
        rows.append(Rollout(observations, action_masks, actions, log_probs, signs, values, rewards, dones))
    columns = [torch.stack(column) for column in zip(*rows, strict=True)]
    return Rollout(*columns), step


@torch.no_grad()
def make_batch(network, rollout, last_step, settings):
    """Compute TD(lambda) returns and advantages. Only the end of a game pays a reward, and nothing is discounted."""
    _, _, next_returns = predict(network, last_step)
    returns = torch.empty_like(rollout.values)
    for t in reversed(range(settings.rollout_steps)):
        returns[t] = torch.where(rollout.dones[t], rollout.rewards[t], next_returns)
        next_returns = torch.lerp(rollout.values[t], returns[t], settings.gae_lambda)

    advantages = rollout.signs * (returns - rollout.values)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    win_targets = (rollout.signs * returns + 1) / 2
    columns = [rollout.observations, rollout.action_masks, rollout.actions, rollout.log_probs, advantages, win_targets]
    return Batch(*(column.flatten(0, 1) for column in columns))


def loss_terms(network, batch, settings):
    """Give PPO's clipped loss, the critic's loss and the policy's entropy."""
    log_policy, win_logits = network(batch.observations, batch.action_masks)
    log_probs = log_policy.gather(1, batch.actions[:, None])[:, 0]
    ratio = (log_probs - batch.log_probs).exp()
    clipped_ratio = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
    policy_loss = -torch.min(ratio * batch.advantages, clipped_ratio * batch.advantages).mean()
    value_loss = nn.functional.binary_cross_entropy_with_logits(win_logits, batch.win_targets)
    policy = log_policy.clamp(min=-80).exp()  # exp is slow where it underflows, as it does for masked actions.
    entropy = -(policy * log_policy).sum(dim=1).mean()
    return policy_loss, value_loss, entropy


def train(settings, tensorboard):
    torch.manual_seed(settings.seed)
    env = twod_env.BatchEnv(settings.envs, settings.seed, rules=RULES)
    network = Network()
    # SOAP is Adam in the eigenbasis of Shampoo's preconditioner.
    optimizer = SOAP(network.parameters(), betas=(0.9, 0.99), weight_decay=0.05, precondition_frequency=24)
    batch_size = settings.envs * settings.rollout_steps

    step = env.reset()
    for update in track(range(settings.updates), "Training"):
        remaining = 1 - update / settings.updates
        warm_up = min(1, (update + 1) / 3)
        optimizer.param_groups[0]["lr"] = settings.learning_rate * remaining * warm_up

        rollout, step = collect(network, env, step, settings)
        batch = make_batch(network, rollout, step, settings)
        for rows in torch.randperm(batch_size).chunk(settings.minibatches):
            minibatch = Batch(*(column[rows] for column in batch))
            policy_loss, value_loss, entropy = loss_terms(network, minibatch, settings)
            loss = policy_loss + settings.value_coef * value_loss - settings.entropy_coef * remaining * entropy
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), max_norm=1.0)
            optimizer.step()

        for name, value in {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}.items():
            tensorboard.add_scalar(f"train/{name}", value.item(), global_step=(update + 1) * batch_size)
    return network


def main():
    parser = argparse.ArgumentParser(description="Train a two-player policy by self-play PPO.")
    for field in dataclasses.fields(Settings):
        description = f"{field.metadata['help']} (default: %(default)s)"
        parser.add_argument(
            "--" + field.name.replace("_", "-"), type=field.type, default=field.default, help=description
        )
    settings = Settings(**vars(parser.parse_args()))
    if not settings.out.endswith(".safetensors"):
        parser.error("--out must end in .safetensors")

    torch.set_num_threads(1)  # The network is too small to gain from more.
    torch.set_flush_denormal(True)  # Numbers near zero would slow the processor down.
    with SummaryWriter(Path(settings.out).with_suffix("")) as tensorboard:
        network = train(settings, tensorboard)
    twod_agents.save_policy(nn.Sequential(*network.body, network.actor), settings.out, RULES)
    print(f"Saved the policy. To see how well it plays: python evaluate.py {settings.out} --grade")


if __name__ == "__main__":
    main()
