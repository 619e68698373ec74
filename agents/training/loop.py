"""The training loop, which all methods share."""

import time
from collections.abc import Callable
from typing import Protocol

from twod_env.game import Agent
from twod_env.render import printable

from ..evaluation.judges import yardstick
from ..output.charts import draw_curves
from ..output.progress import progress_bar
from ..output.tables import write_csv
from ..runs import CURVE_FILE, CURVE_PICTURE
from .curve import GAP_COLUMNS, TensorBoardLog, measure
from .folder import Progress, Run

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


def learn(run: Run, learner: Learner, show: bool, should_stop: Callable[[], bool]) -> Progress:
    """Train until the run is finished or asked to stop, and leave a checkpoint either way."""
    settings = run.settings
    say = print if show else lambda *_, **__: None
    with progress_bar("training", 1, show) as advance:
        progress = learner.progress
        run.write(progress)
        board = TensorBoardLog(run.folder / "tensorboard", progress.steps)
        budget = f"{settings.minutes:g} minutes" if settings.minutes else f"{settings.steps:,} steps"
        verb = f"Resuming at step {progress.steps:,} of" if progress.steps else "Training for"
        say(printable(f"{verb} {budget} in {run.folder}: {run.rules}"), flush=True)

        judge = yardstick(run.loader, run.rules) if settings.curve_against else None

        def add_point() -> None:
            point = measure(learner.agent(), run, progress, judge)
            progress.curve += point
            write_csv(run.folder / CURVE_FILE, _CURVE_COLUMNS, progress.curve)
            shares = {row["opponent"]: row["win_share"] for row in point}
            scalars = {f"win_share/{name}": share for name, share in shares.items()}
            against = "".join(f"  {share:.3f} against {name}" for name, share in shares.items())
            if judge is not None:
                scalars["gap"] = point[0]["gap"]
                against += f"  gap {scalars['gap']:.4f}"
            board.log(progress.steps, scalars | learner.scalars())
            say(printable(f"{progress.steps:>13,} steps {progress.seconds:5.0f} s{against}"), flush=True)

        if not progress.steps and not progress.curve:
            add_point()
        saved = time.monotonic()
        while run.share_done(progress) < 1 and not should_stop():
            points = progress.steps // settings.curve_every
            started = time.perf_counter()
            learner.update()
            progress.seconds += time.perf_counter() - started
            advance(run.share_done(progress))
            if run.share_done(progress) >= 1 or progress.steps // settings.curve_every > points:
                add_point()
            if run.share_done(progress) < 1 and time.monotonic() - saved >= settings.checkpoint_seconds:
                _save(run, learner)
                saved = time.monotonic()
        _save(run, learner)
    return progress


def _save(run: Run, learner: Learner) -> None:
    """The checkpoint goes first. The other files only repeat it, and resuming writes them again."""
    learner.save()
    curve = learner.progress.curve
    write_csv(run.folder / CURVE_FILE, _CURVE_COLUMNS, curve)
    if curve:
        draw_curves(run.folder / CURVE_PICTURE, {"learner": curve}, f"{run.rules}; bands: 95% intervals")
    run.write(learner.progress)
