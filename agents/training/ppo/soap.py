"""The optimiser SOAP, for any device."""

from typing import Any

import torch
from pytorch_optimizer import SOAP
from torch import Tensor

_DEVICES_WITH_LINALG = ("cpu", "cuda")  # Others, such as mps, may lack `eigh` and `qr`.
_CPU = torch.device("cpu")


class PortableSoap(SOAP):
    """SOAP, which finds its eigenbases on the CPU if the weights are on a device that cannot find them."""

    @staticmethod
    def get_orthogonal_matrix(mat: Any) -> list[Any]:
        """Return the first eigenbasis of each of a layer's matrices."""
        devices = [matrix.device for matrix in mat if isinstance(matrix, Tensor)]
        if not devices or devices[0].type in _DEVICES_WITH_LINALG:
            return SOAP.get_orthogonal_matrix(mat)
        matrices_on_cpu: Any = _moved(mat, _CPU)
        return _moved(SOAP.get_orthogonal_matrix(matrices_on_cpu), devices[0])

    def get_orthogonal_matrix_qr(self, state: Any, *options: Any, **named_options: Any) -> Any:
        """Return a layer's renewed eigenbases, and put the layer's `exp_avg_sq` into their order."""
        device = state["exp_avg_sq"].device
        if device.type in _DEVICES_WITH_LINALG:
            return super().get_orthogonal_matrix_qr(state, *options, **named_options)
        state_on_cpu = state | {
            "GG": _moved(state["GG"], _CPU),
            "Q": _moved(state["Q"], _CPU),
            "exp_avg_sq": state["exp_avg_sq"].cpu(),
        }
        bases = super().get_orthogonal_matrix_qr(state_on_cpu, *options, **named_options)
        state["exp_avg_sq"] = state_on_cpu["exp_avg_sq"].to(device)
        return _moved(bases, device)


def _moved(matrices: list[Any], device: torch.device) -> list[Any]:
    """Return a layer's matrices on the device. SOAP has an empty list for a side of the layer without a matrix."""
    return [matrix.to(device) if isinstance(matrix, Tensor) else matrix for matrix in matrices]
