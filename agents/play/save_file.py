"""The file in which a game at the table is kept."""

import threading
from pathlib import Path

from ..loading.parsing import parse
from ..output.shell import shell_word
from .game import TableGame


class SaveFile:
    """Saves one game, and never over another game.

    A file is replaced only if it still holds what this game wrote or was resumed from. If game.json holds anything
    else, the game moves on to game-2.json, and so on.

    Attributes:
        asked_path: The path that the user named.
        path: The path that the game is saved at now.
    """

    def __init__(self, asked_path: Path, is_resumed: bool = False) -> None:
        self.asked_path = asked_path
        self.path = asked_path
        self._expected_content = asked_path.read_bytes() if is_resumed else None
        self._lock = threading.Lock()  # The save after Ctrl-C may start while a command of the page is saving.

    def save(self, table: TableGame) -> None:
        with self._lock:
            if self.path.exists() and self.path.read_bytes() != self._expected_content:
                self.path = self._free_numbered_path()
            table.record().save(self.path)
            self._expected_content = self.path.read_bytes()

    def _free_numbered_path(self) -> Path:
        number = 2
        while True:
            path = self.asked_path.with_stem(f"{self.asked_path.stem}-{number}")
            if not path.exists():
                return path
            number += 1

    def reopening_command(self, table: TableGame) -> str:
        """The shell command that resumes the saved game, or that annotates a game which ended in the terminal."""
        if table.game.is_over and "--browser" not in table.resume_flags:
            judge_flags = [flag for flag in table.resume_flags if flag.startswith(("--judge", "--trust-code"))]
            words = ["twod", "replay", "--annotate", str(self.path), *judge_flags]
        else:
            words = ["twod", "play", "--resume", str(self.path), "--save", str(self.path), *table.resume_flags]
            agents = table.seating.agents
            spellings = [agents[seat].name for seat in sorted(agents)]
            # Opening a file never runs the code that the file names, so the command has to name that code itself.
            if any(parse(spelling).includes_code for spelling in spellings):
                words += ["--against", *spellings]
        return " ".join(shell_word(word) for word in words)
