"""The compiled loops of fitting: the first layer, its gradient, and Adam.

A position selects a few rows of the first layer's table. For position i, `counts[i]` says how many, `rows[i]` which
ones, and `factors[i]` how much each of them counts.
"""

import numpy as np

from twod_env.core import Floats, Ints, States, batch_kernel

from ...search.features import list_rows

ADAM_BETA_1 = 0.9
ADAM_BETA_2 = 0.995


@batch_kernel
def add_selected_rows(states: States, table: Floats, rows: Ints, factors: Floats, counts: Ints, sums: Floats) -> None:
    """Fill in each position's `rows`, `factors` and `counts`, and add those rows of `table` to its row of `sums`."""
    for position in range(len(states)):
        counts[position] = list_rows(states[position], rows[position], factors[position])
        for entry in range(counts[position]):
            row = table[rows[position, entry]]
            factor = factors[position, entry]
            for unit in range(len(row)):
                sums[position, unit] += factor * row[unit]


@batch_kernel
def add_row_gradients(errors: Floats, rows: Ints, factors: Floats, counts: Ints, table_gradient: Floats) -> None:
    """The backward pass of `add_selected_rows`. `errors` is the loss's gradient with respect to its `sums`."""
    for position in range(len(errors)):
        for entry in range(counts[position]):
            row = table_gradient[rows[position, entry]]
            factor = factors[position, entry]
            for unit in range(len(row)):
                row[unit] += factor * errors[position, unit]


@batch_kernel
def adam_step(weights: Floats, gradient: Floats, mean: Floats, mean_square: Floats, rate: np.float32) -> None:
    """Update the two running means of the gradient, and the weights. `rate` must include the bias correction."""
    for index in range(len(weights)):
        # Without the tiny addition, the means of an unused row would decay into denormal numbers, which are slow.
        slope = gradient[index] + np.float32(1e-15)
        mean[index] += np.float32(1 - ADAM_BETA_1) * (slope - mean[index])
        mean_square[index] += np.float32(1 - ADAM_BETA_2) * (slope * slope - mean_square[index])
        weights[index] -= rate * mean[index] / (np.sqrt(mean_square[index]) + np.float32(1e-8))
