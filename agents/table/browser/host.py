"""Runs the page's commands one at a time, beside the server, so that a slow agent holds up nothing else."""

import itertools
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

from twod_env import InputError

from ...page.scenes import Data
from .game import BrowserGame
from .lobby import Lobby

COMMANDS = ("step", "move", "throw", "hint", "keep", "undo", "new", "play_on")
_PATIENCE = 1.0  # seconds, after which a request is answered and its command goes on


class Host:
    """Holds the one game that every tab shows.

    Attributes:
        state: What the page shows. It is replaced whole after each command, with a `version` that is one higher.
    """

    def __init__(self, current: BrowserGame, lobby: Lobby, say: Callable[[str], None]) -> None:
        self.current, self._lobby, self._say, self._first_file = current, lobby, say, current.save_to
        self._lock, self._versions = threading.Lock(), itertools.count()
        self._job: threading.Thread | None = None
        self._job_kind = ""
        self.state = self._described(current, None) | {"version": next(self._versions), "after": "new"}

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
            if kind in ("new", "play_on"):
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
        state = self._described(current, problem)
        with self._lock:
            if self._job is threading.current_thread():
                self.current, self._job = current, None
                self.state = state | {"version": next(self._versions), "after": kind}

    def _next_game(self, last: BrowserGame, kind: str, given: Data) -> BrowserGame:
        """Each game gets a file of its own."""
        if kind == "new":
            table = self._lobby.new_game(given.get("seats"), given.get("rules"), given.get("realDice", False))
        elif last.table.game.is_over:
            table = self._lobby.play_on(last.table, given.get("moves"))
        else:
            raise InputError("the game is not over yet")
        if last.save_to is None or self._first_file is None:
            return BrowserGame(table, None)
        last.table.save(last.save_to)
        return BrowserGame(table, _unused_like(self._first_file))

    def _described(self, current: BrowserGame, problem: str | None) -> Data:
        """It saves whenever the game comes to rest, so that even a killed server loses no person's move for long."""
        state = current.state() | {"form": self._lobby.form(current.table), "problem": problem}
        if current.save_to is not None:
            state["saving"] = f"Saved as {current.save_to.name}"
            try:
                if problem or current.waits_for != "step" or not current.save_to.exists():
                    current.table.save(current.save_to)
            except (InputError, OSError) as error:
                state["saving"] = f"Could not save: {error}"
        return state


def _unused_like(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in numbered if not each.exists())
