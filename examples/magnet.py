"""A magnet PPO, which is pulled towards a slowly moving copy of itself, with settings and state of its own.

Regularising towards such a magnet damps the cycles of self-play in games with mixed strategies (Sokota et al., 2023).
This sweeps its coefficient to a table of exact exploitability:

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


class Magnet(PPO):
    settings_class = MagnetSettings

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.magnet = copy.deepcopy(self.network).requires_grad_(False)  # A checkpoint keeps it.

    def loss(self, batch):
        own, magnet = (
            network(batch.observations)[0].masked_fill(~batch.action_masks, -1e8).log_softmax(1)
            for network in (self.network, self.magnet)
        )
        divergence = (own.exp() * (own - magnet)).sum(1).mean()
        self.logged["magnet_kl"].append(divergence.detach())
        return super().loss(batch) + self.settings.pull * divergence

    def update(self, share_done, learning_rate):
        with torch.no_grad():
            for slow, fast in zip(self.magnet.parameters(), self.network.parameters(), strict=True):
                slow.lerp_(fast, self.settings.drift)
        return super().update(share_done, learning_rate)
