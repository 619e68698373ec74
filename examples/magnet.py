"""A magnet PPO, which is pulled towards a slowly moving copy of itself, with settings and state of its own.

Regularising towards such a magnet damps the cycles of self-play in games with mixed strategies (Sokota et al., 2023).
This command tries three strengths of the pull, and gives the exact exploitability of each:

    twod sweep --task sealed --learner examples/magnet.py:Magnet --pull 0 0.1 0.3 --exact
"""

import copy
import dataclasses

import torch

from twod_agents.training import PPO, Settings


@dataclasses.dataclass(frozen=True, kw_only=True)
class MagnetSettings(Settings):
    pull: float = 0.1  # the weight of the KL divergence from the magnet
    drift: float = 0.05  # how far the magnet moves towards the policy in an update


def log_probs(network, batch):
    logits = network(batch.observations)[0]  # The network's other outputs are the critic's.
    return logits.masked_fill(~batch.action_masks, -1e8).log_softmax(dim=1)


class Magnet(PPO):
    settings_class = MagnetSettings

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.magnet = copy.deepcopy(self.network).requires_grad_(False)  # Checkpoints save this attribute too.

    def loss(self, batch):
        policy_log_probs = log_probs(self.network, batch)
        magnet_log_probs = log_probs(self.magnet, batch)
        divergence = (policy_log_probs.exp() * (policy_log_probs - magnet_log_probs)).sum(dim=1).mean()
        self.logged["magnet_kl"].append(divergence.detach())
        return super().loss(batch) + self.settings.pull * divergence

    def update(self, share_done, learning_rate):
        with torch.no_grad():
            for magnet_weight, weight in zip(self.magnet.parameters(), self.network.parameters(), strict=True):
                magnet_weight.lerp_(weight, self.settings.drift)
        return super().update(share_done, learning_rate)
