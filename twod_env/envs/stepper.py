"""The stepper under every batched environment: `BatchEnv`, Gymnasium's vector environment and `SeatVecEnv`."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import InputError, whole_number
from ..core import PASS, STATE, Bools, Floats, Ints
from ..core.batches import first_illegal
from ..game import Agent, Positions, Rules, Stream, checked_history, feature_count, root_key
from ..game.game import refusal
from ..game.positions import checked_actions
from ..memory import check_fits_in_memory
from .guard import NOT_RESET, Guard
from .history import history_bytes
from .illegal_actions import IllegalActionReporter
from .kernels import draw_learner_seats, step_games
from .keywords import checked_seat, pays_points
from .opponents import reseed_opponents, seating_around
from .slots import Slots
from .threads import run_in_threads, split_into_parts, thread_count

Seed = int | Sequence[int | None] | None  # one seed for the batch, or one for each slot

_ALL_LEGAL = np.int32(-1)  # every action's bit is set
_NO_ACTIONS = np.empty(0, np.int64)


class BatchStep(NamedTuple):
    """What `BatchEnv.reset` and `step` return. The arrays are the caller's to keep.

    Attributes:
        observations: Games x features, float32, as the seat to act sees them.
        action_masks: Games x actions, True where that seat may take the action.
        to_act: The seat to act in each game.
        rewards: Games x seats, float32, for every seat whoever moved.
        dones: Whether each game ended in this step. Such a game restarts at once, so its observation, action mask and
            seat to act belong to the next game.
        final_scores: Games x seats, in points. A row is 0 unless its game ended.
    """

    observations: NDArray[np.float32]
    action_masks: NDArray[np.bool_]
    to_act: NDArray[np.int64]
    rewards: NDArray[np.floating[Any]]
    dones: NDArray[np.bool_]
    final_scores: NDArray[np.int64]


class Ended(NamedTuple):
    """What is kept of the games that ended in a step, whose slots have since been dealt their next games.

    Attributes:
        slots: The slots whose games ended.
        observations: The learner's last observation in each of those games.
        seats: For all slots, the learner's seat during the step.
        opponent_members: For all slots, the learner's opponents during the step, as in `Stepper`.
        illegal_actions: For all slots, the learner's count at the end of the step.
    """

    slots: Ints
    observations: Floats
    seats: Ints
    opponent_members: Ints
    illegal_actions: Ints


class Stepper:
    """A batch of games that wait for the caller's actions between steps.

    With opponents, the caller is a learner that holds one seat of each game. Without any, it acts for all seats.

    Args:
        rules: Of all the games.
        num_envs: Games in the batch.
        opponents: One agent for all other seats, or one for each seat after the learner's.
        seat: The learner's seat. None draws one for each game.
        reward: "win" or "points".
        illegal_action: "pass" or "raise".
        restarts_on_next_step: A game that ends stays until the next step, which ignores its action and deals the next
            game. Otherwise the step that ends a game deals the next. True needs opponents.
        threads: How many threads step the games. None chooses by the size of the batch.
        history: How many decisions of each other seat an observation shows.

    Attributes:
        first_seed: The seed of the first reset, if that is given none.
        seats: The learner's seat in each slot's game.
        opponent_members: Slots x other seats, from the seat after the learner's: which member of its mixture holds it.
        illegal_actions: The count in each slot's game. Without opponents, it is the count since the last reset.
        ended: The games that ended in the last step. It is set only with opponents, and if games restart at once.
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
        restarts_on_next_step: bool = False,
        threads: int | None = 1,
        history: int = 0,
    ) -> None:
        self.rules = rules
        self.history = checked_history(history)
        self.num_envs = checked_batch_size(num_envs, rules, self.history)
        self._feature_count = feature_count(rules.num_players, self.history)
        self.opponents = opponents
        self._fixed_seat = checked_seat(seat, rules)
        self._pays_points = pays_points(reward)
        self._illegal_action_reporter = IllegalActionReporter(illegal_action)
        self._restarts_on_next_step = restarts_on_next_step
        self._threads = thread_count(threads, self.num_envs)
        self._parts = split_into_parts(self.num_envs, self._threads)

        self.guard = Guard()
        self.seats = np.full(self.num_envs, self._fixed_seat or 0)
        self.opponent_members = np.zeros((self.num_envs, rules.num_players - 1), np.int64)
        self.illegal_actions = np.zeros(self.num_envs, np.int64)
        self._slots: Slots | None = None
        # A copy of each state's `legal`. Reading that from the states would add a tenth to a large batch's step.
        self._legal_bits = np.zeros(self.num_envs, np.int32)
        self._has_mixture = any(len(opponent.members) > 1 for opponent in opponents)
        if opponents:
            seatings = [seating_around(seat, opponents, rules.num_players) for seat in range(rules.num_players)]
            self._seating_by_learner_seat = np.array(seatings)

    @property
    def slots(self) -> Slots:
        """The games. Raises RuntimeError before the first reset."""
        if self._slots is None:
            raise RuntimeError(NOT_RESET)
        return self._slots

    def action_masks(self) -> Bools:
        """A new array with the masks that the last step or reset gave."""
        masks = self.slots.positions().action_masks()
        masks[:, PASS] = True
        return masks

    # Resetting

    def reset(self, seed: Seed, start: Positions | None = None) -> BatchStep:
        """Start the first games of `seed`, or without a seed each slot's next game, from `start` if that is given."""
        if start is not None:
            start = self._checked_start(Positions(start))
        with self.guard.call(resetting=True):
            if self.guard.is_broken and self._threads > 1:
                # A thread of the step that was cut short may still be writing to the old arrays.
                self._slots = copy.deepcopy(self._slots)
                self._legal_bits = self._legal_bits.copy()
            if seed is not None:
                self._deal_first_games(seed)
            elif self._slots is None:
                self._deal_first_games(self.first_seed)
            else:
                self.guard.begin_changes()
                self._slots.deal_next(self._slots.all)
            if start is not None:
                self.slots.start_from(start)
            self.illegal_actions[:] = 0
            step = self._advance(_NO_ACTIONS)
            if self.opponents:
                self._seat_and_let_opponents_move(self.slots.all)
                self._observe_again(self.slots.all, step)
            return step

    def _checked_start(self, start: Positions) -> Positions:
        if start.rules != self.rules:
            raise InputError(f"the positions have other rules ({start.rules}) than the environment ({self.rules})")
        if len(start) != self.num_envs:
            raise InputError(f"start needs a position for each of the {self.num_envs:,} games, not {len(start):,}")
        return start

    def _deal_first_games(self, seed: Seed) -> None:
        """Seed the dice, the learner's seats and the opponents, and deal into new slots."""
        if isinstance(seed, Sequence) and len(seed) != self.num_envs:
            raise InputError(f"the seed must be one number or a list of {self.num_envs:,}, not a list of {len(seed):,}")
        dice_roots = _root_keys(seed, Stream.DICE)
        seat_roots = _root_keys(seed, Stream.SEATS)
        self.guard.begin_changes()
        if self._slots is not None:
            self._slots.release(self._slots.all)
        self._slots = Slots(self.rules, self.num_envs, dice_roots, agents=self.opponents, history=self.history)
        self._seat_keys = np.full(self.num_envs, seat_roots, np.int64)
        reseed_opponents(self.opponents, leading_seed(seed))

    # Stepping

    def step(self, actions: Any) -> BatchStep:
        """Take the caller's action in each game, and go on to the caller's next decision."""
        with self.guard.call():
            if self.opponents:
                return self._step_against_opponents(actions)
            legal_actions = self._legal_or_pass(actions, self._legal_bits)
            self.guard.begin_changes()
            if self.history:
                self.slots.announce(self.slots.all, legal_actions)
            return self._advance(legal_actions)

    def _step_against_opponents(self, actions: Any) -> BatchStep:
        legal_bits = self.slots.states["legal"]
        in_progress = legal_bits != 0
        # A game that ended in the last step ignores its action, so none is illegal there.
        legal_actions = self._legal_or_pass(actions, np.where(in_progress, legal_bits, _ALL_LEGAL))
        self.guard.begin_changes()
        playing = np.flatnonzero(in_progress)
        self.slots.play(playing, legal_actions[playing])
        self.slots.let_agents_move(playing)

        if self._restarts_on_next_step:
            self._restart(np.flatnonzero(~in_progress))
            return self._advance(_NO_ACTIONS)
        step = self._advance(_NO_ACTIONS)
        finished = np.flatnonzero(step.dones)
        self.ended = Ended(
            slots=finished,
            observations=step.observations[finished],
            seats=self.seats.copy(),
            opponent_members=self.opponent_members.copy(),
            illegal_actions=self.illegal_actions.copy(),
        )
        self._restart(finished)
        self._observe_again(finished, step)
        return step

    def _legal_or_pass(self, actions: object, legal_bits: NDArray[np.int32]) -> Ints:
        """Check the caller's actions. Illegal ones either raise, or are counted and replaced by PASS."""
        chosen = checked_actions(actions, self.num_envs, self.rules)
        slot = first_illegal(legal_bits, chosen)
        if slot < 0:
            return chosen
        reason = refusal(self.slots.positions()[slot], chosen[slot])
        self._illegal_action_reporter.report(f"game {slot}: {reason}")
        is_illegal = (legal_bits >> chosen) & 1 == 0
        self.illegal_actions += is_illegal
        return np.where(is_illegal, PASS, chosen)

    def _restart(self, slots: Ints) -> None:
        """Deal the next games into these slots, and play them up to the learner's first decision."""
        self.slots.deal_next(slots)
        self.illegal_actions[slots] = 0
        self._seat_and_let_opponents_move(slots)

    def _seat_and_let_opponents_move(self, slots: Ints) -> None:
        if self._fixed_seat is None:
            draw_learner_seats(self._seat_keys, self.slots.numbers, self.rules.num_players, slots, self.seats)
        seating = self._seating_by_learner_seat[self.seats[slots]]
        self.slots.holders.seat(slots, seating, self.slots.keys[slots])
        if self._has_mixture:  # Otherwise they stay 0.
            self.opponent_members[slots] = self.slots.holders.opponents_of(slots, self.seats[slots])
        # The first exit window asks every seat, so no game ends before the learner has acted.
        self.slots.let_agents_move(slots)

    def _observe_again(self, slots: Ints, step: BatchStep) -> None:
        """Bring `step` up to date with these slots, whose games have moved on since it was made."""
        if len(slots):
            games = self.slots.games(slots)
            step.observations[slots] = self.slots.observations(slots, games)
            step.action_masks[slots] = games.action_masks()
            step.to_act[slots] = games.to_act

    def _advance(self, actions: Ints) -> BatchStep:
        """Play the actions, if there are any, and give the rewards and observations of all slots."""
        slots = self.slots
        step = self._blank_step()
        deals_next = not self.opponents  # With opponents `_restart` deals, since they must be told and seated anew.
        arrays = (self.seats, self._legal_bits, slots.states, slots.roots, slots.numbers, slots.keys, slots.paid)
        history = slots.holders.history
        parts = iter(self._parts)  # The threads share this iterator, so a thread on a busy core takes fewer parts.

        def step_parts() -> None:
            for start, stop in parts:
                step_games(start, stop, actions, self._pays_points, deals_next, *arrays, *step)
                if history is not None:
                    part = slots.all[start:stop]
                    if deals_next:
                        history.clear(part[step.dones[start:stop]])
                    history.write(part, step.to_act[start:stop], step.observations[start:stop])

        if self._threads == 1:
            step_parts()
        else:
            run_in_threads(step_parts, self._threads)
        return step

    def _blank_step(self) -> BatchStep:
        games = self.num_envs
        players = self.rules.num_players
        return BatchStep(
            observations=np.empty((games, self._feature_count), np.float32),
            action_masks=np.empty((games, self.rules.num_actions), np.bool_),
            to_act=np.empty(games, np.int64),
            rewards=np.zeros((games, players)),
            dones=np.empty(games, np.bool_),
            final_scores=np.zeros((games, players), np.int64),
        )


