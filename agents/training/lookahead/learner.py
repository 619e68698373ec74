"""Fits the look-ahead method into a run. In each update, self-play makes new targets while the network learns."""

import contextlib
import math
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import cast

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import explaining
from twod_env.core import STATE, Floats, States
from twod_env.game import Agent, Stream, root_key
from twod_env.records import write_file

from ...networks.batching import one_blas_thread
from ...search.lookahead import LookaheadAgent
from ...search.network import ValueNetwork, most_jokers
from ...storage.records import LookaheadCheckpointRecord, Progress
from ...storage.run_folder import LOOKAHEAD_CHECKPOINT, POLICY_FILE
from ...storage.weight_files import pack_weights, read_checkpoint, unpack_weights
from ..run import Run
from ..safeguards import check_finite
from .fitting import Fitter
from .selfplay import Lane
from .settings import LookaheadSettings

_LANES = 16  # This is fixed, so that the number of threads changes no target.
_FEWEST_UPDATES = 8


class ReplayBuffer:
    """The latest `capacity` positions, with their targets."""

    def __init__(self, capacity: int, players: int) -> None:
        self._capacity = capacity
        self._positions = np.empty(capacity, STATE)
        self._targets = np.empty((capacity, players), np.float32)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, positions: States, targets: Floats) -> None:
        """Store these, in place of the oldest once the buffer is full."""
        rows = (self._added + np.arange(len(positions))) % self._capacity
        self._positions[rows] = positions
        self._targets[rows] = targets
        self._added += len(positions)

    def sample(self, count: int, random: np.random.Generator) -> tuple[States, Floats]:
        """Draw `count` positions and their targets, with replacement."""
        rows = random.integers(len(self), size=count)
        return self._positions.take(rows), self._targets[rows]


class LookaheadLearner:
    """The `Learner` of the method `lookahead`. It goes on from the run's checkpoint if there is one."""

    def __init__(self, run: Run, threads: Executor) -> None:
        settings = cast(LookaheadSettings, run.settings)
        players = run.rules.num_players
        self._run = run
        self._settings = settings
        self._threads = threads

        self._fitter = Fitter(players, settings.widths, root_key(settings.seed, Stream.TRAINING))
        self.progress = Progress()
        if run.has_checkpoint(LOOKAHEAD_CHECKPOINT):
            self._restore()
        if settings.init and self.progress.steps == 0:
            start = cast(LookaheadAgent, run.load_start())
            self._fitter.load_layers(start.network.layers)

        # The step count is part of the seed, so that a resumed run meets new dice.
        seed = root_key(settings.seed, Stream.TRAINING, self.progress.steps)
        self._lanes = [Lane(run.rules, seed + index) for index in range(_LANES)]
        self._steps_per_lane = _steps_per_lane(players, settings.most_steps)
        self._buffer = ReplayBuffer(settings.memory, players)
        self._minibatch_random = np.random.default_rng(seed + _LANES)

    def update(self) -> dict[str, float]:
        """Play every lane with the present network, and meanwhile fit the network to the earlier targets."""
        settings = self._settings
        share_done = self._run.share_done(self.progress)
        trace_decay = settings.trace_decay + share_done * (settings.final_trace_decay - settings.trace_decay)
        learning_rate = settings.learning_rate * (1 - share_done)
        network = self.network()  # This is a copy, so the fitting does not disturb the lanes.

        fitting = self._threads.submit(self._fit, learning_rate)
        playing = self._threads.map(lambda lane: lane.play(network, self._steps_per_lane, trace_decay), self._lanes)
        lane_results = list(playing)
        value_error = fitting.result()  # The buffer must not change until the fitting has ended.
        for positions, targets in lane_results:
            self._buffer.add(positions, targets)

        self.progress.steps += _LANES * self._steps_per_lane
        self.progress.updates += 1
        return {"value_error": value_error}

    def network(self) -> ValueNetwork:
        """Return a copy of the network as it is now."""
        rules = self._run.rules
        settings = self._settings
        check_finite([self._fitter.arrays["weights"]])
        jokers_ahead = settings.jokers_ahead or most_jokers(rules.num_players)
        training = self._run.training(self.progress)
        return ValueNetwork(self._fitter.layers(), rules, jokers_ahead, settings.softness, training)

    def agent(self) -> Agent:
        """Return an agent that searches with the present network."""
        return LookaheadAgent("learner", self.network())

    def save(self, is_last: bool) -> None:
        """Write the checkpoint, and then the agent's own file."""
        network = self.network()
        record = LookaheadCheckpointRecord(
            rules=network.rules.to_dict(), hidden=self._settings.widths, progress=self.progress
        )
        write_file(self._run.folder / LOOKAHEAD_CHECKPOINT, pack_weights(self._fitter.arrays, record))
        write_file(self._run.folder / POLICY_FILE, network.to_bytes())

    def _fit(self, learning_rate: float) -> float:
        """Learn from one update's worth of minibatches, and return their root mean squared error."""
        if len(self._buffer) == 0:
            return 0.0
        settings = self._settings
        minibatches = math.ceil(settings.reuse * _LANES * self._steps_per_lane / settings.batch_size)
        squared_errors = []
        for _ in range(minibatches):
            positions, targets = self._buffer.sample(settings.batch_size, self._minibatch_random)
            squared_errors.append(self._fitter.step(positions, targets, learning_rate))
        return math.sqrt(sum(squared_errors) / max(minibatches, 1))

    def _restore(self) -> None:
        """Take the fitter's arrays and `progress` from the checkpoint."""
        path = self._run.folder / LOOKAHEAD_CHECKPOINT
        with explaining(f"cannot resume from {path}"):
            tensors, metadata = unpack_weights(read_checkpoint(path))
            record = LookaheadCheckpointRecord.from_dict(metadata)
            self._run.check_checkpoint(Rules.from_dict(record.rules), {"hidden": record.hidden})
            for name, array in self._fitter.arrays.items():
                if name not in tensors or tensors[name].shape != array.shape:
                    raise InputError(f"its {name} do not fit its network")
                array[:] = tensors[name]
            self.progress = record.progress


def _steps_per_lane(players: int, run_steps: int) -> int:
    """Return how many steps each lane plays in one update."""
    # Signals and checkpoints wait for an update, so it must be short. Each further seat about doubles a step's cost.
    steps_for_short_update = max(512 // 2 ** (players - 2), 16)
    # A short run gets shorter updates, so that it still has several.
    steps_for_fewest_updates = -(-run_steps // (_LANES * _FEWEST_UPDATES))  # This division rounds up.
    return min(steps_for_short_update, steps_for_fewest_updates)


@contextlib.contextmanager
def open_learner(run: Run) -> Iterator[LookaheadLearner]:
    """Start the run's threads, and yield the run's learner."""
    with ThreadPoolExecutor(run.settings.cores) as threads, one_blas_thread():
        yield LookaheadLearner(run, threads)
