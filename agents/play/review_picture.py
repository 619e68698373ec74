"""A reviewed game as a picture: each seat's chances from move to move."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..analysis.review import Review
from ..output.figures import figure, shortened

_LEAST_MARKED_COST = 0.01


def draw_game(path: Path, review: Review, names: Sequence[str]) -> None:
    """Draw each seat's win share after each move into a PNG or PDF, and mark the costly decisions."""
    least_cost = max(_LEAST_MARKED_COST, review.noise)
    costly_moves = np.flatnonzero(review.costs >= least_cost)
    positions_after = costly_moves + 1
    shares_after = review.values[positions_after, review.seats[costly_moves]]
    round_starts = np.flatnonzero(np.diff(review.rounds)) + 1

    title = f"The win share through the game, as {shortened(review.judge)} sees it"
    with figure(path, 9, 4.2, title, also_pdf=False) as picture:
        panel = picture.subplots()
        lines = panel.plot(review.values, drawstyle="steps-post")
        marks = panel.scatter(positions_after, shares_after, marker="v", color="black", zorder=3)
        for start in round_starts:
            panel.axvline(start, color="grey", linewidth=0.5, linestyle=":")
        panel.set(xlabel="move; dotted: a new round", ylabel="win share", ylim=(-0.03, 1.03))
        labels = [shortened(name) for name in names]
        labels.append(f"a decision that cost {least_cost:g} or more")
        picture.legend([*lines, marks], labels, loc="outside lower center", ncols=5, frameon=False)
