"""What the benchmark returns: each label's distances, with intervals across its seeds."""

import dataclasses
from typing import Any

from ...output.result_data import result_as_json
from ...output.tables import ResultTable
from ...output.tabular import Tabular
from ...storage.run_folder import versions
from ...studies.seeds import Difference
from .tables import column_names, difference_table, distance_table
from .task_scores import OVERALL, Point, Score

FORMAT = "twod-benchmark"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Benchmark(Tabular):
    """What `benchmark` returns.

    Attributes:
        suite: The suite's number.
        scores: A `Score` for each label and task.
        overall: Each label's mean over the tasks. That `Score` is empty unless the label has a distance on every task.
        differences: The difference between every two labels, on each task.
        progress: For a series of checkpoints, points with `label`, `task`, `steps`, `distance` and `ci95`.
        games: How many games were played, for each task that plays any.
        notes: Sentences on empty cells, doubtful seeds and anything else that bears on the figures.
        failed: Whether some agent raised an error, or a worker was lost.
        versions: The versions of this package and of the libraries that made the result.
    """

    suite: int
    scores: tuple[Score, ...]
    overall: tuple[Score, ...]
    differences: tuple[Difference, ...]
    progress: tuple[Point, ...]
    games: dict[str, int]
    notes: tuple[str, ...]
    failed: bool
    versions: dict[str, str] = dataclasses.field(default_factory=versions, repr=False)

    parts = ("scores", "overall", "differences", "progress")

    def score(self, label: str, task: str = OVERALL) -> Score:
        """The `Score` of `label` on `task`, by default its overall score. Raises KeyError if that was not run."""
        by_cell = {(score.label, score.task): score for score in (*self.scores, *self.overall)}
        return by_cell[label, task]

    def to_dict(self) -> dict[str, Any]:
        """The content of the file that `twod benchmark --json` writes. Its `version` is the suite's number."""
        data = result_as_json(self)
        suite = data.pop("suite")
        return {"format": FORMAT, "version": suite, **data}

    def _tables(self) -> list[ResultTable]:
        columns = column_names(self.suite, self.scores)
        return [
            difference_table(self.differences, columns),
            distance_table(self.suite, [*self.scores, *self.overall], columns),
        ]
