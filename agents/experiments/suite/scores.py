"""What the benchmark returns: each label's distances, with intervals across its seeds."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...evaluation.stats.groups import Difference, differences
from ...evaluation.stats.intervals import Estimate, Interval
from ...output.rows import Tabular, plain
from ...output.tables import ResultTable, html_notes
from ...storage.run_folder import versions
from .tasks import SUITE_VERSION, TASKS, possible_distances
from .trial import Verdict

OVERALL = "overall"
# A label's seeds on a task: each one's name, and its verdicts by steps.
Seeds = Mapping[str, Mapping[int, Verdict]]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Score:
    """A label's result on one task.

    Attributes:
        label: The entry's name.
        task: The task's name, or "overall".
        distance: The mean across seeds, in win share. Less is better. None if the cell is empty.
        ci95: Its interval. With one seed it allows for the luck of the games alone, so an exact task gives a point.
        by_seed: Each agent's distance, by its name.
        reason: Why the cell is empty, if it is.
        illegal_answers: Bad answers that `illegal="pass"` replaced.
    """

    label: str
    task: str
    distance: float | None = None
    ci95: Interval | None = None
    by_seed: dict[str, float] = dataclasses.field(default_factory=dict)
    reason: str | None = None
    illegal_answers: int = 0


@dataclasses.dataclass(frozen=True, kw_only=True)
class Point:
    """A label's mean distance after so many steps of training."""

    label: str
    task: str
    steps: int
    distance: float
    ci95: Interval


@dataclasses.dataclass(frozen=True, kw_only=True)
class Benchmark(Tabular):
    """What `benchmark` returns.

    Attributes:
        scores: A `Score` for each label and task.
        overall: Each label's mean over the tasks that were run.
        differences: Between every two labels, on each task.
        progress: For a series of checkpoints, points with `label`, `task`, `steps`, `distance` and `ci95`.
        games: How many were played, for each task that plays any.
        notes: Sentences on empty cells and doubtful seeds.
        failed: Some agent raised an error, or a worker was lost.
        versions: Of this package and the libraries that made the result.
    """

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
        """The `Score` of `label` on `task`, by default its overall one. Raises KeyError if that was not run."""
        return {(each.label, each.task): each for each in (*self.scores, *self.overall)}[label, task]

    def to_dict(self) -> dict[str, Any]:
        """The content of `twod benchmark --json`."""
        return {"format": "twod-benchmark", "version": SUITE_VERSION, **plain(dataclasses.asdict(self))}

    def tables(self) -> list[ResultTable]:
        """The tables that `twod benchmark` prints, each with `text()` and `html()`."""
        columns = [*dict.fromkeys(score.task for score in self.scores), OVERALL]
        rows = []
        for label in (score.label for score in self.overall):
            scores = [self.score(label, task) for task in columns]
            seeds = "/".join(map(str, sorted({len(score.by_seed) for score in scores if score.by_seed}))) or "-"
            rows.append((label, seeds, *(_cell(score.distance, score.ci95, "") for score in scores)))
        pairs: dict[tuple[str, str], dict[str, str]] = {}
        for each in self.differences:
            pairs.setdefault((each.first, each.second), {})[each.measure] = _cell(each.difference, each.ci95, "+")
        between = [(*pair, *(cells.get(task, "-") for task in columns)) for pair, cells in pairs.items()]
        title = (
            f"Suite {SUITE_VERSION}: distance in win share, less is better. "
            "± is the 95% interval across seeds, or of a lone seed's games"
        )
        tables = [
            ResultTable("The first's distance less the second's", ("first", "second", *columns), between, 2),
            ResultTable(title, ("label", "seeds", *columns), rows),
        ]
        return [table for table in tables if table.rows]

    def _repr_html_(self) -> str:
        return super()._repr_html_() + html_notes(self.notes)


def _cell(value: float | None, interval: Interval | None, sign: str) -> str:
    if value is None or interval is None:
        return "-"
    half = max(interval[1] - value, value - interval[0])  # One side may end where the possible does.
    digits = 6 if not half else 5 if half < 0.0005 else 4
    return f"{value:{sign}z.{digits}f}" + (f" ± {half:.{digits}f}" if half > 0 else "")


