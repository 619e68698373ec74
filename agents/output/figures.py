"""What all pictures share: their style, their labels and how they are saved. Drawing needs the `plot` extra."""

import contextlib
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from twod_env.extras import need_extra
from twod_env.records import replacing
from twod_env.render import printable

Panel: TypeAlias = Any  # Matplotlib's `Axes`, which cannot be imported without the extra

_STYLE = {
    # A user's name with a $ in it must not be read as mathematics.
    "text.usetex": False,
    "text.parse_math": False,
    "font.size": 9,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_TITLE_LETTERS_PER_INCH = 12


@contextlib.contextmanager
def figure(path: Path, width: float, height: float, title: str, also_pdf: bool = True) -> Iterator[Any]:
    """Give a Matplotlib figure to draw on, and save it when the block ends. The state of pyplot is left alone.

    Args:
        path: Where to save the figure. It is a PDF if the name ends in .pdf, and otherwise a PNG.
        width: In inches.
        height: In inches.
        also_pdf: Also save a PDF beside `path`.
    """
    matplotlib = need_extra("plot", "matplotlib")
    from matplotlib.figure import Figure

    targets = [path]
    if also_pdf and path.suffix != ".pdf":
        targets.append(path.with_suffix(".pdf"))
    wrapped_title = textwrap.fill(printable(title), int(width * _TITLE_LETTERS_PER_INCH))

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        picture = Figure(figsize=(width, height), layout="constrained")
        picture.suptitle(wrapped_title, fontsize=10)
        yield picture
        for target in targets:
            file_format = "pdf" if target.suffix.lower() == ".pdf" else "png"
            with replacing(target) as scratch:
                picture.savefig(scratch, format=file_format, dpi=120)
            picture.set_layout_engine("none")  # The layout is half the work of saving, and need not be done again.


def shortened(name: str, longest: int = 30) -> str:
    """The name, cut to fit into a picture. Paths differ most at their ends, so the end is kept."""
    name = printable(name)
    if len(name) <= longest:
        return name
    kept_letters = longest - len("...")
    return f"...{name[-kept_letters:]}"


def draw_interval(panel: Panel, interval: Any, row: int) -> None:
    """Draw a confidence interval as a horizontal line with two ticks, at the height of `row`."""
    panel.plot(interval, [row, row], color="black", marker="|", linewidth=1)


def use_log_scale(panel: Panel, values: Sequence[float]) -> None:
    """Give the panel a logarithmic y axis that spans the values. Does nothing unless all of them are above 0."""
    if min(values) <= 0:
        return
    panel.set(yscale="log", ylim=(min(values) / 2, max(values) * 1.5))
    ticker = need_extra("plot", "matplotlib.ticker")
    panel.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    # Matplotlib would write these labels as mathematics, which our style switches off.
    panel.yaxis.set_major_formatter("{x:g}")
    panel.yaxis.set_minor_formatter("")
