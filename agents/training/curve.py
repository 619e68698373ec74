"""The learning curve: win shares against fixed agents and the gap to a judge, and its log for TensorBoard."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from twod_env.game import Agent, Stream, root_key

from ..evaluation.matches import evaluate, grade
from ..storage.run_folder import GAP_COLUMNS
from .folder import Progress, Run


def measure(agent: Agent, run: Run, progress: Progress, judge: Agent | None) -> list[dict[str, Any]]:
    """One point of the curve. Its dice are neither those of training nor those of any plain `--seed`."""
    settings, seed = run.settings, root_key(run.settings.seed, Stream.CURVE)
    point, gap = [], {}
    if judge is not None:
        games = min(
            settings.curve_games, max(min(settings.curve_every, settings.steps) // settings.steps_per_graded_game, 2)
        )
        graded = grade(agent, judge, run.rules, games=games, seed=seed, progress=False)
        gap = dict(zip(GAP_COLUMNS, (graded.gap, *graded.ci95), strict=True))
    for opponent in settings.curve_against:
        result = evaluate(agent, run.agent(opponent), run.rules, games=settings.curve_games, seed=seed, progress=False)
        share = {"win_share": result.win_share, "ci_low": result.ci95[0], "ci_high": result.ci95[1]}
        when = {"steps": progress.steps, "seconds": round(progress.seconds, 2)}
        point.append({**when, "opponent": opponent, **{key: round(value, 5) for key, value in (share | gap).items()}})
    return point


class TensorBoardLog:
    """Writes TensorBoard events as they happen, with no background thread to lose them or hide an error."""

    def __init__(self, folder: Path, steps: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(file_version="brain.Event:2")
        # Tells TensorBoard to forget what a killed run logged after its last checkpoint.
        self._write(step=steps + 1, session_log=SessionLog(status=SessionLog.START))

    def log(self, steps: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=float(value)) for tag, value in scalars.items()]
        self._write(step=steps, summary=Summary(value=values))

    def _write(self, **fields: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
