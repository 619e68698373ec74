"""The files of an evaluation: its results, its replays, and a report with a row for each game and pictures."""

import contextlib
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env import InputError, Replay
from twod_env.checks import MissingExtraError, need_extra
from twod_env.game import Agent
from twod_env.records import PathLike, check_new_folder, check_writable, has_format, write_file, write_json
from twod_env.render import draw_text, is_sealed_window, picture_of, printable

from ...output.tables import csv_text, csv_writer, escape_markdown
from ...storage.records import ResultsRecord
from ..blocks import Habits, Outcomes
from ..findings import Findings
from ..results import Grade
from .pictures import draw_banking, draw_cross_table, draw_gaps, draw_jokers, draw_ratings, draw_shares
from .review_page import page_of


def file_stem(name: str) -> str:
    """The end of an agent's name, in letters that every file system takes."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[-40:].strip("-") or "agent"


class StudyFiles:
    """Saves what is found as it comes. A write that fails stops no game and no other file, and `failure` keeps it."""

    def __init__(self, json: PathLike | None, report: PathLike | None, replays: PathLike | None) -> None:
        self.report, self._replays = (None if each is None else check_new_folder(each) for each in (report, replays))
        self._results = [self.report / "results.json"] if self.report else []
        folders = [each for each in (self.report, self._replays) if each]
        if len(folders) == 2 and any(one.is_relative_to(other) for one, other in (folders, folders[::-1])):
            raise InputError("the report and the replays need a folder each, neither inside the other")
        if self.report:
            need_extra("plot", "matplotlib")
        if json is not None:
            self._results.append(check_json(json, ResultsRecord.format(), self.report, self._replays))
        self.failure: BaseException | None = None
        self._games_file, self._replayed = contextlib.ExitStack(), 0
        self._rows: Any = None

    @contextlib.contextmanager
    def _trying(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failure = self.failure or error

    def add_games(self, lineup: Sequence[Agent], outcomes: Outcomes) -> None:
        if self.report is None or self.failure:
            return
        columns: dict[str, Any] = {"game": outcomes.numbers.tolist()}
        arrays = {"seat": outcomes.seats, "score": outcomes.scores, "share": outcomes.shares, "luck": outcomes.luck}
        for place, agent in enumerate(lineup):
            columns[f"agent_{place}"] = [csv_text(agent.name)] * len(outcomes.numbers)
            columns |= {f"{key}_{place}": each[:, place].tolist() for key, each in arrays.items() if each is not None}
        with self._trying():
            self._rows = self._rows or self._games_file.enter_context(csv_writer(self.report / "games.csv", [*columns]))
            self._rows.writerows(zip(*columns.values(), strict=True))

    def add_replays(self, agent: Agent, next_agent: Agent, replays: Sequence[tuple[int, Replay]]) -> None:
        self._replayed += 1
        stem = f"{self._replays}/{self._replayed}-{file_stem(agent.name)}-vs-{file_stem(next_agent.name)}"
        with self._trying():
            for number, replay in replays:
                replay.save(f"{stem}-game{number}.json")

    def save(self, findings: Findings) -> None:
        for path in self._results if findings.results else ():
            with self._trying():
                write_json(path, findings.to_dict())

    def finish(self, findings: Findings, habits: Mapping[str, Habits], judge: Agent | None) -> None:
        """With no result at all, it leaves nothing."""
        self.save(findings)
        if findings.results and not self.failure:
            with self._trying():
                self._games_file.close()
                if self.report:
                    write_report(self.report, findings, habits, judge)
        self._games_file.__exit__(InputError, InputError(), None)  # It drops a games.csv that is not whole.
        with contextlib.suppress(OSError):
            if self.report and not findings.results:
                self.report.rmdir()


def check_json(file: PathLike, format: str, *folders: Path | None) -> Path:
    """Results replace only results, and no file of the folders that the same command writes."""
    target = check_writable(file, has_format(format))
    for folder in filter(None, folders):
        is_theirs = re.fullmatch(r".*\.(md|tex|csv|png|pdf)|costliest-.*|.*-game\d+\.json", target.name)
        if folder.is_relative_to(target) or (target.parent == folder and is_theirs):
            raise InputError(f"--json {file} would overwrite a part of {folder.name}. Choose another file")
    return target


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
