"""Saving a study's results, replays and games as its matches end, and its report when it is over."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from twod_env import InputError
from twod_env.extras import need_extra
from twod_env.game import Agent
from twod_env.records import PathLike, check_new_folder, check_writable, has_format

from ...analysis.habits import Habits
from ...analysis.replays import KeptGame
from ...matches.listening import Measure, Outcomes
from ...storage.records import ResultsRecord
from ..findings import Findings
from .file_names import file_stem
from .games_file import GamesFile
from .results_file import ResultsFile

# The names that the files of a report or of a folder of replays can have.
_OUR_FILE_NAMES = re.compile(r".*\.(md|tex|csv|png|pdf)|costliest-.*|.*-game\d+\.json")


class StudyFiles:
    """Writes the files of one run of a study. A write that fails stops no game, and the results are still saved.

    The arguments are those of `Study`. The constructor writes nothing, and raises `InputError` for a path that could
    not be written.

    Attributes:
        failure: The first error that a write raised, for the study to raise when it is over.
    """

    def __init__(self, json: PathLike | None, report: PathLike | None, replays: PathLike | None) -> None:
        self._report_folder = None if report is None else check_new_folder(report)
        self._replay_folder = None if replays is None else check_new_folder(replays)
        if self._report_folder and self._replay_folder:
            _check_apart(self._report_folder, self._replay_folder)

        self._results_files: list[ResultsFile] = []
        self._folders_to_make: list[Path] = []  # the report's folder and those above it, as far as they are new
        self._games_file: GamesFile | None = None
        if self._report_folder:
            need_extra("plot", "matplotlib")
            report_and_parents = (self._report_folder, *self._report_folder.parents)
            self._folders_to_make = [folder for folder in report_and_parents if not folder.exists()]
            self._results_files.append(ResultsFile(self._report_folder / "results.json"))
            self._games_file = GamesFile(self._report_folder / "games.csv")
        if json is not None:
            json_file = check_json(json, ResultsRecord.format(), self._report_folder, self._replay_folder)
            self._results_files.append(ResultsFile(json_file))
        self._replay_sets = 0
        self.failure: BaseException | None = None

    def add_games(self, lineup: Sequence[Agent], outcomes: Outcomes) -> None:
        """Add these games to the report's games.csv, if there is a report."""
        if self._games_file and not self.failure:
            with self._keeping_failure():
                self._games_file.add(lineup, outcomes)

    def add_replays(self, agent: Agent, next_agent: Agent, games: Sequence[KeptGame]) -> None:
        """Save the games that were kept for an agent in one match, under a number of their own."""
        self._replay_sets += 1
        stem = f"{self._replay_sets}-{file_stem(agent.name)}-vs-{file_stem(next_agent.name)}"
        with self._keeping_failure():
            for game in games:
                game.replay.save(f"{self._replay_folder}/{stem}-game{game.number}.json")

    def save_unfinished(self, findings: Findings) -> None:
        """Write the results so far, if any match has ended. They never replace the results of an earlier study."""
        if not findings.results:
            return
        for results_file in self._results_files:
            with self._keeping_failure():
                results_file.save_unfinished(findings)

    def save_finished(self, findings: Findings) -> None:
        """Write the results of a study that has played all that it was asked to."""
        for results_file in self._results_files:
            with self._keeping_failure():
                results_file.save_finished(findings)

    def notes_on_side_files(self) -> list[str]:
        """A sentence for each file of earlier results that was spared, which says where the unfinished ones are."""
        return [
            f"{file.path.name} keeps its earlier results. These unfinished ones are in {file.side_file.name}, beside it"
            for file in self._results_files
            if file.side_file is not None
        ]

    def write_report(self, findings: Findings, habits: Mapping[str, Habits], judge: Agent | None) -> None:
        """Write the report, if one was asked for. If no match has ended, the folders made for it are removed again."""
        if self._report_folder is None or self._games_file is None:
            return
        if findings.results and not self.failure:
            with self._keeping_failure():
                self._games_file.close()
                # Imported here, so that a study without a report loads neither the pictures nor the review pages.
                from .contents import write_report

                write_report(self._report_folder, findings, habits, judge)
        self._games_file.discard()
        if not findings.results:
            for folder in self._folders_to_make:
                with contextlib.suppress(OSError):  # It was never made, or is no longer empty.
                    folder.rmdir()

    @contextlib.contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.failure is None:
                self.failure = error


class GameRows(Measure):
    """Writes a row for each game of a match into the report's games.csv, if there is a report."""

    def __init__(self, files: StudyFiles, lineup: Sequence[Agent]) -> None:
        self._files = files
        self._lineup = lineup

    def add(self, outcomes: Outcomes) -> None:
        self._files.add_games(self._lineup, outcomes)


def check_json(file: PathLike, file_format: str, *folders: Path | None) -> Path:
    """Check the file that `--json` names, and give its path.

    Raises:
        InputError: The file exists and has another format, or it would collide with one of the `folders` that the
            same command writes.
    """
    target = check_writable(file, has_format(file_format))
    for folder in folders:
        if folder is None:
            continue
        replaces_folder = folder.is_relative_to(target)
        replaces_a_file = target.parent == folder and _OUR_FILE_NAMES.fullmatch(target.name)
        if replaces_folder or replaces_a_file:
            raise InputError(f"--json {file} would overwrite a part of {folder.name}. Choose another file")
    return target


def _check_apart(report_folder: Path, replay_folder: Path) -> None:
    if report_folder.is_relative_to(replay_folder) or replay_folder.is_relative_to(report_folder):
        raise InputError("the report and the replays need a folder each, neither inside the other")
