"""The learning curve: win shares against fixed agents and the gap to a judge, and the log for TensorBoard."""

import contextlib
import json
from collections.abc import Callable
from typing import Any

from twod_env.game import Agent, Stream, root_key
from twod_env.notes import note_if_it_fails
from twod_env.records import write_file

from ..analysis.judges import judge_made_for
from ..matches.evaluate import evaluate
from ..output.charts import draw_curves
from ..output.progress import ProgressBar
from ..output.signals import Interrupted, Signals
from ..output.tables import write_csv
from ..storage.records import Progress
from ..storage.run_folder import CURVE_FILE, CURVE_PICTURE, GAP_COLUMNS, METRICS_FILE, SHARE_COLUMNS, TENSORBOARD_FOLDER
from ..studies.shortcuts import GameOptions, grade
from .run import Run, own_randomness

_COLUMNS = ("steps", "seconds", "opponent", *SHARE_COLUMNS, *GAP_COLUMNS, "sampled")
_LOG = "the TensorBoard log"


class Curve:
    """Measures a run as it goes, and tells of it. Nothing that fails in here ends a run that has learned anything."""

    def __init__(
        self, run: Run, progress: Progress, agent_now: Callable[[], Agent], bar: ProgressBar, signals: Signals
    ) -> None:
        self._run, self._progress, self._agent_now, self._bar, self._signals = run, progress, agent_now, bar, signals
        self._judge = judge_made_for(run.rules) if run.settings.curve_against else None
        self._measured = progress.curve[-1]["steps"] if progress.curve else None
        self._writer: Any = None
        with note_if_it_fails(_LOG):
            from torch.utils.tensorboard import SummaryWriter

            # TensorBoard then forgets what a killed run logged after its last checkpoint.
            self._writer = SummaryWriter(run.folder / TENSORBOARD_FOLDER, purge_step=progress.steps + 1, flush_secs=5)
        with note_if_it_fails(METRICS_FILE):
            path = run.folder / METRICS_FILE
            lines = path.read_text("utf-8").splitlines(keepends=True) if path.exists() else []
            kept = (line for line in lines if line.endswith("\n") and json.loads(line)["steps"] <= progress.steps)
            write_file(path, "".join(kept))

    def log(self, point: dict[str, float], metrics: dict[str, float] | None = None) -> None:
        """The numbers of a point of the curve, and those of an update."""
        with note_if_it_fails(_LOG):
            scalars = {f"train/{name}": value for name, value in (metrics or {}).items()} | point
            for tag, value in scalars.items() if self._writer else ():
                self._writer.add_scalar(tag, value, self._progress.steps)
        if metrics:
            with note_if_it_fails(METRICS_FILE), (self._run.folder / METRICS_FILE).open("a", encoding="utf-8") as file:
                print(json.dumps(metrics | point), file=file)

    def add_point(self) -> dict[str, float]:
        """Unless this step has one already, or a signal comes first. Returns its numbers."""
        progress, point = self._progress, []
        if self._measured == progress.steps:
            return {}
        agent = self._agent_now()
        with (
            contextlib.suppress(Interrupted),
            note_if_it_fails("a point of the curve") if progress.steps else contextlib.nullcontext(),
            own_randomness(root_key(self._run.settings.seed, Stream.CURVE)),
            self._signals.interrupting(),
        ):
            point = self._measure(agent)
        if self._signals.caught and not point:
            return {}
        self._measured = progress.steps
        progress.curve += point
        self._write_table()
        scalars = {f"win_share/{row['opponent']}": row["win_share"] for row in point}
        told = "".join(f"  {row['win_share']:.3f} against {row['opponent']}" for row in point)
        if point and self._judge is not None:
            scalars["gap"] = point[0]["gap"]
            told += f"  gap {scalars['gap']:.4f}"
        self._bar.say(f"{progress.steps:>13,} steps {progress.seconds:5.0f} s{told}")
        return scalars

    def _measure(self, agent: Agent) -> list[dict[str, Any]]:
        """Its dice are neither those of training nor those of any plain `--seed`."""
        run, settings, point, gap = self._run, self._run.settings, [], {}
        seed, sample = root_key(settings.seed, Stream.CURVE), getattr(settings, "sample", None)
        terms = GameOptions(seed=seed, sample=sample, progress=False)
        if self._judge is not None:
            games = max(min(settings.curve_every, settings.most_steps) // settings.steps_per_graded_game, 2)
            graded = grade(agent, self._judge, run.rules, **terms | {"games": min(settings.curve_games, games)})
            gap = dict(zip(GAP_COLUMNS, (graded.gap, *graded.ci95), strict=True))
        when = {"steps": self._progress.steps, "seconds": round(self._progress.seconds, 2)}
        for opponent in settings.curve_against:
            result = evaluate(agent, run.agent(opponent), run.rules, **terms | {"games": settings.curve_games})
            figures = dict(zip(SHARE_COLUMNS, (result.win_share, *result.ci95), strict=True)) | gap
            figures = {key: round(value, 5) for key, value in figures.items()}
            point.append({**when, "opponent": opponent, **figures, "sampled": result.sampled})
        return point

    def write_files(self) -> None:
        run, rows = self._run, self._progress.curve
        self._write_table()
        if rows:
            with note_if_it_fails(CURVE_PICTURE):
                title = f"{run.rules}; bands: 95% intervals" + ("; policies sample" if rows[-1].get("sampled") else "")
                draw_curves(run.folder / CURVE_PICTURE, {"learner": rows}, title, also_pdf=False)

    def _write_table(self) -> None:
        with note_if_it_fails(CURVE_FILE):
            write_csv(self._run.folder / CURVE_FILE, _COLUMNS, self._progress.curve)

    def close(self) -> None:
        with note_if_it_fails(_LOG):
            if self._writer:
                self._writer.close()
