"""The benchmark's report: a folder with its results, tables and pictures."""

from collections.abc import Sequence
from pathlib import Path

from twod_env.records import write_json

from ...output.csv_files import write_csv
from ...output.curves import CurvePoint, draw_bands
from ...output.figures import draw_interval, figure, shortened, use_log_scale
from ...studies.report.document import write_document
from .scores import Benchmark
from .task_scores import Point, Score


def write_report(folder: Path, result: Benchmark) -> None:
    """Write results.json, the pictures, scores.csv, report.md and tables.tex into the folder."""
    write_json(folder / "results.json", result.to_dict())
    captions = {"distances.png": "Distances"}
    _draw_distances(folder / "distances.png", [*result.scores, *result.overall])
    if result.progress:
        captions["progress.png"] = "Distance against steps"
        _draw_progress(folder / "progress.png", result.progress)
    rows = result.to_rows("scores") + result.to_rows("overall")
    write_csv(folder / "scores.csv", list(rows[0]), rows)
    write_document(folder, "Benchmark", result.tables(), captions, result.versions)


def _draw_distances(path: Path, scores: Sequence[Score]) -> None:
    """Draw a panel for each task, with a row for each label that shows its mean, its interval and its seeds."""
    labels = list(dict.fromkeys(score.label for score in scores))
    tasks = list(dict.fromkeys(score.task for score in scores))
    title = "Distance: win share short of the task's target; less is better. Bars: 95% intervals. Rings: seeds"
    with figure(path, max(6, 1.5 + 2 * len(tasks)), 1.4 + 0.3 * len(labels), title) as picture:
        panels = picture.subplots(1, len(tasks), sharey=True)
        for score in scores:
            if score.ci95 is None:
                continue
            panel = panels[tasks.index(score.task)]
            row = labels.index(score.label)
            seed_distances = list(score.by_seed.values())
            draw_interval(panel, score.ci95, row)
            panel.plot(seed_distances, [row] * len(seed_distances), "o", color="C0", fillstyle="none")
            panel.plot(score.distance, row, ".", color="C0")
        for task, panel in zip(tasks, panels, strict=True):
            panel.axvline(0, color="grey", linewidth=0.5)
            panel.grid(axis="y", alpha=0.3)
            panel.set(title=task, ylim=(len(labels) - 0.5, -0.5))
            panel.set_yticks(range(len(labels)), [shortened(label) for label in labels])


def _draw_progress(path: Path, points: Sequence[Point]) -> None:
    """Draw a panel for each task, with each label's distance against its steps of training."""
    labels = list(dict.fromkeys(point.label for point in points))
    tasks = list(dict.fromkeys(point.task for point in points))
    with figure(path, max(6, 3.6 * len(tasks)), 3.8, "Means across seeds; bands: 95% intervals") as picture:
        panels = picture.subplots(1, len(tasks), squeeze=False)[0]
        for task, panel in zip(tasks, panels, strict=True):
            curves = [_curve_of(label, task, points) for label in labels]
            lines = draw_bands(panel, curves)
            use_log_scale(panel, [point.value for curve in curves for point in curve])
            panel.set(title=task, ylabel="distance in win share; less is better")
        names = [shortened(label) for label in labels]
        picture.legend(lines, names, loc="outside lower center", ncols=4, frameon=False)


def _curve_of(label: str, task: str, points: Sequence[Point]) -> list[CurvePoint]:
    return [
        CurvePoint(point.steps, point.distance, *point.ci95)
        for point in points
        if point.label == label and point.task == task
    ]
