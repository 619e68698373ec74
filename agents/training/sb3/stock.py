"""Stock MaskablePPO models: a new one for a run's settings, and one that plays the moves of a policy of ours."""

import io
import warnings
from typing import Any, cast

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from ...networks.architectures import Shapes
from ...networks.torch_modules import TorchNetwork, activation_class, set_layers
from ...players.policy import PortablePolicy
from ..actor_critic import ActorCriticSettings
from .vec_env import SeatVecEnv


class NetworkLogits(BaseFeaturesExtractor):
    """Gives the logits of one of our networks as features. Saved models name this class, so it must stay here."""

    def __init__(self, space: spaces.Box, name: str, shapes: Shapes, activation: str, actions: int) -> None:
        super().__init__(space, actions)
        self.network = TorchNetwork(name, shapes, activation)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.network(observations)[0]
        return logits


def new_model(env: SeatVecEnv, settings: ActorCriticSettings, device: str, **policy_options: Any) -> MaskablePPO:
    """Make a MaskablePPO with the run's settings. `policy_options` are added to its `policy_kwargs`."""
    # MaskablePPO warns if the last minibatch of an epoch is smaller than the others, which does no harm.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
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
                "activation_fn": activation_class(str(settings.activation)),
                **policy_options,
            },
            device=device,
        )


def actor_linears(model: MaskablePPO) -> list[torch.nn.Linear]:
    """Return the linear layers of an MlpPolicy's actor, from the input to the logits."""
    return _linears_among([*model.policy.mlp_extractor.policy_net, model.policy.action_net])


def critic_linears(model: MaskablePPO) -> list[torch.nn.Linear]:
    """Return the linear layers of an MlpPolicy's critic, from the input to the value."""
    return _linears_among([*model.policy.mlp_extractor.value_net, model.policy.value_net])


def _linears_among(modules: list[torch.nn.Module]) -> list[torch.nn.Linear]:
    return [module for module in modules if isinstance(module, torch.nn.Linear)]


def zip_of(model: MaskablePPO) -> bytes:
    """Return the file that `model.save` writes."""
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def as_stock_model(policy: PortablePolicy, settings: ActorCriticSettings, steps: int) -> bytes:
    """Return a zip that `MaskablePPO.load` opens, and whose model plays the moves of `policy`.

    The model's critic always gives 0, because our critic values all seats and has no place in it.
    """
    env = SeatVecEnv(1, history=policy.history, rules=policy.rules)
    if policy.network == "mlp":  # This model names no class of ours, so it opens without this package.
        model = new_model(env, settings, "cpu", ortho_init=False)
        set_layers(actor_linears(model), policy.layers["actor"])
    else:
        model = _model_around_network(policy, env, settings)
    for parameter in model.policy.value_net.parameters():
        torch.nn.init.zeros_(parameter)
    model.num_timesteps = steps
    return zip_of(model)


def _model_around_network(policy: PortablePolicy, env: SeatVecEnv, settings: ActorCriticSettings) -> MaskablePPO:
    """Make a model whose features are the logits of our network, and whose actor passes them on unchanged."""
    shapes = {stack: [weight.shape for weight, _ in layers] for stack, layers in policy.layers.items()}
    extractor_options = {
        "name": policy.network,
        "shapes": shapes,
        "activation": policy.activation,
        "actions": policy.rules.num_actions,
    }
    model = new_model(
        env,
        settings,
        "cpu",
        net_arch=[],
        features_extractor_class=NetworkLogits,
        features_extractor_kwargs=extractor_options,
    )
    extractor = cast(NetworkLogits, model.policy.features_extractor)
    extractor.network.load_layers(policy.layers)
    (output_layer,) = actor_linears(model)
    torch.nn.init.eye_(output_layer.weight)
    return model
