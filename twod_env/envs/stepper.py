"""The one stepper under every batched environment."""

import copy
import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import InputError, whole_number
from ..core import PASS, STATE, Bools, Floats, Ints, States, batch_kernel, mix, observation_size, play_on
from ..core.batches import first_illegal
from ..core.engine import ONLY_PASS, pay
from ..core.observation import observe, write_mask
from ..game import Agent, Positions, Rules, Stream, root_key
from ..game.game import refusal
from ..game.positions import checked_actions
from ..memory import fits_in_memory
from .base import NOT_RESET, Guard, IllegalActions, checked_seat, pays_points, reseed_opponents
from .holders import NOBODY
from .slots import Slots, deal_slot

_GAMES_AT_ONCE = 4096  # Threads take parts of this size, one after another.
_GAMES_PER_THREAD = 16_384  # With fewer, waking a thread costs about what it saves.
_ANY_ACTION = np.int32(-1)  # every bit set
_NONE = np.empty(0, np.int64)


class BatchStep(NamedTuple):
    """What `BatchEnv.reset` and `step` return. The arrays are the caller's to keep.

    Attributes:
        observations: Games x features, float32, as the seat to act sees them.
        action_masks: Games x actions, True where that seat may take the action.
        to_act: The seat to act in each game.
        rewards: Games x seats, float32, for every seat whoever moved.
        dones: The game ended in this step. It restarts at once, so the first three fields are the next game's.
        final_scores: Games x seats, in points. A row is 0 unless its game ended.
    """

    observations: NDArray[np.float32]
    action_masks: NDArray[np.bool_]
    to_act: NDArray[np.int64]
    rewards: NDArray[np.floating[Any]]
    dones: NDArray[np.bool_]
    final_scores: NDArray[np.int64]


class Ended(NamedTuple):
    """What dealing anew has overwritten: the last observation of each game that ended, and two counts of all slots."""

    slots: Ints
    observations: Floats
    seats: Ints
    illegal_actions: Ints


@batch_kernel
def _advance(
    states: States,
    roots: Ints,
    numbers: Ints,
    keys: Ints,
    paid: Ints,
    seats: Ints,
    legal: NDArray[np.int32],
    for_points: bool,
    deals_anew: bool,
    actions: Ints,
    start: int,
    stop: int,
    *step: Any,
) -> None:
    """In one pass: take the actions, if there are any; pay; deal anew where a game is over, if asked to; and look."""
    observations, masks, to_act, rewards, dones, final_scores = step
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
            if deals_anew:
                numbers[index] += len(states)
                deal_slot(states, index, roots, numbers, keys, paid)
        legal[index] = state.legal
        to_act[index] = viewer = state.polled if state.legal else seats[index]
        observe(state, viewer, observations[index])
        write_mask(state.legal | ONLY_PASS, masks[index])  # An empty mask, in a game that is over, breaks samplers.


@batch_kernel
def _draw_seats(keys: Ints, numbers: Ints, players: int, slots: Ints, seats: Ints) -> None:
    for slot in slots:
        seats[slot] = mix(keys[slot], numbers[slot]) % players


