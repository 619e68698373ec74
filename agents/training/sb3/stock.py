"""Stock MaskablePPO models: a new one for a run's settings, and one that plays the moves of a policy of ours."""

import io
import warnings
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from ...networks.architectures import Shapes
from ...networks.torch_modules import TorchNetwork, set_layers
from ...players.policy import PortablePolicy
from ..actor_critic import ActorCriticSettings
from .vec_env import SeatVecEnv


class NetworkLogits(BaseFeaturesExtractor):
    """Gives the logits of one of our networks as features. Saved models name this class, so it must stay here."""

    def __init__(self, space: spaces.Box, name: str, shapes: Shapes, activation: str, actions: int) -> None:
        super().__init__(space, actions)
        self.network = TorchNetwork(name, shapes, activation)

    def forward(self, observations: torch.Tensor) -> Any:
        return self.network(observations)[0]


def new_model(env: SeatVecEnv, settings: ActorCriticSettings, device: str, **policy_options: Any) -> MaskablePPO:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a last minibatch that is smaller
        return MaskablePPO(
            "MlpPolicy",
            env,
            learning_rate=settings.learning_rate,
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            vf_coef=settings.value_weight,
            max_grad_norm=settings.max_grad_norm,
            policy_kwargs={
                "net_arch": list(settings.widths),
                "activation_fn": getattr(torch.nn, str(settings.activation)),
                **policy_options,
            },
            device=device,
        )


def linears_of(model: Any, stack: str) -> list[torch.nn.Linear]:
    """The layers of an MlpPolicy's actor or critic."""
    policy = model.policy
    if stack == "actor":
        return [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    return [*policy.mlp_extractor.value_net[::2], policy.value_net]


def zip_of(model: MaskablePPO) -> bytes:
    model.save(file := io.BytesIO())
    return file.getvalue()


def as_stock_model(policy: PortablePolicy, settings: ActorCriticSettings, steps: int) -> bytes:
    """A zip that `MaskablePPO.load` opens. Its critic gives 0, since one for all seats has no place in it."""
    env, actions = SeatVecEnv(1, rules=policy.rules), policy.rules.num_actions
    if policy.network == "mlp":  # This names nothing of ours, so it opens anywhere.
        model: Any = new_model(env, settings, "cpu", ortho_init=False)
        set_layers(linears_of(model, "actor"), policy.layers["actor"])
    else:
        shapes = {name: [weight.shape for weight, _ in stack] for name, stack in policy.layers.items()}
        network = {"name": policy.network, "shapes": shapes, "activation": policy.activation, "actions": actions}
        model = new_model(
            env, settings, "cpu", net_arch=[], features_extractor_class=NetworkLogits, features_extractor_kwargs=network
        )
        model.policy.features_extractor.network.adopt(policy.layers)
        torch.nn.init.eye_(model.policy.action_net.weight)
    for parameter in model.policy.value_net.parameters():
        torch.nn.init.zeros_(parameter)
    model.num_timesteps = steps
    return zip_of(model)
