"""The two logs of a run's numbers: TensorBoard's, and metrics.jsonl, which has a line for each update."""

import json
from pathlib import Path
from typing import Any

from twod_env.notes import note_if_it_fails
from twod_env.records import write_file

from ..storage.records import Progress
from ..storage.run_folder import METRICS_FILE, TENSORBOARD_FOLDER

_TENSORBOARD_LOG = "the TensorBoard log"


class TrainingLog:
    """Writes both logs. A log that cannot be written gives a note, and never ends the run.

    A run that was killed has logged steps beyond its last checkpoint. Opening the logs drops those steps.
    """

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._progress = progress
        self._metrics_file = folder / METRICS_FILE
        self._tensorboard: Any = None
        with note_if_it_fails(_TENSORBOARD_LOG):
            from torch.utils.tensorboard import SummaryWriter

            self._tensorboard = SummaryWriter(folder / TENSORBOARD_FOLDER, purge_step=progress.steps + 1, flush_secs=5)
        with note_if_it_fails(METRICS_FILE):
            write_file(self._metrics_file, "".join(self._lines_up_to_checkpoint()))

    def _lines_up_to_checkpoint(self) -> list[str]:
        if not self._metrics_file.exists():
            return []
        lines = self._metrics_file.read_text("utf-8").splitlines(keepends=True)
        whole_lines = [line for line in lines if line.endswith("\n")]
        return [line for line in whole_lines if json.loads(line)["steps"] <= self._progress.steps]

    def write_update(self, metrics: dict[str, float], point: dict[str, float]) -> None:
        """Log the metrics of an update, and the numbers of the point of the curve that followed it, if one did."""
        tagged_metrics = {f"train/{name}": value for name, value in metrics.items()}
        self._write_to_tensorboard(tagged_metrics | point)
        with note_if_it_fails(METRICS_FILE), self._metrics_file.open("a", encoding="utf-8") as file:
            print(json.dumps(metrics | point), file=file)

    def write_point(self, point: dict[str, float]) -> None:
        """Log the numbers of a point of the curve that belongs to no update, such as the first."""
        self._write_to_tensorboard(point)

    def _write_to_tensorboard(self, scalars: dict[str, float]) -> None:
        if self._tensorboard is None:
            return
        with note_if_it_fails(_TENSORBOARD_LOG):
            for tag, value in scalars.items():
                self._tensorboard.add_scalar(tag, value, self._progress.steps)

    def close(self) -> None:
        if self._tensorboard is None:
            return
        with note_if_it_fails(_TENSORBOARD_LOG):
            self._tensorboard.close()
