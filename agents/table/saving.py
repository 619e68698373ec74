"""The file that a game at the table is saved in."""

import itertools
import threading
from collections.abc import Sequence
from pathlib import Path

from ..loading.specs import FromCode, parse
from ..output.tables import shell_word
from .game import TableGame


class SaveFile:
    """It replaces only what this game wrote or was opened from, and else moves on to game-2.json and so on.

    Attributes:
        flags: Those that a command needs to go on with the game as it is played now.
    """

    def __init__(self, asked: Path, flags: Sequence[str] = (), is_resumed: bool = False) -> None:
        self.asked, self.path, self.flags = asked, asked, flags
        self._own = asked.read_bytes() if is_resumed else None
        self._lock = threading.Lock()  # Ctrl-C may come while a command of the page saves.

    def save(self, table: TableGame) -> None:
        with self._lock:
            if self.path.exists() and self.path.read_bytes() != self._own:
                numbered = (self.asked.with_stem(f"{self.asked.stem}-{number}") for number in itertools.count(2))
                self.path = next(each for each in numbered if not each.exists())
            table.record().save(self.path)
            self._own = self.path.read_bytes()

    def command(self, table: TableGame) -> str:
        """What opens the game again."""
        words = ["play", "--resume", str(self.path), "--save", str(self.path), *self.flags]
        agents = [agent.name for _, agent in sorted(table.seating.agents.items())]
        if any(isinstance(parse(name), FromCode) for name in agents):
            words += ["--against", *agents]
        if table.game.is_over and "--browser" not in words:
            words = ["replay", "--annotate", str(self.path)]
        return " ".join(map(shell_word, ["twod", *words]))
