"""An agent's costliest decisions, for the report: drawn, with the judge's values, and saved."""

import textwrap
from pathlib import Path

from twod_env import Replay
from twod_env.checks import MissingExtraError, need_extra
from twod_env.render import draw_text, picture_of, printable

from ...output.tables import escape_markdown
from ..results import Grade


def write_blunders(folder: Path, stem: str, grade: Grade) -> list[str]:
    """Save each position as a game that can be opened, and return the paragraphs of Markdown about them."""
    parts = [f"## The costliest decisions of {escape_markdown(printable(grade.agent))}"] * bool(grade.costliest)
    for rank, decision in enumerate(grade.costliest, 1):
        position, file = decision.snapshot, f"{stem}-{rank}"
        seat = position["to_act"]
        names = [grade.agent if each == seat else grade.judge for each in range(grade.rules.num_players)]
        Replay(grade.rules, (), tuple(names), position, (seat,)).save(folder / f"{file}.json")
        ranked = sorted(decision.values.items(), key=lambda pair: -pair[1])
        values = ", ".join(f"{action} {value:.3f}" for action, value in ranked)
        events = [
            f"In game {decision.game} it chose {decision.action}, which cost {decision.cost:.3f}.",
            f"The judge's values: {values}.",
        ]
        parts.append(f"{escape_markdown(' '.join(events))} Open it with `twod replay {file}.json --annotate`.")
        try:
            pixels = picture_of(position, names, events)
        except MissingExtraError:
            parts.append(textwrap.indent(draw_text(position, names), "    "))
        else:
            need_extra("plot", "matplotlib.image").imsave(folder / f"{file}.png", pixels)
            parts.append(f"![The position]({file}.png)")
    return parts
