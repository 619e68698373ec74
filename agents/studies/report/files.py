"""The files of a study: its results, its replays and a row for each game, saved as the matches end."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env import InputError
from twod_env.extras import need_extra
from twod_env.game import Agent
from twod_env.records import PathLike, check_new_folder, check_writable, has_format, write_json

from ...analysis.habits import Habits
from ...analysis.luck import LuckListener
from ...analysis.replays import KeptGame
from ...matches.listening import Measure, Outcomes
from ...output.tables import csv_text, csv_writer
from ...storage.records import ResultsRecord
from ..findings import Findings
from .file_names import file_stem
from .pages import write_report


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
        columns: dict[str, Any] = {"game": outcomes.game_numbers.tolist()}
        arrays = {
            "seat": outcomes.seats,
            "score": outcomes.scores,
            "share": outcomes.shares,
            "luck": outcomes.report_of(LuckListener),
        }
        for place, agent in enumerate(lineup):
            columns[f"agent_{place}"] = [csv_text(agent.name)] * len(outcomes.game_numbers)
            columns |= {f"{key}_{place}": each[:, place].tolist() for key, each in arrays.items() if each is not None}
        with self._trying():
            self._rows = self._rows or self._games_file.enter_context(csv_writer(self.report / "games.csv", [*columns]))
            self._rows.writerows(zip(*columns.values(), strict=True))

    def add_replays(self, agent: Agent, next_agent: Agent, replays: Sequence[KeptGame]) -> None:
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


class GameRows(Measure):
    """Writes a row for each game of a match into the report's games.csv, if there is a report."""

    def __init__(self, files: StudyFiles, lineup: Sequence[Agent]) -> None:
        self._files = files
        self._lineup = lineup

    def add(self, outcomes: Outcomes) -> None:
        self._files.add_games(self._lineup, outcomes)


def check_json(file: PathLike, format: str, *folders: Path | None) -> Path:
    """Results replace only results, and no file of the folders that the same command writes."""
    target = check_writable(file, has_format(format))
    for folder in filter(None, folders):
        is_theirs = re.fullmatch(r".*\.(md|tex|csv|png|pdf)|costliest-.*|.*-game\d+\.json", target.name)
        if folder.is_relative_to(target) or (target.parent == folder and is_theirs):
            raise InputError(f"--json {file} would overwrite a part of {folder.name}. Choose another file")
    return target
