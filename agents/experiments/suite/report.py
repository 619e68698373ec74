"""The benchmark's report folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twod_env.records import write_json

from ...evaluation.report.folder import write_page
from ...output.charts import draw_bands, figure, label, log_scale
from ...output.tables import write_csv
from .scores import Benchmark, Point, Score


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
            panel.set_yticks(range(len(labels)), map(label, labels))


def _draw_progress(path: Path, points: Sequence[Point]) -> None:
    labels, tasks = [*dict.fromkeys(each.label for each in points)], [*dict.fromkeys(each.task for each in points)]
    with figure(path, max(6, 3.6 * len(tasks)), 3.8, "Means across seeds; bands: 95% intervals") as picture:
        for task, panel in zip(tasks, picture.subplots(1, len(tasks), squeeze=False)[0], strict=True):
            curves = [[_row(each) for each in points if (each.label, each.task) == (name, task)] for name in labels]
            lines = draw_bands(panel, curves, "distance", "low", "high")
            log_scale(panel, [row["distance"] for rows in curves for row in rows])
            panel.set(title=task, ylabel="distance; less is better")
        picture.legend(lines, map(label, labels), loc="outside lower center", ncols=4, frameon=False)


def _row(point: Point) -> dict[str, Any]:
    return {**vars(point), "low": point.ci95[0], "high": point.ci95[1]}
