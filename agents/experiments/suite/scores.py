"""What the benchmark returns: each label's distances, with intervals across its seeds, and their report."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from twod_env.records import write_json

from ...matches.intervals import Interval
from ...matches.results import sampling
from ...output.charts import draw_bands, figure, fitted, log_scale
from ...output.tables import ResultTable, Tabular, without_infinities, write_csv
from ...storage.run_folder import versions
from ...studies.report.pages import write_page
from ...studies.seeds import LONE_SEEDS, Difference, Estimate, Measurement, SeedTally, mean_curve
from .tasks import SUITES, possible_distances
from .trial import Trial, Verdict

FORMAT, OVERALL = "twod-benchmark", "overall"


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
        sampled: Its policies sampled their moves.
    """

    label: str
    task: str
    distance: float | None = None
    ci95: Interval | None = None
    by_seed: dict[str, float] = dataclasses.field(default_factory=dict)
    reason: str | None = None
    illegal_answers: int = 0
    sampled: bool = False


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
        suite: The suite's number.
        scores: A `Score` for each label and task.
        overall: Each label's mean over the tasks. It is empty unless the label has a distance on all of them.
        differences: Between every two labels, on each task.
        progress: For a series of checkpoints, points with `label`, `task`, `steps`, `distance` and `ci95`.
        games: How many were played, for each task that plays any.
        notes: Sentences on empty cells, doubtful seeds and all else that bears on the figures.
        failed: Some agent raised an error, or a worker was lost.
        versions: Of this package and the libraries that made the result.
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
        """The `Score` of `label` on `task`, by default its overall one. Raises KeyError if that was not run."""
        return {(each.label, each.task): each for each in (*self.scores, *self.overall)}[label, task]

    def to_dict(self) -> dict[str, Any]:
        """The content of `twod benchmark --json`."""
        fields = without_infinities(dataclasses.asdict(self))
        return {"format": FORMAT, "version": fields.pop("suite"), **fields}

    def _tables(self) -> list[ResultTable]:
        columns = [*dict.fromkeys(score.task for score in self.scores)]
        columns += [OVERALL] if len(columns) == len(SUITES[self.suite]) else []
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
            f"Suite {self.suite}: distance in win share, less is better. "
            "± is the 95% interval across seeds, or of a lone seed's games"
        )
        title += sampling(self.scores) and f"{sampling(self.scores)} on sealed"
        return [
            ResultTable(
                f"The first's distance less the second's. {LONE_SEEDS}", ("first", "second", *columns), between, 2
            ),
            ResultTable(title, ("label", "seeds", *columns), rows),
        ]


def _cell(value: float | None, interval: Interval | None, sign: str) -> str:
    if value is None or interval is None:
        return "-" if value is None else f"{value:{sign}z.4f}"
    half = max(interval[1] - value, value - interval[0])  # One side may end where the possible does.
    digits = 6 if not half else 5 if half < 0.0005 else 4
    return f"{value:{sign}z.{digits}f}" + (f" ± {half:.{digits}f}" if half > 0 else "")


