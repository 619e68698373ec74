"""Fitting a critic before the policy learns, when a run starts from a policy that has no critic for its rewards.

The advantages of an unfitted critic would damage a good policy. So the policy's weights are frozen for a while.
"""

import dataclasses

import torch
from torch import nn

from twod_env.core import Floats

# The fitting lasts for this many steps, or for this share of the rest of the run if that ends sooner.
_MOST_STEPS = 400_000
_SHARE_OF_REST = 0.2


@dataclasses.dataclass(frozen=True)
class CriticFitting:
    """The part of a run in which the critic alone learns. It ends at `end_step` or `end_share`, whichever is first.

    Attributes:
        policy_parameters: The weights that stay frozen.
        end_step: The run's count of steps at which the fitting ends.
        end_share: The share of the run, from 0 to 1, at which the fitting ends.
    """

    policy_parameters: list[nn.Parameter]
    end_step: int
    end_share: float

    def freeze_policy(self) -> None:
        for parameter in self.policy_parameters:
            parameter.requires_grad_(False)

    def unfreeze_policy(self) -> None:
        for parameter in self.policy_parameters:
            parameter.requires_grad_(True)

    def is_over(self, steps: int, share_done: float) -> bool:
        return steps >= self.end_step or share_done >= self.end_share


def plan_critic_fitting(network: nn.Module, probes: Floats, steps: int, share_done: float) -> CriticFitting | None:
    """Plan a fitting that begins now. Return None if the policy and the critic cannot be trained apart.

    `probes` are some observations that the network reads.
    """
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    observations = torch.tensor(probes).to(parameters[0].device)
    logits, values, *_ = network(observations)
    policy_parameters = _parameters_behind(logits, parameters)
    critic_parameters = _parameters_behind(values, parameters)
    critic_has_own_weights = bool(set(critic_parameters) - set(policy_parameters))
    if not (policy_parameters and critic_has_own_weights):
        return None
    end_share = share_done + _SHARE_OF_REST * (1 - share_done)
    return CriticFitting(policy_parameters, steps + _MOST_STEPS, end_share)


def _parameters_behind(output: torch.Tensor, parameters: list[nn.Parameter]) -> list[nn.Parameter]:
    """Return those of `parameters` that `output` depends on."""
    gradients = torch.autograd.grad(output.sum(), parameters, retain_graph=True, allow_unused=True)
    return [parameter for parameter, gradient in zip(parameters, gradients, strict=True) if gradient is not None]
