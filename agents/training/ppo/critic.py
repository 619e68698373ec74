"""What a network's values mean, how they are fitted, and the luck of a throw by them."""

import torch
from torch import Tensor

from twod_env.core import THROWS

from .table import NO_THROW

_ROLLS, _REROLLS = ([chance for _, chance in THROWS[dice]] for dice in (2, 1))
# The chance of each outcome, in a roll and in a reroll.
_CHANCES = torch.tensor([_ROLLS + [0] * len(_REROLLS)] * len(_ROLLS) + [[0] * len(_ROLLS) + _REROLLS] * len(_REROLLS))
# A row for each real outcome, which takes the mean of its kind from it.
_LUCK_WEIGHTS = torch.eye(len(_CHANCES)) - _CHANCES
_POINTS = 100  # that a value of 1 stands for


class Critic:
    """Turns a network's values into rewards, seat by seat. `kind` is one of CRITICS.

    Undiscounted wins are shared out among the seats, so those values go through a softmax and are fitted by
    cross-entropy. Any others are taken as they are, and fitted by squared error.
    """

    def __init__(self, kind: str, device: torch.device | str = "cpu") -> None:
        self._weights = _LUCK_WEIGHTS.to(device)
        self._are_shares, self._unit = kind == "shares", _POINTS if kind == "points" else 1

    def values(self, outputs: Tensor) -> Tensor:
        """The seats are axis 1."""
        if not self._are_shares:
            return outputs * self._unit
        players = outputs.shape[1]
        shares = outputs.transpose(0, 1).contiguous().softmax(0).transpose(0, 1)
        return (players * shares - 1) / (players - 1)

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """One for each row."""
        if not self._are_shares:
            return (outputs - targets / self._unit).square().mean(1) / 2
        players = outputs.shape[1]
        shares = (targets.T * (players - 1) + 1) / players
        return -(outputs.T.contiguous().log_softmax(0) * shares).sum(0)

    def luck(self, outputs: Tensor, predicted: Tensor, outcomes: Tensor) -> Tensor:
        """The predicted value after the real outcome of each throw, less its mean over all outcomes.

        This is a control variate, as in AIVAT: its mean is 0 whatever the network predicts, so it biases nothing.
        """
        after = self.values(outputs[:, :, None] + predicted)
        return (after * self._weights[outcomes][:, None]).sum(2)

    def luck_loss(self, outputs: Tensor, predicted: Tensor, outcomes: Tensor, next_values: Tensor) -> Tensor:
        """Fits the prediction for each real outcome to the value that followed it."""
        thrown = outcomes != NO_THROW
        real = predicted.gather(2, outcomes.clamp(min=0)[:, None, None].expand(-1, outputs.shape[1], 1))[:, :, 0]
        return (self.losses(outputs.detach() + real, next_values) * thrown).sum() / thrown.sum().clamp(min=1)
