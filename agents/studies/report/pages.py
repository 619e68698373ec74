"""The files of an evaluation: its results, its replays, and a report with a row for each game and pictures."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env import Replay
from twod_env.extras import MissingExtraError, need_extra
from twod_env.game import Agent
from twod_env.records import write_file
from twod_env.render import draw_text, is_sealed_window, picture_of, printable

from ...analysis.habits import Habits
from ...analysis.results import Grade
from ...output.tables import escape_markdown
from ...play.review_page import page_of
from ..findings import Findings
from .file_names import file_stem
from .pictures import draw_banking, draw_cross_table, draw_gaps, draw_jokers, draw_ratings, draw_shares


def write_report(folder: Path, findings: Findings, habits: Mapping[str, Habits], judge: Agent | None) -> None:
    rules = findings.rules
    shown = {} if findings.payoffs else {"shares.png": "Win shares", "cross-table.png": "Cross table"}
    if shown:
        # A round robin has each pairing from both sides.
        once = [*{frozenset((r.agent, r.opponent)): r for r in findings.results}.values()]
        draw_shares(folder / "shares.png", once if findings.tournament else findings.results)
        draw_cross_table(folder / "cross-table.png", findings.results)
    if findings.tournament:
        shown["ratings.png"] = "Ratings"
        draw_ratings(folder / "ratings.png", findings.tournament)
    for index, (name, each) in enumerate(habits.items(), 1):
        file = f"banking-{index}-{file_stem(name)}.png"
        shown[file] = f"When {escape_markdown(printable(name))} banks"
        draw_banking(folder / file, name, each)
    if rules.jokers:
        shown["jokers.png"] = "Jokers"
        draw_jokers(folder / "jokers.png", habits, rules)
    blunders = []
    if findings.grades:
        shown["gaps.png"] = "Where the gap arises"
        draw_gaps(folder / "gaps.png", findings.grades)
        for index, grade in enumerate(findings.grades, 1):
            blunders += write_blunders(folder, f"costliest-{index}-{file_stem(grade.agent)}", grade, judge)
    write_page(folder, "Evaluation", findings, shown, blunders)


def write_page(folder: Path, heading: str, found: Any, pictures: Mapping[str, str], more: Sequence[str] = ()) -> None:
    """The tables of a result, with pictures that are already drawn."""
    tables, made_with = found.tables(), ", ".join(f"{name} {version}" for name, version in found.versions.items())
    parts = [
        f"# {heading}",
        *(table.markdown() for table in tables),
        *(f"![{alt}]({file})" for file, alt in pictures.items()),
        *more,
    ]
    write_file(folder / "report.md", "\n\n".join([*parts, escape_markdown(f"Made with {made_with}.")]) + "\n")
    write_file(folder / "tables.tex", "\n\n".join(table.latex() for table in tables) + "\n")


def write_blunders(folder: Path, stem: str, grade: Grade, judge: Agent | None) -> list[str]:
    """Save each position as a game that can be opened, and return the paragraphs of Markdown about them."""
    parts = [f"## The costliest decisions of {escape_markdown(printable(grade.agent))}"] if grade.costliest else []
    reviewer = judge if judge and judge.offers_values else None
    for rank, decision in enumerate(grade.costliest, 1):
        position, file = decision.snapshot, f"{stem}-{rank}"
        seat = position["to_act"]
        names = [grade.agent if each == seat else grade.judge for each in range(grade.rules.num_players)]
        # Whoever tries the position does so under a person's name.
        trying = tuple("Player" if each == seat else name for each, name in enumerate(names))
        Replay(grade.rules, (), trying, position, (seat,)).save(folder / f"{file}.json")
        answer = decision.action if is_sealed_window(position) else None
        played = Replay(grade.rules, () if answer else (f"{seat}:{decision.action}",), tuple(names), position, (seat,))
        page_of(played, reviewer, answer).save(folder / f"{file}.html")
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
