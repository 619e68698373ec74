"""The games.csv of a report, which has a row for each game."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twod_env.game import Agent

from ...analysis.luck import LuckListener
from ...matches.listening import Outcomes
from ...output.csv_files import csv_text, csv_writer


class _Discarded(Exception):
    """Raised inside the open file's context, which then deletes the rows that were written."""


class GamesFile:
    """A CSV file that grows as games end, so that no game has to stay in memory. It appears once it is closed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._open_file = contextlib.ExitStack()
        self._writer: Any = None

    def add(self, lineup: Sequence[Agent], outcomes: Outcomes) -> None:
        """Write a row for each game. The first call opens the file and decides its columns."""
        columns = _columns_of(lineup, outcomes)
        if self._writer is None:
            self._writer = self._open_file.enter_context(csv_writer(self._path, list(columns)))
        self._writer.writerows(zip(*columns.values(), strict=True))

    def close(self) -> None:
        """Put the whole file in its place."""
        self._open_file.close()

    def discard(self) -> None:
        """Delete the rows of a file that was not closed. A file that was closed stays."""
        with contextlib.suppress(_Discarded), self._open_file:
            raise _Discarded


def _columns_of(lineup: Sequence[Agent], outcomes: Outcomes) -> dict[str, list[Any]]:
    game_count = len(outcomes.game_numbers)
    luck = outcomes.report_of(LuckListener)
    columns = {"game": outcomes.game_numbers.tolist()}
    for index, agent in enumerate(lineup):
        columns[f"agent_{index}"] = [csv_text(agent.name)] * game_count
        columns[f"seat_{index}"] = outcomes.seats[:, index].tolist()
        columns[f"score_{index}"] = outcomes.scores[:, index].tolist()
        columns[f"share_{index}"] = outcomes.shares[:, index].tolist()
        if luck is not None:
            columns[f"luck_{index}"] = luck[:, index].tolist()
    return columns
