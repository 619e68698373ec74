"""The compiled part of playing by a policy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env.core import (
    PASS,
    States,
    batch_kernel,
)


@batch_kernel
def best_legal(states: States, logits: NDArray[Any], out: NDArray[np.int64]) -> None:
    """Legal whatever the logits are, NaN included."""
    for index in range(len(states)):
        best = PASS
        for action in range(1, logits.shape[1]):
            if states[index].legal >> action & 1 and logits[index, action] > logits[index, best]:
                best = action
        out[index] = best
