"""Ways to make an array of move probabilities, games x actions."""

from collections.abc import Callable

import numpy as np

from twod_env import Games, Rules
from twod_env.core import BANK, PASS, Doubles, Ints

#: Gives games x actions: the chance of each move. Each row sums to 1.
ProbabilityFunction = Callable[[Games], Doubles]


def one_hot(actions: Ints, rules: Rules) -> Doubles:
    """The probabilities of an agent that takes these actions without fail."""
    return np.eye(rules.num_actions)[actions]


def exit_probabilities(bank_chances: Doubles, rules: Rules) -> Doubles:
    """The probabilities of an agent that banks with these chances, and otherwise stays."""
    probabilities = np.zeros((len(bank_chances), rules.num_actions))
    probabilities[:, PASS] = 1 - bank_chances
    probabilities[:, BANK] = bank_chances
    return probabilities


def softmax(logits: Doubles) -> Doubles:
    """The softmax of each row."""
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
