"""A reviewed game as a picture: each seat's chances from move to move."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..analysis.review import Review
from ..output.charts import figure, fitted


def draw_game(path: Path, review: Review, names: Sequence[str]) -> None:
    """Each seat's share of the win after each move, with the decisions that cost something."""
    with figure(path, 9, 4.2, f"The win share through the game, as {fitted(review.judge)} sees it", False) as picture:
        panel = picture.subplots()
        lines = [panel.plot(shares, drawstyle="steps-post")[0] for shares in review.values.T]
        marked = np.flatnonzero(review.costs >= (least := max(0.01, review.noise)))
        marks = panel.scatter(
            marked + 1, review.values[marked + 1, review.seats[marked]], marker="v", color="black", zorder=3
        )
        for start in np.flatnonzero(np.diff(review.rounds)) + 1:
            panel.axvline(start, color="grey", linewidth=0.5, linestyle=":")
        panel.set(xlabel="move; dotted: a new round", ylabel="win share", ylim=(-0.03, 1.03))
        texts = [*map(fitted, names), f"a decision that cost {least:g} or more"]
        picture.legend([*lines, marks], texts, loc="outside lower center", ncols=5, frameon=False)
