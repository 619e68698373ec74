"""Runs the page's commands one at a time, in a thread beside the server, so that a slow agent holds up nothing else."""

import threading
import traceback
from collections.abc import Callable

from twod_env import InputError
from twod_env.checks import whole_number
from twod_env.render import round_phrase

from ..game import TableGame
from ..page.shapes import Command, GameState, TableState
from ..save_file import SaveFile
from .game import BrowserGame
from .lobby import Lobby

# The kinds of command, each with the keys that it reads.
COMMANDS = (
    "step",  # Throw the dice, let an agent decide, or review the finished game.
    "move",  # Make a person's `action`. If `tutor` is true, warn of a mistake first.
    "throw",  # Enter the `faces` of real dice.
    "hint",  # Show the judge's value of each legal move.
    "keep",  # Make the move that the tutor warned of.
    "undo",  # Drop the move that the tutor warned of, or take back the last entry.
    "new",  # Start a game with these `seats`, `rules` and `realDice`.
    "play_on",  # Start a game from the position after so many `moves` of the finished game.
    "open",  # Go back to the `game` with this index.
)
_ANSWER_SECONDS = 1.0  # A request is answered after this long, even if its command is still running.


class Host:
    """Holds the games of one table. Every tab of the browser shows the same game.

    Attributes:
        games: All the games that were played here. The page can go back to any of them.
        current: The game that the page shows.
        state: The data that the page draws. Each command replaces it whole, so it can be read without a lock.
    """

    def __init__(self, first_game: BrowserGame, lobby: Lobby, say: Callable[[str], None]) -> None:
        self.games = [first_game]
        self.current = first_game
        self._lobby = lobby
        self._say = say
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None  # The thread of the command that is running.
        self._running_kind = ""
        self.state = self._save_and_describe(first_game.state(), "new", problem=None, version=0, prompt=0)

    def command(self, kind: str, version: int, command: Command) -> TableState:
        """Start a command, wait a moment for it to finish, and return the state as it is then.

        A command is ignored unless it was sent for the present `version` of the state and no other is running. So a
        second click, or a second tab, never plays a second move.
        """
        with self._lock:
            # A new game may start during a step, so that a person can leave an agent that is stuck.
            leaves_stuck_agent = kind == "new" and self._running_kind == "step"
            is_busy = self._worker is not None and not leaves_stuck_agent
            if is_busy or version != self.state["version"]:
                return self.state
            worker = threading.Thread(target=self._work, args=(self.current, kind, command), daemon=True)
            self._worker = worker
            self._running_kind = kind
            worker.start()
        worker.join(_ANSWER_SECONDS)
        return self.state

    def _work(self, game: BrowserGame, kind: str, command: Command) -> None:
        """Carry out a command in its own thread, and publish the state that follows, also after an error."""
        problem = None
        try:
            game = self._obey(game, kind, command)
        except (InputError, OSError) as error:
            problem = " ".join(str(error).split())
        except Exception as error:  # A bug of ours must not leave the page waiting for ever.
            traceback.print_exc()
            problem = f"an error in twod_env, which the terminal shows: {type(error).__name__}"
        if problem and kind == "step":
            self._say(f"error: {problem}")

        game_state = game.state()
        with self._lock:
            if self._worker is not threading.current_thread():  # A new game has started in the meantime.
                return
            self._worker = None
            self.current = game
            version = self.state["version"] + 1
            prompt = self.state["prompt"] if kind == "hint" else version
            self.state = self._save_and_describe(game_state, kind, problem, version, prompt)

    def _obey(self, game: BrowserGame, kind: str, command: Command) -> BrowserGame:
        """Carry out a command that was sent while the page showed `game`. Returns the game to show next."""
        if kind == "open":
            index = whole_number("the game", command.get("game"), 0, len(self.games) - 1)
            return self.games[index]
        if kind == "new":
            table = self._lobby.new_game(command.get("seats"), command.get("rules"), command.get("realDice", False))
            return self._add_game(table, previous=game)
        if kind == "play_on":
            if not game.table.game.is_over:
                raise InputError("the game is not over yet")
            table = self._lobby.play_on(game.table, command.get("moves"))
            return self._add_game(table, previous=game)
        game.obey(kind, command)
        return game

    def _add_game(self, table: TableGame, previous: BrowserGame) -> BrowserGame:
        """Add a game with a file of its own. If nobody played or watched the previous game, replace that game."""
        was_watched = bool(previous.table.log) and not previous.table.seating.record.people
        save_file = previous.save_file
        if not previous.table.is_played and not was_watched:
            self.games.remove(previous)
        elif save_file is not None:
            save_file = SaveFile(save_file.asked_path)
        game = BrowserGame(table, save_file)
        self.games.append(game)
        return game

    def _save_and_describe(
        self, game_state: GameState, kind: str, problem: str | None, version: int, prompt: int
    ) -> TableState:
        """Save the current game, and return the state for the page.

        The game is saved before the state is published. So its file has all that the page shows, even if the server
        is killed.
        """
        table = self.current.table
        state: TableState = {
            **game_state,
            "version": version,
            "prompt": prompt,
            "after": kind,
            "problem": problem,
            "form": self._lobby.form(table),
            "games": [_progress_of(game.table) for game in self.games],
            "game": self.games.index(self.current),
        }
        save_file = self.current.save_file
        if save_file is not None:
            try:
                save_file.save(table)
                state["command"] = save_file.reopening_command(table)
                state["saving"] = f"Saved as {save_file.path.name}"
            except (InputError, OSError) as error:
                state["saving"] = f"Could not save: {error}"
        return state


def _progress_of(table: TableGame) -> str:
    return "over" if table.game.is_over else round_phrase(table.position)
