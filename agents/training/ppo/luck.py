"""The luck of the dice in the opinion of the learner's own critic, to be taken out of its rewards.

A step's luck is the critic's value after the throw that follows it, less the mean over all throws. That has an
expectation of 0 whatever the critic thinks, so it biases nothing, and it is most of the noise in an advantage.
"""

import numpy as np

from twod_env import Games
from twod_env.core import (
    OVER,
    STATE,
    THROW,
    Doubles,
    Floats,
    Ints,
    States,
    batch_kernel,
    due_faces,
    observation_size,
    observe,
    play,
    show_faces,
    throw_while_due,
    win_reward,
)
from twod_env.game import states_of

from ...players.policy import Policy

_SUMS = 11  # One roll stands for all with its sum, which halves the work and misses only the luck of a joker.


@batch_kernel
def _imagine(
    states: States, actions: Ints, keys: Ints, line: States, seen: Floats, rows: Ints, weights: Floats, luck: Doubles
) -> int:
    """List what the seat to act would see after each throw, with its game and its weight in each seat's luck.

    An outcome that ends the game needs no critic, and goes into `luck` at once.
    """
    count, players, thrown = 0, luck.shape[1], line[1]
    for row in range(len(states)):
        line[0] = states[row]
        play(line[0], actions[row])
        if line[0].phase != THROW:
            continue
        first, second = due_faces(line[0], keys[row])
        rerolling = line[0].rerolling != 0
        for total in range(1, 7) if rerolling else range(2, 2 + _SUMS):
            line[1] = line[0]
            face = total if rerolling else max(total - 6, 1)
            show_faces(thrown, face, total - face)
            throw_while_due(thrown, keys[row])
            weight = (total == first) - 1 / 6 if rerolling else (total == first + second) - (6 - abs(total - 7)) / 36
            if thrown.phase == OVER:
                for seat in range(players):
                    luck[row, seat] += weight * win_reward(thrown, seat)
                continue
            observe(thrown, thrown.polled, seen[count])
            for seat in range(players):  # Rewards sum to 0, and the critic knows only the mover's.
                weights[count, seat] = weight if seat == thrown.polled else -weight / (players - 1)
            rows[count] = row
            count += 1
    return count


def luck_of_steps(policy: Policy, games: Games, actions: Ints, keys: Ints) -> Doubles:
    """Games x seats, in units of the win reward. `keys` are those of the games' dice."""
    players, most = games.rules.num_players, _SUMS * len(games)
    seen, rows = np.empty((most, observation_size(players)), np.float32), np.empty(most, np.int64)
    weights, luck = np.empty((most, players), np.float32), np.zeros((len(games), players))
    count = _imagine(states_of(games), actions, keys, np.empty(2, STATE), seen, rows, weights, luck)
    weighted = weights[:count] * policy.run(policy.critic, seen[:count])
    return luck + np.stack([np.bincount(rows[:count], column, len(games)) for column in weighted.T], axis=1)
