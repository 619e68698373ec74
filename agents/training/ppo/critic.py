"""The critic: what a network's value outputs mean, the losses that fit them, and the luck of a throw.

In this file `outputs` are the network's own numbers, rows x seats, and `values` are in units of the reward.
"""

import torch
from torch import Tensor

from twod_env.core import THROWS

from .table import NO_THROW

_POINTS_PER_OUTPUT = 100  # When points are the reward, an output of 1 stands for this many.


def _luck_weights() -> Tensor:
    """Return a matrix of outcomes x outcomes, whose row i gives the value of outcome i less that of an average throw.

    The 21 outcomes of a roll come first, and then the 6 of a reroll. Each is compared with the mean of its own kind.
    """
    roll_chances = [chance for _, chance in THROWS[2]]
    reroll_chances = [chance for _, chance in THROWS[1]]
    mean_of_roll = torch.tensor(roll_chances, dtype=torch.float32).expand(len(roll_chances), -1)
    mean_of_reroll = torch.tensor(reroll_chances, dtype=torch.float32).expand(len(reroll_chances), -1)
    means: Tensor = torch.block_diag(mean_of_roll, mean_of_reroll)
    return torch.eye(len(means), dtype=torch.float32) - means


_LUCK_WEIGHTS = _luck_weights()


class Critic:
    """Reads a network's outputs as each seat's expected reward.

    Args:
        kind: What the outputs estimate. "shares" is for undiscounted wins, which are shared out among the seats: the
            outputs go through a softmax, and are fitted by cross-entropy. With "rewards" and "points" they are taken
            as they are, and fitted by squared error.
        device: The torch device of the outputs.
    """

    def __init__(self, kind: str, device: torch.device | str = "cpu") -> None:
        self._luck_weights = _LUCK_WEIGHTS.to(device)
        self._estimates_shares = kind == "shares"
        self._unit = _POINTS_PER_OUTPUT if kind == "points" else 1

    def values(self, outputs: Tensor) -> Tensor:
        """Return the values that `outputs` stand for. The seats are axis 1, and more axes may follow."""
        if not self._estimates_shares:
            return outputs * self._unit
        players = outputs.shape[1]
        seats_first = outputs.transpose(0, 1).contiguous()  # torch's softmax is slow along a short last axis.
        shares = seats_first.softmax(0).transpose(0, 1)
        return (players * shares - 1) / (players - 1)

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the loss of each row of `outputs`, given the values that the row should stand for."""
        if not self._estimates_shares:
            errors = outputs - targets / self._unit
            return errors.square().mean(1) / 2
        players = outputs.shape[1]
        target_shares = (targets.T * (players - 1) + 1) / players
        log_shares = outputs.T.contiguous().log_softmax(0)
        return -(log_shares * target_shares).sum(0)

    def luck(self, outputs: Tensor, luck_outputs: Tensor, outcomes: Tensor) -> Tensor:
        """Return rows x seats: the predicted value after each throw's real outcome, less its mean over all outcomes.

        This is a control variate, as in AIVAT: its mean is 0 whatever the network predicts, so it biases nothing.

        Args:
            outputs: The network's value outputs before each throw.
            luck_outputs: Rows x seats x outcomes: what the network expects each outcome to add to `outputs`.
            outcomes: The real outcome of each throw.
        """
        values_by_outcome = self.values(outputs[:, :, None] + luck_outputs)
        weights = self._luck_weights[outcomes][:, None]
        return (values_by_outcome * weights).sum(2)

    def luck_loss(self, outputs: Tensor, luck_outputs: Tensor, outcomes: Tensor, next_values: Tensor) -> Tensor:
        """Return the loss that fits the prediction for each throw's real outcome to the values that followed it.

        The loss is a mean over the throws. Rows that are decisions do not count.
        """
        is_throw = outcomes != NO_THROW
        players = outputs.shape[1]
        indices = outcomes.clamp(min=0)[:, None, None].expand(-1, players, 1)
        change_by_real_outcome = luck_outputs.gather(2, indices)[:, :, 0]
        losses = self.losses(outputs.detach() + change_by_real_outcome, next_values)
        return (losses * is_throw).sum() / is_throw.sum().clamp(min=1)
