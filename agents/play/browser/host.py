"""Runs the page's commands one at a time, beside the server, so that a slow agent holds up nothing else."""

import threading
import traceback
from collections.abc import Callable

from twod_env import InputError
from twod_env.checks import whole_number
from twod_env.render import round_phrase

from ..game import SaveFile
from ..page.document import Data
from .game import BrowserGame
from .lobby import Lobby

COMMANDS = ("step", "move", "throw", "hint", "keep", "undo", "new", "play_on", "open")
_PATIENCE = 1.0  # seconds, after which a request is answered and its command goes on


class Host:
    """Holds the one game that every tab shows.

    Attributes:
        games: All that were played here. The page can go back to any.
        state: What the page shows. It is replaced whole after each command, with a `version` that is one higher.
    """

    def __init__(self, current: BrowserGame, lobby: Lobby, say: Callable[[str], None]) -> None:
        self.current, self.games, self._lobby, self._say = current, [current], lobby, say
        self._lock = threading.Lock()
        self._job: threading.Thread | None = None
        self._job_kind = ""
        self.state: Data = {"version": -1}
        self._publish(current.state(), "new", None)

    def command(self, kind: str, version: int, given: Data) -> Data:
        """A command for any but the present version does nothing, so a second click or tab plays no second move."""
        with self._lock:
            is_free = self._job is None or (kind, self._job_kind) == ("new", "step")  # It leaves a stuck agent behind.
            if version != self.state["version"] or not is_free:
                return self.state
            job = threading.Thread(target=self._work, args=(self.current, kind, given), daemon=True)
            self._job, self._job_kind = job, kind
            job.start()
        job.join(_PATIENCE)
        return self.state

    def _work(self, current: BrowserGame, kind: str, given: Data) -> None:
        problem = None
        try:
            if kind == "open":
                current = self.games[whole_number("the game", given.get("game"), 0, len(self.games) - 1)]
            elif kind in ("new", "play_on"):
                current = self._next_game(current, kind, given)
            else:
                current.do(kind, given)
        except (InputError, OSError) as error:
            problem = " ".join(str(error).split())
        except Exception as error:  # A bug of ours must not leave the page waiting for ever.
            traceback.print_exc()
            problem = f"an error in twod_env, which the terminal shows: {type(error).__name__}"
        if problem and kind == "step":
            self._say(f"error: {problem}")
        state = current.state()
        with self._lock:
            if self._job is threading.current_thread():
                self.current, self._job = current, None
                self._publish(state, kind, problem)

    def _next_game(self, last: BrowserGame, kind: str, given: Data) -> BrowserGame:
        """Each game gets a file of its own. One that nobody played gives up its file and its place."""
        if kind == "new":
            table = self._lobby.new_game(given.get("seats"), given.get("rules"), given.get("realDice", False))
        elif last.table.game.is_over:
            table = self._lobby.play_on(last.table, given.get("moves"))
        else:
            raise InputError("the game is not over yet")
        file = last.file and SaveFile(last.file.asked)
        is_watched = last.table.told and not last.table.seating.record.people
        if not (last.table.is_played or is_watched):
            file = last.file
            self.games.remove(last)
        self.games.append(BrowserGame(table, file))
        return self.games[-1]

    def _publish(self, state: Data, kind: str, problem: str | None) -> None:
        """It saves first, so that the file has all that the page shows, even if the server is killed."""
        table, file = self.current.table, self.current.file
        if file is not None:
            try:
                file.save(table)
                state |= {"saving": f"Saved as {file.path.name}", "command": file.command(table)}
            except (InputError, OSError) as error:
                state["saving"] = f"Could not save: {error}"
        version = self.state["version"] + 1
        self.state = state | {
            "version": version,
            "prompt": self.state["prompt"] if kind == "hint" else version,
            "after": kind,
            "problem": problem,
            "form": self._lobby.form(table),
            "games": ["over" if each.table.game.is_over else round_phrase(each.table.position) for each in self.games],
            "game": self.games.index(self.current),
        }
