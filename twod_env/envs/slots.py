"""An array of games with their dice, which the batched environments and the evaluator are built on."""

import numpy as np
from numpy.typing import NDArray

from .. import engine
from ..actions import checked_actions, first_illegal, refusal
from ..checks import fits_in_memory, whole_number
from ..compiler import batch_kernel
from ..dice import deal, mix, play_on
from ..engine import States
from ..game import Games
from ..observation import observation_size
from ..rules import PASS, Rules
from .options import IllegalActions

Ints = NDArray[np.int64]


@batch_kernel
def _deal(states: States, slots: Ints, root: int, numbers: Ints, keys: Ints) -> None:
    for slot in slots:
        keys[slot] = mix(root, numbers[slot])
        deal(states[slot], keys[slot])


@batch_kernel
def _play(states: States, slots: Ints, actions: Ints, keys: Ints) -> None:
    for index, slot in enumerate(slots):
        play_on(states[slot], actions[index], keys[slot])


@batch_kernel
def _win_shares(states: States, slots: Ints, shares: NDArray[np.float64], rewards: NDArray[np.float64]) -> None:
    for index, slot in enumerate(slots):
        for seat in range(shares.shape[1]):
            shares[index, seat] = engine.win_share(states[slot], seat)
            rewards[index, seat] = engine.win_reward(states[slot], seat)


def checked_batch_size(num_envs: object, rules: Rules) -> int:
    count = whole_number("num_envs", num_envs, 1)
    # Two steps' results are alive at once: the caller holds the last while the next is made.
    results = 4 * observation_size(rules.num_players) + rules.num_actions + 12 * rules.num_players + 9
    fits_in_memory(f"a batch of {count:,} games", count * (engine.STATE.itemsize + 40 + 2 * results))
    return count


class Slots:
    """Slot i of n plays the games first + i, first + i + n, ... of a seed, so no slot depends on another."""

    def __init__(self, rules: Rules, count: int, root: int, first: int = 0) -> None:
        self.rules, self.root = rules, root
        self.all = np.arange(count)
        self.states = engine.new_states(rules, count)
        self.numbers = self.all + first
        self.keys = np.empty(count, np.int64)
        _deal(self.states, self.all, root, self.numbers, self.keys)

    def deal_next(self, slots: Ints) -> None:
        self.numbers[slots] += len(self.all)
        _deal(self.states, slots, self.root, self.numbers, self.keys)

    def games(self, slots: Ints) -> Games:
        return Games._of(self.rules, self.states.take(slots))

    def play(self, slots: Ints, actions: Ints) -> None:
        """Take actions that are known to be legal, and go on to each game's next decision or end."""
        _play(self.states, slots, actions, self.keys)

    def scores(self, part: slice = slice(None)) -> Ints:
        return self.states["scores"][part, : self.rules.num_players].copy()

    def results(self, slots: Ints) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each seat's share of the win and its win reward, in games that are over."""
        shares, rewards = np.empty((2, len(slots), self.rules.num_players))
        _win_shares(self.states, slots, shares, rewards)
        return shares, rewards

    def legal_or_pass(self, actions: object, legal: NDArray[np.int32], policy: IllegalActions) -> tuple[Ints, Ints]:
        """Check a user's action for each slot. Return those to play, and the slots whose action was illegal."""
        chosen = checked_actions(actions, len(legal), self.rules)
        index = first_illegal(legal, chosen)
        if index < 0:
            return chosen, self.all[:0]
        game = Games._of(self.rules, self.states)[index]
        policy.report(f"game {index}: {refusal(game.snapshot(), chosen[index], game.legal_actions())}")
        illegal = legal >> chosen & 1 == 0
        return np.where(illegal, PASS, chosen), np.flatnonzero(illegal)
