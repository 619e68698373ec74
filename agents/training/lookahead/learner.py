"""One run of the look-ahead method: lanes of self-play, and beside them the fitting to their earlier targets."""

import contextlib
import math
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import cast

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import explaining
from twod_env.core import STATE
from twod_env.game import Agent, Stream, root_key
from twod_env.records import write_file

from ...networks.batching import one_blas_thread
from ...search.network import ValueNetwork, most_jokers
from ...search.search import LookaheadAgent
from ...storage.records import LookaheadCheckpointRecord, Progress
from ...storage.run_folder import LOOKAHEAD_CHECKPOINT, POLICY_FILE
from ...storage.weights import pack_weights, read_checkpoint, unpack_weights
from ..options import check_finite
from ..run import Run
from .fitting import Fitter
from .selfplay import Lane
from .settings import LookaheadSettings

_LANES = 16
_FEWEST_UPDATES = 8


class LookaheadLearner:
    def __init__(self, run: Run, pool: Executor) -> None:
        self._run, self._pool = run, pool
        self._settings = settings = cast(LookaheadSettings, run.settings)
        players = run.rules.num_players
        self._fitter = Fitter(players, settings.widths, root_key(settings.seed, Stream.TRAINING))
        self.progress = self._restore() if run.has_checkpoint(LOOKAHEAD_CHECKPOINT) else Progress()
        if settings.init and not self.progress.steps:
            self._fitter.adopt(cast(LookaheadAgent, run.agent(settings.init)).network.layers)
        # The step count is part of the seed, so that a resumed run meets new dice.
        key = root_key(settings.seed, Stream.TRAINING, self.progress.steps)
        self._lanes = [Lane(run.rules, key + lane) for lane in range(_LANES)]
        self._random = np.random.default_rng(key + _LANES)
        # Each seat about doubles a target's cost, and signals and checkpoints wait for an update.
        self._lane_steps = min(max(512 >> players - 2, 16), -(-settings.most_steps // (_LANES * _FEWEST_UPDATES)))
        self._states, self._targets = np.empty(settings.memory, STATE), np.empty((settings.memory, players), np.float32)
        self._stored = 0

    def network(self) -> ValueNetwork:
        rules, settings, training = self._run.rules, self._settings, self._run.training(self.progress)
        jokers = settings.jokers_ahead or most_jokers(rules.num_players)
        check_finite([self._fitter.arrays["weights"]])
        return ValueNetwork(self._fitter.layers(), rules, jokers, settings.softness, training)

    def agent(self) -> Agent:
        return LookaheadAgent("learner", self.network())

    def update(self) -> dict[str, float]:
        settings, done, network = self._settings, self._run.share_done(self.progress), self.network()
        decay = settings.trace_decay + done * (settings.final_trace_decay - settings.trace_decay)
        fitting = self._pool.submit(self._fit, settings.learning_rate * (1 - done))
        played = list(self._pool.map(lambda lane: lane.play(network, self._lane_steps, decay), self._lanes))
        error = fitting.result()
        for states, targets in played:
            places = (self._stored + np.arange(len(states))) % settings.memory
            self._states[places], self._targets[places] = states, targets
            self._stored += len(states)
        self.progress.steps += _LANES * self._lane_steps
        self.progress.updates += 1
        return {"value_error": error}

    def _fit(self, learning_rate: float) -> float:
        settings, errors = self._settings, []
        if self._stored:
            for _ in range(math.ceil(settings.reuse * _LANES * self._lane_steps / settings.batch_size)):
                chosen = self._random.integers(min(self._stored, settings.memory), size=settings.batch_size)
                errors.append(self._fitter.step(self._states.take(chosen), self._targets[chosen], learning_rate))
        return math.sqrt(sum(errors) / max(len(errors), 1))

    def save(self, is_last: bool) -> None:
        network = self.network()
        about = LookaheadCheckpointRecord(
            rules=network.rules.to_dict(), hidden=self._settings.widths, progress=self.progress
        )
        write_file(self._run.folder / LOOKAHEAD_CHECKPOINT, pack_weights(self._fitter.arrays, about))
        write_file(self._run.folder / POLICY_FILE, network.to_bytes())

    def _restore(self) -> Progress:
        path = self._run.folder / LOOKAHEAD_CHECKPOINT
        with explaining(f"cannot resume from {path}"):
            tensors, about = unpack_weights(read_checkpoint(path))
            record = LookaheadCheckpointRecord.from_dict(about)
            self._run.check_checkpoint(Rules.from_dict(record.rules), {"hidden": record.hidden})
            for name, array in self._fitter.arrays.items():
                if name not in tensors or tensors[name].shape != array.shape:
                    raise InputError(f"its {name} do not fit its network")
                array[:] = tensors[name]
            return record.progress


@contextlib.contextmanager
def open_learner(run: Run) -> Iterator[LookaheadLearner]:
    """The run's learner, from its checkpoint if it has one."""
    with ThreadPoolExecutor(run.settings.cores) as pool, one_blas_thread():
        yield LookaheadLearner(run, pool)
