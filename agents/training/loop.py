"""The training loop, which all methods share."""

import contextlib
import signal
import time
from collections.abc import Callable
from typing import Protocol

import numpy as np

from twod_env.checks import note_if_it_fails, warn
from twod_env.game import Agent, Stream, root_key
from twod_env.records import write_file
from twod_env.render import printable

from ..evaluation.judging.judges import judge_made_for
from ..output.charts import draw_curves
from ..output.progress import progress_bar
from ..output.tables import write_csv
from ..players.code import blaming
from ..storage.migrations import change_of_learner
from ..storage.run_folder import CURVE_FILE, CURVE_PICTURE, GAP_COLUMNS, KEPT_FOLDER, POLICY_FILE, TENSORBOARD_FOLDER
from .curve import TensorBoardLog, measure
from .folder import Progress, Run
from .randomness import own_randomness
from .stopping import Stopper

_CURVE_COLUMNS = ("steps", "seconds", "opponent", "win_share", "ci_low", "ci_high", *GAP_COLUMNS)


class Learner(Protocol):
    """What a method of training supplies to the loop."""

    progress: Progress

    def update(self) -> dict[str, float]:
        """Learn for a moment, count its steps, and give numbers about it."""

    def agent(self) -> Agent: ...

    def save(self) -> None:
        """Write the checkpoint, and then the agent's own file."""


OpenLearner = Callable[[Run], contextlib.AbstractContextManager[Learner]]


def learn(run: Run, open_learner: OpenLearner, show: bool, stopper: Stopper) -> tuple[Progress, Agent]:
    """Train until the run is finished or asked to stop, and leave a checkpoint either way."""
    key = root_key(run.settings.seed, Stream.GLOBAL)
    with contextlib.ExitStack() as stack:
        with own_randomness(key):
            learner = stack.enter_context(open_learner(run))
        advance = stack.enter_context(progress_bar("training", 1, show))
        settings, progress, callback = run.settings, learner.progress, run.code("callback")
        run.write(progress)
        curve = _Curve(run, learner, show, stopper)
        curve.announce()
        if not progress.steps:
            curve.log(curve.add_point())

        def save(keep: bool) -> float:
            """The checkpoint goes first. The other files only repeat it, and resuming writes them again."""
            with own_randomness(key):
                learner.save()
            run.write(progress)
            if keep:
                kept = run.folder / KEPT_FOLDER / f"{progress.steps}.safetensors"
                write_file(kept, (run.folder / POLICY_FILE).read_bytes())
            curve.write_files()
            return time.monotonic()

        saved = time.monotonic()
        while run.share_done(progress) < 1 and not stopper.caught:
            before, started = progress.steps, time.perf_counter()
            with own_randomness(root_key(settings.seed, Stream.GLOBAL, before)):
                metrics = learner.update()
            progress.seconds += time.perf_counter() - started
            advance(done := run.share_done(progress))
            point = curve.add_point() if done >= 1 or _has_passed(settings.curve_every, before, progress.steps) else {}
            metrics = {"steps": progress.steps, "seconds": progress.seconds, **metrics}
            curve.log({f"train/{name}": value for name, value in metrics.items()} | point)
            keep = _has_passed(settings.keep_every, before, progress.steps)
            if callback is not None:
                try:
                    _call(callback, metrics | point, stopper)
                except BaseException:
                    save(keep)
                    raise
            if done < 1 and (keep or time.monotonic() - saved >= settings.checkpoint_seconds):
                saved = save(keep)
        curve.log(curve.add_point())
        save(settings.keep_every > 0 and run.share_done(progress) >= 1)
        return progress, learner.agent()


def _call(callback: Callable[[dict[str, float]], object], metrics: dict[str, float], stopper: Stopper) -> None:
    with blaming(f"the run is saved at step {metrics['steps']:,}, but its callback failed"):
        answer = callback(metrics)
    if isinstance(answer, bool | np.bool_) and not answer:
        stopper.handle(signal.SIGINT)


def _has_passed(every: int, before: int, now: int) -> bool:
    return every > 0 and now // every > before // every


class _Curve:
    """Measures a run as it goes, and tells of it. Nothing that fails in here ends a run that has learned anything."""

    def __init__(self, run: Run, learner: Learner, show: bool, stopper: Stopper) -> None:
        self._run, self._learner, self._show, self._stopper = run, learner, show, stopper
        self._judge = judge_made_for(run.loader, run.rules) if run.settings.curve_against else None
        self._measured = learner.progress.curve[-1]["steps"] if learner.progress.curve else None
        self._log: TensorBoardLog | None = None
        with note_if_it_fails("the TensorBoard log"):
            self._log = TensorBoardLog(run.folder / TENSORBOARD_FOLDER, learner.progress.steps)

    def say(self, line: str) -> None:
        if self._show:
            with contextlib.suppress(OSError):
                print(printable(line), flush=True)

    def announce(self) -> None:
        run, settings, progress = self._run, self._run.settings, self._learner.progress
        budget = f"{settings.minutes:g} minutes" if settings.minutes else f"{settings.steps:,} steps"
        verb = f"Resuming at step {progress.steps:,} of" if progress.steps else "Training for"
        sizes = [str(rules.num_players) for rules in settings.tables(run.rules)]
        tables = f"; tables of {', '.join(sizes)}" if len(sizes) > 1 else ""
        self.say(f"{verb} {budget} in {run.folder}: {run.rules}{tables}")
        if progress.earlier_steps and run.share_done(progress) < 1:
            warn(f"{run.folder} goes on with a new learner: {change_of_learner(progress.earlier_steps)}")

    def log(self, scalars: dict[str, float]) -> None:
        if self._log is not None and scalars:
            with note_if_it_fails("the TensorBoard log"):
                self._log.log(self._learner.progress.steps, scalars)

    def add_point(self) -> dict[str, float]:
        """Unless this step has one already. Returns its numbers."""
        progress, point = self._learner.progress, []
        if self._measured == progress.steps:
            return {}
        agent = self._learner.agent()
        with (
            note_if_it_fails("a point of the curve") if progress.steps else contextlib.nullcontext(),
            own_randomness(root_key(self._run.settings.seed, Stream.CURVE)),
        ):
            point = self._stopper.unless_stopped(lambda: measure(agent, self._run, progress, self._judge))
        if self._stopper.caught and not point:
            return {}
        self._measured = progress.steps
        progress.curve += point
        self._write_table()
        scalars = {f"win_share/{row['opponent']}": row["win_share"] for row in point}
        told = "".join(f"  {row['win_share']:.3f} against {row['opponent']}" for row in point)
        if point and self._judge is not None:
            scalars["gap"] = point[0]["gap"]
            told += f"  gap {scalars['gap']:.4f}"
        self.say(f"{progress.steps:>13,} steps {progress.seconds:5.0f} s{told}")
        return scalars

    def write_files(self) -> None:
        run, progress = self._run, self._learner.progress
        self._write_table()
        if progress.curve:
            with note_if_it_fails(CURVE_PICTURE):
                title = f"{run.rules}; bands: 95% intervals"
                draw_curves(run.folder / CURVE_PICTURE, {"learner": progress.curve}, title, also_pdf=False)

    def _write_table(self) -> None:
        with note_if_it_fails(CURVE_FILE):
            write_csv(self._run.folder / CURVE_FILE, _CURVE_COLUMNS, self._learner.progress.curve)
