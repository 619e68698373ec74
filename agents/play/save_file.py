"""The file in which a game at the table is kept."""

import threading
from pathlib import Path

from twod_env import InputError, Replay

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
        self._unconfirmed: Replay | None = None  # The game of a save that Ctrl-C or an error cut short.
        self._lock = threading.Lock()  # The save after Ctrl-C may start while a command of the page is saving.

    def save(self, table: TableGame) -> None:
        with self._lock:
            if self.path.exists() and not self._is_unchanged():
                self.path = self._free_numbered_path()
            self._unconfirmed = table.record()
            self._unconfirmed.save(self.path)
            self._expected_content = self.path.read_bytes()
            self._unconfirmed = None

    def try_to_save(self, table: TableGame) -> str | None:
        """Save the game. If that fails, return the sentences that say why, and what the file holds."""
        try:
            self.save(table)
        except (InputError, OSError) as error:
            reason = " ".join(str(error).split())
            return f"Could not save: {reason}. {self._tell_content()}"
        return None

    def saved_game(self) -> Replay | None:
        """The game as the file holds it now, or None if the file is missing, unreadable or no longer this game's."""
        try:
            return Replay.load(self.path) if self._is_unchanged() else None
        except (InputError, OSError):
            return None

    def tell_location(self) -> str:
        """The sentence that says where the game was saved, and why there if the user named another file."""
        if self.path == self.asked_path:
            return f"Saved as {self.path}."
        return f"Saved as {self.path}, since {self.asked_path} holds something else."

    def _tell_content(self) -> str:
        saved_game = self.saved_game()
        if saved_game is None:
            return "No saved copy of this game can be found."
        if not saved_game.moves:
            return f"{self.path} holds the game as it stood before its first move."
        return f"{self.path} holds the game as it stood after move {len(saved_game.moves)}."

    def _is_unchanged(self) -> bool:
        """Whether the file holds what this game wrote or was resumed from."""
        if self.path.read_bytes() == self._expected_content:
            return True
        if self._unconfirmed is None:
            return False
        try:
            return Replay.load(self.path) == self._unconfirmed
        except InputError:
            return False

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
