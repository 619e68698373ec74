"""The training loop, which all methods share: update, measure, ask the callback, and save now and then."""

import contextlib
import dataclasses
import importlib
import time
from pathlib import Path
from typing import Protocol

import numpy as np

from twod_env.game import Agent, Stream, root_key
from twod_env.notes import warn
from twod_env.records import write_file, write_json

from ..output.progress import ProgressBar
from ..output.signals import Signals
from ..storage.records import Progress
from ..storage.run_folder import KEPT_FOLDER, POLICY_FILE, RUN_FILE
from ..usercode.blame import blaming
from .curve import Curve
from .logs import TrainingLog
from .process_state import isolated_randomness
from .run import Run


class Learner(Protocol):
    """What a method of training supplies to the loop. The method's `learner.open_learner(run)` yields one."""

    progress: Progress

    def update(self) -> dict[str, float]:
        """Learn from one batch of play, add its steps to `progress`, and give metrics such as the losses."""

    def agent(self) -> Agent:
        """Give an agent that plays with the present weights."""

    def save(self, is_last: bool) -> None:
        """Write the checkpoint, and then the agent's own file. `is_last` says that the run stops after this save."""


@dataclasses.dataclass(frozen=True)
class TrainResult:
    """Where a run is and how far it came.

    Attributes:
        folder: The run's folder.
        steps: How many steps the run has learned from.
        seconds: The time spent on learning, without measuring the curve and saving checkpoints.
        finished: Whether the run reached its `steps` or `minutes`.
        stopped_by: The signal that stopped the run, or None. `train` returns after a signal only if your program has
            its own handler for that signal.
        stopped_early: Whether the run's callback ended the run.
        agent: The trained agent as it was saved, ready for `evaluate`. It needs no `trust_code`.
    """

    folder: Path
    steps: int
    seconds: float
    finished: bool
    stopped_by: int | None = None
    stopped_early: bool = False
    agent: Agent | None = dataclasses.field(default=None, compare=False, repr=False)


def learn(run: Run, signals: Signals, show_progress: bool) -> TrainResult:
    """Train until the run is finished or asked to stop, and leave a checkpoint either way."""
    run.user_code.callback.load()  # Its file is run before the other code's modules become importable.
    with contextlib.ExitStack() as stack:
        stack.enter_context(run.user_code.importable())
        # Only now is the method's module imported, since it may bring torch.
        method = importlib.import_module(f".{run.settings.method}.learner", __package__)
        with isolated_randomness(root_key(run.settings.seed, Stream.GLOBAL)):
            learner: Learner = stack.enter_context(method.open_learner(run))
        write_json(run.folder / RUN_FILE, run.record(learner.progress).to_dict())

        bar = stack.enter_context(ProgressBar("training", 1, show_progress))
        curve = Curve(run, learner.progress, learner.agent, bar, signals)
        log = stack.enter_context(contextlib.closing(TrainingLog(run.folder, learner.progress)))
        _announce(run, learner.progress, bar)
        return _Loop(run, learner, curve, log, bar, signals).train()


def _announce(run: Run, progress: Progress, bar: ProgressBar) -> None:
    """Print what the run is about to do, and its notes."""
    settings = run.settings
    limits = []
    if settings.steps:
        limits.append(f"{settings.steps:,} steps")
    if settings.minutes:
        limits.append(f"{settings.minutes:g} minutes")
    opening = f"Resuming at step {progress.steps:,} of" if progress.steps else "Training for"
    message = f"{opening} {' or '.join(limits)} in {run.folder}: {run.rules}"

    table_sizes = [str(rules.num_players) for rules in settings.tables(run.rules)]
    if len(table_sizes) > 1:
        message += f"; tables of {', '.join(table_sizes)}"
    bar.say(message)
    if not run.is_finished(progress):
        for note in run.notes:
            warn(f"{run.folder}: {note}")


