"""Our networks as torch modules, and back. Importing this needs torch."""

from typing import Any

import numpy as np
import torch
from torch import nn

from ..storage.weights import Layers
from .architectures import NETWORKS, Shapes


class TorchNetwork(nn.Module):
    """The network of this name in NETWORKS, with weights that can be trained."""

    def __init__(self, name: str, shapes: Shapes, activation: str) -> None:
        super().__init__()
        stacks = {stack: [nn.Linear(*shape) for shape in layers] for stack, layers in shapes.items()}
        for stack, layers in stacks.items():
            for layer in layers:
                is_output = stack in NETWORKS[name].outputs and layer is layers[-1]
                nn.init.orthogonal_(layer.weight, 0.01 if is_output else 1.0)
                nn.init.zeros_(layer.bias)
        self.stacks: Any = nn.ModuleDict({stack: nn.ModuleList(layers) for stack, layers in stacks.items()})
        self._activation, self._kind = getattr(nn, activation)(), NETWORKS[name]
        self._activation.inplace = True  # Tanh has no such form, and ignores this.
        self._layers = stacks

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        return self._kind(self._layers, self._activation, torch).forward(observations)

    def layers(self) -> dict[str, Layers]:
        """A copy of the weights, as a PortablePolicy holds them."""
        return {stack: [layer_of(linear) for linear in linears] for stack, linears in self.stacks.items()}

    def adopt(self, layers: dict[str, Layers]) -> None:
        """Take the weights of every stack that this network has too."""
        for stack in self.stacks.keys() & layers.keys():
            set_layers([*self.stacks[stack]], layers[stack])


def layer_of(linear: nn.Linear) -> tuple[Any, Any]:
    parts = (linear.weight.T, torch.zeros(linear.out_features) if linear.bias is None else linear.bias)
    weight, bias = (np.array(part.detach().cpu().float().numpy(), order="C") for part in parts)
    return weight, bias


@torch.no_grad()
def set_layers(linears: list[Any], layers: Layers) -> None:
    for linear, (weight, bias) in zip(linears, layers, strict=True):
        linear.weight.copy_(torch.from_numpy(weight.T))
        linear.bias.copy_(torch.from_numpy(bias))
