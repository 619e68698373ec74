"""A JSON file of a study's results, which unfinished results never replace."""

import itertools
from pathlib import Path

from twod_env.records import write_json

from ..findings import Findings

_LONGEST_STEM = 100  # A longer name might not fit the file system once ".unfinished" is added.


class ResultsFile:
    """Saves the results of one run of a study as they come.

    If out.json holds earlier results, unfinished ones go into a new file beside it, out.unfinished.json. That side
    file is deleted once the finished results have replaced out.json.

    Attributes:
        side_file: The side file, once this run has written one.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.side_file: Path | None = None
        self._holds_earlier_results = path.exists() and path.stat().st_size > 0

    def save_unfinished(self, findings: Findings) -> None:
        if not self._holds_earlier_results:
            write_json(self.path, findings.to_dict())
            return
        side_file = self.side_file or self._free_side_name()
        write_json(side_file, findings.to_dict())
        self.side_file = side_file

    def save_finished(self, findings: Findings) -> None:
        write_json(self.path, findings.to_dict())
        if self.side_file is not None:
            self.side_file.unlink(missing_ok=True)
            self.side_file = None

    def _free_side_name(self) -> Path:
        """The first of out.unfinished.json, out.unfinished-2.json and so on that is not taken."""
        stem = f"{self.path.stem[:_LONGEST_STEM]}.unfinished"
        candidate = self.path.with_stem(stem)
        numbers = itertools.count(2)
        while candidate.exists() or candidate.is_symlink():
            candidate = self.path.with_stem(f"{stem}-{next(numbers)}")
        return candidate