class Stepper:
    """A batch of games in which the caller holds one seat and agents hold the rest, or with no agents holds all.

    Between calls every game waits for the caller. With `waits_a_step`, one that ends stays as it ended until the next
    step, which ignores its action and deals anew. Otherwise it is dealt anew at once.

    Attributes:
        first_seed: Of the first reset, if that is given none.
        seats: The caller's own seat in each slot's game.
        illegal_actions: In each slot's game. With no opponents, since the last reset.
        ended: Of the last step, if there are opponents and games are dealt anew at once.
    """

    first_seed: int | None = None
    ended: Ended

    def __init__(
        self,
        rules: Rules,
        num_envs: int,
        opponents: Sequence[Agent] = (),
        *,
        seat: int | None = None,
        reward: str = "win",
        illegal_action: str = "pass",
        waits_a_step: bool = False,
        threads: int | None = 1,
    ) -> None:
        self.rules, self.opponents, self._waits_a_step = rules, opponents, waits_a_step
        self.num_envs = count = checked_batch_size(num_envs, rules)
        self._fixed_seat = checked_seat(seat, rules)
        self._pays_points = pays_points(reward)
        self._illegal = IllegalActions(illegal_action)
        if threads is None:
            threads = min(usable_cores(), wanted) if (wanted := count // _GAMES_PER_THREAD) > 1 else 1
        self._threads = whole_number("threads", threads, 1, 1024)
        size = min(_GAMES_AT_ONCE, -(-count // self._threads))
        self._parts = [(start, min(start + size, count)) for start in range(0, count, size)]
        self.seats = np.full(count, self._fixed_seat or 0)
        self.illegal_actions = np.zeros(count, np.int64)
        self._legal = np.zeros(count, np.int32)  # A second pass over the states would cost a large batch a tenth.
        if opponents:  # Who holds each seat, as an index into them, for each seat that the caller may have.
            in_order = [NOBODY, *(place % len(opponents) for place in range(rules.num_players - 1))]
            self._places = np.array([np.roll(in_order, seat) for seat in range(rules.num_players)])
        self._slots: Slots | None = None
        self.guard = Guard()

    @property
    def slots(self) -> Slots:
        if self._slots is None:
            raise RuntimeError(NOT_RESET)
        return self._slots

    def reset(self, seed: int | Sequence[int | None] | None, start: Positions | None = None) -> BatchStep:
        """Start the first games of a seed or of a seed for each slot, or else each slot's next game."""
        start = None if start is None else self._checked_start(Positions(start))
        with self.guard.call(resetting=True):
            if self.guard.is_broken and self._threads > 1:  # One of them may still be writing to these.
                self._slots, self._legal = copy.deepcopy(self._slots), self._legal.copy()
            if seed is not None or self._slots is None:
                self._seed(self.first_seed if seed is None else seed)
            else:
                self.guard.changing()
                self._slots.deal_next(self._slots.all)
            if start is not None:
                self.slots.start_from(start)
            self.illegal_actions[:] = 0
            step = self._advance(_NONE)
            if self.opponents:
                self._seat(self.slots.all)
                self._look_again(self.slots.all, step)
            return step

    def step(self, actions: Any) -> BatchStep:
        """Take the caller's action in each game, and go on to its next decision."""
        with self.guard.call():
            if not self.opponents:
                return self._advance(self._legal_or_pass(actions, self._legal))
            legal = self.slots.states["legal"]
            is_live = legal != 0
            chosen = self._legal_or_pass(actions, np.where(is_live, legal, _ANY_ACTION))
            self.slots.play(live := np.flatnonzero(is_live), chosen[live])
            self.slots.let_agents_move(live)
            if self._waits_a_step:
                self._restart(np.flatnonzero(~is_live))
                return self._advance(_NONE)
            step = self._advance(_NONE)
            over = np.flatnonzero(step.dones)
            self.ended = Ended(over, step.observations[over], self.seats.copy(), self.illegal_actions.copy())
            self._restart(over)
            self._look_again(over, step)
            return step

    def action_masks(self) -> Bools:
        """Those of the last step, afresh."""
        masks = self.slots.positions().action_masks()
        masks[:, PASS] = True
        return masks

    def _checked_start(self, start: Positions) -> Positions:
        if start.rules != self.rules:
            raise InputError(f"the positions have other rules ({start.rules}) than the environment ({self.rules})")
        if len(start) != self.num_envs:
            raise InputError(f"start needs a position for each of the {self.num_envs:,} games, not {len(start):,}")
        return start

    def _seed(self, seed: Any) -> None:
        is_list = isinstance(seed, Sequence)
        if is_list and len(seed) != self.num_envs:
            raise InputError(f"the seed must be one number or a list of {self.num_envs:,}, not a list of {len(seed):,}")
        dice, seats = (
            [root_key(each, stream) for each in seed] if is_list else root_key(seed, stream)
            for stream in (Stream.DICE, Stream.SEATS)
        )
        self.guard.changing()
        if self._slots is not None:
            self._slots.release(self._slots.all)
        self._slots = Slots(self.rules, self.num_envs, dice, agents=self.opponents)
        self._seat_keys = np.full(self.num_envs, seats, np.int64)
        reseed_opponents(self.opponents, seed[0] if is_list else seed)

    def _legal_or_pass(self, actions: object, legal: NDArray[np.int32]) -> Ints:
        """The actions to play. If it returns, the step has begun."""
        chosen = checked_actions(actions, self.num_envs, self.rules)
        index = first_illegal(legal, chosen)
        if index >= 0:
            self._illegal.report(f"game {index}: {refusal(self.slots.positions()[index], chosen[index])}")
            is_illegal = legal >> chosen & 1 == 0
            self.illegal_actions += is_illegal
            chosen = np.where(is_illegal, PASS, chosen)
        self.guard.changing()
        return chosen

    def _restart(self, which: Ints) -> None:
        self.slots.deal_next(which)
        self.illegal_actions[which] = 0
        self._seat(which)

    def _seat(self, which: Ints) -> None:
        if self._fixed_seat is None:
            _draw_seats(self._seat_keys, self.slots.numbers, self.rules.num_players, which, self.seats)
        self.slots.holders.seat(which, self._places[self.seats[which]], self.slots.keys[which])
        # The first exit window asks every seat, so no game ends before the caller has acted.
        self.slots.let_agents_move(which)

    def _look_again(self, which: Ints, step: BatchStep) -> None:
        if len(which):
            games = self.slots.games(which)
            step.observations[which], step.action_masks[which] = games.observations(), games.action_masks()
            step.to_act[which] = games.to_act

    def _advance(self, actions: Ints) -> BatchStep:
        slots, count, players = self.slots, self.num_envs, self.rules.num_players
        step = BatchStep(
            observations=np.empty((count, observation_size(players)), np.float32),
            action_masks=np.empty((count, self.rules.num_actions), np.bool_),
            to_act=np.empty(count, np.int64),
            rewards=np.zeros((count, players)),
            dones=np.empty(count, np.bool_),
            final_scores=np.zeros((count, players), np.int64),
        )
        games = (slots.states, slots.roots, slots.numbers, slots.keys, slots.paid, self.seats, self._legal)
        parts = iter(self._parts)  # Shared, so that a thread on a busy core takes fewer.

        def work() -> None:
            for start, stop in parts:
                _advance(*games, self._pays_points, not self.opponents, actions, start, stop, *step)

        helping = [_helpers(self._threads - 1).submit(work) for _ in range(self._threads - 1)]
        work()
        for helper in helping:
            helper.result()
        return step


def checked_batch_size(num_envs: object, rules: Rules) -> int:
    count = whole_number("num_envs", num_envs, 1)
    # Two steps' results are alive at once: the caller holds the last while the next is made.
    results = 4 * observation_size(rules.num_players) + rules.num_actions + 20 * rules.num_players + 9
    fits_in_memory(f"a batch of {count:,} games", count * (STATE.itemsize + 72 + 17 * rules.num_players + 2 * results))
    return count


@functools.cache
def _helpers(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, "twod_env")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)  # A forked child has none of its parent's threads.


def usable_cores() -> int:
    """Within this process's affinity, and its container's quota."""
    import loky

    return int(loky.cpu_count())
