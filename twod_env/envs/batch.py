"""Many games in one compiled call, all seats."""

import copy
import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import InputError, whole_number
from ..core import Bools, Floats, Ints, States, batch_kernel, observation_size, play_on
from ..core.engine import pay
from ..core.observation import observe, write_mask
from ..game import Games, Positions, Stream, hide_sealed_answers, root_key
from .guard import NOT_RESET, CopiedWhole, Guard
from .options import IllegalActions, pays_points, read_rules
from .slots import Slots, checked_batch_size, deal_slot

_GAMES_AT_ONCE = 4096  # Threads take parts of this size, one after another.
_GAMES_PER_THREAD = 16_384  # With fewer, waking a thread costs about what it saves.


class BatchStep(NamedTuple):
    """What `BatchEnv.reset` and `step` return. The arrays are the caller's to keep.

    Attributes:
        observations: Games x features, float32, as the seat to act sees them.
        action_masks: Games x actions, True where that seat may take the action.
        to_act: The seat to act in each game.
        rewards: Games x seats, for every seat whoever moved.
        dones: The game ended in this step. It restarts at once, so the first three fields are the next game's.
        final_scores: Games x seats, in points. A row is 0 unless its game ended.
    """

    observations: NDArray[np.float32]
    action_masks: NDArray[np.bool_]
    to_act: NDArray[np.int64]
    rewards: NDArray[np.float32]
    dones: NDArray[np.bool_]
    final_scores: NDArray[np.int64]


@batch_kernel
def _advance(
    states: States,
    keys: Ints,
    numbers: Ints,
    paid: Ints,
    legal: NDArray[np.int32],
    roots: Ints,
    for_points: bool,
    actions: Ints,
    start: int,
    stop: int,
    observations: Floats,
    masks: Bools,
    to_act: Ints,
    rewards: Floats,
    dones: Bools,
    final_scores: Ints,
) -> None:
    """Take the actions, if there are any; pay; start the next game wherever one is over; and look."""
    for index in range(start, stop):
        if len(actions):
            play_on(states[index], actions[index], keys[index])
        state = states[index]
        dones[index] = not state.legal
        if for_points or not state.legal:
            pay(state, for_points, paid[index], rewards[index])
        if not state.legal:
            for seat in range(state.num_players):
                final_scores[index, seat] = state.scores[seat]
            numbers[index] += len(states)
            deal_slot(states, index, roots, numbers, keys, paid)
        to_act[index], legal[index] = state.polled, state.legal
        observe(state, state.polled, observations[index])
        write_mask(state.legal, masks[index])


class BatchEnv(CopiedWhole):
    """Many games at once. The caller acts for whichever seat is to act, and a finished game restarts at once.

    Args:
        num_envs: Games in the batch.
        seed: Of the dice. Slot i plays the games i, i + num_envs, ... of that seed.
        reward: As for `raw_env`.
        illegal_action: As for `raw_env`.
        threads: By default one for every 16,384 games, up to one a core. Results do not depend on it.
        **rules: The fields of `Rules`, or `rules=` itself.

    Attributes:
        illegal_actions: How many actions `illegal_action="pass"` has replaced since the last reset.

    Raises:
        InputError: A keyword is bad, or the batch is larger than the free memory.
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
            threads = min(usable_cores(), wanted) if (wanted := self.num_envs // _GAMES_PER_THREAD) > 1 else 1
        self._threads = whole_number("threads", threads, 1, 1024)
        size = min(_GAMES_AT_ONCE, -(-self.num_envs // self._threads))
        self._parts = [slice(start, min(start + size, self.num_envs)) for start in range(0, self.num_envs, size)]
        self._root = root_key(seed, Stream.DICE)
        self._legal = np.zeros(self.num_envs, np.int32)
        self._slots: Slots | None = None
        self._guard = Guard()

    @property
    def games(self) -> Games:
        """A copy of the positions, for agents to act on. Sealed answers read as "stays"."""
        with self._guard.call():
            slots = self._live_slots()
            return hide_sealed_answers(slots.games(slots.all))

    @property
    def game_numbers(self) -> Ints:
        """Which game of the seed each slot is playing."""
        return self._live_slots().numbers.copy()

    def reset(self, seed: int | None = None, *, start: Positions | None = None) -> BatchStep:
        """Start a game in every slot.

        Args:
            seed: Start the first games of this seed. Without one, each slot starts its next game.
            start: A position for each slot to begin from, on the slot's own dice. Later games begin as usual. One that
                ends before anybody acts is reported in the result of this call, as `step` would report it.

        Raises:
            InputError: `start` has other rules or another length.
        """
        if start is not None:
            start = Positions(start)
            if start.rules != self.rules:
                raise InputError(f"the positions have other rules ({start.rules}) than the environment ({self.rules})")
            if len(start) != self.num_envs:
                raise InputError(f"start needs a position for each of the {self.num_envs:,} games, not {len(start):,}")
        root = self._root if seed is None else root_key(seed, Stream.DICE)
        with self._guard.call(resetting=True):
            if self._guard.is_broken:  # A thread of the call that was cut short may still be writing to these.
                self._slots, self._legal = copy.deepcopy(self._slots), self._legal.copy()
            self._guard.changing()
            if seed is not None or self._slots is None:
                self._root, self._slots = root, Slots(self.rules, self.num_envs, root)
            else:
                self._slots.deal_next(self._slots.all)
            if start is not None:
                self._slots.start_from(start)
            self.illegal_actions = 0
            return self._advance(self._slots, np.empty(0, np.int64))

    def step(self, actions: Any) -> BatchStep:
        """Take one action in each game, and throw whatever dice are due.

        Args:
            actions: `num_envs` whole numbers.

        Raises:
            InputError: One is no action, or is illegal under `illegal_action="raise"`. No game changes then.
            RuntimeError: The environment needs `reset()`, or another thread is using it.
        """
        with self._guard.call():
            slots = self._live_slots()
            chosen, illegal = slots.legal_or_pass(actions, self._legal, self._illegal)
            self._guard.changing()
            self.illegal_actions += len(illegal)
            return self._advance(slots, chosen)

    def _live_slots(self) -> Slots:
        if self._slots is None:
            raise RuntimeError(NOT_RESET)
        return self._slots

    def _advance(self, slots: Slots, actions: Ints) -> BatchStep:
        count, players = self.num_envs, self.rules.num_players
        step = BatchStep(
            observations=np.empty((count, observation_size(players)), np.float32),
            action_masks=np.empty((count, self.rules.num_actions), np.bool_),
            to_act=np.empty(count, np.int64),
            rewards=np.zeros((count, players), np.float32),
            dones=np.empty(count, np.bool_),
            final_scores=np.zeros((count, players), np.int64),
        )
        outputs: tuple[Any, ...] = step
        parts, arrays = iter(self._parts), (slots.states, slots.keys, slots.numbers, slots.paid, self._legal)

        def work() -> None:
            for part in parts:  # Shared, so that a thread on a busy core takes fewer.
                _advance(*arrays, slots.roots, self._pays_points, actions, part.start, part.stop, *outputs)

        helping = [_helpers(self._threads - 1).submit(work) for _ in range(self._threads - 1)]
        work()
        for helper in helping:
            helper.result()
        return step


@functools.cache
def _helpers(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, "twod_env")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)  # A forked child has none of its parent's threads.


def usable_cores() -> int:
    """Within this process's affinity, and its container's quota."""
    import loky

    return int(loky.cpu_count())
