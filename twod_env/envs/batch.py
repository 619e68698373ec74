"""Many games in one compiled call, all seats."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import engine
from ..checks import whole_number
from ..compiler import batch_kernel
from ..dice import Stream, mix, root_key, throw
from ..engine import States
from ..game import Games
from ..observation import observation_size, observe, write_mask
from ..rules import THROW
from .hosted import NOT_RESET
from .options import IllegalActions, pays_points, read_rules
from .recycler import Recycler
from .slots import Ints, Slots, checked_batch_size

_GAMES_IN_CACHE = 64
_GAMES_PER_THREAD = 16_384  # With fewer, starting a thread costs about what it saves.


class BatchStep(NamedTuple):
    """What `BatchEnv.reset` and `step` return. The arrays are the caller's to keep."""

    observations: NDArray[np.float32]  #: games x features, as `to_act` sees them
    action_masks: NDArray[np.bool_]  #: games x actions, for `to_act`
    to_act: NDArray[np.int64]  #: the seat to act in each game
    rewards: NDArray[np.float32]  #: games x seats
    dones: NDArray[np.bool_]  #: the game ended in this step, and the next one has begun
    final_scores: NDArray[np.int64]  #: games x seats; 0 unless the game ended


@batch_kernel
def _step(
    states: States,
    keys: Ints,
    numbers: Ints,
    legal: NDArray[np.int32],
    actions: Ints,
    observations: NDArray[np.float32],
    masks: NDArray[np.bool_],
    to_act: Ints,
    rewards: NDArray[np.float32],
    dones: NDArray[np.bool_],
    final_scores: Ints,
    root: int,
    stride: int,
    points: bool,
) -> None:
    """Play each game's action, if there are any, and write what its next seat to act sees."""
    players = rewards.shape[1]
    # Moving is full of branches and observing has none. Each runs faster in a loop of its own.
    for start in range(0, len(states), _GAMES_IN_CACHE):
        stop = min(start + _GAMES_IN_CACHE, len(states))
        for index in range(start, stop if len(actions) else start):
            state = states[index]
            if points:  # `final_scores` holds the old scores for a moment, since float32 would round them.
                for seat in range(players):
                    final_scores[index, seat] = state.scores[seat]
            engine.play(state, actions[index])
            while not state.legal:
                if state.phase == THROW:
                    throw(state, keys[index])
                    continue
                dones[index] = True
                for seat in range(players):
                    gain = state.scores[seat] - final_scores[index, seat]
                    rewards[index, seat] = gain if points else engine.win_reward(state, seat)
                    final_scores[index, seat] = state.scores[seat]
                numbers[index] += stride
                keys[index] = mix(root, numbers[index])
                engine.start_game(state)
            if points and not dones[index]:
                for seat in range(players):
                    rewards[index, seat] = state.scores[seat] - final_scores[index, seat]
                    final_scores[index, seat] = 0
        for index in range(start, stop):
            state = states[index]
            to_act[index], legal[index] = state.polled, state.legal
            observe(state, state.polled, observations[index])
            write_mask(state.legal, masks[index])


class BatchEnv:
    """Many games at once. The caller acts for whichever seat is to act, and a finished game restarts at once.

    Args:
        num_envs: Games in the batch.
        seed: Of the dice. Slot i plays the games i, i + num_envs, ... of that seed.
        threads: By default one for every 16,384 games, up to one a core. Results do not depend on it.
        reward, illegal_action, **rules: As for `twod_env.raw_env`.

    Attributes:
        illegal_actions: How many actions `illegal_action="pass"` has replaced since the last reset.
    """

    def __init__(
        self,
        num_envs: int,
        seed: int | None = 0,
        *,
        reward: str = "win",
        illegal_action: str = "raise",
        threads: int | None = None,
        **rules: Any,
    ) -> None:
        self.rules = read_rules(rules)
        self.num_envs = checked_batch_size(num_envs, self.rules)
        self.illegal_actions = 0
        self._pays_points = pays_points(reward)
        self._illegal = IllegalActions(illegal_action)
        if threads is None:
            threads = max(1, min(usable_cores(), self.num_envs // _GAMES_PER_THREAD))
        threads = whole_number("threads", threads, 1, 1024)
        self._parts = [slice(self.num_envs * k // threads, self.num_envs * (k + 1) // threads) for k in range(threads)]
        self._root = root_key(seed, Stream.DICE)
        self._legal = np.zeros(self.num_envs, np.int32)
        count, players = self.num_envs, self.rules.num_players
        self._outputs = (
            Recycler((count, observation_size(players)), np.float32),
            Recycler((count, self.rules.num_actions), np.bool_),
            Recycler((count,), np.int64),
            Recycler((count, players), np.float32),
            Recycler((count,), np.bool_),
            Recycler((count, players), np.int64),
        )
        self._slots: Slots | None = None

    @property
    def games(self) -> Games:
        """A copy of the positions, for agents to act on."""
        slots = self._live_slots()
        return slots.games(slots.all)

    @property
    def game_numbers(self) -> Ints:
        """Which game of the seed each slot is playing."""
        return self._live_slots().numbers.copy()

    def reset(self, seed: int | None = None) -> BatchStep:
        """Start the first games of a seed, or else each slot's next game."""
        if seed is not None:
            self._root, self._slots = root_key(seed, Stream.DICE), None
        if self._slots is None:
            self._slots = Slots(self.rules, self.num_envs, self._root)
        else:
            self._slots.deal_next(self._slots.all)
        self.illegal_actions = 0
        return self._advance(self._slots, np.empty(0, np.int64))

    def step(self, actions: Any) -> BatchStep:
        """Take one action in each game."""
        slots = self._live_slots()
        chosen, illegal = slots.legal_or_pass(actions, self._legal, self._illegal)
        self.illegal_actions += len(illegal)
        return self._advance(slots, chosen)

    def _live_slots(self) -> Slots:
        if self._slots is None:
            raise RuntimeError(NOT_RESET)
        return self._slots

    def _advance(self, slots: Slots, actions: Ints) -> BatchStep:
        step = BatchStep(*[output.take() for output in self._outputs])
        arrays: tuple[Any, ...] = (slots.states, slots.keys, slots.numbers, self._legal, actions, *step)

        def run(part: slice) -> None:
            for sparse in (step.rewards, step.dones, step.final_scores):
                sparse[part] = 0
            arguments: list[Any] = [*(array[part] for array in arrays), slots.root, self.num_envs, self._pays_points]
            _step(*arguments)

        if len(self._parts) == 1:
            run(self._parts[0])
            return step
        # Threads that end with the step leave nothing behind for a fork or a pickle to trip over.
        with ThreadPoolExecutor(len(self._parts) - 1) as pool:
            others = pool.map(run, self._parts[1:])
            run(self._parts[0])
            list(others)
        return step


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