def summarise(found: Mapping[tuple[str, str], Seeds | str], games: dict[str, int], notes: Sequence[str]) -> Benchmark:
    """From the seeds of each (label, task), or the reason that it was not entered."""
    scores, estimates, progress, overall = [], {}, [], []
    for (label, task), seeds in found.items():
        score, estimate = _score(label, task, seeds)
        scores.append(score)
        if estimate is not None and not isinstance(seeds, str):
            estimates[label, task] = estimate
            progress += _progress(label, task, seeds)
    for label in dict.fromkeys(score.label for score in scores):
        own = [score for score in scores if score.label == label]
        if missing := [score.task for score in own if score.distance is None]:
            overall.append(Score(label=label, task=OVERALL, reason=f"it has no distance on {', '.join(missing)}"))
            continue
        estimates[label, OVERALL], by_seed = over_all([estimates[label, score.task] for score in own], own)
        mean, interval = estimates[label, OVERALL].mean, estimates[label, OVERALL].interval()
        overall.append(Score(label=label, task=OVERALL, distance=mean, ci95=interval, by_seed=by_seed))
    told = [
        *(f"{each.label} has no distance on {each.task}: {each.reason}" for each in scores if each.reason),
        *(
            f"{each.label} gave {each.illegal_answers:,} bad answers on {each.task}, which were played as PASS"
            for each in scores
            if each.illegal_answers
        ),
    ]
    verdicts = [v for seeds in found.values() if not isinstance(seeds, str) for s in seeds.values() for v in s.values()]
    return Benchmark(
        scores=tuple(scores),
        overall=tuple(overall),
        differences=tuple(differences(estimates)),
        progress=tuple(progress),
        games=games,
        notes=(*notes, *told),
        failed=any(verdict.failed for verdict in verdicts),
    )


def _score(label: str, task: str, seeds: Seeds | str) -> tuple[Score, Estimate | None]:
    """One seed without a distance leaves the cell empty, since the mean of the others would flatter the method."""
    if isinstance(seeds, str):
        return Score(label=label, task=task, reason=seeds), None
    if reasons := [verdict.reason for series in seeds.values() for verdict in series.values() if verdict.reason]:
        return Score(label=label, task=task, reason=reasons[0]), None
    last: dict[str, Any] = {name: series[max(series)] for name, series in seeds.items()}
    by_seed = {name: verdict.distance for name, verdict in last.items()}
    estimate = Estimate.across(
        [*by_seed.values()], [verdict.ci95 for verdict in last.values()], possible_distances(TASKS[task])
    )
    illegal = sum(verdict.illegal_answers for verdict in last.values())
    score = Score(
        label=label,
        task=task,
        distance=estimate.mean,
        ci95=estimate.interval(),
        by_seed=by_seed,
        illegal_answers=illegal,
    )
    return score, estimate


def over_all(estimates: Sequence[Estimate], scores: Sequence[Score]) -> tuple[Estimate, dict[str, float]]:
    """The mean over the tasks. One agent may have entered several, so their errors are never taken as independent.

    With as many seeds on each task, the k-th seeds of all make one sample. Otherwise the errors add up.
    """
    counts = {len(score.by_seed) for score in scores}
    means = np.mean([[*score.by_seed.values()] for score in scores], axis=0).tolist() if len(counts) == 1 else []
    by_seed = {str(place): mean for place, mean in enumerate(means)}
    mean, error, noise, low, high = np.mean(
        [(e.mean, e.error, e.noise, *e.possible) for e in estimates], axis=0
    ).tolist()
    if len(means) > 1:
        return dataclasses.replace(Estimate.across(means), noise=noise, possible=(low, high)), by_seed
    return Estimate(mean, error, min(each.freedom for each in estimates), noise, (low, high)), by_seed


def _progress(label: str, task: str, seeds: Seeds) -> list[Point]:
    """Over the steps that all seeds span. Where a seed has no checkpoint, it lies on the line between two."""
    series: list[Any] = [dict(sorted(each.items())) for each in seeds.values()]
    if min(map(len, series)) < 2:
        return []
    first, last, points = max(map(min, series)), min(map(max, series)), []
    for steps in sorted({steps for each in series for steps in each if first <= steps <= last}):
        values, intervals = [], []
        for each in series:
            known = np.array(
                [(verdict.distance, *(verdict.ci95 or [verdict.distance] * 2)) for verdict in each.values()]
            )
            value, low, high = (float(np.interp(steps, [*each], column)) for column in known.T)
            values.append(value)
            intervals.append((low, high))
        estimate = Estimate.across(values, intervals, possible_distances(TASKS[task]))
        points.append(Point(label=label, task=task, steps=steps, distance=estimate.mean, ci95=estimate.interval()))
    return points
