"""From the verdicts of single trials to each label's means across its seeds and over the tasks."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from ...storage.records import DistanceRecord
from ...studies.seeds import Estimate, Measurement, SeedTally, mean_curve
from .planning import Cell, Request
from .scores import Benchmark
from .task_scores import OVERALL, Point, Score
from .tasks import SUITES
from .trial import Trial, Verdict

Records = dict[int, DistanceRecord]  # one seed's distances, by the steps of its checkpoints


def summarise(
    request: Request, cells: Sequence[Cell], verdicts: Mapping[Trial, Verdict], notes: Sequence[str]
) -> Benchmark:
    """Sum up the verdicts of all cells. The result's notes start with these `notes`."""
    summary = _Summary(request.suite, verdicts, notes)
    scores = [summary.score_cell(cell) for cell in cells]
    labels = dict.fromkeys(cell.label for cell in cells)
    overall = [summary.score_overall(label, scores) for label in labels]
    return Benchmark(
        suite=request.suite,
        scores=tuple(scores),
        overall=tuple(overall),
        differences=summary.tally.differences(),
        progress=tuple(summary.progress),
        games=request.games,
        notes=tuple(dict.fromkeys(summary.notes)),
        failed=any(verdict.failed for verdict in verdicts.values()),
    )


class _Summary:
    """Makes the scores, and collects on the way what else the result needs.

    Attributes:
        tally: The means of the cells that have been scored. The differences between labels come from it.
        progress: The learning curves of the cells that have a series of checkpoints.
        notes: The notes so far, which may repeat.
    """

    def __init__(self, suite: int, verdicts: Mapping[Trial, Verdict], notes: Sequence[str]) -> None:
        self._suite = suite
        self._verdicts = verdicts
        self.tally = SeedTally()
        self.progress: list[Point] = []
        self.notes = list(notes)

    def score_cell(self, cell: Cell) -> Score:
        """The mean across the cell's seeds. A series of checkpoints is scored by its last one."""
        label = cell.label
        task = cell.task.name
        reason = self._why_empty(cell)
        if reason:
            self.notes.append(f"{label} has no distance on {task}: {reason}")
            return Score(label=label, task=task, reason=reason)

        records_by_seed = self._records_by_seed(cell)
        self.progress += _progress_of(cell, list(records_by_seed.values()))
        possible = cell.task.distance.possible(cell.task.rules)
        illegal_answers = 0
        for seed_name, records in records_by_seed.items():
            last = records[max(records)]
            self.tally.add(label, task, seed_name, Measurement(last.distance, last.ci95), possible)
            self.notes += last.notes
            illegal_answers += last.illegal_answers
        if illegal_answers:
            self.notes.append(f"{label} gave {illegal_answers:,} bad answers on {task}, which were played as PASS")

        group = self.tally.result(label, task)
        return Score(
            label=label,
            task=task,
            distance=group.mean,
            ci95=group.ci95,
            by_seed=group.by_seed,
            illegal_answers=illegal_answers,
            sampled=any(self._verdicts[trial].sampled for trial in cell.trials),
        )

    def score_overall(self, label: str, scores: Sequence[Score]) -> Score:
        """The label's mean over the suite's tasks, given the scores of all cells."""
        missing = [task for task in SUITES[self._suite] if (label, task) not in self.tally.estimates]
        if missing:
            return Score(label=label, task=OVERALL, reason=f"it has no distance on {', '.join(missing)}")
        label_scores = [score for score in scores if score.label == label]
        estimates = [self.tally.estimates[label, score.task] for score in label_scores]
        estimate, by_seed = mean_over_tasks(estimates, label_scores)
        self.tally.estimates[label, OVERALL] = estimate
        return Score(label=label, task=OVERALL, distance=estimate.mean, ci95=estimate.interval(), by_seed=by_seed)

    def _why_empty(self, cell: Cell) -> str | None:
        """The reason why the cell has no score, or None if it has one.

        One trial without a distance leaves the cell empty, since the mean of the others would flatter the method.
        """
        if not cell.trials:
            patterns = " or ".join(str(member) for member in cell.entry.members)
            return f"nothing matches {patterns}"
        for trial in cell.trials:
            if self._verdicts[trial].reason:
                return self._verdicts[trial].reason
        return None

    def _records_by_seed(self, cell: Cell) -> dict[str, Records]:
        by_seed: dict[str, Records] = {}
        for trial in cell.trials:
            record = self._verdicts[trial].record
            assert record is not None  # The cell would be empty otherwise.
            by_seed.setdefault(trial.seed_name, {})[trial.steps] = record
        return by_seed


def _progress_of(cell: Cell, seeds: Sequence[Records]) -> list[Point]:
    """The cell's mean learning curve. It is empty unless every seed has several checkpoints."""
    if any(len(records) < 2 for records in seeds):
        return []
    curves = []
    for records in seeds:
        curves.append({steps: Measurement(record.distance, record.ci95) for steps, record in records.items()})
    means = mean_curve(curves, cell.task.distance.possible(cell.task.rules))
    return [
        Point(label=cell.label, task=cell.task.name, steps=steps, distance=estimate.mean, ci95=estimate.interval())
        for steps, estimate in means.items()
    ]


def mean_over_tasks(estimates: Sequence[Estimate], scores: Sequence[Score]) -> tuple[Estimate, dict[str, float]]:
    """A label's mean over the tasks, from its estimate and its score on each. Also gives each seed's mean by its index.

    One agent may have entered several tasks, so the tasks' errors are never taken as independent. If all tasks have
    the same number of seeds, the k-th seeds of all tasks together make one sample. Otherwise the errors add up, and no
    seed has a mean.
    """
    distances = [list(score.by_seed.values()) for score in scores]  # tasks x seeds
    seed_counts = {len(row) for row in distances}
    seed_means = np.mean(distances, axis=0).tolist() if len(seed_counts) == 1 else []
    by_seed = {str(index): mean for index, mean in enumerate(seed_means)}

    # Each figure is averaged over the tasks. For the errors, that is how they combine if they are fully correlated.
    figures_by_task = [(task.mean, task.standard_error, task.dice_error, *task.possible) for task in estimates]
    mean, standard_error, dice_error, lowest, highest = np.mean(figures_by_task, axis=0).tolist()
    possible = (lowest, highest)
    if len(seed_means) > 1:
        across_seeds = Estimate.across([Measurement(seed_mean) for seed_mean in seed_means], possible)
        return dataclasses.replace(across_seeds, dice_error=dice_error), by_seed
    degrees_of_freedom = min(task.degrees_of_freedom for task in estimates)
    return Estimate(mean, standard_error, degrees_of_freedom, dice_error, possible), by_seed
