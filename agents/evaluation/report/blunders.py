"""An agent's costliest decisions, for the report: drawn, with the judge's values, and saved."""

import textwrap
from pathlib import Path
from typing import Any

from twod_env import Replay
from twod_env.checks import MissingExtraError, need_extra
from twod_env.render import draw_text, is_sealed_window, picture_of, printable

from ...output.tables import escape_markdown
from ..results import Grade
from .review_page import page_of, review_data


def write_blunders(folder: Path, stem: str, grade: Grade, judge: Any) -> list[str]:
    """Save each position as a game that can be opened, and return the paragraphs of Markdown about them."""
    parts = [f"## The costliest decisions of {escape_markdown(printable(grade.agent))}"] if grade.costliest else []
    reviewer = judge if hasattr(judge, "values") else None
    for rank, decision in enumerate(grade.costliest, 1):
        position, file = decision.snapshot, f"{stem}-{rank}"
        seat = position["to_act"]
        names = [grade.agent if each == seat else grade.judge for each in range(grade.rules.num_players)]
        # Whoever tries the position does so under a person's name.
        trying = tuple("Player" if each == seat else name for each, name in enumerate(names))
        Replay(grade.rules, (), trying, position, (seat,)).save(folder / f"{file}.json")
        answer = decision.action if is_sealed_window(position) else None
        played = Replay(grade.rules, () if answer else (f"{seat}:{decision.action}",), tuple(names), position, (seat,))
        page_of(review_data(played, reviewer, answer)).save(folder / f"{file}.html")
        ranked = sorted(decision.values.items(), key=lambda pair: -pair[1])
        values = ", ".join(f"{action} {value:.3f}" for action, value in ranked)
        events = [
            f"In game {decision.game} it chose {decision.action}, which cost {decision.cost:.3f}.",
            f"The judge's values: {values}.",
        ]
        links = f"[Review it]({file}.html), or try it with `twod play --resume {file}.json`."
        parts.append(f"{escape_markdown(' '.join(events))} {links}")
        try:
            pixels = picture_of(position, names, events)
        except MissingExtraError:
            parts.append(textwrap.indent(draw_text(position, names), "    "))
        else:
            need_extra("plot", "matplotlib.image").imsave(folder / f"{file}.png", pixels)
            parts.append(f"![The position]({file}.png)")
    return parts
