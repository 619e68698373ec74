"""The report folder: tables, a row for each game, and pictures."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env.game import Agent
from twod_env.records import write_file, write_json
from twod_env.render import printable

from ...loading import load
from ...output.tables import csv_text, csv_writer, escape_markdown
from ...solver.tabulation import is_solvable
from ..findings import Findings
from ..play.blocks import Outcomes
from ..play.habits import watch_habits
from ..play.replays import file_stem
from ..play.runner import MatchRunner
from .blunders import write_blunders
from .pictures import draw_banking, draw_cross_table, draw_gaps, draw_jokers, draw_ratings, draw_shares


@contextlib.contextmanager
def recording_games(folder: Path, runner: MatchRunner) -> Iterator[None]:
    """Write a row for each game that the runner plays, as it is played."""
    fields = ("agent", "seat", "score", "share", *["luck"] * (runner.luck_judge is not None))
    columns = [f"{field}_{place}" for place in range(runner.rules.num_players) for field in fields]
    with csv_writer(folder / "games.csv", ["game", *columns]) as writer:

        def record(lineup: Sequence[Agent], outcomes: Outcomes) -> None:
            table: list[Any] = [outcomes.numbers.tolist()]
            for place, agent in enumerate(lineup):
                table.append([csv_text(agent.name)] * len(outcomes.numbers))
                table += [
                    array[:, place].tolist()
                    for array in (outcomes.seats, outcomes.scores, outcomes.shares, outcomes.luck)
                    if array is not None
                ]
            writer.writerows(zip(*table, strict=True))

        runner.record = record
        try:
            yield
        finally:
            runner.record = None


def write_report(folder: Path, findings: Findings, runner: MatchRunner) -> None:
    rules = findings.rules
    habits = watch_habits(runner.played, load("perfect", rules) if is_solvable(rules) else None)
    shown = {"shares.png": "Win shares", "cross-table.png": "Cross table"}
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
            blunders += write_blunders(folder, f"costliest-{index}-{file_stem(grade.agent)}", grade)
    write_page(folder, "Evaluation", findings, shown, blunders)


def write_page(folder: Path, heading: str, found: Any, pictures: Mapping[str, str], more: Sequence[str] = ()) -> None:
    """The notes, tables and data of a result, with pictures that are already drawn."""
    tables, made_with = found.tables(), ", ".join(f"{name} {version}" for name, version in found.versions.items())
    parts = [
        f"# {heading}",
        *(escape_markdown(printable(f"Note: {note}.")) for note in found.notes),
        *(table.markdown() for table in tables),
        *(f"![{alt}]({file})" for file, alt in pictures.items()),
        *more,
    ]
    write_file(folder / "report.md", "\n\n".join([*parts, escape_markdown(f"Made with {made_with}.")]) + "\n")
    write_file(folder / "tables.tex", "\n\n".join(table.latex() for table in tables) + "\n")
    write_json(folder / "results.json", found.to_dict())
