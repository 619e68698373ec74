"""The training loop, which all methods share."""

import contextlib
import time
from typing import Protocol

from twod_env.checks import sparing
from twod_env.game import Agent
from twod_env.records import write_file
from twod_env.render import printable

from ..evaluation.judges import yardstick
from ..output.charts import draw_curves
from ..output.progress import progress_bar
from ..output.tables import write_csv
from ..runs import CURVE_FILE, CURVE_PICTURE, GAP_COLUMNS, KEPT_FOLDER, POLICY_FILE
from .curve import TensorBoardLog, measure
from .folder import Progress, Run
from .stopping import Stopper

_CURVE_COLUMNS = ("steps", "seconds", "opponent", "win_share", "ci_low", "ci_high", *GAP_COLUMNS)


class Learner(Protocol):
    """What a method of training supplies to the loop."""

    progress: Progress

    def update(self) -> None:
        """Learn for a moment, and count its steps."""

    def agent(self) -> Agent: ...

    def scalars(self) -> dict[str, float]:
        """About the last update, for TensorBoard."""

    def save(self) -> None:
        """Write the checkpoint, and then the agent's own file."""


def learn(run: Run, learner: Learner, show: bool, stopper: Stopper) -> Progress:
    """Train until the run is finished or asked to stop, and leave a checkpoint either way."""
    settings, progress = run.settings, learner.progress
    with progress_bar("training", 1, show) as advance:
        run.write(progress)
        curve = _Curve(run, learner, show, stopper)
        budget = f"{settings.minutes:g} minutes" if settings.minutes else f"{settings.steps:,} steps"
        verb = f"Resuming at step {progress.steps:,} of" if progress.steps else "Training for"
        curve.say(f"{verb} {budget} in {run.folder}: {run.rules}")
        if not progress.steps:
            curve.add_point()

        def save(keep: bool) -> float:
            """The checkpoint goes first. The other files only repeat it, and resuming writes them again."""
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
            learner.update()
            progress.seconds += time.perf_counter() - started
            advance(run.share_done(progress))
            if _has_passed(settings.curve_every, before, progress.steps):
                curve.add_point()
            keep = _has_passed(settings.keep_every, before, progress.steps)
            if run.share_done(progress) < 1 and (keep or time.monotonic() - saved >= settings.checkpoint_seconds):
                saved = save(keep)
        curve.add_point()
        save(settings.keep_every > 0 and run.share_done(progress) >= 1)
    return progress


def _has_passed(every: int, before: int, now: int) -> bool:
    return every > 0 and now // every > before // every


class _Curve:
    """Measures a run as it goes, and tells of it. Nothing that fails in here ends a run that has learned anything."""

    def __init__(self, run: Run, learner: Learner, show: bool, stopper: Stopper) -> None:
        self._run, self._learner, self._show, self._stopper = run, learner, show, stopper
        self._judge = yardstick(run.loader, run.rules) if run.settings.curve_against else None
        self._measured = learner.progress.curve[-1]["steps"] if learner.progress.curve else None
        self._log: TensorBoardLog | None = None
        with sparing("the TensorBoard log"):
            self._log = TensorBoardLog(run.folder / "tensorboard", learner.progress.steps)

    def say(self, line: str) -> None:
        if self._show:
            with contextlib.suppress(OSError):
                print(printable(line), flush=True)

    def add_point(self) -> None:
        """Unless this step has one already."""
        progress, agent, point = self._learner.progress, self._learner.agent(), []
        if self._measured == progress.steps:
            return
        with sparing("a point of the curve") if progress.steps else contextlib.nullcontext():
            point = self._stopper.unless_stopped(lambda: measure(agent, self._run, progress, self._judge))
        if self._stopper.caught and not point:
            return
        self._measured = progress.steps
        progress.curve += point
        self._write_table()
        scalars = {f"win_share/{row['opponent']}": row["win_share"] for row in point}
        told = "".join(f"  {row['win_share']:.3f} against {row['opponent']}" for row in point)
        if point and self._judge is not None:
            scalars["gap"] = point[0]["gap"]
            told += f"  gap {scalars['gap']:.4f}"
        if self._log is not None:
            with sparing("the TensorBoard log"):
                self._log.log(progress.steps, scalars | self._learner.scalars())
        self.say(f"{progress.steps:>13,} steps {progress.seconds:5.0f} s{told}")

    def write_files(self) -> None:
        run, progress = self._run, self._learner.progress
        self._write_table()
        if progress.curve:
            with sparing(CURVE_PICTURE):
                title = f"{run.rules}; bands: 95% intervals"
                draw_curves(run.folder / CURVE_PICTURE, {"learner": progress.curve}, title, also_pdf=False)

    def _write_table(self) -> None:
        with sparing(CURVE_FILE):
            write_csv(self._run.folder / CURVE_FILE, _CURVE_COLUMNS, self._learner.progress.curve)
