"""Means across the seeds of a cell: of their final results, and of their learning curves. Each seed is one sample."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from twod_env import Rules

from ...matches.intervals import SHARES, Interval
from ...storage.records import ResultsRecord
from ...storage.run_folder import CURVE_FILE, GAP_COLUMNS, SHARE_COLUMNS
from ...studies.seeds import Estimate, Measurement, mean_curve
from .job import Job

# What is measured of a run apart from its win shares, in the order of the table's columns. `measurements_in` reads
# each measure, and `_possible_values` gives its range. The gain is that of a local best response.
EXTRA_MEASURES = ("gap", "gain", "exploitability")

_POSSIBLE_GAINS = (-1.0, 1.0)
_POSSIBLE_EXPLOITABILITY = (0.0, 0.5)


class Mean(NamedTuple):
    """A measure's mean across seeds, which is None unless every seed has the measure.

    A lone seed has the interval of its games, and so has no interval if its figure is exact.
    """

    value: float | None
    ci95: Interval | None

    @classmethod
    def of(cls, estimate: Estimate) -> "Mean":
        has_interval = estimate.has_spread or estimate.dice_error > 0
        return cls(estimate.mean, estimate.interval() if has_interval else None)


def share_measure(opponent: str) -> str:
    """Give the name of the measure that is the win share against this opponent."""
    return f"against {opponent}"


def measurements_in(results: ResultsRecord, job: Job) -> dict[str, Measurement]:
    """Give one run's figures by their measure. Saved figures that this sweep did not ask for are left out."""
    measurements = {}
    for row in results.results:
        measurements[share_measure(row["opponent"])] = Measurement(row["win_share"], row["ci95"])
    for row in results.grades:
        measurements["gap"] = Measurement(row["gap"], row["ci95"])
    if job.exploit:
        for row in results.exploited:
            measurements["gain"] = Measurement(row["gain"], row["ci95"])
    if job.exact:
        # Exact results may be there for both greedy and sampled play.
        for row in results.exact:
            if row["sampled"] == bool(job.run.settings.policies_sample):
                measurements["exploitability"] = Measurement(row["best_response_share"] - 0.5)
    return measurements


def mean_of(measure: str, seeds: Sequence[Measurement], rules: Rules) -> Mean:
    return Mean.of(Estimate.across(seeds, _possible_values(measure, rules)))


def _possible_values(measure: str, rules: Rules) -> Interval:
    """Give the range that a measure lies in, to which its interval is cut. Any measure not named here is a share."""
    if measure == "gain":
        return _POSSIBLE_GAINS
    if measure == "exploitability":
        return _POSSIBLE_EXPLOITABILITY
    if measure == "gap" and rules.num_players > 2:
        return _POSSIBLE_GAINS  # The judge for more than two players is noisy, so a gap may come out negative.
    return SHARES


class _Line(NamedTuple):
    """One line of a learning curve: its opponent, and the columns of curve.csv that hold its value and interval."""

    opponent: str
    columns: tuple[str, ...]


def mean_learning_curve(jobs: Sequence[Job]) -> list[dict[str, Any]]:
    """Give rows like those of a run's curve.csv, with the means across these jobs, which are the seeds of one cell."""
    points_by_line: dict[_Line, list[dict[int, Measurement]]] = {}
    for seed_index, job in enumerate(jobs):
        for line, steps, measurement in _read_curve(job):
            if line not in points_by_line:
                points_by_line[line] = [{} for _ in jobs]
            points_by_line[line][seed_index][steps] = measurement

    rows: dict[tuple[int, str], dict[str, Any]] = {}
    for line, points_of_seeds in points_by_line.items():
        value_column, low_column, high_column = line.columns
        possible = _possible_values(value_column, jobs[0].run.rules)
        for steps, estimate in mean_curve(points_of_seeds, possible).items():
            mean = Mean.of(estimate)
            row = rows.setdefault((steps, line.opponent), {"steps": steps, "opponent": line.opponent})
            row[value_column] = mean.value
            row[low_column], row[high_column] = mean.ci95 or (None, None)
    return list(rows.values())


def _read_curve(job: Job) -> Iterator[tuple[_Line, int, Measurement]]:
    """Yield each figure of the run's curve.csv, with its line and its steps.

    The file names the opponents as the command that trained the run did. Here they get this command's names, by their
    order within each point.
    """
    with (job.run.folder / CURVE_FILE).open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for steps, point in itertools.groupby(rows, key=lambda row: int(row["steps"])):
        for opponent, row in zip(job.run.agents.curve_opponents, point, strict=True):
            for columns in (SHARE_COLUMNS, GAP_COLUMNS):
                if row.get(columns[0]):  # Without a judge, the gap is empty.
                    value, low, high = (float(row[column]) for column in columns)
                    yield _Line(opponent.name, columns), steps, Measurement(value, (low, high))
