"""The report folder: tables, a row for each game, and pictures."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env.game import Agent
from twod_env.records import write_file, write_json
from twod_env.render import printable

from ...output.tables import csv_text, csv_writer, escape_markdown
from ..findings import Findings
from ..play.blocks import Outcomes
from ..play.habits import Habits
from ..play.runner import MatchRunner
from .blunders import write_blunders
from .pictures import draw_banking, draw_cross_table, draw_gaps, draw_jokers, draw_ratings, draw_shares


def file_stem(name: str) -> str:
    """The end of an agent's name, in letters that every file system takes."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[-40:].strip("-") or "agent"


class GameRows:
    """Writes games.csv as the games are played. A write that fails does not stop them, and is raised by `close`."""

    def __init__(self, folder: Path, players: int, with_luck: bool) -> None:
        fields = ("agent", "seat", "score", "share", "luck") if with_luck else ("agent", "seat", "score", "share")
        self._failure: OSError | None = None
        self.files = contextlib.ExitStack()
        columns = [f"{field}_{place}" for place in range(players) for field in fields]
        self._writer = self.files.enter_context(csv_writer(folder / "games.csv", ["game", *columns]))

    def record(self, lineup: Sequence[Agent], outcomes: Outcomes) -> None:
        table: list[Any] = [outcomes.numbers.tolist()]
        arrays = (outcomes.seats, outcomes.scores, outcomes.shares, outcomes.luck)
        for place, agent in enumerate(lineup):
            table.append([csv_text(agent.name)] * len(outcomes.numbers))
            table += [array[:, place].tolist() for array in arrays if array is not None]
        try:
            if self._failure is None:
                self._writer.writerows(zip(*table, strict=True))
        except OSError as error:
            self._failure = error

    def close(self) -> None:
        with self.files:
            if self._failure is not None:
                raise self._failure


def write_replays(folder: Path, runner: MatchRunner) -> None:
    for index, (agent, next_agent, games) in enumerate(runner.kept, 1):
        stem = f"{index}-{file_stem(agent)}-vs-{file_stem(next_agent)}"
        for game in games:
            game.replay(runner.rules, runner.seed).save(folder / f"{stem}-game{game.number}.json")


def write_report(folder: Path, findings: Findings, habits: Mapping[str, Habits], judge: Agent | None) -> None:
    rules = findings.rules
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
            blunders += write_blunders(folder, f"costliest-{index}-{file_stem(grade.agent)}", grade, judge)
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
