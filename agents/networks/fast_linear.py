"""A linear layer that uses the whole width of AMD's processors. Importing this needs torch.

On x86 torch multiplies float32 matrices with Intel's MKL, which leaves AVX-512 unused on AMD's processors. torch also
contains oneDNN, which goes by the instruction set alone and is about twice as fast there. Everywhere else the layer
is torch's own. The choice never rests on a timing, so a seed gives the same weights each time on the same machine.
"""

from typing import Any

import llvmlite.binding
import torch
from torch import Tensor, nn

# A product with fewer multiplications than this is over before oneDNN has earned back the cost of calling it.
_FEWEST_MULTIPLICATIONS = 1_000_000


def _onednn_is_faster() -> bool:
    """Tell whether torch would multiply with MKL on one of AMD's processors with AVX-512, and has oneDNN too."""
    is_amd = llvmlite.binding.get_host_cpu_name().startswith("znver")
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    # torch's compiler calls oneDNN through this operator. It is not public, so a later torch may lack it.
    has_onednn = hasattr(torch.ops.mkldnn, "_linear_pointwise")
    return is_amd and has_avx512 and has_onednn and torch.backends.mkl.is_available()


_ONEDNN_IS_FASTER = _onednn_is_faster()


class FastLinear(nn.Linear):
    """torch's linear layer, with large float32 products left to oneDNN on processors where that is faster."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not (_ONEDNN_IS_FASTER and is_plain_eager_mode() and self._suits_onednn(inputs)):
            return super().forward(inputs)
        outputs: Tensor = _OnednnLinear.apply(inputs.reshape(-1, self.in_features), self.weight, self.bias)
        if inputs.ndim == 2:  # If this were a view, autograd would copy its gradient for an in-place activation.
            return outputs
        return outputs.view(*inputs.shape[:-1], self.out_features)

    def _suits_onednn(self, inputs: Tensor) -> bool:
        if inputs.numel() * self.out_features < _FEWEST_MULTIPLICATIONS or inputs.shape[-1] != self.in_features:
            return False
        return all(tensor.is_cpu and tensor.dtype == torch.float32 for tensor in (inputs, self.weight))


def is_plain_eager_mode() -> bool:
    """Tell whether torch runs operations as written, with no compiling, tracing, autocast or torch.func."""
    return not (
        torch.compiler.is_compiling()
        or torch.jit.is_tracing()
        or torch.is_autocast_enabled("cpu")
        or torch._C._are_functorch_transforms_active()  # noqa: SLF001 (torch has no public way to ask)
    )


def _onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `inputs @ weight.T + bias`, which autograd does not record."""
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")  # noqa: SLF001
    return outputs


class _OnednnLinear(torch.autograd.Function):
    """`nn.functional.linear` of a matrix of inputs, and its derivatives, by oneDNN."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        context.save_for_forward(inputs, weight)
        return _onednn_linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        inputs, weight = context.saved_tensors
        inputs_need_gradient, weight_needs_gradient, bias_needs_gradient = context.needs_input_grad
        # Autograd is on here only if the caller will take second derivatives, and it must then record the products.
        linear = nn.functional.linear if torch.is_grad_enabled() else _onednn_linear

        inputs_gradient = linear(gradient, weight.T) if inputs_need_gradient else None
        bias_gradient = gradient.sum(0) if bias_needs_gradient else None
        if not weight_needs_gradient:
            weight_gradient = None
        elif gradient.numel() <= inputs.numel():  # oneDNN copies a transposed first argument, so that is the smaller.
            weight_gradient = linear(gradient.T, inputs.T)
        else:
            weight_gradient = linear(inputs.T, gradient.T).T
        return inputs_gradient, weight_gradient, bias_gradient

    @staticmethod
    def jvp(context: Any, inputs_tangent: Tensor, weight_tangent: Tensor, bias_tangent: Tensor | None) -> Tensor:
        inputs, weight = context.saved_tensors
        return nn.functional.linear(inputs_tangent, weight) + nn.functional.linear(inputs, weight_tangent, bias_tangent)
