"""Our networks as torch modules, and the copying of weights between torch and NumPy. Importing this needs torch."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd import forward_ad

from twod_env.core import TABLE_FEATURES, Floats

from ..storage.layers import Layers
from .architectures import NETWORKS, Mlp, Seats, Shapes
from .fast_linear import FastLinear, is_plain_eager_mode
from .seat_inputs import ENCODER_INPUTS
from .seat_kernels import SEAT_SIZE, TABLE_SIZE, write_encoder_inputs

_OUTPUT_GAIN = 0.01  # Small last layers make a new policy nearly uniform, and its values nearly equal.

# An observation shows a die as its face / 6. With weights of the usual size, an `mlp` can hardly tell one face from
# the next, and many seeds then waste jokers on a roll of 6-6 to the end of the run. So these weights start larger.
_DICE_FEATURES = [TABLE_FEATURES.index("low_die"), TABLE_FEATURES.index("high_die")]
_DICE_GAIN = 6


class _TorchSeats(Seats):
    """The `seats` network, with its inputs made by a compiled kernel where that can stand in for torch."""

    def _inputs(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        if not (is_plain_eager_mode() and _is_plain_data(observations)):
            return super()._inputs(observations)
        batch, size = observations.shape
        players, remainder = divmod(size - TABLE_SIZE, SEAT_SIZE)
        if remainder:  # The kernel checks no shapes, so torch is left to refuse this one.
            return super()._inputs(observations)
        inputs = observations.new_empty(players, batch, ENCODER_INPUTS)
        write_encoder_inputs(observations.contiguous().numpy(), inputs.numpy())
        return observations[:, :TABLE_SIZE].T, inputs.permute(2, 0, 1)


def _is_plain_data(tensor: Tensor) -> bool:
    """Tell whether a tensor is float32 on the CPU, and no derivative is taken with respect to it."""
    has_derivative = tensor.requires_grad or forward_ad.unpack_dual(tensor).tangent is not None
    return tensor.is_cpu and tensor.dtype == torch.float32 and not has_derivative


class TorchNetwork(nn.Module):
    """One of NETWORKS as a torch module, with new weights that can be trained.

    Args:
        name: The network's key in NETWORKS.
        shapes: The sizes of its layers, from that network's `shapes`.
        activation: The name of a class in torch.nn.

    Attributes:
        stacks: The linear layers of each stack, by the stack's name.
    """

    def __init__(self, name: str, shapes: Shapes, activation: str) -> None:
        super().__init__()
        self._architecture = _TorchSeats if NETWORKS[name] is Seats else NETWORKS[name]
        # `forward` reads these plain lists, which are faster to index and slice than torch's containers.
        self._linears: dict[str, list[nn.Linear]] = {}
        for stack, layer_shapes in shapes.items():
            self._linears[stack] = [FastLinear(inputs, outputs) for inputs, outputs in layer_shapes]
        self._initialise_weights()
        self.stacks: Any = nn.ModuleDict({stack: nn.ModuleList(linears) for stack, linears in self._linears.items()})
        self._activation = activation_class(activation)()
        self._activation.inplace = True  # Tanh has no such form, and ignores this.

    @torch.no_grad()
    def _initialise_weights(self) -> None:
        for stack, linears in self._linears.items():
            for linear in linears:
                is_output = stack in self._architecture.outputs and linear is linears[-1]
                nn.init.orthogonal_(linear.weight, _OUTPUT_GAIN if is_output else 1.0)
                nn.init.zeros_(linear.bias)
        if self._architecture is Mlp:
            first_layer = self._linears["actor"][0]
            first_layer.weight[:, _DICE_FEATURES] *= _DICE_GAIN

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits, the values and the luck."""
        network = self._architecture(self._linears, self._activation, torch)
        return network.forward(observations)

    def layers(self) -> dict[str, Layers]:
        """Return a copy of the weights in NumPy, as a PortablePolicy holds them."""
        return {stack: [layer_of(linear) for linear in linears] for stack, linears in self.stacks.items()}

    def load_layers(self, layers: dict[str, Layers]) -> None:
        """Copy these weights into the network. A stack that only one side has is passed over."""
        for stack in self.stacks.keys() & layers.keys():
            set_layers(self.stacks[stack], layers[stack])


def activation_class(name: str) -> Any:
    """Return the class of this name in torch.nn, such as ReLU."""
    return getattr(nn, name)


def layer_of(linear: nn.Linear) -> tuple[Floats, Floats]:
    """Return a copy of a linear layer's weight, inputs x outputs, and of its bias, in NumPy."""
    bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias
    return _to_numpy(linear.weight.T), _to_numpy(bias)


def _to_numpy(tensor: Tensor) -> Floats:
    on_cpu = tensor.detach().cpu()
    return np.array(on_cpu.float().numpy(), order="C")


@torch.no_grad()
def set_layers(linears: Iterable[nn.Linear], layers: Layers) -> None:
    """Copy weights and biases from NumPy into torch's linear layers."""
    for linear, (weight, bias) in zip(linears, layers, strict=True):
        linear.weight.copy_(torch.from_numpy(weight.T))
        linear.bias.copy_(torch.from_numpy(bias))
