"""Drawing learning curves, each with a band for its confidence interval."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .figures import Panel, figure, shortened, use_log_scale

CurveRows = Sequence[Mapping[str, Any]]  # the rows of a curve.csv: one for each number of steps and each opponent

_LINE_STYLES = ("-", "--", ":")
_COLOUR_COUNT = 10  # Matplotlib's colours repeat after so many lines, so the line style changes there.


class CurvePoint(NamedTuple):
    """A value after so many steps of training. `low` and `high` are the ends of its interval, if it has one."""

    steps: int
    value: float
    low: float | None
    high: float | None


def draw_curves(path: Path, curves: Mapping[str, CurveRows], title: str, also_pdf: bool) -> None:
    """Save a picture of the named curves. It has a panel for each opponent, and one for the gap if that was graded."""
    all_rows = [row for rows in curves.values() for row in rows]
    opponents = list(dict.fromkeys(row["opponent"] for row in all_rows))
    has_gaps = any(row.get("gap") is not None for row in all_rows)
    panel_count = len(opponents) + 1 if has_gaps else len(opponents)
    has_legend = len(curves) > 1
    legend_height = 0.2 * len(curves) if has_legend else 0

    with figure(path, max(6, 4.2 * panel_count), 3.6 + legend_height, title, also_pdf) as picture:
        panels = picture.subplots(1, panel_count, squeeze=False)[0]
        for panel, opponent in zip(panels, opponents, strict=False):
            share_curves = [_share_curve(rows, opponent) for rows in curves.values()]
            lines = draw_bands(panel, share_curves)
            panel.set(ylabel="win share; more is better", title=f"against {shortened(opponent)}")
            _zoom_past_the_start(panel, share_curves)
        if has_gaps:
            _draw_gaps(panels[-1], [_gap_curve(rows) for rows in curves.values()])
        if has_legend:
            names = [shortened(name, 80) for name in curves]
            picture.legend(lines, names, loc="outside lower center", frameon=False)


def draw_bands(panel: Panel, curves: Sequence[Sequence[CurvePoint]]) -> list[Any]:
    """Draw each curve as a line, with a band if all its points have an interval. Returns the lines, for a legend."""
    lines = []
    for index, curve in enumerate(curves):
        colour = f"C{index}"
        line_style = _LINE_STYLES[index // _COLOUR_COUNT % len(_LINE_STYLES)]
        million_steps = [point.steps / 1e6 for point in curve]
        values = [point.value for point in curve]
        lines += panel.plot(million_steps, values, marker=".", color=colour, linestyle=line_style)
        lows = [point.low for point in curve]
        highs = [point.high for point in curve]
        if None in lows:
            continue
        if len(curve) == 1:  # A band round a lone point would have no width.
            panel.vlines(million_steps, lows, highs, color=colour, alpha=0.2, linewidth=6)
        else:
            panel.fill_between(million_steps, lows, highs, color=colour, alpha=0.2, linewidth=0)
    panel.set_xlabel("million steps")
    panel.locator_params("x", nbins=6)
    panel.grid(alpha=0.3)
    return lines


def _share_curve(rows: CurveRows, opponent: str) -> list[CurvePoint]:
    return [
        CurvePoint(row["steps"], row["win_share"], row["ci_low"], row["ci_high"])
        for row in rows
        if row["opponent"] == opponent
    ]


def _gap_curve(rows: CurveRows) -> list[CurvePoint]:
    """The gaps in the rows. Each opponent's row repeats the gap, so one point is kept for each number of steps."""
    by_steps = {}
    for row in rows:
        if row.get("gap") is not None:
            by_steps[row["steps"]] = CurvePoint(row["steps"], row["gap"], row["gap_low"], row["gap_high"])
    return list(by_steps.values())


def _draw_gaps(panel: Panel, curves: Sequence[Sequence[CurvePoint]]) -> None:
    draw_bands(panel, curves)
    points = [point for curve in curves for point in curve]
    # The axis takes in the top of every band, or a gap from a few games would look as sure as any other.
    tops = [point.high for point in points if point.high is not None]
    use_log_scale(panel, [point.value for point in points] + tops)
    panel.set(ylabel="win share given away in a game", title="gap to the judge; less is better")


def _zoom_past_the_start(panel: Panel, curves: Sequence[Sequence[CurvePoint]]) -> None:
    """Fit the y axis to the points after step 0. An untrained policy is so weak that it would flatten all the rest."""
    trained = [point for curve in curves for point in curve if point.steps > 0]
    if len({point.steps for point in trained}) > 2:
        lowest = min(point.value if point.low is None else point.low for point in trained)
        panel.set_ylim(bottom=max(lowest - 0.02, 0))