class _Loop:
    """Drives one learner from its present step until the run ends or is stopped."""

    def __init__(
        self, run: Run, learner: Learner, curve: Curve, log: TrainingLog, bar: ProgressBar, signals: Signals
    ) -> None:
        self._run = run
        self._settings = run.settings
        self._callback = run.user_code.callback.load()
        self._learner = learner
        self._progress = learner.progress
        self._curve = curve
        self._log = log
        self._bar = bar
        self._signals = signals
        self._stopped_early = False
        self._last_saved = 0.0

    @property
    def _is_finished(self) -> bool:
        return self._run.is_finished(self._progress)

    def train(self) -> TrainResult:
        if self._progress.steps == 0:
            self._log.write_point(self._curve.add_point())
        self._last_saved = time.monotonic()
        while not (self._is_finished or self._signals.caught or self._stopped_early):
            self._iterate()
        self._log.write_point(self._curve.add_point())

        has_ended = self._is_finished or self._stopped_early
        self._save(is_last=True, keep_agent=has_ended and self._settings.keep_every > 0)
        return self._result()

    def _iterate(self) -> None:
        """Do one update, and then whatever has become due."""
        steps_before = self._progress.steps
        metrics = self._update()
        self._bar.advance_to(self._run.share_done(self._progress))

        point = {}
        if self._is_finished or self._has_passed_multiple(self._settings.curve_every, steps_before):
            point = self._curve.add_point()
        self._log.write_update(metrics, point)

        keep_agent = self._has_passed_multiple(self._settings.keep_every, steps_before)
        try:
            asks_to_stop = self._callback_asks_to_stop(metrics | point)
        except BaseException:
            self._save(is_last=True, keep_agent=keep_agent)
            raise
        if self._is_finished:
            return  # The last save follows.
        self._stopped_early = asks_to_stop
        is_checkpoint_due = time.monotonic() - self._last_saved >= self._settings.checkpoint_seconds
        if keep_agent or is_checkpoint_due:
            self._save(is_last=False, keep_agent=keep_agent)

    def _update(self) -> dict[str, float]:
        """Let the learner update once, and time it. Give its metrics, after the run's steps and seconds."""
        progress = self._progress
        started = time.perf_counter()
        with isolated_randomness(root_key(self._settings.seed, Stream.GLOBAL, progress.steps)):
            metrics = self._learner.update()
        progress.seconds += time.perf_counter() - started
        return {"steps": progress.steps, "seconds": progress.seconds, **metrics}

    def _has_passed_multiple(self, interval: int, steps_before: int) -> bool:
        """Tell whether the last update reached a multiple of `interval` steps. An interval of 0 means never."""
        return interval > 0 and self._progress.steps // interval > steps_before // interval

    def _callback_asks_to_stop(self, metrics: dict[str, float]) -> bool:
        """Call the user's callback, if there is one. Only False stops the run, and None or 0 does not."""
        if self._callback is None:
            return False
        with blaming(f"the run is saved at step {metrics['steps']:,}, but its callback failed"):
            answer = self._callback(metrics)
        return isinstance(answer, bool | np.bool_) and not answer

    def _save(self, *, is_last: bool, keep_agent: bool) -> None:
        """Save the run. With `keep_agent`, also put a copy of the agent into the folder kept/.

        The checkpoint goes first. The other files only repeat it, and resuming writes them again.
        """
        folder = self._run.folder
        with isolated_randomness(root_key(self._settings.seed, Stream.GLOBAL)):
            self._learner.save(is_last)
        write_json(folder / RUN_FILE, self._run.record(self._progress, self._stopped_early).to_dict())
        if keep_agent:
            kept_file = folder / KEPT_FOLDER / f"{self._progress.steps}.safetensors"
            write_file(kept_file, (folder / POLICY_FILE).read_bytes())
        self._curve.write_files()
        self._last_saved = time.monotonic()

    def _result(self) -> TrainResult:
        agent = self._learner.agent()
        agent.name = str(self._run.folder)
        return TrainResult(
            folder=self._run.folder,
            steps=self._progress.steps,
            seconds=self._progress.seconds,
            finished=self._is_finished,
            stopped_by=None if self._is_finished else self._signals.caught,
            stopped_early=self._stopped_early,
            agent=agent,
        )
