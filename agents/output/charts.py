"""What all pictures share, and the learning curves. Needs the `plot` extra."""

import contextlib
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env.extras import need_extra
from twod_env.records import replacing
from twod_env.render import printable

_STYLE = {
    "text.usetex": False,
    "text.parse_math": False,
    "font.size": 9,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@contextlib.contextmanager
def figure(path: Path, width: float, height: float, title: str, also_pdf: bool = True) -> Iterator[Any]:
    """Give a Matplotlib figure of so many inches, and save it as PNG or PDF. It leaves pyplot's state alone."""
    matplotlib = need_extra("plot", "matplotlib")
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        made = Figure(figsize=(width, height), layout="constrained")
        made.suptitle(textwrap.fill(printable(title), int(width * 12)), fontsize=10)
        yield made
        for target in dict.fromkeys([path, path.with_suffix(".pdf")] if also_pdf else [path]):
            with replacing(target) as scratch:
                made.savefig(scratch, format="pdf" if target.suffix.lower() == ".pdf" else "png", dpi=120)
            made.set_layout_engine("none")  # It is laid out now, and that is half the work.


def fitted(name: str, longest: int = 30) -> str:
    """A name that fits a picture. Paths differ most at their ends, so that part is kept."""
    name = printable(name)
    return name if len(name) <= longest else f"...{name[3 - longest :]}"


def draw_curves(path: Path, curves: Mapping[str, Sequence[Mapping[str, Any]]], title: str, also_pdf: bool) -> None:
    """A panel for each opponent and one for the gap, with a line and its band for each curve."""
    everything = [row for rows in curves.values() for row in rows]
    opponents = list(dict.fromkeys(row["opponent"] for row in everything))
    count = len(opponents) + any(row.get("gap") is not None for row in everything)
    legend_height = 0.2 * len(curves) if len(curves) > 1 else 0
    with figure(path, max(6, 4.2 * count), 3.6 + legend_height, title, also_pdf) as picture:
        panels = picture.subplots(1, count, squeeze=False)[0]
        for panel, opponent in zip(panels, opponents, strict=False):
            own = [[row for row in rows if row["opponent"] == opponent] for rows in curves.values()]
            lines = draw_bands(panel, own, "win_share", "ci_low", "ci_high")
            panel.set(ylabel="win share", title=f"against {fitted(opponent)}")
            _zoom_past_the_start(panel, [row for rows in own for row in rows])
        if count > len(opponents):
            graded = ({row["steps"]: row for row in rows if row.get("gap") is not None} for rows in curves.values())
            own = [[*points.values()] for points in graded]
            draw_bands(panels[-1], own, "gap", "gap_low", "gap_high")
            log_scale(panels[-1], [row["gap"] for rows in own for row in rows])
            panels[-1].set(ylabel="win share given away in a game", title="gap to the judge; less is better")
        if len(curves) > 1:
            picture.legend(lines, [fitted(name, 80) for name in curves], loc="outside lower center", frameon=False)


def log_scale(panel: Any, values: Sequence[float]) -> None:
    """If all values are above 0. The usual labels are mathematics, which users' names keep switched off."""
    if min(values) <= 0:
        return
    panel.set(yscale="log", ylim=(min(values) / 2, max(values) * 1.5))
    panel.yaxis.set_major_locator(need_extra("plot", "matplotlib.ticker").LogLocator(subs=(1, 2, 5)))
    panel.yaxis.set_major_formatter("{x:g}")
    panel.yaxis.set_minor_formatter("")


def draw_bands(panel: Any, curves: Sequence[Sequence[Mapping[str, Any]]], value: str, low: str, high: str) -> list[Any]:
    lines = []
    for index, rows in enumerate(curves):
        steps = [row["steps"] / 1e6 for row in rows]
        style = {"color": f"C{index}", "linestyle": ("-", "--", ":")[index // 10 % 3]}
        lines += panel.plot(steps, [row[value] for row in rows], marker=".", **style)
        if all(row[low] is not None for row in rows):
            band = ([row[key] for row in rows] for key in (low, high))
            panel.fill_between(steps, *band, color=style["color"], alpha=0.2, linewidth=0)
    panel.set_xlabel("million steps")
    panel.locator_params("x", nbins=6)
    panel.grid(alpha=0.3)
    return lines


def _zoom_past_the_start(panel: Any, rows: Sequence[Mapping[str, Any]]) -> None:
    """An untrained policy is so weak that showing it would flatten all the rest."""
    trained = [row for row in rows if row["steps"]]
    if len({row["steps"] for row in trained}) > 2:
        lowest = min(row["win_share"] if row["ci_low"] is None else row["ci_low"] for row in trained)
        panel.set_ylim(bottom=max(lowest - 0.02, 0))
