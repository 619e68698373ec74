"""The training loop, which all methods share."""

import contextlib
import dataclasses
import time
from collections.abc import Callable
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
from .options import CODE_SETTINGS
from .run import Run, own_randomness


class Learner(Protocol):
    """What a method of training supplies to the loop."""

    progress: Progress

    def update(self) -> dict[str, float]:
        """Learn for a moment, count its steps, and give numbers about it."""

    def agent(self) -> Agent: ...

    def save(self, is_last: bool) -> None:
        """Write the checkpoint, and then the agent's own file. After the last, the run stops."""


@dataclasses.dataclass(frozen=True)
class TrainResult:
    """Where a run is and how far it came.

    Attributes:
        folder: The run's folder.
        steps: Those learned so far.
        seconds: Of learning alone, without the curve and the checkpoints.
        finished: It reached its steps or minutes.
        stopped_by: The signal that cut it short, if one did.
        stopped_early: Its callback ended it.
        agent: As it was saved, for `evaluate` and the like. It needs no `trust_code`.
    """

    folder: Path
    steps: int
    seconds: float
    finished: bool
    stopped_by: int | None = None
    stopped_early: bool = False
    agent: Agent | None = dataclasses.field(default=None, compare=False, repr=False)


def learn(run: Run, show: bool, signals: Signals) -> TrainResult:
    """Train until the run is finished or asked to stop, and leave a checkpoint either way."""
    settings, callback, key = run.settings, run.code("callback"), root_key(run.settings.seed, Stream.GLOBAL)
    with contextlib.ExitStack() as stack:
        for name in CODE_SETTINGS:
            run.code(name)
            stack.enter_context(run.imports_of(name)())
        open_learner = run.module("learner").open_learner
        with own_randomness(key):
            learner: Learner = stack.enter_context(open_learner(run))
        progress, stopped_early = learner.progress, False
        write_json(run.folder / RUN_FILE, run.record(progress).to_dict())
        bar = stack.enter_context(ProgressBar("training", 1, show))
        curve = stack.enter_context(contextlib.closing(Curve(run, progress, learner.agent, bar, signals)))
        _announce(run, progress, bar)
        if not progress.steps:
            curve.log(curve.add_point())

        def save(keep: bool, is_last: bool = True) -> float:
            """The checkpoint goes first. The other files only repeat it, and resuming writes them again."""
            with own_randomness(key):
                learner.save(is_last)
            write_json(run.folder / RUN_FILE, run.record(progress, stopped_early).to_dict())
            if keep:
                kept = run.folder / KEPT_FOLDER / f"{progress.steps}.safetensors"
                write_file(kept, (run.folder / POLICY_FILE).read_bytes())
            curve.write_files()
            return time.monotonic()

        saved = time.monotonic()
        while run.share_done(progress) < 1 and not (signals.caught or stopped_early):
            before, started = progress.steps, time.perf_counter()
            with own_randomness(root_key(settings.seed, Stream.GLOBAL, before)):
                metrics = learner.update()
            progress.seconds += time.perf_counter() - started
            bar.advance_to(done := run.share_done(progress))
            point = curve.add_point() if done >= 1 or _has_passed(settings.curve_every, before, progress.steps) else {}
            metrics = {"steps": progress.steps, "seconds": progress.seconds, **metrics}
            curve.log(point, metrics)
            keep = _has_passed(settings.keep_every, before, progress.steps)
            try:
                stopped_early = callback is not None and _asks_to_stop(callback, metrics | point) and done < 1
            except BaseException:
                save(keep)
                raise
            if done < 1 and (keep or time.monotonic() - saved >= settings.checkpoint_seconds):
                saved = save(keep, False)
        curve.log(curve.add_point())
        finished = run.share_done(progress) >= 1
        save(settings.keep_every > 0 and (finished or stopped_early))
        agent = learner.agent()
    agent.name, stopped_by = str(run.folder), None if finished else signals.caught
    return TrainResult(run.folder, progress.steps, progress.seconds, finished, stopped_by, stopped_early, agent)


def _announce(run: Run, progress: Progress, bar: ProgressBar) -> None:
    settings = run.settings
    limits = [settings.steps and f"{settings.steps:,} steps", settings.minutes and f"{settings.minutes:g} minutes"]
    verb = f"Resuming at step {progress.steps:,} of" if progress.steps else "Training for"
    sizes = [str(rules.num_players) for rules in settings.tables(run.rules)]
    tables = f"; tables of {', '.join(sizes)}" if len(sizes) > 1 else ""
    bar.say(f"{verb} {' or '.join(str(each) for each in limits if each)} in {run.folder}: {run.rules}{tables}")
    for note in run.notes if run.share_done(progress) < 1 else ():
        warn(f"{run.folder}: {note}")


def _asks_to_stop(callback: Callable[[dict[str, float]], object], metrics: dict[str, float]) -> bool:
    with blaming(f"the run is saved at step {metrics['steps']:,}, but its callback failed"):
        answer = callback(metrics)
    return isinstance(answer, bool | np.bool_) and not answer


def _has_passed(every: int, before: int, now: int) -> bool:
    return every > 0 and now // every > before // every