def leading_seed(seed: Seed) -> int | None:
    """The seed itself, or the first of a list. It seeds whatever the slots have in common."""
    return seed[0] if isinstance(seed, Sequence) else seed


def _root_keys(seed: Seed, stream: Stream) -> int | list[int]:
    if isinstance(seed, Sequence):
        return [root_key(slot_seed, stream) for slot_seed in seed]
    return root_key(seed, stream)


def checked_batch_size(num_envs: object, rules: Rules, history: int = 0) -> int:
    """`num_envs` as an int. Raises `InputError` unless a batch of so many games fits in the free memory."""
    count = whole_number("num_envs", num_envs, 1)
    players = rules.num_players
    bytes_of_slot = STATE.itemsize + 64 + 25 * players  # the state, and the arrays of `Slots`, `Holders` and `Stepper`
    bytes_of_slot += history_bytes(history, 1, players)
    bytes_of_observation = 4 * feature_count(players, history)
    bytes_of_result = bytes_of_observation + rules.num_actions + 20 * players + 9  # a row of a `BatchStep`
    batch = f"a batch of {count:,} games"
    if history:
        batch += f" with a history of {history}"
    # Two results are alive at once, since the caller holds the last while the next is made.
    check_fits_in_memory(batch, count * (bytes_of_slot + 2 * bytes_of_result))
    return count