def summarise(
    suite: int,
    judged: Sequence[tuple[Trial, Verdict]],
    cells: Mapping[tuple[str, str], str],
    games: dict[str, int],
    notes: list[str],
) -> Benchmark:
    """`cells` has each (label, task), with the reason if nothing was entered there."""
    tally, scores, overall, progress = SeedTally(), [], [], []
    for (label, task), reason in cells.items():
        own = [(trial, verdict) for trial, verdict in judged if (trial.label, trial.task.name) == (label, task)]
        # One seed without a distance leaves the cell empty, since the mean of the others would flatter the method.
        if reason := reason or next((verdict.reason for _, verdict in own if verdict.reason), ""):
            scores.append(Score(label=label, task=task, reason=reason))
            notes.append(f"{label} has no distance on {task}: {reason}")
            continue
        seeds: dict[str, dict[int, Any]] = {}
        for trial, verdict in own:
            seeds.setdefault(trial.seed, {})[trial.steps] = verdict.found
        curves = [{at: Measurement(each.distance, each.ci95) for at, each in seed.items()} for seed in seeds.values()]
        last, possible = [seed[max(seed)] for seed in seeds.values()], possible_distances(SUITES[suite][task])
        for name, curve in zip(seeds, curves, strict=True):
            tally.add(label, task, name, curve[max(curve)], possible)
        for steps, mean in mean_curve(curves, possible).items() if min(map(len, curves)) > 1 else ():
            progress.append(Point(label=label, task=task, steps=steps, distance=mean.mean, ci95=mean.interval()))
        found, bad = tally.result(label, task), sum(each.illegal_answers for each in last)
        about: dict[str, Any] = {"illegal_answers": bad, "sampled": any(verdict.sampled for _, verdict in own)}
        scores.append(
            Score(label=label, task=task, distance=found.mean, ci95=found.ci95, by_seed=found.by_seed, **about)
        )
        notes += [note for each in last for note in each.notes]
        notes += [f"{label} gave {bad:,} bad answers on {task}, which were played as PASS"] if bad else []
    for label in dict.fromkeys(score.label for score in scores):
        if missing := [task for task in SUITES[suite] if (label, task) not in tally.estimates]:
            overall.append(Score(label=label, task=OVERALL, reason=f"it has no distance on {', '.join(missing)}"))
            continue
        own_scores = [score for score in scores if score.label == label]
        mean, by_seed = over_all([tally.estimates[label, score.task] for score in own_scores], own_scores)
        tally.estimates[label, OVERALL] = mean
        overall.append(Score(label=label, task=OVERALL, distance=mean.mean, ci95=mean.interval(), by_seed=by_seed))
    return Benchmark(
        suite=suite,
        scores=tuple(scores),
        overall=tuple(overall),
        differences=tally.differences(),
        progress=tuple(progress),
        games=games,
        notes=tuple(dict.fromkeys(notes)),
        failed=any(verdict.failed for _, verdict in judged),
    )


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
        return dataclasses.replace(Estimate.across([*map(Measurement, means)], (low, high)), noise=noise), by_seed
    return Estimate(mean, error, min(each.freedom for each in estimates), noise, (low, high)), by_seed


def write_report(folder: Path, found: Benchmark) -> None:
    write_json(folder / "results.json", found.to_dict())
    pictures = {"distances.png": "Distances"}
    _draw_distances(folder / "distances.png", [*found.scores, *found.overall])
    if found.progress:
        pictures["progress.png"] = "Distance against steps"
        _draw_progress(folder / "progress.png", found.progress)
    rows = [*found.to_rows(), *found.to_rows("overall")]
    write_csv(folder / "scores.csv", [*rows[0]], rows)
    write_page(folder, "Benchmark", found, pictures)


def _draw_distances(path: Path, scores: Sequence[Score]) -> None:
    labels, tasks = [*dict.fromkeys(each.label for each in scores)], [*dict.fromkeys(each.task for each in scores)]
    title = "Distance in win share; less is better. Bars: 95% intervals. Rings: seeds"
    with figure(path, max(6, 1.5 + 2 * len(tasks)), 1.4 + 0.3 * len(labels), title) as picture:
        panels = dict(zip(tasks, picture.subplots(1, len(tasks), sharey=True), strict=True))
        for score in scores:
            panel, row = panels[score.task], labels.index(score.label)
            if score.ci95 is not None:
                panel.plot(score.ci95, [row, row], color="black", marker="|", linewidth=1)
                panel.plot([*score.by_seed.values()], [row] * len(score.by_seed), "o", color="C0", fillstyle="none")
                panel.plot(score.distance, row, ".", color="C0")
        for task, panel in panels.items():
            panel.axvline(0, color="grey", linewidth=0.5)
            panel.grid(axis="y", alpha=0.3)
            panel.set(title=task, ylim=(len(labels) - 0.5, -0.5))
            panel.set_yticks(range(len(labels)), map(fitted, labels))


def _draw_progress(path: Path, points: Sequence[Point]) -> None:
    labels, tasks = [*dict.fromkeys(each.label for each in points)], [*dict.fromkeys(each.task for each in points)]
    with figure(path, max(6, 3.6 * len(tasks)), 3.8, "Means across seeds; bands: 95% intervals") as picture:
        for task, panel in zip(tasks, picture.subplots(1, len(tasks), squeeze=False)[0], strict=True):
            curves = [[_row(each) for each in points if (each.label, each.task) == (name, task)] for name in labels]
            lines = draw_bands(panel, curves, "distance", "low", "high")
            log_scale(panel, [row["distance"] for rows in curves for row in rows])
            panel.set(title=task, ylabel="distance; less is better")
        picture.legend(lines, map(fitted, labels), loc="outside lower center", ncols=4, frameon=False)


def _row(point: Point) -> dict[str, Any]:
    return {**vars(point), "low": point.ci95[0], "high": point.ci95[1]}
