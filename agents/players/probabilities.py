"""Arrays of move probabilities, games x actions, for agents that choose in simpler ways."""

import numpy as np

from twod_env import Rules
from twod_env.core import BANK, PASS, Doubles, Ints


def one_hot(actions: Ints, rules: Rules) -> Doubles:
    """The probabilities of an agent that takes these actions without fail."""
    return np.eye(rules.num_actions)[actions]


def exit_probabilities(chances: Doubles, rules: Rules) -> Doubles:
    """The probabilities of an agent that banks with these chances, and else stays."""
    found = np.zeros((len(chances), rules.num_actions))
    found[:, PASS], found[:, BANK] = 1 - chances, chances
    return found
